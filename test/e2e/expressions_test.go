package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("An expression that would grow or run without end", Ordered, ContinueOnFailure, func() {
	const (
		grows = `object.spec.text.replace('@', object.spec.text)`
		lasts = `string(size(object.spec.items.distinct()))`
	)
	var (
		widgets     Kind
		set, source *Object
	)
	BeforeAll(func(ctx SpecContext) {
		hub, widgets = StartHub(ctx, eu), CustomKind("Widget")
		eu.Define(ctx, widgets)
		hub.Define(ctx, widgets)
		items := make([]int, 130_000)
		for i := range items {
			items[i] = i
		}
		set = SyncSet("app", widgets).With("spec.resources[0].health.current", "true")
		source = widgets.New("large").With("spec.text", strings.Repeat("@", 40<<10)).With("spec.items", items)
		hub.Sync(ctx, set, source)
	})

	DescribeTable("is stopped by its cost, and the copy stays", func(ctx SpecContext, field, value, health string) {
		before := eu.Get(ctx, source)
		for _, expression := range []string{grows, lasts} {
			hub.Apply(ctx, set.With(field, YAML(strings.ReplaceAll(value, "EXPRESSION", expression))))
			Eventually(hub.Object(source)).Should(HaveHealth(health, "cost limit"))

			hub.Apply(ctx, set)
			Eventually(hub.Object(source)).Should(HaveHealth("Healthy"))
		}
		Expect(eu.Get(ctx, source)).To(BeUntouchedSince(before))
	},
		Entry("in a filter", "spec.resources[0].filter", `"EXPRESSION != ''"`, "Held"),
		Entry("in a placement's filter", "spec.placements[0].filter", `"EXPRESSION != ''"`, "Held"),
		Entry("in set", "spec.transforms", `[{set: [{path: /spec/more, value: "EXPRESSION"}]}]`, "Held"),
		Entry("in naming", "spec.resources[0].naming.name", `"hash(EXPRESSION)"`, "Held"),
		Entry("in related", "spec.resources[0].related", `[{identifier: r, origin: Hub, apiVersion: v1, kind: Secret, name: "hash(EXPRESSION)"}]`, "Held"),
		Entry("in health", "spec.resources[0].health.failed", `"EXPRESSION == ''"`, "Degraded"),
		Entry("in a summary", "spec.resources[0].summarize", `[{field: status.more, expression: "hash(EXPRESSION)"}]`, "Held"),
	)
})
