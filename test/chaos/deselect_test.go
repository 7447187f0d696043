//go:build chaos

package chaos

import (
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
)

func (w *world) misspellNamespace(dice *rand.Rand) fault {
	set := pick(dice, syncSets...)
	namespace, misspelt := pick(dice, set.namespaces...), slices.Clone(set.namespaces)
	misspelt[slices.Index(misspelt, namespace)] += "x"
	typo := setting(ours("SyncSet", set.name), misspelt, "spec", "source", "namespaces")
	return fault{namespace, []string{set.name}, w.deselect(set, targetNames, []string{namespace}, typo)}
}

func (w *world) misspellSelector(dice *rand.Rand) fault {
	set, field := pick(dice, syncSets...), pick(dice, "selector", "namespaceSelector", "targetSelector")
	typo := setting(ours("SyncSet", set.name), "ture", "spec", "source", field, "matchLabels", synced)
	if field == "targetSelector" {
		typo = setting(ours("SyncSet", set.name), []v1alpha1.Placement{{Name: "all", TargetSelector: *selecting(set.name + "x")}}, "spec", "placements")
	}
	return fault{field + " of " + set.name, []string{set.name}, w.deselect(set, targetNames, set.namespaces, typo)}
}

func (w *world) unlabelNamespace(dice *rand.Rand) fault {
	set := pick(dice, syncSets...)
	namespace := pick(dice, set.namespaces...)
	unlabel := setting(named("v1", "Namespace", namespace), nil, "metadata", "labels", synced)
	return fault{namespace, []string{set.name}, w.deselect(set, targetNames, []string{namespace}, unlabel)}
}

// unlabelTarget keeps apart from whatever brings the SyncSet to another target, since the two together are a move.
func (w *world) unlabelTarget(dice *rand.Rand) fault {
	set, target := pick(dice, syncSets...), pick(dice, targetNames...)
	unlabel := setting(ours("SyncTarget", target), nil, "metadata", "labels", set.name)
	return fault{target + " for " + set.name, append([]string{set.name}, targetNames...), func(lasting time.Duration) {
		w.Eventually(w.caughtUp()).Should(BeTrue(), "no edit reaches a target")
		w.deselect(set, []string{target}, set.namespaces, unlabel)(lasting)
	}}
}

// disableGuard lasts until after the SyncSet's next deselection, since it must lift no other hold meanwhile.
func (w *world) disableGuard(dice *rand.Rand) fault {
	set := pick(dice, syncSets...)
	return fault{set.name, []string{set.name}, func(time.Duration) {
		w.unguarded.Store(set.name, true)
		w.change(ours("SyncSet", set.name), v1alpha1.PruneGuardDisabled, "spec", "pruneGuard")
	}}
}

// deselect accounts for an edit that takes some namespaces' copies off some targets.
func (w *world) deselect(set syncSet, targets, namespaces []string, edit slip) func(time.Duration) {
	return func(lasting time.Duration) {
		_, unguarded := w.unguarded.LoadAndDelete(set.name)
		if unguarded {
			defer w.change(ours("SyncSet", set.name), v1alpha1.PruneGuardEnabled, "spec", "pruneGuard")
		}
		lost := w.audit.lost.Load()
		for _, target := range targets {
			takes := func(c stored) bool { return c.target == target && slices.Contains(namespaces, c.namespace) }
			// Even a large group is small on a target that is just being filled or emptied.
			if unguarded || smallDeselection(w.audit.copies(target, takes)) {
				defer w.account.permit(unwanted, takes)()
			}
		}
		defer w.commit(edit)()
		w.standUntil(func() bool { return w.audit.lost.Load() > lost || w.holdsDeselected(set) }, lasting)
	}
}

func (w *world) holdsDeselected(set syncSet) bool {
	var inventories v1alpha1.InventoryList
	return w.hub.List(w.t.Context(), &inventories) == nil && slices.ContainsFunc(inventories.Items, func(i v1alpha1.Inventory) bool {
		return slices.ContainsFunc(i.Status.Holds, func(h v1alpha1.Hold) bool {
			return h.SyncSet == set.name && (h.Reason == v1alpha1.HoldDeselected || h.Reason == v1alpha1.HoldNothingSelected)
		})
	})
}
