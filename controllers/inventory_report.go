package controllers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/prune"
)

const (
	maxProblems   = 20
	maxHeldCopies = 1000
)

// report writes the lane's results into the Inventory. complete says that they account for every copy.
func report(l *lane, next *v1alpha1.Inventory, complete bool) {
	status := &next.Status
	if state := l.reportGit(&status.Conditions, 0); state != nil && state.Status.Location != "" {
		status.Git = state.Status.DeepCopy()
	} else if l.gitMode() == "" {
		status.Git = nil
	}
	total, bySet, digest := l.sums()
	link := l.link.Load()
	if link == nil || !l.warm.Load() && total.Total <= status.Counts.Total {
		return // a restart is no news
	}
	if link.endpoint == nil {
		// Copies without an entry are unknown after a restart, so their sets stay listed.
		for _, stored := range status.SyncSets {
			if countsNamed(bySet, stored.Name).Total == 0 && l.copies.Objects.Len() == 0 && status.ClusterID != "" {
				bySet = append(bySet, v1alpha1.NamedCounts{Name: stored.Name, Counts: unreachable(stored.Counts)})
			}
		}
		slices.SortFunc(bySet, byName)
		status.Counts, status.SyncSets, status.Digest, status.Problems = total, bySet, digest, nil
		meta.SetStatusCondition(&status.Conditions, condition(v1alpha1.ConditionReady, false, string(v1alpha1.Unreachable), link.message, 0))
		return
	}

	status.Counts, status.SyncSets, status.Digest, status.Problems = total, bySet, digest, nil
	problems := l.list(problem)
	for _, r := range problems[:min(len(problems), maxProblems)] {
		status.Problems = append(status.Problems, v1alpha1.Problem{Object: r.id.String(), Health: r.health, Message: r.message})
	}
	reportHolds(l, next, complete)
	health, message := verdict(total)
	if len(status.Problems) > 0 {
		message += fmt.Sprintf("; %s: %s", status.Problems[0].Object, status.Problems[0].Message)
	}
	meta.SetStatusCondition(&status.Conditions, condition(v1alpha1.ConditionReady, health == v1alpha1.Healthy, string(health), message, 0))
}

// listHolds groups the leftovers that await confirmation. One that is being judged again stays where it is
// listed, so that `syncset prune` finds it at any moment.
func listHolds(leftovers []row, stored []v1alpha1.Hold) (holds []v1alpha1.Hold) {
	listedIn := map[types.UID]*prune.Decision{}
	for _, hold := range stored {
		for _, c := range hold.Copies {
			listedIn[c.UID] = &prune.Decision{Latch: hold.Reason, SyncSet: hold.SyncSet}
		}
	}
	listed := 0
	for _, r := range slices.SortedFunc(slices.Values(leftovers), func(a, b row) int { return a.id.Compare(b.id) }) {
		latch := r.latch
		if latch == nil && (r.pending || r.undecided) {
			latch = listedIn[r.uid]
		}
		if latch == nil {
			continue
		}
		i := slices.IndexFunc(holds, func(h v1alpha1.Hold) bool { return h.Reason == latch.Latch && h.SyncSet == latch.SyncSet })
		if i < 0 {
			i, holds = len(holds), append(holds, v1alpha1.Hold{Reason: latch.Latch, SyncSet: latch.SyncSet})
		}
		holds[i].Count++
		if listed++; listed <= maxHeldCopies {
			holds[i].Copies = append(holds[i].Copies, v1alpha1.HeldCopy{Object: r.id.String(), UID: r.uid})
		}
	}
	return holds
}

// reportHolds lists the removals that await confirmation. A recorded hold is lifted, and a
// confirmation forgotten, only when every copy has been accounted for.
func reportHolds(l *lane, next *v1alpha1.Inventory, complete bool) {
	leftovers := l.list(leftover)
	holds := listHolds(leftovers, next.Status.Holds)
	undecided := !complete || slices.ContainsFunc(leftovers, func(r row) bool { return r.undecided })
	mark := func(reason v1alpha1.HoldReason, set string) {
		if !slices.ContainsFunc(holds, func(h v1alpha1.Hold) bool { return h.Reason == reason && h.SyncSet == set }) {
			holds = append(holds, v1alpha1.Hold{Reason: reason, SyncSet: set})
		}
	}
	for _, stored := range next.Status.Holds {
		if undecided {
			mark(stored.Reason, stored.SyncSet)
		}
	}
	for _, r := range leftovers {
		for _, set := range r.syncSets {
			if l.unexplained(r) && l.outgrew(set) && l.hub.mayHaveVanished(r) { // the counts that show this are about to be overwritten
				mark(v1alpha1.HoldSourcesVanished, set)
			}
		}
	}
	slices.SortFunc(holds, func(a, b v1alpha1.Hold) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.SyncSet, b.SyncSet))
	})
	next.Status.Holds = holds

	if complete && len(next.Spec.Confirmed) > 0 {
		left := map[types.UID]bool{}
		for _, r := range leftovers {
			left[r.uid] = true
		}
		next.Spec.Confirmed = slices.DeleteFunc(next.Spec.Confirmed, func(uid types.UID) bool { return !left[uid] })
	}
}

// recordMoves counts the leftovers that have a replacement. After a restart, that looks like a copy that another target had anyway.
func (l *lane) recordMoves(next *v1alpha1.Inventory, complete bool) {
	moving := map[string]int32{}
	for _, id := range l.drops.Keys() {
		if d, _ := l.dropOf(id); d.Cause == prune.Replaced && l.want(id) == nil {
			moving[d.set]++
		}
	}
	for _, stored := range next.Status.Moving {
		if !complete || slices.ContainsFunc(l.list(leftover), func(r row) bool { return l.unexplained(r) && slices.Contains(r.syncSets, stored.SyncSet) }) {
			moving[stored.SyncSet] = max(moving[stored.SyncSet], stored.Count)
		}
	}
	next.Status.Moving = nil
	for _, set := range slices.Sorted(maps.Keys(moving)) {
		next.Status.Moving = append(next.Status.Moving, v1alpha1.MovingCopies{SyncSet: set, Count: moving[set]})
	}
}

// unexplained reports whether a leftover is from before this process, and has not been judged yet.
func (l *lane) unexplained(r row) bool {
	_, noted := l.drops.Get(r.id)
	return !noted && (r.undecided || r.pending)
}

// unbatched reports whether a leftover has yet to be judged.
func (l *lane) unbatched(r row) bool {
	d, _ := l.drops.Get(r.id)
	return r.undecided && d.Batch == nil && d.Cause != prune.Requested
}

func (h *hub) mayHaveVanished(r row) bool {
	if r.copy == nil {
		return true
	}
	unseen, _ := h.wentUnseen(&r.copy.Copy)
	return unseen
}
