package controllers

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/controllers/bundles"
	"syncset.dev/syncset/controllers/cluster"
	"syncset.dev/syncset/controllers/gates/deletion"
	"syncset.dev/syncset/controllers/gates/repair"
	"syncset.dev/syncset/controllers/gates/rollout"
	"syncset.dev/syncset/controllers/planner"
	"syncset.dev/syncset/controllers/report"
	"syncset.dev/syncset/controllers/returns"
	"syncset.dev/syncset/controllers/schedule"
	"syncset.dev/syncset/controllers/schemas"
	"syncset.dev/syncset/controllers/source"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/parts"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/internal/splitter"
	"syncset.dev/syncset/inventory"
)

// What a hub does for all of its targets together is bounded, however many they are.
const (
	// connectionsPerSecond is for the first connection to each.
	connectionsPerSecond = 50
	// listsAtOnce is for the lists of their objects.
	listsAtOnce = 16
	// reportsPerSecond is for the writes of Inventories that no copy waits for.
	reportsPerSecond = 50
	// recountsPerSecond is for the counts of SyncSets whose work is under way.
	recountsPerSecond = 5
)

// busyTargets is how many can use their whole concurrency at once. Each request takes memory, also while its answer waits for a core.
func busyTargets() int { return min(max(2*runtime.GOMAXPROCS(0), 4), 16) }

// hub puts the stages of one hub together. It has no behaviour of its own: this file says what each
// stage is given, target.go does so for one target, and the wiring files say which change wakes which.
type hub struct {
	Options
	*state.Hub
	api      *state.API
	sources  *state.Sources
	rules    *state.Rules
	plans    *state.Plans
	clusters state.Clusters
	steps    state.Steps
	progress *state.Progress

	queues
	live       *source.Live
	events     *report.Recorder
	scheduler  *schedule.Scheduler
	judge      *rollout.Judge
	restartKey *planner.RestartKey
	drops      *deletion.Recorder
	baseline   *deletion.Baseline
	released   *repair.Store
	git        *review.Manager
	mute       func(inventory.Source) bool
	workers    *loop.Pool

	// started is closed once every source has been planned.
	started chan struct{}
	running sync.WaitGroup
}

// queues are those of the hub's reconcilers, by what each does.
type queues struct {
	bundle, bundleStatus, note                   loop.Loop[string]
	compile, lease, target, inventory, setStatus loop.Loop[string]
	plan, costly, status, returns, finalizer     loop.Loop[inventory.Source]
	place                                        loop.Loop[plan.Group]
	step                                         loop.Loop[state.RolloutStep]
	imports                                      loop.Loop[state.KindAt]
	watches                                      loop.Loop[struct{}]
	tenant                                       loop.Loop[tenant.Key]
	credential                                   loop.Loop[types.NamespacedName]
}

func newHub(ctx context.Context, who *state.Hub, options Options) *hub {
	h := &hub{Options: options, Hub: who, api: state.NewAPI(), sources: state.NewSources(ctx, who.Endpoint), plans: state.NewPlans(), started: make(chan struct{})}
	h.rules, h.workers = state.NewRules(h.api, h.sources), loop.NewPool(ctx, busyTargets()*options.Concurrency)
	h.clusters, h.steps = table.New[string](table.Same[*state.Cluster]), table.New[state.RolloutStep](table.Same[*state.StepState])
	h.Lists = make(watch.Turns, listsAtOnce)
	h.progress = &state.Progress{Compiled: h.compiled}
	h.events = report.NewRecorder(ctx, h.api, h.sources, h.rules)
	h.git = review.NewManager(ctx, review.Options{
		Hub: who.Endpoint.Client, HubID: string(who.ID), Namespace: SystemNamespace, AllowFile: !options.Shared, Webhooks: options.Webhooks,
	})
	h.live = &source.Live{Hub: who, API: h.api, Sources: h.sources, Rewound: h.rewind}
	h.sources.Rewound = h.rewind
	h.drops = &deletion.Recorder{Sources: h.sources, Rules: h.rules, Clusters: h.clusters, Progress: h.progress}

	h.released = &repair.Store{Client: who.Endpoint.Client}
	h.released.Queue = loop.New(ctx, loop.Options[string]{Name: "released", Workers: 2}, h.released.Reconcile)

	leases := h.addPlanner(ctx)
	finalizer := h.addSources(ctx)
	inventories := h.addClusters(ctx)
	h.addReports(ctx, finalizer)
	h.addBundles(ctx)
	h.wireAPI(ctx)
	h.wireBundles(ctx)
	h.wireRules(ctx)
	h.wireRollouts(ctx)
	h.wireSources(ctx)
	h.wireTenants(ctx)
	h.wireCoordination(ctx, leases)
	inventories.Follow(ctx, func() time.Duration { return h.tallyDelay() + h.rules.Slack() })
	return h
}

func byWorkspace(name string, workers int) loop.Options[inventory.Source] {
	return loop.Options[inventory.Source]{Name: name, Workers: workers, Flow: func(s inventory.Source) string { return s.Workspace }}
}

func (h *hub) addPlanner(ctx context.Context) *planner.Leases {
	sets := &planner.Sets{API: h.api, Rules: h.rules, Teardown: h.live, Bundles: parts.Store{Client: h.Endpoint.Client}}
	h.compile = loop.New(ctx, loop.Options[string]{Name: "syncset"}, sets.Reconcile)
	leases := &planner.Leases{API: h.api, Sources: h.sources, Holders: table.New[string](table.Same[plan.LeaseHolder])}
	h.lease = loop.New(ctx, loop.Options[string]{Name: "lease"}, leases.Reconcile)
	h.restartKey = &planner.RestartKey{Client: h.Endpoint.Client, API: h.api, Changed: h.restartKeyChanged}
	h.restartKey.Queue = loop.New(ctx, loop.Options[struct{}]{Name: "restart-key"}, h.restartKey.Reconcile)
	planning := &planner.Planner{
		Hub: h.Hub, API: h.api, Sources: h.sources, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Leases: leases, Explain: h.drops.Explain,
		RestartKey: h.restartKey.Get,
	}
	h.rules.Targets.Subscribe(ctx, planning.TargetChanged)
	h.plan, h.costly = loop.New(ctx, byWorkspace("source", 2), planning.Reconcile), loop.New(ctx, byWorkspace("costly-source", 1), planning.ReconcileCostly)
	h.scheduler = &schedule.Scheduler{API: h.api, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Progress: h.progress}
	h.place = loop.New(ctx, loop.Options[plan.Group]{Name: "placement"}, h.scheduler.Reconcile)
	h.judge = &rollout.Judge{
		API: h.api, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Steps: h.steps, Progress: h.progress, Events: h.events, Now: time.Now,
		Key: h.restartKey.Get,
	}
	h.step = loop.New(ctx, loop.Options[state.RolloutStep]{Name: "barrier"}, h.judge.Reconcile)

	sets.Queue, leases.Queue, planning.Costly, h.scheduler.Queue, h.judge.Queue = h.compile, h.lease, h.costly, h.place, h.step
	h.progress.Planning, h.progress.Placing, h.live.Cached = h.plan, h.place, planning.World
	h.sources.Needed = planning.Needed
	return leases
}

func (h *hub) addSources(ctx context.Context) *source.Finalizer {
	watcher := &source.Watcher{API: h.api, Sources: h.sources, Rules: h.rules, Plans: h.plans, Clusters: h.clusters}
	h.watches = loop.New(ctx, loop.Options[struct{}]{Name: "watches"}, watcher.Reconcile)
	h.sources.States.Subscribe(ctx, watcher.WatchChanged)
	tenants := &source.Tenants{Sources: h.sources, Clusters: h.clusters, Changed: h.tenantChanged}
	h.tenant = loop.New(ctx, loop.Options[tenant.Key]{Name: "tenant"}, tenants.Reconcile)
	h.sources.Tenants.Tenants.Subscribe(ctx, tenants.BindingChanged)
	credentials := &source.Credentials{Client: h.Endpoint.Client, API: h.api}
	h.credential = loop.New(ctx, loop.Options[types.NamespacedName]{Name: "credential"}, credentials.Reconcile)
	importer := &schemas.Importer{Hub: h.Hub, Sources: h.sources, Rules: h.rules, Clusters: h.clusters}
	h.imports = loop.New(ctx, loop.Options[state.KindAt]{Name: "import", Workers: 2}, importer.Reconcile)

	returner := &returns.Returner{
		Hub: h.Hub, Sources: h.sources, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Progress: h.progress, Live: h.live, Events: h.events,
		Throttle: loop.Throttle[plan.Key]{Min: 100 * time.Millisecond, Max: 10 * time.Second},
	}
	finalizer := &source.Finalizer{
		Hub: h.Hub, API: h.api, Sources: h.sources, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Progress: h.progress, AwaitsReturned: returner.Awaits,
	}
	h.returns, h.finalizer = loop.New(ctx, byWorkspace("returns", 4), returner.Reconcile), loop.New(ctx, byWorkspace("finalizer", 4), finalizer.Reconcile)
	returner.Queue, finalizer.Queue = h.returns, h.finalizer
	return finalizer
}

func (h *hub) addClusters(ctx context.Context) *cluster.Inventories {
	targets := &cluster.Targets{
		API: h.api, Sources: h.sources, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Progress: h.progress, Teardown: h.live, Git: h.git, Lifetime: ctx,
		Start: h.startTarget, Connected: h.connected, Now: time.Now,
	}
	notes := &cluster.Notes{Hub: h.Endpoint.Client, Clusters: h.clusters, Git: h.git, Events: h.events, Tries: table.New[string, cluster.NoteTry](nil)}
	inventories := &cluster.Inventories{
		API: h.api, Sources: h.sources, Rules: h.rules, Clusters: h.clusters, Progress: h.progress, Git: h.git, Notes: notes.Tries, Plans: h.plans,
		Throttle: loop.Throttle[string]{Min: 100 * time.Millisecond, Max: 2 * time.Second, Total: rate.NewLimiter(reportsPerSecond, reportsPerSecond)},
	}
	h.target = loop.New(ctx, loop.Options[string]{Name: "synctarget"}, targets.Reconcile)
	h.inventory = loop.New(ctx, loop.Options[string]{Name: "inventory", Workers: 4}, inventories.Reconcile)
	h.note = loop.New(ctx, loop.Options[string]{Name: "note", Workers: 4}, notes.Reconcile)
	targets.Queue, inventories.Queue, notes.Queue = h.target, h.inventory, h.note
	notes.Tries.Subscribe(ctx, func(c table.Change[string, cluster.NoteTry]) { h.inventory.Add(c.Key) })
	targets.Links = &cluster.Links{
		Hub: h.Hub, API: h.api, Exec: &h.Exec, Gateway: h.Gateway, Lifetime: ctx, Probed: h.target.Add, Go: h.running.Go,
		Connections: rate.NewLimiter(connectionsPerSecond, connectionsPerSecond),
	}
	return inventories
}

func (h *hub) addReports(ctx context.Context, finalizer *source.Finalizer) {
	sources := (&report.Sources{
		API: h.api, Sources: h.sources, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Progress: h.progress, Live: h.live, Events: h.events,
	}).Init()
	sets := &report.SyncSets{
		API: h.api, Sources: h.sources, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Progress: h.progress,
		Finalized: finalizer.Finalized, Throttle: loop.Throttle[string]{Min: 100 * time.Millisecond, Max: time.Second},
		Interim: rate.NewLimiter(recountsPerSecond, 2*recountsPerSecond),
	}
	h.status, h.setStatus = loop.New(ctx, byWorkspace("status", 8), sources.Reconcile), loop.New(ctx, loop.Options[string]{Name: "syncset-status", Workers: 2}, sets.Reconcile)
	sources.Queue, sets.Queue, h.mute = h.status, h.setStatus, sources.Mute
}

func (h *hub) addBundles(ctx context.Context) {
	keeper := &bundles.Keeper{API: h.api, Parts: parts.Store{Client: h.Endpoint.Client}, Teardown: h.live}
	status := &report.Bundles{
		API: h.api, Rules: h.rules, Plans: h.plans, Clusters: h.clusters, Progress: h.progress,
		Throttle: loop.Throttle[string]{Min: 100 * time.Millisecond, Max: time.Second},
	}
	h.bundle, h.bundleStatus = loop.New(ctx, loop.Options[string]{Name: "bundle"}, keeper.Reconcile), loop.New(ctx, loop.Options[string]{Name: "bundle-status"}, status.Reconcile)
	status.Queue = h.bundleStatus
}

// compiled looks along the flow, so that work in transit is seen at its next stop.
func (h *hub) compiled() bool {
	return h.compile.Idle() && h.target.Idle() && h.sources.Tenants.Started() && h.tenant.Idle() &&
		h.watches.Idle() && h.sources.Started() && h.api.Leases.Started() && h.lease.Idle() && h.restartKey.Settled()
}

// run reads the hub, plans every source, and only then starts what writes.
func (h *hub) run(ctx context.Context) {
	defer h.running.Wait()
	h.api.Secrets.Connect(ctx, h.Endpoint)
	h.api.Leases.Connect(ctx, h.Endpoint)
	h.sources.Connect(ctx, h.Endpoint)
	if h.Gateway != nil {
		h.start(ctx, h.publishEntrance)
	}
	h.start(ctx, h.credential.Run) // it waits for no plan, since a SyncTarget may soon be gone
	// A role that cannot read these two holds only the SyncSets that need them.
	h.api.Bundles.Start(ctx, h.Endpoint)
	h.api.Rollouts.Start(ctx, h.Endpoint)
	if !until(ctx, h.api.Bundles.Started, h.api.Rollouts.Started, h.api.SyncSets.Start(ctx, h.Endpoint), h.api.SyncTargets.Start(ctx, h.Endpoint), h.api.Inventories.Start(ctx, h.Endpoint),
		h.api.Views.Start(ctx, h.Endpoint), h.api.Choices.Start(ctx, h.Endpoint)) {
		return
	}
	h.baseline = deletion.NewBaseline(h.api)
	h.start(ctx, h.compile.Run, h.target.Run, h.watches.Run, h.sources.Tenants.Run, h.tenant.Run, h.lease.Run, h.restartKey.Queue.Run)
	if !until(ctx, h.compile.Idle, h.target.Idle) { // or each source would be planned again for each target
		return
	}
	h.start(ctx, h.plan.Run, h.costly.Run)
	var first state.Checkpoint
	if !until(ctx, func() bool { return h.progress.Planned(&first) }) {
		return
	}
	h.loadReleased(ctx)
	h.begin()
	h.start(ctx, h.inventory.Run, h.status.Run, h.setStatus.Run, h.imports.Run, h.place.Run, h.step.Run, h.returns.Run, h.finalizer.Run, h.git.Run)
	h.start(ctx, h.bundle.Run, h.bundleStatus.Run, h.released.Queue.Run, h.note.Run)
	if !h.NoSplitter {
		h.start(ctx, func(ctx context.Context) {
			if err := splitter.Run(ctx, h.Endpoint.Config); err != nil {
				log.FromContext(ctx).Error(err, "Cannot run the replica splitter")
			}
		})
	}
	log.FromContext(ctx).Info("Syncing", "syncSets", h.rules.Sets.Len(), "syncTargets", h.rules.Targets.Len(), "sources", h.plans.Len())
	<-ctx.Done()
}

// publishEntrance tells `syncset target add` how agents get in. It looks again now and then, since a restore may bring an old one back.
func (h *hub) publishEntrance(ctx context.Context) {
	var publish loop.Loop[struct{}]
	publish = loop.New(ctx, loop.Options[struct{}]{Name: "entrance"}, func(ctx context.Context, key struct{}) error {
		publish.Remind(key, 10*time.Minute)
		return h.Gateway.Publish(ctx, h.Endpoint.Client, string(h.ID))
	})
	h.Gateway.OnChange(ctx, func() { publish.Add(struct{}{}) })
	publish.Add(struct{}{})
	publish.Run(ctx)
}

func (h *hub) start(ctx context.Context, runs ...func(context.Context)) {
	for _, run := range runs {
		h.running.Go(func() { run(ctx) })
	}
}

// until waits for all conditions to hold, and reports whether they did before ctx ended.
func until(ctx context.Context, conditions ...func() bool) bool {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(conditions, func(holds func() bool) bool { return !holds() }), nil
	}) == nil
}
