package e2e

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// HaveHold matches an Inventory that holds the removal of exactly these copies for a reason.
func HaveHold(reason string, copies ...*Object) types.GomegaMatcher {
	listed := make([]any, len(copies))
	for i, c := range copies {
		_, name, _ := strings.Cut(c.String(), " ") // a custom kind is followed by its group
		listed[i] = HaveKeyWithValue("object", SatisfyAll(HavePrefix(c.GetKind()), HaveSuffix(" "+name)))
	}
	return HaveValueAt("status.holds", ContainElement(SatisfyAll(
		HaveKeyWithValue("reason", reason),
		HaveKeyWithValue("copies", ConsistOf(listed...)),
	)))
}

// BeReleased matches the object that was read earlier, now that it is no hub's copy.
func BeReleased(earlier *Object) types.GomegaMatcher {
	return SatisfyAll(BeSameAs(earlier), BeUnmarked())
}

// Prune runs `syncset prune`, and returns what it prints.
func (h *Hub) Prune(ctx context.Context, args ...string) string {
	GinkgoHelper()
	return must(h.CLI().Run(ctx, append([]string{"prune"}, args...)...))
}

// Flush returns once a new ConfigMap has travelled to a target, which shows that the controller has
// had the time to act on what came before. A SyncSet must select it.
func (h *Hub) Flush(ctx context.Context, to *API) {
	GinkgoHelper()
	marker := ConfigMap("marker-" + randomSuffix())
	h.Apply(ctx, marker)
	Eventually(ctx, to.Object(marker)).Should(Exist())
}
