package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = applying.Describe("adopt: true", func() {
	var set, settings *Object

	BeforeEach(func() {
		set, settings = SyncSet(Unique("app"), ConfigMaps).With("spec.adopt", true), ConfigMap("settings", "color", "blue", "size", "large")
	})

	DescribeTable("keeps the object and other controllers' fields, and a removed key goes", func(ctx SpecContext, command ...string) {
		eu.Apply(ctx, Namespaces.New(ns))
		must(eu.Kubectl().WithStdin(string(must(settings.MarshalJSON()))).Run(ctx, append(command, "-f", "-")...))
		eu.As("operator").Set(ctx, settings, "data.endpoint", "db:5432")
		before := eu.Get(ctx, settings)

		hub.Sync(ctx, set, settings)
		hub.Unset(ctx, settings, "data.size")

		Eventually(eu.Object(settings)).Should(SatisfyAll(
			BeSameAs(before),
			BeCopyOf(hub),
			HaveValueAt("data", YAML(`{color: blue, endpoint: "db:5432"}`)),
			HaveNothingAt("metadata.annotations[kubectl.kubernetes.io/last-applied-configuration]"),
		))
	},
		Entry("after client-side apply", "apply"),
		Entry("after api-syncagent", "create", "--field-manager=api-syncagent"),
	)

	It("leaves another hub's copy a conflict", func(ctx SpecContext) {
		eu.As("syncset/elsewhere").Apply(ctx, settings.Labelled(hubLabel, "elsewhere"))
		theirs := eu.Get(ctx, settings)

		hub.Apply(ctx, set, settings)

		Eventually(hub.Object(set)).Should(BeUnready("Conflict", `hub "elsewhere"`))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(theirs))
	})

	It("keeps an ignored field that a predecessor wrote", func(ctx SpecContext) {
		eu.Apply(ctx, Namespaces.New(ns))
		must(eu.Kubectl().WithStdin(string(must(settings.With("data.size", "theirs").MarshalJSON()))).Run(ctx, "apply", "-f", "-"))

		hub.Sync(ctx, set.With("spec.resources[0].ignore", []string{"/data/size"}), settings)
		hub.Set(ctx, settings, "data.color", "red")

		Eventually(eu.Object(settings)).Should(HaveValueAt("data", YAML(`{color: red, size: theirs}`)))
	})
})
