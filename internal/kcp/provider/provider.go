// Package provider installs SyncSet's own kinds: as CRDs on one hub, or as kcp APIExports that other workspaces bind.
package provider

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kcp-dev/sdk/apis/core"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/export"
)

// Export is the name of one of the provider's APIExports, and of its endpoint slice for all shards.
type Export string

const (
	// Hubs makes a workspace a hub.
	Hubs Export = "syncset.dev"
	// Mounts lets a workspace mount clusters.
	Mounts Export = "mounts.syncset.dev"
)

// claims are none for a hub, whose sources are of any kind and so are read directly.
func (e Export) claims() []export.Claim {
	if e == Hubs {
		return nil
	}
	return []export.Claim{
		{Group: core.GroupName, Resource: "logicalclusters"},
		{Group: authorizationv1.GroupName, Resource: "subjectaccessreviews"},
	}
}

// Workspace returns the configuration for another workspace of the same kcp, given its path or its id.
func Workspace(cfg *rest.Config, workspace string) *rest.Config {
	cfg = rest.CopyConfig(cfg)
	cfg.Host = Server(cfg) + "/clusters/" + workspace
	return cfg
}

// Server returns the address of the kcp that a workspace is in.
func Server(cfg *rest.Config) string {
	server, _, _ := strings.Cut(cfg.Host, "/clusters/")
	return strings.TrimSuffix(server, "/")
}

func requireWorkspace(ctx context.Context, endpoint *kube.Endpoint) error {
	workspace, err := endpoint.IsWorkspace(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("reaching %s: %w", endpoint.Config.Host, err)
	case !workspace:
		return fmt.Errorf("%s is not a kcp workspace, and only those have exports; point the kubeconfig at one", endpoint.Config.Host)
	}
	return nil
}

// persist repeats try while its error may pass, and returns the last one once it has had enough patience.
func persist(ctx context.Context, patience time.Duration, mayPass func(error) bool, try func() error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		err := try()
		if err == nil || last == nil || ctx.Err() == nil {
			last = err
		}
		return err == nil || !mayPass(err), nil
	})
	if last == nil {
		return err
	}
	return last
}

// Await repeats try until it succeeds. When ctx ends it returns the last failure that was not due to that.
func Await(ctx context.Context, try func() error) error {
	return persist(ctx, math.MaxInt64, func(error) bool { return true }, try)
}

// cacheLag is how long kcp may refuse what depends on an export, or on a grant, that was just created.
const cacheLag = 10 * time.Second
