package controllers

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/internal/splitter"
	"syncset.dev/syncset/inventory"
)

// hub is what the reconcilers of one hub share.
type hub struct {
	Options
	identity
	id       apply.Hub
	endpoint *kube.Endpoint
	events   record.EventRecorder
	git      *review.Manager

	// What the hub's API says.
	syncSets    cache[v1alpha1.SyncSet, *v1alpha1.SyncSet]
	syncTargets cache[v1alpha1.SyncTarget, *v1alpha1.SyncTarget]
	inventories cache[v1alpha1.Inventory, *v1alpha1.Inventory]
	views       cache[v1alpha1.SyncView, *v1alpha1.SyncView]
	choices     cache[v1alpha1.SyncChoice, *v1alpha1.SyncChoice]
	choicesOn   *table.Index[string, string]
	viewed      *table.Index[inventory.Source, string]
	secrets     *watch.Pool[types.NamespacedName, *corev1.Secret]
	sources     *watch.Pool[plan.Key, *plan.Object]
	// sourcesIn finds the sources of a kind, and those in a namespace.
	sourcesIn *table.Index[scope, plan.Key]
	// returnedFor finds the objects that came back with a source.
	returnedFor *table.Index[inventory.Source, plan.Key]
	tenants     *tenant.Directory
	boundOn     *table.Index[*kube.Endpoint, tenant.Key]
	// unbound has the bindings that were seen being deleted.
	unbound *table.Table[tenant.Key, bool]
	// witnessed has the sources that were seen being deleted.
	witnessed *table.Table[inventory.Source, deletion]
	// remembered has the number of each SyncSet's objects on each target, as the hub had it when this process began.
	remembered map[setOn]int
	// editedUnseen has the SyncSets that were edited while no controller ran.
	editedUnseen sets.Set[types.UID]
	// losses has the time, in nanoseconds, at which a kind's CRD was last found to be going or gone, and its objects with it.
	losses *table.Table[schema.GroupKind, int64]

	// Written by the syncset reconciler.
	rules *table.Table[string, *plan.Set]
	// Written by the synctarget reconciler.
	targets *table.Table[string, *plan.Target]
	lanes   *table.Table[string, *lane]
	// deletedTargets were seen being deleted, and have not come back.
	deletedTargets *table.Table[string, bool]
	// Written by the source reconciler.
	rendered   *table.Table[inventory.Source, *plan.Plan]
	inputs     *table.Table[inventory.Source, plan.Inputs]
	claimsOn   *table.Index[inventory.ID, inventory.Source]
	lodgers    *table.Index[lodging, inventory.Source]
	sourcesOf  *table.Index[*plan.Set, inventory.Source]
	members    *table.Index[plan.Group, inventory.Source]
	misplaced  *table.Index[*plan.Set, inventory.Source]
	selections *table.Table[string, *plan.Set] // the last generation of each set that has had a claim
	// Plans are found by what they have looked for on the hub, and by what they await from a target.
	seekers       *table.Index[plan.Key, inventory.Source]
	soughtKinds   *table.Index[kindAt, inventory.Source]
	awaiters      *table.Index[objectOn, inventory.Source]
	returnedKinds *table.Index[kindOn, inventory.Source]
	// Written by the watches reconciler.
	watched *table.Table[kindAt, bool]
	// Written by the returns reconciler: by source, and then by target.
	troubles *table.Table[inventory.Source, map[string]trouble]
	// warnings were given once about a source.
	warnings *table.Table[inventory.Source, []string]
	leases   *watch.Pool[string, *coordinationv1.Lease]
	// Written by the lease reconciler.
	claimants *table.Table[string, plan.LeaseHolder]
	// Written by the barrier reconciler.
	clearances *table.Table[barrier, *clearance]
	// Written by the import reconciler.
	imports *table.Table[kindAt, importState]

	loops struct {
		syncSet, syncSetStatus, syncTarget, inventory, lease *loop.Loop[string]
		source, status, returns, finalizer                   *loop.Loop[inventory.Source]
		placement                                            *loop.Loop[plan.Group]
		barrier                                              *loop.Loop[barrier]
		imports                                              *loop.Loop[kindAt]
		watches                                              *loop.Loop[struct{}]
		tenant                                               *loop.Loop[tenant.Key]
	}
	// planned is closed once every source has been planned. Nothing is written to a target before.
	planned chan struct{}
	running sync.WaitGroup
	live    liveReads
}

func runHub(ctx context.Context, endpoint *kube.Endpoint, id identity, options Options) error {
	options.Concurrency = cmp.Or(options.Concurrency, DefaultConcurrency)
	h := &hub{Options: options, identity: id, id: apply.Hub(cmp.Or(options.HubID, id.clusterID)), endpoint: endpoint, planned: make(chan struct{})}
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("hub", h.id))
	h.events = newRecorder(ctx, h)
	h.tenants = tenant.NewDirectory(ctx, endpoint)
	h.git = review.NewManager(ctx, review.Options{Hub: endpoint.Client, HubID: string(h.id), Namespace: SystemNamespace, AllowFile: !options.Shared})
	h.makeTables()
	h.wire(ctx)
	defer h.running.Wait()

	h.secrets.Connect(ctx, endpoint)
	h.sources.Connect(ctx, endpoint)
	if !until(ctx, h.syncSets.start(ctx, endpoint), h.syncTargets.start(ctx, endpoint), h.inventories.start(ctx, endpoint),
		h.views.start(ctx, endpoint), h.choices.start(ctx, endpoint)) {
		return nil
	}
	h.remember()
	h.wireRewinds(ctx)
	h.start(ctx, h.loops.syncSet.Run, h.loops.syncTarget.Run, h.loops.watches.Run, h.tenants.Run, h.loops.tenant.Run, h.loops.lease.Run, h.loops.source.Run)
	if !until(ctx, h.settled) {
		return nil
	}
	close(h.planned)
	h.start(ctx, h.loops.inventory.Run, h.loops.status.Run, h.loops.syncSetStatus.Run, h.loops.imports.Run,
		h.loops.placement.Run, h.loops.barrier.Run, h.loops.returns.Run, h.loops.finalizer.Run, h.git.Run)
	if !options.NoSplitter {
		h.running.Go(func() {
			if err := splitter.Run(ctx, endpoint.Config); err != nil {
				log.FromContext(ctx).Error(err, "Cannot run the replica splitter")
			}
		})
	}
	log.FromContext(ctx).Info("Syncing", "syncSets", h.rules.Len(), "syncTargets", h.targets.Len(), "sources", h.rendered.Len())
	<-ctx.Done()
	return nil
}

func (h *hub) start(ctx context.Context, runs ...func(context.Context)) {
	for _, run := range runs {
		h.running.Go(func() { run(ctx) })
	}
}

func (h *hub) hasPlanned() bool {
	select {
	case <-h.planned:
		return true
	default:
		return false
	}
}

// settled reports whether the plans reflect all that the hub has said so far.
func (h *hub) settled() bool { return h.settledUpTo(h.loops.source.Idle) }

// settledFor is settled for a decision that rests on the plans of one source's workspace alone. A loop that writes
// to sources hardly ever finds all plans made during a flood: its worker comes free just as a write has woken one.
func (h *hub) settledFor(source inventory.Source) bool {
	return h.settledUpTo(func() bool { return h.loops.source.IdleFor(workspaceOf(source)) })
}

// settledUpTo looks along the flow, so that work in transit is seen at its next stop.
func (h *hub) settledUpTo(planned func() bool) bool {
	for range 2 { // a plan can ask for another watch
		if !h.loops.syncSet.Idle() || !h.loops.syncTarget.Idle() || !h.tenants.Started() || !h.loops.tenant.Idle() ||
			!h.loops.watches.Idle() || !h.sources.Started() || !h.leases.Started() || !h.loops.lease.Idle() || !planned() {
			return false
		}
	}
	return true
}

// world returns the present inputs of planning.
func (h *hub) world(read plan.Reader) plan.World {
	sets, targets := h.rules.Values(), h.targets.Values()
	slices.SortFunc(sets, (*plan.Set).Compare)
	slices.SortFunc(targets, func(a, b *plan.Target) int { return cmp.Compare(a.Name, b.Name) })
	return plan.World{
		Sets: sets, Targets: targets, Read: read, Find: h.find, Chosen: h.chosen, Holds: h.hasSource, Existing: h.existing, Coordination: h.coordination,
		Binds:     func(export, workspace string) (bool, error) { return h.tenants.Get(export, workspace) != nil, nil },
		Workspace: h.workspace(), Registered: h.syncTargets.Objects.Values,
	}
}

func (h *hub) workspace() map[string]any { return map[string]any{"name": h.clusterID, "path": h.path} }

// until waits for all conditions to hold, and reports whether they did before ctx ended.
func until(ctx context.Context, conditions ...func() bool) bool {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(conditions, func(holds func() bool) bool { return !holds() }), nil
	}) == nil
}
