package e2e

import (
	"context"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// statefulSets may hold data.
var statefulSets = Kind{APIVersion: "apps/v1", Kind: "StatefulSet"}

func statefulSet(name string) *Object {
	return statefulSets.New(name).With("spec", Deployment(name, 1).At("spec"))
}

// expectNoHold waits until a target's copies are all wanted and healthy.
func expectNoHold(target *API) {
	GinkgoHelper()
	Eventually(hub.Object(Inventory(target.Name()))).Should(SatisfyAll(BeReady(), HaveNothingAt("status.holds")))
}

func labelled(objects []*Object, key, value string) []*Object {
	objects = slices.Clone(objects)
	for i, obj := range objects {
		objects[i] = obj.Labelled(key, value)
	}
	return objects
}

var _ = Describe("An edit that deselects copies", Ordered, ContinueOnFailure, func() {
	var (
		set, stays *Object
		paying     []*Object
	)
	const teams = "spec.source.selector.matchExpressions[0].values"

	withFleet()
	BeforeEach(func(ctx SpecContext) {
		set = SyncSet(Unique("shop"), ConfigMaps, Deployments, statefulSets).With("spec.placements", []any{Placement("all", "eu", "us")}).
			With("spec.source.selector", YAML(`matchExpressions: [{key: team, operator: In, values: [misc, pay, ops]}]`))
		stays, paying = ConfigMap("stays").Labelled("team", "misc"), labelled(numbered(10), "team", "pay")
		hub.Apply(ctx, Namespaces.New(ns).Labelled("fleet", "on"))
	})
	sync := func(ctx context.Context, sources ...*Object) {
		GinkgoHelper()
		hub.Sync(ctx, set, append(slices.Clone(sources), stays)...)
	}
	mistype := func(ctx context.Context) { hub.Set(ctx, set, teams, []string{"misc", "pya", "ops"}) }
	expectHeld := func(copies ...*Object) {
		GinkgoHelper()
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("Deselected", copies...))
	}

	It("holds ten, shows that, survives a restart, and ends when it is undone", func(ctx SpecContext) {
		sync(ctx, paying...)
		mistyped := set.With(teams, []string{"misc", "pya", "ops"})
		hint := "`syncset prune eu --syncset " + set.GetName() + " --reason Deselected --confirm` to delete them"
		Expect(runDiff(ctx, hub.CLI(), []*Object{mistyped})).To(SatisfyAll(
			exitWith(1, "eu: hold "+paying[0].String(), hint), HaveField("Output", Not(ContainSubstring("eu: prune"))),
		))

		hub.Apply(ctx, mistyped)
		expectHeld(paying...)
		status, _ := hub.CLI().Run(ctx, "status") // it exits with 1
		Expect(strings.Join(strings.Fields(status), " ")).To(SatisfyAll(ContainSubstring("Deselected: 10 on eu"), ContainSubstring(hint)))

		By("keeping the rest once some are selected again")
		hub.Apply(ctx, labelled(paying[2:], "team", "ops")...)
		expectHeld(paying[:2]...)
		hub.Restart(ctx)
		hub.Apply(ctx, paying[1].Labelled("team", "ops"))
		expectHeld(paying[0])
		Expect(runDiff(ctx, hub.CLI(), []*Object{mistyped})).To(exitWith(1, "eu: hold "+paying[0].String()))

		hub.Apply(ctx, set)
		expectNoHold(eu)
		Expect(deletes()).To(BeEmpty())
	})

	It("prunes nine, also beside a hold, which a confirmation ends on its target alone", func(ctx SpecContext) {
		few := labelled(numbered(19)[10:], "team", "ops")
		sync(ctx, slices.Concat(paying, few)...)
		mistype(ctx)
		expectHeld(paying...)
		Eventually(hub.Object(Inventory("us"))).Should(HaveHold("Deselected", paying...))

		hub.Set(ctx, set, teams, []string{"misc"})
		Eventually(eu.Names(ConfigMaps)).Should(HaveLen(len(paying) + 1))

		Expect(hub.Prune(ctx, "eu", "--reason", "SourcesVanished", "--confirm")).To(ContainSubstring("No removal"))
		Expect(hub.Prune(ctx, "eu", "--syncset", set.GetName(), "--reason", "Deselected", "--confirm")).To(ContainSubstring("Confirmed: 10"))
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("stays"))
		Expect(us.Names(ConfigMaps)()).To(HaveLen(len(paying) + 1))
	})

	It("holds what a Namespace's label takes from several SyncSets, together", func(ctx SpecContext) {
		set = set.With("spec.source.namespaceSelector.matchLabels.fleet", "on")
		secrets, login := set.Named(Unique("secrets")).With("spec.resources", []Kind{Secrets}), Secret("login").Labelled("team", "pay")
		sync(ctx, paying[:8]...)
		hub.Sync(ctx, secrets, login)

		hub.Unset(ctx, Namespaces.New(ns), "metadata.labels.fleet")

		expectHeld(append(paying[:8:8], stays)...)
		expectHeld(login)
		Expect(hub.Prune(ctx, "eu", "--syncset", secrets.GetName(), "--reason", "Deselected", "--confirm")).To(ContainSubstring("Confirmed: 1"))
		Eventually(eu.Object(login)).ShouldNot(Exist())
		Expect(eu.Names(ConfigMaps)()).To(HaveLen(9))
	})

	DescribeTable("holds what leaves a target, though another has it anyway", func(ctx SpecContext, edit func(context.Context)) {
		sync(ctx, paying...)
		edit(ctx)
		expectHeld(append(paying, stays)...)
		Expect(deletes()).To(BeEmpty())
	},
		Entry("for a label", func(ctx context.Context) { hub.Unset(ctx, SyncTarget("eu"), "metadata.labels.region") }),
		Entry("for a drain", func(ctx context.Context) { drain(ctx, eu, time.Now()) }),
		Entry("while the controller is down", func(ctx context.Context) {
			hub.Stop(ctx)
			hub.Unset(ctx, SyncTarget("eu"), "metadata.labels.region")
			hub.Start(ctx)
		}),
	)

	It("holds what a lower count takes from many groups", func(ctx SpecContext) {
		set = placedOn(set, `{count: 2, groupBy: Object}`, "eu", "us")
		sync(ctx, labelled(numbered(29), "team", "pay")...)

		hub.Set(ctx, set, "spec.placements[0].count", 1)

		Eventually(func() string { return hub.Prune(ctx) }).Should(ContainSubstring("Held: 30."))
		Expect(deletes()).To(BeEmpty())
	})

	It("holds what a new count takes from the target that is not chosen", func(ctx SpecContext) {
		sync(ctx, paying...)

		hub.Set(ctx, set, "spec.placements[0].count", 1)

		Eventually(hub.Object(Inventory("us"))).Should(HaveHold("Deselected", append(paying, stays)...))
	})

	It("takes another SyncSet's copies of the same sources for no replacement", func(ctx SpecContext) {
		sync(ctx, paying...)
		hub.Sync(ctx, set.Named(Unique("staging")).With("spec.transforms", YAML(`[{namespace: `+newNamespace()+`}]`)), paying...)

		mistype(ctx)

		expectHeld(paying...)
	})

	DescribeTable("holds what was moving", func(ctx SpecContext, interrupt func(context.Context)) {
		set = placedOn(set, `{}`, "eu", "ap")
		sync(ctx, paying...)
		us.Gate.Deny(lab.Writes)
		interrupt(ctx)

		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("Deselected", append(paying, stays)...))
		Expect(deletes()).To(BeEmpty())
	},
		Entry("when its replacement is deselected in turn", func(ctx context.Context) {
			hub.Apply(ctx, placedOn(set, `{}`, "us", "ap"))
			Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(stays, "Held", "healthy elsewhere"))
			hub.Unset(ctx, SyncTarget("us"), "metadata.labels.region")
		}),
		Entry("when all the others follow while the controller is down", func(ctx context.Context) {
			hub.Apply(ctx, placedOn(set, `filter: "target.metadata.name != (object.metadata.name == 'stays' ? 'eu' : 'us')"`, "eu", "us", "ap"))
			Eventually(hub.Object(Inventory("eu"))).Should(HaveValueAt("status.moving[0].count", 1))
			hub.Stop(ctx)
			hub.Unset(ctx, SyncTarget("eu"), "metadata.labels.region")
			hub.Start(ctx)
		}),
	)

	DescribeTable("judges a downtime's edit only once every kind is listed", func(ctx SpecContext, side func() *API) {
		set = set.With("spec.resources", []Kind{ConfigMaps, Secrets})
		lost := append(paying[:9:9], Secret("login").Labelled("team", "pay"))
		sync(ctx, lost...)
		hub.Stop(ctx)
		mistype(ctx)
		allow := side().Gate.Deny(lab.Verb("list"), lab.Resource("secrets"), lab.In(""))

		hub.Start(ctx)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(paying[0], "Held", "cannot be watched"))
		allow()

		expectHeld(lost...)
	},
		Entry("on the hub", func() *API { return hub.API }),
		Entry("on the target", func() *API { return eu }),
	)

	It("holds one that may hold data with all the others, and one confirmation covers what it refers to", func(ctx SpecContext) {
		settings := ConfigMap("settings")
		db := statefulSet("db").Labelled("team", "pay").With("spec.template.spec.containers[0].envFrom", YAML(`[{configMapRef: {name: settings}}]`))
		hub.Apply(ctx, settings)
		sync(ctx, db, paying[0])

		mistype(ctx)
		expectHeld(db, settings, paying[0])
		Expect(deletes()).To(BeEmpty())

		hub.Prune(ctx, "eu", "--confirm")
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("stays"))
		Expect(eu.Names(statefulSets)()).To(BeEmpty())
	})

	It("is not what happens when the sources themselves are edited or deleted, whatever comes along with them", func(ctx SpecContext) {
		var mounts []any
		for _, source := range numbered(20)[10:] {
			hub.Apply(ctx, source)
			mounts = append(mounts, YAML(`configMapRef: {name: `+source.GetName()+`}`))
		}
		db := statefulSet("db").Labelled("team", "pay").With("spec.template.spec.containers[0].envFrom", mounts)
		sync(ctx, append(paying, db, db.Named("second"))...)

		eu.Link.Cut() // so that the removals reach it together
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeUnready("Unreachable"))
		hub.Apply(ctx, labelled(append(paying, db), "team", "none")...)
		hub.Delete(ctx, db.Named("second"))
		eu.Link.Restore()

		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("stays"))
		Expect(eu.Names(statefulSets)()).To(BeEmpty())
	})

	It("leaves the decision to a source's annotation, and to pruneGuard", func(ctx SpecContext) {
		db := statefulSet("db").Labelled("team", "pay").Annotated("syncset.dev/prune", "enabled")
		sync(ctx, append(paying, db)...)

		mistype(ctx)
		expectHeld(paying...)
		Eventually(eu.Object(db)).ShouldNot(Exist())

		hub.Set(ctx, set, "spec.pruneGuard", "Disabled")
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("stays"))

		By("lifting no other hold")
		hub.Set(ctx, set, teams, []string{"nobody"})
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("NothingSelected", stays))
	})

	It("lets many go whose replacement is healthy, also after a restart in the middle", func(ctx SpecContext) {
		set = placedOn(set, `{}`, "eu")
		sync(ctx, paying...)
		allow := us.Gate.Deny(lab.Writes)

		hub.Apply(ctx, placedOn(set, `{}`, "us"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(paying[0], "Held", "healthy elsewhere"))
		hub.Restart(ctx)
		allow()

		Eventually(eu.Names(ConfigMaps)).Should(BeEmpty())
		Eventually(hub.Object(Inventory("eu"))).Should(HaveNothingAt("status.moving"))
	})

	It("keeps the old copy of moved data until that is confirmed", func(ctx SpecContext) {
		db := statefulSet("db").Labelled("team", "pay")
		set = placedOn(set, `count: 1`, "eu", "us")
		hub.Apply(ctx, set)
		hub.Apply(ctx, db, stays)
		Eventually(viewStates(db)).Should(ConsistOf("eu Active Healthy"))
		Eventually(holders(stays)).Should(ConsistOf("eu"))

		drain(ctx, eu, time.Now())
		Eventually(holders(stays)).Should(ConsistOf("us"))
		expectHeld(db)
		hub.Restart(ctx)
		hub.Apply(ctx, stays.Named("marker"))
		Eventually(holders(stays.Named("marker"))).Should(ConsistOf("us"))
		Expect(holders(db)()).To(ConsistOf("eu", "us"))

		hub.Prune(ctx, "eu", "--confirm")
		Eventually(holders(db)).Should(ConsistOf("us"))
	})

	It("keeps a copy until its replacement in another namespace is healthy", func(ctx SpecContext) {
		web, other := Deployment("web", 1).Labelled("team", "pay"), newNamespace()
		sync(ctx, append(paying, web)...)
		allow := eu.Gate.Deny(lab.Writes, lab.Resource("deployments"), lab.In(other))

		hub.Set(ctx, set, "spec.transforms", YAML(`[{namespace: `+other+`}]`))
		Eventually(us.Object(web)).ShouldNot(Exist())
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(web, "Held", "healthy elsewhere", "Failed"))
		hub.Restart(ctx)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(web, "Held", "healthy elsewhere", "Failed"))
		Expect(deletes()).To(BeEmpty())

		allow()
		Eventually(eu.Object(web)).ShouldNot(Exist())
		Eventually(eu.Names(ConfigMaps)).Should(BeEmpty())
		Expect(eu.Object(web.In(other))()).To(Exist())
	})
})

var _ = reviewing.Describe("an edit that deselects many copies", func() {
	withRepo()

	It("is confirmed by its merge", func(ctx SpecContext) {
		set := SyncSet(Unique("app"), ConfigMaps)
		syncReviewed(ctx, set, numbered(11)...)

		hub.Set(ctx, set, "spec.resources[0].filter", `object.metadata.name == "item-0000"`)
		Eventually(repo.Changes(proposal)).Should(HaveLen(10))
		Expect(deletes()).To(BeEmpty())

		repo.Approve(ctx, proposal, 10)
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("item-0000"))
	})
})
