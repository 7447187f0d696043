//go:build chaos

package chaos

import (
	"maps"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// settle merges what is proposed until every target equals the hub, and its Inventory says so.
func (w *world) settle() {
	w.t.Helper()
	ctx := w.t.Context()
	w.Eventually(func(g Gomega) {
		w.revive()
		w.review.merge(ctx)
		w.operator.confirm(ctx)
		wanted := map[id]string{}
		for _, source := range contents(ctx, g, w.hub) {
			wanted[idOf(source)] = versionOf(source)
		}
		counts := v1alpha1.Counts{Total: int32(len(wanted)), Healthy: int32(len(wanted) - 1), Conflict: 1}
		delete(wanted, taken)
		for _, t := range w.targets {
			var inventory v1alpha1.Inventory
			g.Expect(w.hub.Get(ctx, client.ObjectKey{Name: t.Name}, &inventory)).To(Succeed())
			status, copies := inventory.Status, map[id]string{}
			for _, obj := range contents(ctx, g, t.client) {
				if isMarked(obj) { // a copy that was orphaned rightly outlives its source
					copies[idOf(obj)] = versionOf(obj)
				}
			}
			g.Expect(difference(wanted, copies)).To(BeEmpty(), "the hub's and %s's versions: %+v", t.Name, status)
			g.Expect(status.Counts).To(Equal(counts), "%s: %+v", t.Name, status)
			g.Expect(status.Holds).To(BeEmpty(), t.Name)
		}
		g.Expect(w.review.remote.Git(ctx, "branch", "--format=%(refname:short)")).To(Equal("main"))
	}).Should(Succeed())
}

func difference(a, b map[id]string) map[string][2]string {
	both, differing := maps.Clone(a), map[string][2]string{}
	maps.Copy(both, b)
	for key := range both {
		if a[key] != b[key] {
			differing[key.String()] = [2]string{a[key], b[key]}
		}
	}
	return differing
}
