package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var schemas = Kind{APIVersion: APIExports.APIVersion, Kind: "APIResourceSchema", ClusterScoped: true}

// schemaOf is what someone other than SyncSet would publish for a custom kind.
func schemaOf(kind Kind) *Object {
	crd := kind.CRD()
	return schemas.New("v1."+crd.GetName()).With("spec", crd.At("spec")).
		With("spec.names.singular", strings.ToLower(kind.Kind)).With("spec.names.listKind", kind.Kind+"List").
		With("spec.versions[0].schema", crd.At("spec.versions[0].schema.openAPIV3Schema"))
}

var _ = Describe("An export", Ordered, func() {
	var (
		s                         *service
		backups, queues           Kind
		alice, bob, carol, vendor *Tenant
		db, settings              *Object
		claims                    = []string{"events", "secrets", "configmaps"}
	)
	BeforeAll(func(ctx SpecContext) {
		s, backups, queues = startService(ctx), CustomKind("Backup"), CustomKind("Queue")
		eu.Define(ctx, backups, queues)
		tenants := NewTenants(ctx, "alice", "bob", "carol", "vendor")
		alice, bob, carol, vendor = tenants[0], tenants[1], tenants[2], tenants[3]
		db, settings = s.database("orders"), ConfigMap("settings")
		s.set = s.set.With("spec.source.namespaces", []string{ns}).With("spec.resources[1]", ConfigMaps).With("spec.resources[2]", backups)
	})
	// join returns the copies of a tenant's database and of a claimed object.
	join := func(ctx SpecContext, t *Tenant) []*Object {
		GinkgoHelper()
		t.Bind(ctx, hub.API, s.export, claims...)
		t.Apply(ctx, settings)
		return []*Object{s.serve(ctx, t, db), eu.Get(ctx, t.CopyOf(settings))}
	}
	expectGone := func(api *API, objects ...*Object) {
		GinkgoHelper()
		for _, obj := range objects {
			Eventually(api.Object(obj)).ShouldNot(Exist())
		}
	}

	It("gets schemas and claims beside its owner's, and serves a tenant that binds later", func(ctx SpecContext) {
		theirs := schemaOf(backups)
		hub.Apply(ctx, theirs, APIExports.New(s.export).With("spec", YAML(fmt.Sprintf(
			`{latestResourceSchemas: [%s], permissionClaims: [{resource: namespaces, all: true}]}`, theirs.GetName()))))

		hub.Apply(ctx, s.set)

		Eventually(hub.Object(APIExports.New(s.export))).Should(SatisfyAll(
			HaveValueAt("spec.latestResourceSchemas", ConsistOf(theirs.GetName(), HaveSuffix(s.databases.CRD().GetName()))),
			HaveValueAt("spec.permissionClaims", SatisfyAll(HaveLen(len(claims)+1), ContainElement(HaveKeyWithValue("resource", "namespaces")))),
		))
		Eventually(hub.Object(s.set)).Should(BeReady())
		join(ctx, alice)
		alice.Apply(ctx, backups.New("nightly"))
		Eventually(eu.Object(alice.CopyOf(backups.New("nightly")))).Should(Exist())
	})

	It("loses its only tenant's copies with the binding, and has them again with the next", func(ctx SpecContext) {
		copies := join(ctx, alice)

		alice.Delete(ctx, APIBindings.New(s.export))

		expectGone(alice.API, APIBindings.New(s.export))
		expectGone(eu, copies...)
		Eventually(hub.Names(SyncViews)).Should(BeEmpty())
		join(ctx, alice)
	})

	It("claims another provider's kind by its identity hash", func(ctx SpecContext) {
		theirs, jobs := APIExports.New("queues"), queues.New("jobs")
		vendor.Apply(ctx, schemaOf(queues), theirs.With("spec.latestResourceSchemas", []string{schemaOf(queues).GetName()}))
		Eventually(vendor.Object(theirs)).Should(HaveValueAt("status.identityHash", Not(BeEmpty())))
		alice.Bind(ctx, vendor.API, "queues")
		alice.Apply(ctx, jobs)
		set := TenantSet("queues", s.export, queues).With("spec.resources[0].identityHash", vendor.Get(ctx, theirs).At("status.identityHash"))

		hub.Apply(ctx, set)
		alice.Bind(ctx, hub.API, s.export, append(claims, "queues")...)

		eu.Get(ctx, alice.CopyOf(jobs))
		eu.Set(ctx, alice.CopyOf(jobs), "status.depth", 3)
		Eventually(alice.Object(jobs)).Should(SatisfyAll(HaveValueAt("status.depth", 3), haveNoFinalizer()))
		hub.Delete(ctx, set)
		expectGone(hub.API, set)
	})

	It("loses a tenant's copies with its workspace", func(ctx SpecContext) {
		copies := join(ctx, vendor)

		vendor.Remove(ctx)

		expectGone(eu, copies...)
	})

	It("catches up with deletions, and with a kind that has left, after the controller was down", func(ctx SpecContext) {
		nightly := backups.New("nightly")
		copies, kept := append(join(ctx, bob), join(ctx, carol)...), join(ctx, alice)
		alice.Apply(ctx, nightly)
		Eventually(alice.Object(nightly)).Should(beFinalized())
		hub.Stop(ctx)

		bob.Delete(ctx, APIBindings.New(s.export))
		carol.Remove(ctx)
		hub.Unset(ctx, s.set, "spec.resources[2]")
		hub.Start(ctx)

		expectGone(eu, copies...)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("Deselected", alice.CopyOf(nightly)))
		hub.Prune(ctx, "--confirm")
		expectGone(eu, alice.CopyOf(nightly))
		expectGone(bob.API, APIBindings.New(s.export))
		Eventually(alice.Object(nightly)).Should(haveNoFinalizer())
		Eventually(hub.Object(s.set)).Should(HaveValueAt("status.finalized", Not(ContainElement(HaveKeyWithValue("kind", "Backup")))))
		for _, copied := range kept {
			Expect(eu.Object(copied)()).To(BeSameAs(copied))
		}
	})

	It("has its finalizers lifted after the SyncSet was deleted while the controller was down", func(ctx SpecContext) {
		deleted := s.database("deleted")
		copies := append(join(ctx, alice), s.serve(ctx, alice, deleted))
		hub.Stop(ctx)

		alice.Delete(ctx, deleted)
		hub.Delete(ctx, s.set)
		hub.Start(ctx)

		expectGone(hub.API, s.set)
		Expect(alice.Object(db)()).To(haveNoFinalizer())
		expectGone(alice.API, deleted)
		expectGone(eu, copies...)
	})

	// This comes last because kcp takes its time over a workspace.
	It("lets the deletion of those workspaces complete", func() {
		expectGone(NewAPI(servers.KCP), vendor.Workspace(), carol.Workspace())
	})
})
