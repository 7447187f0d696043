package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
)

const maxHeldCopies = 1000

// report writes a target's results into its Inventory. complete says that they account for every copy.
func (r *Inventories) report(c *state.Cluster, next *v1alpha1.Inventory, complete bool) {
	status := &next.Status
	conditions := state.Conditions{List: &status.Conditions, Hints: &status.Hints}
	total, bySet, digest := c.Results.Sums()
	link := c.Link.Load()
	if link == nil || !c.Warm() && total.Total <= status.Counts.Total {
		return // a restart is no news
	}
	if link.Endpoint == nil {
		// Copies without an item are unknown after a restart, so their sets stay listed.
		for _, stored := range status.SyncSets {
			if state.CountsNamed(bySet, stored.Name).Total == 0 && c.Copies.Objects.Len() == 0 && status.ClusterID != "" {
				bySet = append(bySet, v1alpha1.NamedCounts{Name: stored.Name, Counts: v1alpha1.Counts{Total: stored.Total, Unreachable: stored.Total}})
			}
		}
		slices.SortFunc(bySet, func(a, b v1alpha1.NamedCounts) int { return cmp.Compare(a.Name, b.Name) })
		status.Counts, status.SyncSets, status.Digest, status.Problems = total, bySet, digest, nil
		status.MoreProblems, status.UnlistedKinds = nil, nil
		conditions.Set(v1alpha1.ConditionReady, false, state.Because(string(v1alpha1.Unreachable), link.Problem))
		return
	}

	status.Counts, status.SyncSets, status.Digest = total, bySet, digest
	problems := c.Results.List(state.Problems)
	r.reportHolds(c, next, complete)
	listProblems(status, problems, c.Results.KindsUnderWay())
	r.rest(c.Name, max(len(problems), c.Results.Flagged.Len(state.Unwanted)))
	health, words := state.Verdict(total)
	why := problem.Problem{Message: words}
	if len(problems) > 0 {
		why = problems[0].Problem.Within(fmt.Sprintf("%s; %s: ", words, problems[0].ID))
	}
	conditions.Set(v1alpha1.ConditionReady, health == v1alpha1.Healthy, state.Because(string(health), why))
}

// reportHolds lists the removals that await confirmation. A recorded hold is lifted, and a
// confirmation forgotten, only when every copy has been accounted for.
func (r *Inventories) reportHolds(c *state.Cluster, next *v1alpha1.Inventory, complete bool) {
	var holds []v1alpha1.Hold
	hold := func(reason v1alpha1.HoldReason, set string) *v1alpha1.Hold {
		i := slices.IndexFunc(holds, func(h v1alpha1.Hold) bool { return h.Reason == reason && h.SyncSet == set })
		if i < 0 {
			i, holds = len(holds), append(holds, v1alpha1.Hold{Reason: reason, SyncSet: set})
		}
		return &holds[i]
	}
	unwanted, left := slices.Collect(c.Results.Each(state.Unwanted)), sets.New[types.UID]()
	stored := holdsByUID(next.Status.Holds)
	decisionOf := func(row state.Row) *prune.Decision {
		if row.NeedsConfirmation == nil && (row.Pending || row.Undecided) {
			return stored[row.UID] // `syncset prune` must find it while it is judged again
		}
		return row.NeedsConfirmation
	}
	held := slices.DeleteFunc(slices.Clone(unwanted), func(row state.Row) bool { return decisionOf(row) == nil })
	slices.SortFunc(held, func(a, b state.Row) int { return a.ID.Compare(b.ID) })
	for i, row := range held {
		decision := decisionOf(row)
		h := hold(decision.Hold, decision.SyncSet)
		if h.Count++; i < maxHeldCopies {
			h.Copies = append(h.Copies, v1alpha1.HeldCopy{Object: row.ID.String(), UID: row.UID})
		}
	}
	if !complete || slices.ContainsFunc(unwanted, func(row state.Row) bool { return row.Undecided }) {
		for _, stored := range next.Status.Holds {
			hold(stored.Reason, stored.SyncSet)
		}
	}
	for _, row := range unwanted {
		left.Insert(row.UID)
		for _, set := range row.SyncSets {
			if unexplained(c, row) && c.Drops.Outgrew(set) && r.mayHaveVanished(row) { // the counts that show this are about to be overwritten
				hold(v1alpha1.HoldSourcesVanished, set)
			}
		}
	}
	slices.SortFunc(holds, func(a, b v1alpha1.Hold) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.SyncSet, b.SyncSet))
	})
	next.Status.Holds = holds
	next.Spec.Confirmed = slices.DeleteFunc(next.Spec.Confirmed, func(uid types.UID) bool { return complete && !left.Has(uid) })
}

func holdsByUID(holds []v1alpha1.Hold) map[types.UID]*prune.Decision {
	byUID := map[types.UID]*prune.Decision{}
	for _, hold := range holds {
		for _, c := range hold.Copies {
			byUID[c.UID] = &prune.Decision{Hold: hold.Reason, SyncSet: hold.SyncSet}
		}
	}
	return byUID
}

func (r *Inventories) mayHaveVanished(row state.Row) bool {
	if row.Copy == nil {
		return true
	}
	unseen, _ := r.Rules.WentUnseen(&row.Copy.Copy)
	return unseen
}
