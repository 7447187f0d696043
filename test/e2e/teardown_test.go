package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

func ourCRD(plural string) *Object { return CRDs.New(plural + ".syncset.dev") }

var _ = Describe("A teardown deletes no copy", func() {
	var set, target, settings, copied *Object

	start := func(ctx context.Context, h *Hub) {
		GinkgoHelper()
		hub, set, settings = h, SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue")
		target = SyncTarget("eu").With("spec.deletionPolicy", "Delete")
		hub.Apply(ctx, target)
		hub.Sync(ctx, set, settings)
		copied = eu.Get(ctx, settings)
		eu.Gate.Reset()
	}
	expectUntouched := func() {
		GinkgoHelper()
		Consistently(eu.Requests(lab.Writes)).Should(BeEmpty())
		Expect(eu.Object(settings)()).To(BeUntouchedSince(copied))
	}
	expectResumed := func(ctx context.Context) {
		GinkgoHelper()
		hub.Apply(ctx, target, set, settings.With("data.color", "red"))
		Eventually(eu.Object(settings)).Should(SatisfyAll(BeSameAs(copied), BeCopyOf(hub), HaveValueAt("data.color", "red")))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), HaveNothingAt("status.holds")))
		Expect(deletes()).To(BeEmpty())
	}
	all := []string{"inventories", "syncchoices", "syncrollouts", "syncviews", "syncsets", "synctargets"}

	DescribeTable("and ends, when the CRDs go", func(ctx SpecContext, plurals []string, stopped bool) {
		start(ctx, StartHub(ctx, eu))
		if stopped {
			hub.Stop(ctx)
		}
		for _, plural := range plurals {
			hub.Delete(ctx, ourCRD(plural))
		}
		if stopped {
			Eventually(hub.Object(ourCRD("inventories"))).ShouldNot(Exist())
			Eventually(hub.Object(target)).Should(HaveValueAt("metadata.deletionTimestamp", Not(BeEmpty())))
			hub.Start(ctx)
		}

		for _, plural := range plurals {
			Eventually(hub.Object(ourCRD(plural))).ShouldNot(Exist())
		}
		expectUntouched()

		must(hub.CLI().Run(ctx, "install"))
		expectResumed(ctx)
	},
		Entry("of SyncSets", []string{"syncsets"}, false),
		Entry("of SyncTargets", []string{"synctargets"}, false),
		Entry("of Inventories", []string{"inventories"}, false),
		Entry("of all kinds", all, false),
		Entry("of all kinds while the controller is down", all, true),
	)

	DescribeTable("and runs no finished Job again, when the CRD goes", func(ctx SpecContext, plural string) {
		start(ctx, StartHub(ctx, eu))
		migration := Job("migration", "app:1").With("spec.ttlSecondsAfterFinished", 0)
		set = set.With("spec.resources[1]", Jobs)
		hub.Apply(ctx, set, migration)
		Eventually(hub.Objects(SyncViews)).Should(ConsistOf(HaveValueAt("status.targets[0].finished", true)))
		Eventually(eu.Names(Jobs)).Should(BeEmpty())
		eu.Gate.Reset()

		hub.Delete(ctx, ourCRD(plural))
		Eventually(hub.Object(ourCRD(plural))).ShouldNot(Exist())
		must(hub.CLI().Run(ctx, "install"))
		expectResumed(ctx)

		Expect(eu.Requests(lab.Writes, lab.Resource("jobs"))()).To(BeEmpty())
	},
		Entry("of SyncSets", "syncsets"),
		Entry("of SyncTargets", "synctargets"),
	)

	It("and runs none again on a target that comes back later than another", func(ctx SpecContext) {
		start(ctx, StartHub(ctx, eu, us))
		migration := Job("migration", "app:1").With("spec.ttlSecondsAfterFinished", 0)
		set = set.With("spec.resources[1]", Jobs)
		hub.Apply(ctx, set, migration)
		finishedOnBoth := ConsistOf(HaveValueAt("status.targets", HaveExactElements(HaveKeyWithValue("finished", true), HaveKeyWithValue("finished", true))))
		Eventually(hub.Objects(SyncViews)).Should(finishedOnBoth)
		Eventually(eu.Names(Jobs)).Should(BeEmpty())
		Eventually(us.Names(Jobs)).Should(BeEmpty())
		Eventually(hub.Object(migration)).Should(HaveValueAt("status.succeeded", 2))
		us.Gate.Reset()

		hub.Delete(ctx, ourCRD("synctargets"))
		Eventually(hub.Object(ourCRD("synctargets"))).ShouldNot(Exist())
		must(hub.CLI().Run(ctx, "install"))
		expectResumed(ctx)
		Eventually(hub.Object(migration)).Should(HaveValueAt("status.succeeded", 1))
		Eventually(hub.Objects(SyncViews)).Should(ConsistOf(SatisfyAll(HaveValueAt("status.targets", HaveLen(1)), HaveValueAt("status.targetsAwaited[0].name", "us"))))

		hub.Register(ctx, us)
		Eventually(hub.Object(migration)).Should(HaveValueAt("status.succeeded", 2))
		Eventually(hub.Objects(SyncViews)).Should(SatisfyAll(finishedOnBoth, HaveEach(HaveNothingAt("status.targetsAwaited"))))
		hub.Flush(ctx, us)
		Consistently(us.Requests(lab.Writes, lab.Resource("jobs"))).Should(BeEmpty())
	})

	It("and holds the copies of a SyncSet that does not come back", func(ctx SpecContext) {
		start(ctx, StartHub(ctx, eu))
		hub.Delete(ctx, ourCRD("syncsets"))
		Eventually(hub.Object(ourCRD("syncsets"))).ShouldNot(Exist())

		must(hub.CLI().Run(ctx, "install"))

		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("SyncSetMissing", settings))
		expectUntouched()
	})

	It("nor does a deletion whose cause cannot be read, until it can", func(ctx SpecContext) {
		start(ctx, StartHub(ctx, eu))
		allow := hub.Gate.Deny(lab.Resource("customresourcedefinitions"))

		hub.Delete(ctx, set, target)

		Eventually(hub.Object(set)).Should(BeUnready("Deleting", "its deletion is held", "cannot be read"))
		Eventually(hub.Object(target)).Should(HaveCondition("Ready", "True", "its deletion is held", "cannot be read"))
		expectUntouched()
		allow()
		Eventually(eu.Object(settings)).ShouldNot(Exist())
		Eventually(hub.Object(set)).ShouldNot(Exist())
		Eventually(hub.Object(target)).ShouldNot(Exist())
	})

	It("when a hub's binding goes, or its workspace", func(ctx SpecContext) {
		provider, workspace, binding := NewProvider(ctx), NewTenants(ctx, "hub")[0], APIBindings.New("syncset.dev")
		provider.Start(ctx, "--leave-timeout=1h")
		start(ctx, provider.BindHub(ctx, workspace, eu))

		hub.Delete(ctx, binding)

		Eventually(hub.Object(binding)).ShouldNot(Exist())
		expectUntouched()

		Eventually(hub.Object(ClusterRoles.New("syncset:controller"))).ShouldNot(Exist())
		must(hub.CLI().Run(ctx, "bind", provider.Path()))
		expectResumed(ctx)

		Expect(provider.Controller.Stop(ctx)).To(Succeed())
		provider.Start(ctx, "--leave-timeout=2s")
		Eventually(hub.Object(set)).Should(BeReady())
		workspace.Remove(ctx)
		Eventually(NewAPI(servers.KCP).Object(workspace.Workspace())).ShouldNot(Exist())
		Expect(deletes()).To(BeEmpty())
	})

	It("when the workspace of a hub with its own CRDs goes, and its sources with it", func(ctx SpecContext) {
		workspace := NewTenants(ctx, "hub")[0]
		h := install(ctx, workspace.API)
		h.Start(ctx)
		h.Register(ctx, eu)
		start(ctx, h)
		// The kubeconfig outlasts the sources, as it may by chance.
		hub.Set(ctx, KubeconfigSecret("eu", ""), "metadata.finalizers", []string{"example.com/slow"})

		workspace.Remove(ctx)

		Eventually(hub.Object(settings)).ShouldNot(Exist())
		expectUntouched()
		hub.Unset(ctx, KubeconfigSecret("eu", ""), "metadata.finalizers")
	})

	It("and lets tenants delete their objects, who keep what was returned", func(ctx SpecContext) {
		s, alice := startService(ctx), NewTenants(ctx, "alice")[0]
		hub.Apply(ctx, s.set)
		alice.Bind(ctx, hub.API, s.export, "events", "secrets")
		db, credentials := s.database("orders"), Secrets.New("orders")
		copied, returned := s.serve(ctx, alice, db), alice.Get(ctx, credentials)

		hub.Delete(ctx, ourCRD("syncsets"))

		Eventually(hub.Object(ourCRD("syncsets"))).ShouldNot(Exist())
		Expect(alice.Object(db)()).To(haveNoFinalizer())
		must(hub.CLI().Run(ctx, "install"))
		hub.Apply(ctx, s.set)
		Expect(s.serve(ctx, alice, db)).To(SatisfyAll(BeSameAs(copied), BeCopyOf(hub)))
		Expect(alice.Object(credentials)()).To(BeSameAs(returned))
	})
})
