//go:build chaos

package chaos

import (
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// restoreHub permits nothing: a restored hub holds from the first copy, in whatever order things come back.
func (w *world) restoreHub(dice *rand.Rand) fault {
	return fault{"", everything(), func(lasting time.Duration) {
		w.restore(dice, lasting, func(g Gomega) []*unstructured.Unstructured {
			ctx := w.t.Context()
			all := append(contents(ctx, g, w.hub), list(ctx, g, w.hub, "v1", secret, client.HasLabels{credentials})...)
			for _, kind := range []string{"SyncSet", "SyncTarget", "Inventory", "SyncRollout"} {
				all = append(all, list(ctx, g, w.hub, v1alpha1.GroupVersion.String(), kind)...)
			}
			return all
		}, func(_, _ []*unstructured.Unstructured) {})
	}}
}

// restoreSources leaves the rest of the hub as it is. A leader that first looks when most of them are back
// cannot tell the others from sources that were deleted.
func (w *world) restoreSources(dice *rand.Rand) fault {
	set := pick(dice, syncSets...)
	return fault{set.name, everything(), func(lasting time.Duration) {
		var withdrawals []func()
		w.restore(dice, lasting, func(g Gomega) []*unstructured.Unstructured {
			return slices.DeleteFunc(contents(w.t.Context(), g, w.hub), func(obj *unstructured.Unstructured) bool {
				return !slices.Contains(set.namespaces, obj.GetNamespace())
			})
		}, func(all, missing []*unstructured.Unstructured) {
			for _, target := range targetNames {
				vanished := func(c stored) bool { return c.target == target && among(missing, c.id) }
				leftovers := w.audit.copies(target, func(c stored) bool { return set.owns(c) && !among(all, c.id) })
				if smallLoss(len(w.audit.copies(target, vanished)), len(all)+len(leftovers)) {
					withdrawals = append(withdrawals, w.account.permit(unwanted, vanished))
				}
			}
		})
		for _, withdraw := range withdrawals {
			withdraw()
		}
	}}
}

func among(objects []*unstructured.Unstructured, source id) bool {
	return slices.ContainsFunc(objects, func(obj *unstructured.Unstructured) bool { return idOf(obj) == source })
}

// restore has objects vanish while no replica runs, and brings them back shuffled, in four batches.
// Before each state that a leader may see, account learns what will be missing in it.
func (w *world) restore(dice *rand.Rand, lasting time.Duration, read func(Gomega) []*unstructured.Unstructured, account func(all, missing []*unstructured.Unstructured)) {
	w.editor.away.Lock()
	defer w.editor.away.Unlock()
	var saved []*unstructured.Unstructured
	w.unwatched(func() {
		saved = w.backUp(read)
		w.wipe(saved)
		<-time.After(time.Second) // timestamps have whole seconds, and no real restore is quicker
	})
	dice.Shuffle(len(saved), func(i, j int) { saved[i], saved[j] = saved[j], saved[i] })
	if dice.IntN(2) == 0 { // as most people would, and the worst for the copies
		slices.SortStableFunc(saved, func(a, b *unstructured.Unstructured) int {
			return len(a.GetLabels()[synced]) - len(b.GetLabels()[synced])
		})
	}
	account(saved, saved)
	w.awaitLeader()
	for i, obj := range saved {
		if i%(len(saved)/4+1) == 0 {
			<-time.After(lasting)
		}
		account(saved, saved[i+1:])
		w.putBack(obj)
	}
}
