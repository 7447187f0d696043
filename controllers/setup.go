// Package controllers runs a hub. Its subpackages are the stages, which never import each other. They share the
// tables of package state, each of which has one writer, and a changed row enqueues the table's readers.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/leader"
	"syncset.dev/syncset/internal/infra/target"
	"syncset.dev/syncset/internal/infra/tunnel"
)

// The kinds that SyncSets name need get, list and watch besides, and update on their status.
//
// +kubebuilder:rbac:groups=syncset.dev,resources=syncsets;synctargets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=syncset.dev,resources=syncsets/status;synctargets/status,verbs=update
// +kubebuilder:rbac:groups=syncset.dev,resources=inventories;syncviews,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=namespaces;secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;create;update
// +kubebuilder:rbac:groups=core.kcp.io,resources=logicalclusters,verbs=get

// Options configure a hub's reconcilers.
type Options struct {
	// Elector stands for the hub's Lease. The default is one for the usual Lease.
	Elector *leader.Elector
	// NoElection serves the hub without a Lease.
	NoElection bool
	// HubID overrides the id that marks the hub's copies, for a hub that was restored elsewhere.
	HubID string
	// Exec says what a target's kubeconfig may run.
	Exec target.ExecPolicy
	// Concurrency bounds the requests in flight to each target. The default is DefaultConcurrency.
	Concurrency int
	// Shared says that the process serves other hubs too, so this one may not use its files.
	Shared bool
	// NoSplitter leaves the replica splitter out.
	NoSplitter bool
	// Gateway, unless it is nil, takes the calls of the targets' agents.
	Gateway *tunnel.Gateway
	// Webhooks, unless it is nil, passes on what forges tell of the hub's repositories.
	Webhooks *review.Webhooks
}

// SystemNamespace holds the controller's own Secrets and Leases on a hub.
const SystemNamespace = v1alpha1.SystemNamespace

// LeaseName names the Lease of a hub's leader, whichever way the hub is served.
const LeaseName = v1alpha1.LeaseName

// DefaultLeaseDuration is that of Kubernetes' own controllers.
const DefaultLeaseDuration = 15 * time.Second

// DefaultConcurrency keeps a distant cluster busy, and stays within a small one's fair share.
const DefaultConcurrency = 16

var errNotInstalled = errors.New("the hub does not serve SyncSets; run `syncset install` first")

// Run reconciles the hub at cfg whenever its Elector leads, until ctx ends. It waits for a hub that does not answer.
func Run(ctx context.Context, cfg *rest.Config, options Options) error {
	endpoint, err := kube.NewEndpoint(cfg)
	if err != nil {
		return err
	}
	if options.Elector == nil && !options.NoElection {
		if options.Elector, err = leader.NewElector(cfg, leader.Options{Namespace: SystemNamespace, Name: LeaseName, Duration: DefaultLeaseDuration}); err != nil {
			return err
		}
	}
	// A hub that was never installed has no place for the Lease either, and this says so.
	if _, err := awaitHub(ctx, endpoint); err != nil || ctx.Err() != nil {
		return err
	}
	return options.Elector.Run(ctx, func(ctx context.Context) error {
		who, err := awaitHub(ctx, endpoint)
		if err != nil || ctx.Err() != nil {
			return err
		}
		who.ID, options.Concurrency = apply.Hub(cmp.Or(options.HubID, who.ClusterID)), cmp.Or(options.Concurrency, DefaultConcurrency)
		ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("hub", who.ID))
		newHub(ctx, who, options).run(ctx)
		return nil
	})
}

// awaitHub returns once the hub says who it is, or ctx ends.
func awaitHub(ctx context.Context, endpoint *kube.Endpoint) (*state.Hub, error) {
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 5*time.Second) {
		id, err := identify(ctx, endpoint)
		if err == nil || errors.Is(err, errNotInstalled) {
			return id, err
		}
		if ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Waiting for the hub", "server", endpoint.Config.Host)
		}
		select {
		case <-ctx.Done():
			return id, nil
		case <-time.After(delay):
		}
	}
}

func identify(ctx context.Context, endpoint *kube.Endpoint) (*state.Hub, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	who, err := endpoint.Identify(ctx)
	id := &state.Hub{ClusterID: who.ID, IsWorkspace: who.Workspace, Endpoint: endpoint}
	if err != nil {
		return id, err
	}
	if _, err = endpoint.Resolve(ctx, v1alpha1.GroupVersion.WithKind("SyncSet")); errors.Is(err, kube.ErrNotServed) {
		_, err = endpoint.Resolve(ctx, v1alpha1.GroupVersion.WithKind("SyncTarget")) // the deletion of its CRD may be waiting for us
	}
	if errors.Is(err, kube.ErrNotServed) {
		return id, errNotInstalled
	}
	if err == nil && who.Workspace {
		if id.Path, err = endpoint.WorkspacePath(ctx); err != nil {
			return id, fmt.Errorf("reading the workspace's path: %w", err)
		}
	}
	return id, err
}
