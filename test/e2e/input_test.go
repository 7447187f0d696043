package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var _ = Describe("Bad input", Ordered, ContinueOnFailure, func() {
	var set, settings, before *Object

	BeforeAll(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, set, settings)
		before = eu.Get(ctx, settings)
	})

	refusedAt := func(field string) OmegaMatcher {
		return SatisfyAll(MatchError(apierrors.IsInvalid, "IsInvalid"), MatchError(ContainSubstring(field)))
	}

	DescribeTable("in a SyncSet is refused at admission",
		func(ctx SpecContext, field, value string) {
			Expect(hub.TryApply(ctx, set.Named("refused").With(field, YAML(value)))).To(refusedAt(field))
		},
		Entry("with no resources", "spec.resources", `[]`),
		Entry("with a malformed apiVersion", "spec.resources[0].apiVersion", `apps/v1/extra`),
		Entry("with no kind", "spec.resources[0].kind", `null`),
		Entry("with a malformed namespace", "spec.source.namespaces[0]", `Not_A_Name`),
		Entry("with a placement that has no selector", "spec.placements[0].targetSelector", `null`),
		Entry("with an unknown policy", "spec.deletionPolicy", `Shred`),
	)

	It("in a SyncTarget is refused at admission", func(ctx SpecContext) {
		Expect(hub.TryApply(ctx, SyncTarget("us").Named(strings.Repeat("x", 64)))).To(refusedAt("63 characters"))
		Expect(hub.TryApply(ctx, SyncTarget("us").Without("spec.kubeconfig.secretRef.name"))).To(refusedAt("secretRef.name"))
	})

	DescribeTable("that the schema cannot see becomes a condition, and deletes nothing",
		func(ctx SpecContext, field, value, reason string, words ...string) {
			hub.Apply(ctx, set.With(field, YAML(value)))
			Eventually(hub.Object(set)).Should(BeUnready(reason, words...))

			hub.Sync(ctx, set, settings)
			Expect(eu.Get(ctx, settings)).To(BeSameAs(before))
		},
		Entry("with a bad selector", "spec.resources[0].selector", `matchExpressions: [{key: tier, operator: Resembles}]`,
			"InvalidSpec", "spec.resources[0].selector"),
		Entry("with a bad namespace selector", "spec.source.namespaceSelector", `matchLabels: {"not a key": x}`,
			"InvalidSpec", "spec.source.namespaceSelector"),
		Entry("with a bad target selector", "spec.placements[0].targetSelector", `matchExpressions: [{key: region, operator: In}]`,
			"InvalidSpec", "spec.placements[0].targetSelector"),
		Entry("with a filter that does not parse", "spec.resources[0].filter", `"object.data.color =="`,
			"InvalidSpec", "spec.resources[0].filter"),
		Entry("with a filter that is no condition", "spec.resources[0].filter", `"1 + 1"`,
			"InvalidSpec", "spec.resources[0].filter"),
		Entry("with a patch that does not parse", "spec.transforms", `[{patches: [{patch: "{{"}]}]`,
			"InvalidSpec", "spec.transforms[0].patches[0]"),
		Entry("with a bad match", "spec.transforms", `[{match: {name: "("}, labels: {a: b}}]`,
			"InvalidSpec", "spec.transforms[0].match"),
		Entry("with an unknown kind", "spec.resources[1]", `{apiVersion: v1, kind: ConfigMop}`,
			"KindUnavailable", "spec.resources[1]", "ConfigMop"),
		Entry("with a mistyped kind in place of the right one", "spec.resources[0].kind", `ConfigMop`,
			"KindUnavailable", "spec.resources[0]", "ConfigMop"),
	)

	It("in one SyncSet stops no other", func(ctx SpecContext) {
		broken := SyncSet("broken", Secrets).With("spec.resources[0].filter", "((")
		hub.Apply(ctx, broken)
		Eventually(hub.Object(broken)).Should(BeUnready("InvalidSpec"))

		hub.Set(ctx, settings, "data.color", "red")
		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveValueAt("data.color", "red"), BeSameAs(before)))

		hub.Delete(ctx, broken)
		Eventually(hub.Object(broken)).ShouldNot(Exist())
	})
})
