package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// relatedKinds are on the hub and on eu. Gadgets are the sources, and are on us too.
type relatedKinds struct {
	gadgets, parts Kind
	// notes have a status, and on the hub no subresource for it. So it is with tags on eu.
	notes, tags Kind
}

// set places Gadgets on eu, where they are healthy without an operator. It takes related objects in YAML.
func (k *relatedKinds) set(related ...string) *Object {
	return SyncSet(Unique("app"), k.gadgets).With("spec.placements[0]", Placement("one", "eu")).
		With("spec.resources[0].health.current", "true").With("spec.resources[0].related", YAML("["+strings.Join(related, ", ")+"]"))
}

// relation is a related object that is named after its kind, with further fields in YAML.
func relation(origin string, kind Kind, fields string) string {
	return "{identifier: " + strings.ToLower(kind.Kind) + ", origin: " + origin + ", apiVersion: " + kind.APIVersion + ", kind: " + kind.Kind + ", " + fields + "}"
}

var _ = Describe("Beside a source,", Ordered, ContinueOnFailure, func() {
	var k relatedKinds

	BeforeAll(func(ctx SpecContext) {
		k = relatedKinds{CustomKind("Gadget"), CustomKind("Part"), CustomKind("Note"), CustomKind("Tag")}
		const subresources = "spec.versions[0].subresources"
		us.Apply(ctx, k.gadgets.CRD())
		eu.Apply(ctx, k.gadgets.CRD(), k.parts.CRD(), k.notes.CRD(), k.tags.CRD().Without(subresources))
		hub = NewHub(ctx)
		hub.Apply(ctx, k.gadgets.CRD(), k.parts.CRD(), k.notes.CRD().Without(subresources), k.tags.CRD())
		hub.Start(ctx)
		hub.Register(ctx, eu, us)
	})
	BeforeEach(func() {
		ns = newNamespace()
		for _, api := range []*API{hub.API, eu, us} {
			api.Gate.Open()
			api.Gate.Reset()
		}
	})

	Describe("a dependency", func() { specifyDependencies(&k) })
	Describe("a related object from the hub", func() { specifyRelated(&k) })
	Describe("a returned object", func() { specifyReturns(&k) })
	Describe("a related status", func() { specifyRelatedStatus(&k) })
	Describe("a related object of another kind", func() { specifyRelatedAs(&k) })
	Describe("a copy's name", func() { specifyNaming(&k) })
})

func specifyRelated(k *relatedKinds) {
	var web *Object

	BeforeEach(func() { web = k.gadgets.New("web").With("spec.uses", []string{"a", "b"}) })

	It("is found by a list of names, and by a selector", func(ctx SpecContext) {
		set := k.set(
			relation("Hub", ConfigMaps, `name: object.spec.uses`),
			relation("Hub", Secrets, `selector: {matchLabels: {tier: web}}, labels: {app: object.metadata.name}`),
		)
		chosen := Secret("chosen").Labelled("tier", "web").Labelled("app", "web")
		hub.Apply(ctx, ConfigMap("a"), ConfigMap("b"), ConfigMap("c"), chosen, chosen.Named("other").Labelled("app", "api"))

		hub.Sync(ctx, set, web)
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("a", "b"))
		Eventually(eu.Names(Secrets)).Should(ConsistOf("chosen"))

		hub.Apply(ctx, chosen.Named("other"), chosen.Labelled("tier", "db"))
		Eventually(eu.Names(Secrets)).Should(ConsistOf("other"))
		hub.Set(ctx, web, "spec.uses", []string{"c"})
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("c"))
	})

	It("comes from another namespace under another name, with its own dependencies", func(ctx SpecContext) {
		set := k.set(relation("Hub", k.parts, `namespace: "'$ns-shared'", targetNamespace: object.metadata.namespace,
			name: "'template'", targetName: "object.metadata.name + '-part'"`))
		template := mounting(k.parts.New("template"), "settings").In(ns + "-shared")
		hub.Apply(ctx, template, ConfigMap("settings", "from", "shared").In(ns+"-shared"), ConfigMap("settings", "from", "own"))

		hub.Sync(ctx, set, web)
		Eventually(eu.Object(ConfigMap("settings"))).Should(HaveValueAt("data.from", "shared"))

		hub.Set(ctx, template, "spec.size", "large")
		Eventually(eu.Object(k.parts.New("web-part"))).Should(HaveValueAt("spec.size", "large"))
	})

	It("stays while its source is held for a name that is none, even if it is cluster-scoped and was added later", func(ctx SpecContext) {
		role := ClusterRoles.New(Unique("reader"))
		web = web.With("spec.role", role.GetName())
		hub.Sync(ctx, k.set(), web)
		hub.Sync(ctx, k.set(relation("Hub", ClusterRoles, `name: object.spec.role`)), role, web)
		before := eu.Get(ctx, role)

		hub.Set(ctx, web, "spec.role", "a/b")

		Eventually(hub.Object(web)).Should(HaveHealth("Held", "related[0].name", "cannot be a name"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(role, "Held", "web still refers to it"))
		Expect(eu.Get(ctx, role)).To(BeUntouchedSince(before))

		hub.Delete(ctx, web)
		Eventually(eu.Object(role)).ShouldNot(Exist())
	})

	It("goes with a source that it refers to in turn", func(ctx SpecContext) {
		set := k.set(relation("Hub", k.gadgets, `name: object.spec.uses`))
		a, b := web.Named("a"), web.Named("b")
		hub.Sync(ctx, set, a, b)

		hub.Delete(ctx, a, b)

		Eventually(eu.Names(k.gadgets)).Should(BeEmpty())
	})

	It("follows an edited SyncSet, and no watch outlasts its rule", func(ctx SpecContext) {
		watches := func(api *API, resource string) func() []lab.Request {
			return func() []lab.Request { return api.Gate.Watching(lab.Resource(resource)) }
		}
		quotas := Kind{APIVersion: "v1", Kind: "ResourceQuota"}
		set := k.set(relation("Hub", Leases, `name: "'a'"`), relation("Target", quotas, `name: "'a'"`))
		hub.Sync(ctx, set, Leases.New("a"), web)
		Eventually(watches(eu, "resourcequotas")).Should(HaveLen(1))

		hub.Apply(ctx, k.set(relation("Target", Leases, `name: "'b'"`)))
		Eventually(eu.Object(Leases.New("a"))).ShouldNot(Exist())
		Eventually(watches(eu, "resourcequotas")).Should(BeEmpty())
		Eventually(watches(hub.API, "resourcequotas")).Should(BeEmpty())
		eu.Apply(ctx, quotas.New("a"), Leases.New("b"))
		Eventually(hub.Object(Leases.New("b"))).Should(Exist())
		Expect(hub.Names(quotas)()).To(BeEmpty())

		hub.Delete(ctx, set)
		Eventually(watches(eu, "leases")).Should(BeEmpty())
		Eventually(watches(hub.API, "leases")).Should(BeEmpty())
		Expect(hub.Names(Leases)()).To(ConsistOf("a", "b"), "what was returned goes only with its source")
	})
}
