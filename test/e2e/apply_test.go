package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("Applying", func() {
	BeforeEach(func(ctx SpecContext) { hub = StartHub(ctx, eu) })

	It("creates the namespace, and marks the copy but not the source", func(ctx SpecContext) {
		settings := ConfigMap("settings", "color", "blue").Labelled("tier", "web")
		hub.Apply(ctx, settings)
		source := hub.Get(ctx, settings)

		hub.Apply(ctx, SyncSet("app", ConfigMaps))

		Eventually(eu.Object(settings)).Should(SatisfyAll(
			HaveValueAt("data.color", "blue"),
			HaveLabel("tier", "web"),
			BeCopyOf(hub),
			HaveAnnotation("copy.syncset.dev/source", "ConfigMap/"+ns+"/settings"),
			HaveAnnotation("copy.syncset.dev/syncsets", "app"),
			HaveAnnotation("copy.syncset.dev/digest", Not(BeEmpty())),
			HaveNothingAt("metadata.annotations[kcp.io/cluster]"),
			HaveValueAt("metadata.managedFields", ConsistOf(SatisfyAll(
				HaveKeyWithValue("manager", "syncset/"+hub.ID),
				HaveKeyWithValue("operation", "Apply"),
			))),
		))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
			BeReady(),
			HaveValueAt("status.kinds", ContainElement(HaveKeyWithValue("kind", "ConfigMap"))),
		))
		Expect(hub.Get(ctx, settings)).To(BeUntouchedSince(source))
	})

	It("keeps a field that another controller owns, also after a restart", func(ctx SpecContext) {
		claims := CustomKind("Claim")
		claim := claims.New("db").With("spec.size", "small")
		eu.Define(ctx, claims)
		hub.Apply(ctx, SyncSet("app", claims), claim)
		Eventually(eu.Object(claim)).Should(Exist())

		eu.As("crossplane").Set(ctx, claim, "spec.resourceRef.name", "db-x7k2")
		hub.Set(ctx, claim, "spec.size", "large")
		Eventually(eu.Object(claim)).Should(SatisfyAll(
			HaveValueAt("spec.size", "large"),
			HaveValueAt("spec.resourceRef.name", "db-x7k2"),
		))

		hub.Restart(ctx)
		hub.Set(ctx, claim, "spec.size", "huge")
		Eventually(eu.Object(claim)).Should(SatisfyAll(
			HaveValueAt("spec.size", "huge"),
			HaveValueAt("spec.resourceRef.name", "db-x7k2"),
		))

		By("keeping it in a map without a schema that leaves the source")
		hub.Apply(ctx, claim.With("spec.size", "huge").With("spec.backup.schedule", "daily"))
		Eventually(eu.Object(claim)).Should(HaveValueAt("spec.backup.schedule", "daily"))
		eu.As("crossplane").Set(ctx, claim, "spec.backup.bucket", "b-x7k2")
		Eventually(eu.Object(claim)).Should(HaveValueAt("spec.backup.bucket", "b-x7k2"))
		hub.Restart(ctx) // so that the controller has seen that
		for _, size := range []string{"small", "large"} {
			hub.Apply(ctx, claim.With("spec.size", size))
			Eventually(eu.Object(claim)).Should(HaveValueAt("spec.size", size))
			Expect(eu.Get(ctx, claim)).To(HaveValueAt("spec.backup", Equal(map[string]any{"bucket": "b-x7k2"})))
		}
	})

	It("removes from the copy what is removed from the source", func(ctx SpecContext) {
		settings := ConfigMap("settings", "color", "blue")
		web := Deployment("web", 1)
		hub.Sync(ctx, SyncSet("app", ConfigMaps, Deployments),
			settings.With("data.size", "large").Labelled("tier", "web").Annotated("note", "old"),
			web.With("spec.minReadySeconds", 1).With("spec.template.spec.containers[1]", YAML(`{name: proxy, image: "proxy:1"}`)),
		)

		hub.Apply(ctx, settings, web)

		Eventually(eu.Object(settings)).Should(SatisfyAll(
			HaveValueAt("data", YAML(`{color: blue}`)),
			HaveNothingAt("metadata.labels.tier"),
			HaveNothingAt("metadata.annotations.note"),
		))
		Eventually(eu.Object(web)).Should(SatisfyAll(
			HaveNothingAt("spec.minReadySeconds"),
			HaveValueAt("spec.template.spec.containers", HaveLen(1)),
		))
	})

	It("delivers a CRD and its objects, and a namespace and its contents, that arrive together", func(ctx SpecContext) {
		widgets := CustomKind("Widget")
		namespace := Namespaces.New(ns).Labelled("team", "web")
		widget, settings := widgets.New("knob").With("spec.size", 3), ConfigMap("settings")
		hub.Define(ctx, widgets)
		hub.Apply(ctx, namespace, widget, settings)

		set := SyncSet("app", widgets, ConfigMaps, CRDs, Namespaces).
			With("spec.resources[0].health.current", "true").
			With("spec.resources[2].filter", `object.spec.names.kind == "Widget"`).
			With("spec.resources[3].filter", `object.metadata.name == "`+ns+`"`)
		hub.Apply(ctx, set)

		Eventually(eu.Object(widget)).Should(HaveValueAt("spec.size", 3))
		Eventually(eu.Object(settings)).Should(Exist())
		Eventually(eu.Object(namespace)).Should(HaveLabel("team", "web"))
		Eventually(hub.Object(set)).Should(BeReady())
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), HaveNothingAt("status.problems")))
	})
})
