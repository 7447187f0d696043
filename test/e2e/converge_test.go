package e2e

import (
	"errors"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"syncset.dev/syncset/test/lab"
)

var converging = NewSharedHub("While converging,")

var _ = converging.Describe("a controller's field that excludes one of the entry", func() {
	It("is a Conflict that names both, and ends when the field goes", func(ctx SpecContext) {
		web := Deployment("web", 0)
		hub.Sync(ctx, SyncSet(Unique("app"), Deployments), web)
		eu.As("tuner").Set(ctx, web, containers+"[0].livenessProbe", YAML(`{tcpSocket: {port: 80}}`))
		eu.As("mesh").Set(ctx, web, containers+"[0].env", YAML(`[{name: MESH, value: "on"}]`))

		hub.Set(ctx, web, containers+"[0].livenessProbe", YAML(`{httpGet: {port: 80}}`))

		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Conflict", "tuner set spec.template.spec.containers.0.livenessProbe.tcpSocket, which"))
		eu.Unset(ctx, web, containers+"[0].livenessProbe")
		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt(containers+"[0].livenessProbe.httpGet.port", 80), HaveValueAt(containers+"[0].env", HaveLen(1))))
	})

	It("is a Conflict too if it is a webhook that refuses the two together", func(ctx SpecContext) {
		settings := ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps), settings)
		eu.As("operator").Set(ctx, settings, "data.theme", "dark")
		eu.Admit(ctx, func(obj *Object) error {
			if obj.At("data.theme") != nil && obj.At("data.style") != nil {
				return errors.New("theme and style exclude each other")
			}
			return nil
		}, "configmaps")

		hub.Set(ctx, settings, "data.style", "plain")

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Conflict", "operator set data.theme", "exclude each other"))
	})
})

var _ = converging.Describe("a deployer that still shares a copy's fields", func() {
	It("keeps nothing alive that leaves the entry", func(ctx SpecContext) {
		web := Deployment("web", 0)
		hub.Sync(ctx, SyncSet(Unique("app"), Deployments), web)
		eu.As("argocd-controller").Apply(ctx, web)

		hub.Set(ctx, web, containers+"[0].name", "main")

		Eventually(eu.Object(web)).Should(HaveValueAt(containers, HaveExactElements(HaveKeyWithValue("name", "main"))))
	})
})

var _ = converging.Describe("replicas that the source stops stating", func() {
	DescribeTable("keep their number, and a later change costs one request", func(ctx SpecContext, deployer string) {
		web := Deployment("web", 2).With("spec.paused", true)
		set := SyncSet(Unique("app"), ConfigMaps, Deployments).With("spec.adopt", true)
		if deployer == "" {
			hub.Apply(ctx, set, web)
		} else {
			eu.As(deployer).Apply(ctx, web)
		}
		generation := eu.Get(ctx, web).GetGeneration()
		web = web.Without("spec.replicas")

		hub.Apply(ctx, set, web.With(Image, "app:2"))

		Eventually(eu.Object(web)).Should(HaveValueAt(Image, "app:2"))
		Expect(eu.Get(ctx, web)).To(SatisfyAll(HaveValueAt("spec.replicas", 2), HaveValueAt("metadata.generation", generation+1)))
		hub.Flush(ctx, eu)
		eu.Gate.Reset()
		hub.Apply(ctx, web.With(Image, "app:3"))
		Eventually(eu.Object(web)).Should(SatisfyAll(HaveValueAt(Image, "app:3"), HaveValueAt("spec.replicas", 2)))
		Expect(eu.Requests(lab.In(ns), lab.Named("web"))()).To(HaveLen(1))
	},
		Entry("when they were ours", ""),
		Entry("when they were an earlier deployer's", "helm"),
	)
})

var _ = converging.Describe("a Service that is no longer to be headless", func() {
	It("fails as immutable, since the server would keep it so, and is replaced once the source allows that", func(ctx SpecContext) {
		peers := Services.New("peers").With("spec.ports", YAML(`[{port: 80}]`))
		hub.Sync(ctx, SyncSet(Unique("app"), Services), peers.With("spec.clusterIP", "None"))
		before := eu.Get(ctx, peers)

		hub.Apply(ctx, peers)
		Eventually(hub.Object(peers)).Should(HaveHealthOn(eu, "Failed", "spec.clusterIP is immutable"))
		Expect(eu.Get(ctx, peers)).To(BeUntouchedSince(before))

		hub.Apply(ctx, peers.Annotated("syncset.dev/recreate", "enabled"))
		Eventually(eu.Object(peers)).Should(SatisfyAll(Not(HaveValueAt("spec.clusterIP", "None")), Not(BeSameAs(before))))
	})
})

var _ = converging.Describe("a namespace that is slow to terminate", func() {
	It("is named as the cause, is no fight, and its copies return", func(ctx SpecContext) {
		settings, anchor := ConfigMap("settings", "color", "blue"), ConfigMap("anchor").With("metadata.finalizers", []string{"example.com/slow"})
		set := SyncSet(Unique("app"), ConfigMaps)
		hub.Sync(ctx, set, settings)
		eu.Apply(ctx, anchor)
		before := eu.Get(ctx, settings)
		eu.Gate.Reset()

		eu.Delete(ctx, Namespaces.New(ns))

		// A fight would begin with the ninth try.
		Eventually(eu.Requests(lab.Writes, lab.In(ns), lab.Named("settings"))).Should(WithTransform(func(r []lab.Request) int { return len(r) }, BeNumerically(">", 8)))
		Expect(hub.Get(ctx, Inventory("eu"))).To(HaveProblem(settings, "Progressing", "its namespace is terminating"))
		Expect(hub.Events(settings)()).NotTo(HaveEvent("Conflict"))
		eu.Unset(ctx, anchor, "metadata.finalizers")
		Eventually(eu.Object(settings)).Should(SatisfyAll(Exist(), Not(BeSameAs(before))))
		Eventually(hub.Object(set)).Should(BeReady())
	})
})

var _ = converging.Describe("any string that the hub stores", func() {
	It("arrives exactly", func(ctx SpecContext) {
		hub.Apply(ctx, SyncSet(Unique("app"), ConfigMaps), Namespaces.New(ns))
		odd := rapid.RuneFrom([]rune("\x00\t\n\r\x1b\x7f\u0080\u0085\u009f\u00a0\u2028\u2029\ufeff\ufffd\ufffe\uffff\U0001f600\U0010ffff \"'\\/#:-<&%"))
		text := rapid.OneOf(rapid.StringOf(odd), rapid.String())
		checkSeeded(10, func(t *rapid.T) {
			source := ConfigMap(randomSuffix())
			for i, value := range rapid.SliceOfN(text, 50, 50).Draw(t, "values") {
				source = source.With(fmt.Sprintf("data.key%d", i), value)
			}
			stored := must(must(hub.resource(source.GroupVersionKind(), ns)).Create(ctx, &source.Unstructured, metav1.CreateOptions{}))

			Eventually(eu.Object(source)).Should(HaveValueAt("data", stored.Object["data"]))
		})
	})
})

var _ = Describe("A kind that gains a version with a new field", func() {
	DescribeTable("has its copies moved to it, with their UIDs", func(ctx SpecContext, dropFirst bool) {
		hub = StartHub(ctx, eu)
		next := CustomKind("Cache")
		old := Kind{APIVersion: next.gvk().Group + "/v1alpha1", Kind: "Cache"}
		const spec = "schema.openAPIV3Schema.properties.spec"
		version := func(kind Kind, fields string) *Object {
			return kind.CRD().With("spec.versions[0]."+spec, YAML(`{type: object, properties: {`+fields+`}}`))
		}
		first, last := version(old, "size: {type: integer}"), version(next, "size: {type: integer}, tier: {type: string}")
		both := last.With("spec.versions[1]", first.With("spec.versions[0].storage", false).At("spec.versions[0]"))
		define := func(crd *Object) {
			for _, api := range []*API{eu, hub.API} {
				if crd == last {
					api.Set(ctx, crd, "status.storedVersions", []string{"v1"})
				}
				api.Apply(ctx, crd)
				Eventually(api.Object(crd)).Should(HaveCondition("Established", "True"))
			}
		}
		define(first)
		cache := old.New("cache").With("spec.size", 1)
		hub.Apply(ctx, SyncSet("app", old), cache)
		Eventually(eu.Object(cache)).Should(Exist())
		eu.As("operator").Set(ctx, cache, "status", YAML(`{shards: 1, conditions: [{type: Ready, status: "True"}]}`))
		before := eu.Get(ctx, cache)

		define(both)
		moved := next.New("cache").With("spec", YAML(`{tier: gold}`))
		for _, api := range []*API{eu, hub.API} { // a storage migration
			Eventually(api.Object(moved)).Should(Exist())
			api.As("migrator").Set(ctx, moved, "metadata.annotations.migrated", "yes")
		}
		hub.Set(ctx, moved, "metadata.managedFields", YAML("[{}]")) // or the hub would refuse the new field as the target does
		if dropFirst {
			define(last)
		}
		hub.Apply(ctx, SyncSet("app", next))
		hub.Set(ctx, moved, "spec", moved.At("spec"))
		Eventually(eu.Object(moved)).Should(SatisfyAll(HaveValueAt("spec", YAML(`{tier: gold}`)), BeSameAs(before)))

		define(last)
		hub.Set(ctx, moved, "spec.size", 2)
		Eventually(eu.Object(moved)).Should(SatisfyAll(HaveValueAt("spec.size", 2), HaveValueAt("status.shards", 1), BeSameAs(before)))
		Eventually(hub.Object(SyncSet("app"))).Should(BeReady())
	},
		Entry("while both versions are served", false),
		Entry("after the old version was dropped", true),
	)
})
