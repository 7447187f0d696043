package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"syncset.dev/syncset/test/lab"
)

// service is a provider whose export has databases, which eu operates.
type service struct {
	databases Kind
	export    string
	set       *Object
	// alice and bob are tenants that the spec provides.
	alice, bob *Tenant
}

var credentialsFromTarget = `{identifier: credentials, origin: Target, apiVersion: v1, kind: Secret, name: object.spec.secretName}`

// startService leaves it to the caller to apply the SyncSet.
func startService(ctx context.Context) *service {
	GinkgoHelper()
	s := &service{databases: CustomKind("Database"), export: Unique("db")}
	eu.Define(ctx, s.databases)
	hub = StartProvider(ctx, eu)
	eu.Operate(s.databases)
	s.set = TenantSet("databases", s.export, s.databases).Without("spec.source.namespaces").
		With("spec.resources[0].related", []any{YAML(credentialsFromTarget)})
	return s
}

// database has its credentials in the Secret of the same name.
func (s *service) database(name string) *Object {
	return s.databases.New(name).With("spec.secretName", name)
}

// serve waits until a tenant's new database works, and returns its copy.
func (s *service) serve(ctx context.Context, t *Tenant, db *Object) *Object {
	GinkgoHelper()
	t.Apply(ctx, db)
	Eventually(ctx, t.Object(db)).Should(SatisfyAll(HaveHealth("Healthy"), beFinalized()))
	t.Get(ctx, Secrets.New(db.GetName()))
	return eu.Get(ctx, t.CopyOf(db))
}

// configure applies a SyncSet, and waits until the controller has it.
func configure(ctx context.Context, set *Object) {
	GinkgoHelper()
	hub.Apply(ctx, set)
	Eventually(ctx, hub.Object(set)).Should(HaveValueAt("status.observedGeneration", hub.Get(ctx, set).GetGeneration()))
}

func beFinalized() types.GomegaMatcher {
	return HaveValueAt("metadata.finalizers", []string{"hub.syncset.dev/" + hub.ID})
}

func haveNoFinalizer() types.GomegaMatcher { return HaveNothingAt("metadata.finalizers") }

// mention matches what has the text anywhere in it.
func mention(text string) types.GomegaMatcher { return WithTransform(asJSON, ContainSubstring(text)) }

var _ = Describe("Tenants", Ordered, ContinueOnFailure, func() {
	var (
		s          = &service{}
		zones      Kind
		alice, bob *Tenant
		claims     = []string{"events", "secrets", "configmaps", "logicalclusters"}
	)
	BeforeAll(func(ctx SpecContext) {
		*s, zones = *startService(ctx), CustomKind("Zone")
		zones.ClusterScoped = true
		eu.Define(ctx, zones)
		eu.Operate(zones)
		s.set = s.set.With("spec.resources[1]", zones).With("spec.resources[2]", YAML(`
			apiVersion: v1
			kind: ConfigMap
			selector: {matchLabels: {sync: "on"}}
			filter: workspace.path != ""`))
		hub.Apply(ctx, s.set)
		tenants := NewTenants(ctx, "alice", "bob")
		for _, t := range tenants {
			t.Bind(ctx, hub.API, s.export, claims...)
		}
		alice, bob = tenants[0], tenants[1]
		s.alice, s.bob = alice, bob
	})
	BeforeEach(func() { ns = newNamespace() })

	It("get a copy each under the same name, and their own status and Secret", func(ctx SpecContext) {
		db, zone := s.database("orders"), zones.New("main")
		for _, t := range []*Tenant{alice, bob} {
			t.Apply(ctx, db, zone)
		}

		for _, t := range []*Tenant{alice, bob} {
			Eventually(t.Object(db)).Should(SatisfyAll(HaveHealthOn(eu, "Healthy"), HaveValueAt("status.host", "orders."+t.ID+"-"+ns+".svc")))
			Eventually(t.Object(zone)).Should(HaveValueAt("status.host", HavePrefix(t.ID+"-main.")))
			Eventually(t.Object(Secrets.New("orders"))).Should(HaveValueAt("data", eu.Get(ctx, t.CopyOf(Secrets.New("orders"))).At("data")))
		}
		Eventually(hub.Object(s.set)).Should(SatisfyAll(BeReady(), HaveCondition("ClaimsAccepted", "True")))
	})

	It("keep a deleted object until its copy is gone, but never a claimed one", func(ctx SpecContext) {
		db, settings := s.database("orders"), ConfigMap("settings").Labelled("sync", "on")
		alice.Apply(ctx, settings)
		eu.Get(ctx, alice.CopyOf(settings))
		copied := s.serve(ctx, alice, db)
		eu.Set(ctx, copied, "metadata.finalizers", []string{"example.com/backup"})
		Expect(alice.Object(settings)()).To(haveNoFinalizer())

		alice.Delete(ctx, db, settings)

		Eventually(eu.Object(alice.CopyOf(settings))).ShouldNot(Exist())
		Eventually(alice.Object(db)).Should(SatisfyAll(beFinalized(), HaveHealth("Progressing", "example.com/backup")))
		eu.Unset(ctx, copied, "metadata.finalizers")
		Eventually(alice.Object(db)).ShouldNot(Exist())
		Expect(alice.Object(Secrets.New("orders"))()).NotTo(Exist())
	})

	It("keep a deleted object while its copy is still on its way", func(ctx SpecContext) {
		db := s.database("late")
		release := eu.Gate.Block(lab.Writes, lab.Named("late"))
		DeferCleanup(release)
		alice.Apply(ctx, db)
		Eventually(eu.Requests(lab.Writes, lab.Named("late"))).ShouldNot(BeEmpty())
		Eventually(alice.Object(db)).Should(beFinalized())

		alice.Delete(ctx, db)

		Consistently(alice.Object(db)).Should(beFinalized())
		release()
		Eventually(alice.Object(db)).ShouldNot(Exist())
		Expect(eu.Object(alice.CopyOf(db))()).NotTo(Exist())
	})

	It("lose nothing and get nothing while they withhold a claim", func(ctx SpecContext) {
		settings, db := ConfigMap("settings", "color", "blue").Labelled("sync", "on"), s.database("orders")
		alice.Apply(ctx, settings)
		copied := eu.Get(ctx, alice.CopyOf(settings))

		alice.Bind(ctx, hub.API, s.export, "events", "logicalclusters")
		alice.Set(ctx, settings, "data.color", "red")
		alice.Apply(ctx, db)

		Eventually(hub.Object(s.set)).Should(HaveCondition("ClaimsAccepted", "False", "1 of the tenants", "not accepted"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(copied, "Held", "claim for configmaps is not accepted"))
		Eventually(alice.Object(db)).Should(HaveHealth("Held", "claim for secrets is not accepted"))
		Expect(eu.Object(copied)()).To(BeUntouchedSince(copied))
		Expect(alice.Object(Secrets.New("orders"))()).NotTo(Exist())

		alice.Bind(ctx, hub.API, s.export, claims...)

		Eventually(eu.Object(copied)).Should(SatisfyAll(BeSameAs(copied), HaveValueAt("data.color", "red")))
		Eventually(alice.Object(Secrets.New("orders"))).Should(Exist())
		Eventually(hub.Object(s.set)).Should(SatisfyAll(BeReady(), HaveCondition("ClaimsAccepted", "True")))
	})

	It("are served still after they bind twice by mistake", func(ctx SpecContext) {
		again := APIBindings.New("again").With("spec.reference", bob.Get(ctx, APIBindings.New(s.export)).At("spec.reference"))
		bob.Apply(ctx, again)
		Eventually(bob.Object(again)).Should(HaveCondition("Ready", "False"))
		s.serve(ctx, bob, s.database("during"))

		bob.Delete(ctx, again)

		Eventually(bob.Object(again)).ShouldNot(Exist())
		s.serve(ctx, bob, s.database("after"))
	})

	It("have their objects let go when the SyncSet is deleted", func(ctx SpecContext) {
		db := s.database("orders")
		copied := s.serve(ctx, alice, db)

		hub.Delete(ctx, s.set)

		Eventually(hub.Object(s.set)).ShouldNot(Exist())
		Expect(alice.Object(db)()).To(haveNoFinalizer())
		Expect(eu.Object(copied)()).NotTo(Exist())
	})

	Context("under a SyncSet for each spec", func() { tenantOptions(s) })
})
