package order

import (
	"reflect"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// configuration names what a workload's new Pods would read in another state than its digest stands for. The wait has
// no limit, since Pods that start too soon never roll again. It is not ok for a ticket that is out of date.
func (l *look) configuration(workload *plan.Item, ticket state.Ticket) (obstacle problem.Problem, ok bool) {
	entry := l.released(workload.ID, workload)
	if entry == nil || entry.Digest() != ticket.Digest {
		return obstacle, false
	}
	reads, current := render.Configuration(entry.Object()), entry.Digest() == state.DigestOf(workload)
	for _, id := range reads.IDs() {
		why, item := "", l.Cluster.Rendered(id)
		switch c := l.Cluster.Copy(id); {
		case item != nil && l.follows(item, workload):
		case current && !readAlike(reads, l.released(id, item), entryOf(item)): // each SyncSet has a proposal of its own
			why = id.String() + " awaits review"
		case item != nil || l.released(id, item) != nil:
			if a, approved := l.arrivalOf(id); approved && !a.arrived {
				why = a.String()
			}
		case c != nil && c.Marked: // its source has gone, or is not back yet from a backup
			why = id.String() + " has yet to be pruned"
		case !l.Cluster.Recorded.Load(), !l.Cluster.Sees(id.GroupKind()):
			why = id.String() + " cannot be seen yet"
		}
		if why != "" {
			return problem.New(v1alpha1.ReasonAwaitingConfiguration, "waiting for what its Pods read: %s", why).Public(), true
		}
	}
	return obstacle, true
}

// released returns the entry that is to be applied under an ID, or nil. rendered may be nil.
func (l *look) released(id inventory.ID, rendered *plan.Item) *inventory.Entry {
	if file, _ := l.Cluster.Git.Files.Get(id); l.Cluster.GitMode() == v1alpha1.GitReview {
		return file.Entry
	}
	return entryOf(rendered)
}

func entryOf(item *plan.Item) *inventory.Entry {
	if item == nil {
		return nil
	}
	return item.Entry
}

// readAlike reports whether Pods would see the same in two entries, which may be nil.
func readAlike(reads render.Reads, a, b *inventory.Entry) bool {
	return a == b || a != nil && b != nil && reflect.DeepEqual(reads.Values(a), reads.Values(b))
}

// follows reports whether an item has been put after a workload whose turn has come, and so may be waiting for that.
func (l *look) follows(item, workload *plan.Item) bool {
	if release := item.Rule.Release; release != nil && release == workload.Rule.Release && item.Set == workload.Set {
		return !l.earlierTurn(item.Set, release, release.Members[item.Plan.Source.ID]).IsZero()
	}
	return dependsOn(item) && item.Set.DependsOn(workload.Set.Name)
}
