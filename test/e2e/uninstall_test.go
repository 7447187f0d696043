package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("syncset uninstall", func() {
	var set, settings *Object

	BeforeEach(func() { set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue") })

	uninstall := func(code int, on *API, args ...string) string {
		GinkgoHelper()
		return ExitsWith(code, Launch(on.CLI(), append([]string{"uninstall"}, args...)...))
	}
	expectUninstalled := func(ctx context.Context) {
		GinkgoHelper()
		Eventually(hub.Endpoint.Get).WithContext(ctx).WithArguments("/apis").ShouldNot(ContainSubstring(`"syncset.dev"`))
		Expect(hub.Object(settings)()).To(Exist())
		Expect(hub.Released()).To(BeEmpty())
		Expect(hub.Object(KubeconfigSecret("eu", ""))()).To(Exist())
		Expect(eu.Requests(lab.Verb("delete"))()).To(BeEmpty())
	}

	It("refuses while SyncSets or SyncTargets remain, and otherwise can be repeated and undone", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		hub.Sync(ctx, set, settings)
		before := hub.Get(ctx, SyncTarget("eu"))

		Expect(uninstall(1, hub.API)).To(ContainSubstring("the SyncSets app and the SyncTargets eu; delete those as you see fit, or pass --release-copies"))
		Expect(hub.Object(before)()).To(BeUntouchedSince(before))
		hub.Delete(ctx, before)
		Eventually(hub.Object(before)).ShouldNot(Exist())
		Expect(uninstall(1, hub.API)).To(ContainSubstring("the SyncSets app;"))
		hub.Delete(ctx, set)
		Eventually(hub.Object(set)).ShouldNot(Exist())

		Expect(uninstall(0, hub.API)).To(ContainSubstring("namespace syncset-system stays, with the Secrets eu;"))
		expectUninstalled(ctx)
		Expect(uninstall(0, hub.API)).To(ContainSubstring("not installed"))
		must(hub.CLI().Run(ctx, "install"))
	})

	DescribeTable("releases the copies whatever the deletion policies say, and moves none", func(ctx SpecContext, running bool) {
		hub = StartHub(ctx, eu)
		hub.Sync(ctx, set.With("spec.placements[0].count", 1).With("spec.placements[0].rollout.maxConcurrent", 1).With("spec.deletionPolicy", "Delete"), settings)
		Eventually(hub.Released).Should(HaveLen(1))
		hub.Register(ctx, us)
		Eventually(hub.Object(Inventory("us"))).Should(Exist())
		hub.Set(ctx, SyncTarget("eu"), "spec.deletionPolicy", "Delete")
		before := eu.Get(ctx, settings)
		if !running {
			hub.Stop(ctx)
		}

		Expect(uninstall(0, hub.API, "--release-copies")).NotTo(ContainSubstring("not every copy"))

		Expect(eu.Object(settings)()).To(BeReleased(before))
		Expect(us.Requests(lab.Writes)()).To(BeEmpty())
		expectUninstalled(ctx)
	},
		Entry("with a controller", true),
		Entry("with no controller", false),
	)

	It("gives no target the replicas of one that is released before it", func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)
		web := Deployment("web", 2)
		hub.Sync(ctx, coordinatedBy(SyncSet("app", Deployments), "replica-splitter"), web)
		before := us.Get(ctx, web)
		release := hub.Gate.Block(lab.Verb("delete"), lab.Resource("synctargets"), lab.Named("us"))

		session := Launch(must(lab.NewSyncSet(tempDir(), hub.Link.Endpoint)), "uninstall", "--release-copies")

		Eventually(hub.Object(SyncTarget("eu"))).ShouldNot(Exist())
		Eventually(hub.Object(web)).Should(HaveHealthOn(us, "Held", "suspended"))
		release()
		ExitsWith(0, session)
		Expect(us.Object(web)()).To(SatisfyAll(BeReleased(before), HaveValueAt("spec.replicas", 1)))
	})

	It("does not wait for a dead target, and takes back a deletion that waits for it", func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)
		hub.Sync(ctx, set, settings)
		onEU, onUS := eu.Get(ctx, settings), us.Get(ctx, settings)
		hub.Stop(ctx)
		us.Link.Cut()
		hub.Delete(ctx, set)

		Expect(uninstall(0, hub.API, "--release-copies")).To(SatisfyAll(ContainSubstring("not every copy on us"), Not(ContainSubstring("not every copy on eu"))))

		Expect(eu.Object(settings)()).To(BeReleased(onEU))
		Expect(us.Object(settings)()).To(BeUntouchedSince(onUS))
		expectUninstalled(ctx)
	})

	It("ends a removal by hand that hangs on the finalizers", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		hub.Sync(ctx, set, settings)
		before := eu.Get(ctx, settings)
		hub.Stop(ctx)
		hub.Delete(ctx, Namespaces.New(systemNamespace), CRDs.New("inventories.syncset.dev"), CRDs.New("syncsets.syncset.dev"), CRDs.New("synctargets.syncset.dev"))
		Eventually(hub.Object(KubeconfigSecret("eu", ""))).ShouldNot(Exist())

		Expect(uninstall(0, hub.API, "--release-copies")).To(ContainSubstring("not every copy on eu"))

		Expect(eu.Object(settings)()).To(BeUntouchedSince(before))
		Eventually(hub.Object(CRDs.New("syncsets.syncset.dev"))).ShouldNot(Exist())
	})

	It("unbinds a hub from its provider, whose exports it leaves alone", func(ctx SpecContext) {
		provider := NewProvider(ctx)
		provider.Start(ctx)
		hub = provider.BindHub(ctx, NewTenants(ctx, "hub")[0], eu)
		hub.Sync(ctx, set, settings)
		before := eu.Get(ctx, settings)

		Expect(uninstall(1, provider.API, "--release-copies")).To(ContainSubstring("this workspace is a provider"))
		Expect(uninstall(1, hub.API)).To(ContainSubstring("--release-copies"))
		Expect(uninstall(0, hub.API, "--release-copies")).To(ContainSubstring("APIBinding syncset.dev is deleted"))

		Expect(eu.Object(settings)()).To(BeReleased(before))
		expectUninstalled(ctx)
	})

	It("lifts its finalizers from tenants' objects with no controller", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		databases, export := CustomKind("Database"), Unique("db")
		eu.Define(ctx, databases)
		hub.Apply(ctx, TenantSet("databases", export, databases), settings)
		alice, orders := NewTenants(ctx, "alice")[0], databases.New("orders")
		alice.Bind(ctx, hub.API, export)
		alice.AwaitKinds(ctx, databases)
		alice.Apply(ctx, orders)
		before := eu.Get(ctx, alice.CopyOf(orders))
		Eventually(alice.Object(orders)).Should(HaveValueAt("metadata.finalizers", HaveLen(1)))
		hub.Stop(ctx)

		uninstall(0, hub.API, "--release-copies")

		Expect(alice.Object(orders)()).To(SatisfyAll(Exist(), HaveNothingAt("metadata.finalizers")))
		Expect(eu.Object(before)()).To(BeReleased(before))
		expectUninstalled(ctx)
	})

	It("applies nothing that awaits review, and says that the stored values go", func(ctx SpecContext) {
		hub, repo = StartHub(ctx, eu), NewRepo(ctx)
		login := Secret("login", "password", "approved")
		hub.Apply(ctx, settings)
		syncReviewed(ctx, SyncSet("logins", Secrets), login)
		hub.Set(ctx, login, "data.password", []byte("pending"))
		Eventually(repo.Changes(proposal)).Should(HaveLen(1))
		before := eu.Get(ctx, login)
		hub.Stop(ctx)

		valuesGo := ContainSubstring("values that are stored for git are deleted with their SyncTargets")
		Expect(uninstall(1, hub.API)).To(valuesGo)
		Expect(uninstall(0, hub.API, "--release-copies")).To(SatisfyAll(valuesGo, ContainSubstring("syncset-digest-key")))

		Expect(eu.Object(login)()).To(SatisfyAll(BeReleased(before), HaveValueAt("data.password", []byte("approved"))))
		expectUninstalled(ctx)
	})
})
