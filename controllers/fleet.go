package controllers

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/leader"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/target"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/internal/kcp/provider"
)

// FleetOptions configure the hubs of a provider.
type FleetOptions struct {
	// Options are those of each hub. Elector, HubID and Exec do not count.
	Options
	// Slice names the APIExportEndpointSlice of the shards to serve.
	Slice string
	// ShardAddresses are kcp's own, besides those that it publishes for the provider's exports.
	ShardAddresses []string
	// LeaveTimeout is how long a hub whose binding is being deleted may take to lift its finalizers.
	LeaveTimeout time.Duration
	// LeaseDuration is that of the Lease in each hub.
	LeaseDuration time.Duration
}

// fleet runs a hub for each workspace that binds the provider's export.
type fleet struct {
	FleetOptions
	lifetime context.Context //nolint:containedctx // bounds the hubs, which outlive a reconcile
	provider *kube.Endpoint
	bindings *tenant.Directory
	// addresses are never forgotten: a shard stays kcp's own when its last binding goes.
	addresses table.Table[string, bool]
	members   table.Table[string, *member]
	loop      loop.Loop[string]
}

// member is a hub that has been started.
type member struct {
	cancel  context.CancelFunc
	running sync.WaitGroup
	// deadline is set while its binding is being deleted.
	deadline time.Time
}

func (m *member) stop() {
	m.cancel()
	m.running.Wait()
}

// RunFleet reconciles every workspace that binds the provider's export as a hub, until ctx ends.
func RunFleet(ctx context.Context, endpoint *kube.Endpoint, options FleetOptions) {
	options.HubID, options.Exec, options.Shared = "", target.ExecPolicy{}, true
	f := &fleet{
		FleetOptions: options, lifetime: ctx, provider: endpoint, bindings: tenant.NewDirectory(ctx, endpoint),
		addresses: table.New[string](table.Same[bool]), members: table.New[string, *member](nil),
	}
	f.loop = loop.New(ctx, loop.Options[string]{Name: "hub", Workers: 4}, f.reconcile)
	f.learnAddresses(ctx)
	f.bindings.Tenants.Subscribe(ctx, func(c table.Change[tenant.Key, *tenant.Tenant]) { f.loop.Add(c.Key.Workspace) })
	for _, states := range []table.Table[watch.Query, watch.State]{f.bindings.Slices.States, f.bindings.Bindings.States} {
		states.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) {
			if c.New.Err != nil {
				log.FromContext(ctx).Error(c.New.Err, "Cannot see hubs come and go", "kind", c.Key.Kind)
			}
		})
	}
	f.bindings.Follow(options.Slice)

	var following sync.WaitGroup
	following.Go(func() { f.bindings.Run(ctx) })
	f.loop.Run(ctx)
	following.Wait()
	for _, m := range f.members.Values() {
		m.stop()
	}
}

// learnAddresses reads the slices of all shards, since a hub's tenants may be outside our partition.
func (f *fleet) learnAddresses(ctx context.Context) {
	for _, address := range append([]string{provider.Server(f.provider.Config)}, f.ShardAddresses...) {
		f.addresses.Set(strings.TrimSuffix(address, "/"), true)
	}
	// It is never run, and so reads the slices and no bindings.
	all := tenant.NewDirectory(ctx, f.provider)
	all.Slices.Objects.Subscribe(ctx, func(c table.Change[string, []string]) {
		for _, url := range c.New {
			if address, _, ok := tenant.ParseURL(url); ok {
				f.addresses.Set(address, true)
			}
		}
	})
	all.Follow(string(provider.Hubs), string(provider.Mounts))
}

// trustOf keeps a hub to its own exports. Its owner can write any URL into an endpoint slice, and
// our credentials open every hub.
func (f *fleet) trustOf(id string) func(url string) bool {
	return func(url string) bool {
		address, workspace, ok := tenant.ParseURL(url)
		known, _ := f.addresses.Get(address)
		return ok && known && workspace == id
	}
}

func (f *fleet) reconcile(ctx context.Context, id string) error {
	binding := f.bindings.Get(f.Slice, id)
	m, started := f.members.Get(id)
	if started && (binding == nil || !binding.Leaving && !m.deadline.IsZero()) {
		m.stop()
		f.members.Delete(id)
		log.FromContext(ctx).Info("Stopped", "hub", id)
		started = false
	}
	if binding == nil || !binding.Bound && !binding.Leaving {
		return nil
	}
	if !started {
		m = f.start(id)
		f.members.Set(id, m)
	}
	if !binding.Leaving {
		return nil
	}
	if m.deadline.IsZero() {
		m.deadline = time.Now().Add(f.LeaveTimeout)
	}
	if left := time.Until(m.deadline); left > 0 {
		f.loop.Remind(id, left)
		return nil
	}
	m.stop()
	return abandon(ctx, binding)
}

func (f *fleet) start(id string) *member {
	ctx, cancel := context.WithCancel(tenant.WithTrust(f.lifetime, f.trustOf(id)))
	m := &member{cancel: cancel}
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 10, Cap: 30 * time.Second}
	m.running.Go(func() {
		_ = backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
			if err := f.serve(ctx, id); err != nil {
				log.FromContext(ctx).Error(err, "Cannot start yet", "hub", id)
			}
			return false, nil
		})
	})
	return m
}

// hubLeaseFactor makes each hub's Lease longer than the provider's, since there may be thousands to renew.
// Our own replicas do not wait for them.
const hubLeaseFactor = 4

// serve runs a hub under the hub's own Lease. The provider's says nothing of another Partition
// that has the same shard, or of a controller that was started for this hub alone.
func (f *fleet) serve(ctx context.Context, id string) (err error) {
	cfg, options := provider.Workspace(f.provider.Config, id), f.Options
	options.HubID = id
	if !f.NoElection {
		lease := leader.Options{Namespace: SystemNamespace, Name: LeaseName, Duration: hubLeaseFactor * f.LeaseDuration, Label: LeaseName + "/" + id}
		if options.Elector, err = leader.NewElector(cfg, lease); err != nil {
			return err
		}
	}
	return Run(ctx, cfg, options)
}

// abandon lifts our finalizers from a hub that has not done so itself: its rights or its
// Lease may have gone with the workspace, so waiting would never end. It goes through the export, which
// needs no rights in the hub.
func abandon(ctx context.Context, binding *tenant.Tenant) error {
	endpoint, err := binding.Endpoint()
	if err != nil {
		return err
	}
	var errs []error
	for _, plural := range []string{"syncsets", "synctargets", "bundles"} {
		objects := endpoint.Objects(kube.Resource{GroupVersionKind: v1alpha1.GroupVersion.WithKind(""), Plural: plural}, "")
		list, err := objects.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, obj := range list.Items {
			if controllerutil.RemoveFinalizer(&obj, v1alpha1.Finalizer) {
				log.FromContext(ctx).Info("Leaving its copies as they are", "hub", binding.Workspace, "kind", obj.GetKind(), "name", obj.GetName())
				_, err := objects.Update(ctx, &obj, metav1.UpdateOptions{})
				errs = append(errs, err)
			}
		}
	}
	return errors.Join(errs...)
}
