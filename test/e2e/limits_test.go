package e2e

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var _ = applying.Describe("a limit", func() {
	names := func(format string, n int) (all []string) {
		for i := range n {
			all = append(all, fmt.Sprintf(format, i))
		}
		return all
	}
	text := func(n int) any { return strings.Repeat("x", n) }

	DescribeTable("is accepted, and one more is refused at admission", func(ctx SpecContext, field string, limit int, value func(n int) any) {
		// With no placement, the SyncSet has nothing to do.
		set := SyncSet(Unique("app"), ConfigMaps).Without("spec.placements").With("spec.transforms", YAML(`[{patches: [{patch: "[]"}]}]`))

		Expect(hub.TryApply(ctx, set.With(field, value(limit+1)))).To(SatisfyAll(
			MatchError(apierrors.IsInvalid, "IsInvalid"), MatchError(ContainSubstring(field)),
		))
		Expect(hub.TryApply(ctx, set.With(field, value(limit)))).To(Succeed())
		hub.Delete(ctx, set)
	},
		Entry("on resources", "spec.resources", 128, func(n int) any { return slices.Repeat([]Kind{ConfigMaps}, n) }),
		Entry("on namespaces", "spec.source.namespaces", 1024, func(n int) any { return names("team-%d", n) }),
		Entry("on transforms", "spec.transforms", 128, func(n int) any { return make([]struct{}, n) }),
		Entry("on a patch", "spec.transforms[0].patches[0].patch", 256<<10, text),
		Entry("on an expression", "spec.resources[0].filter", 4096, text),
		Entry("on ignored fields", "spec.resources[0].ignore", 64, func(n int) any { return names("/data/key-%d", n) }),
	)

	It("lets the largest ConfigMap through, and holds an entry whose filter costs too much", func(ctx SpecContext) {
		set, large := SyncSet(Unique("app"), ConfigMaps), ConfigMap("large", "a", strings.Repeat("x", 1<<20-1))
		hub.Sync(ctx, set, large)
		before := eu.Get(ctx, large)

		hub.Set(ctx, set, "spec.resources[0].filter", `!object.data.a.contains(object.data.a)`)
		Eventually(hub.Object(set)).Should(BeUnready("Held", "cost"))
		Expect(eu.Get(ctx, large).GetUID()).To(Equal(before.GetUID()))

		hub.Delete(ctx, set, large)
	})
})
