package overview

import (
	"fmt"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/prune"
)

// notListed is the reason for the copies that an Inventory only counts.
const notListed = "NotListed"

// Hold is removals from one target that await confirmation.
type Hold struct {
	Target  string              `json:"target"`
	Reason  v1alpha1.HoldReason `json:"reason"`
	SyncSet string              `json:"syncSet,omitempty"`
	Count   int32               `json:"count"`
	// Objects may be fewer than Count.
	Objects []string `json:"objects"`
	Hint    string   `json:"mend"`
}

// addInventory adds a target's reviews, its holds, and the problems that are neither. An Inventory does not
// say whose a copy is, so the counts of the SyncSets in scope decide which problems may be theirs.
func (o *Overview) addInventory(target *v1alpha1.SyncTarget, status *v1alpha1.InventoryStatus, counts v1alpha1.Counts, scope Scope) {
	all := len(scope.SyncSets) == 0
	reviewed := target.Spec.Git != nil && status.Git != nil && len(status.Git.Proposals) > 0
	declined := target.Spec.Git != nil && status.Git != nil && len(status.Git.Declined) > 0
	if (reviewed || declined) && (all || counts.Held > 0) {
		o.addReviews(target, status.Git)
	}
	held := map[string]bool{}
	for _, h := range status.Holds {
		hold := Hold{target.Name, h.Reason, h.SyncSet, h.Count, make([]string, len(h.Copies)), prune.Hint(target.Name, h.Reason, h.SyncSet)}
		for i, c := range h.Copies {
			hold.Objects[i], held[c.Object] = c.Object, true
		}
		if h.Count > 0 && (admits(scope.SyncSets, h.SyncSet) || h.SyncSet == "" && counts.Held > 0) {
			o.Holds = append(o.Holds, hold)
		}
	}

	unlisted := counts.Failed + counts.Conflict + counts.Degraded
	countsHeld := !reviewed && !declined && len(held) == 0
	if countsHeld {
		unlisted += counts.Held
	}
	for _, p := range status.Problems {
		explained := p.Health == v1alpha1.Held && (held[p.Object] || reviewed && p.Reason == v1alpha1.ReasonAwaitingReview)
		if explained || !all && unhealthy(counts)[p.Health] == 0 {
			continue
		}
		if onlyWaits(p) {
			o.addWait(target.Name, p)
			continue
		}
		o.Problems = append(o.Problems, newProblem(p.Object, string(p.Health), p.Message, p.Hint, target.Name))
		if p.Health != v1alpha1.Progressing && p.Health != v1alpha1.Unreachable && (p.Health != v1alpha1.Held || countsHeld) {
			unlisted--
		}
	}
	if unlisted > 0 && len(status.Problems) > 0 {
		message := fmt.Sprintf("it lists only the worst, and %d more need attention", unlisted)
		o.Problems = append(o.Problems, newProblem("Inventory "+target.Name, notListed, message, "", target.Name))
	}
}
