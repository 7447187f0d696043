package prune

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

const (
	// manyCopies is the size from which the removals of one edit are held.
	manyCopies = 10
	// fewSources is the size from which a SyncSet is expected to keep half of its sources.
	fewSources = 5
)

// Cause is why a copy has no entry.
type Cause int

// The values of Cause.
const (
	// Deselected means that something other than its source has changed, as far as is known.
	Deselected Cause = iota
	// Vanished means that its source is gone, and nobody saw it go.
	Vanished
	// Replaced means that it has moved: the change that took it away added a copy elsewhere.
	Replaced
	// Requested means that its source was itself deleted or edited while we watched.
	Requested
)

// Removal is how a copy came to have no entry.
type Removal struct {
	Cause Cause
	// Data is true if the copy may hold data, which putting things back would not restore.
	Data bool
	// KindLost is true if its source went with its CRD, which looks like a deletion, and has had no entry since.
	KindLost bool
	// Restored is true if the hub may lack what it had when the copy was made.
	Restored bool
	// Batch has the removals that came to its target with it. It is nil unless Batched.
	Batch *Batch
}

// Batched reports whether the removal is judged together with the others on its target.
func (r Removal) Batched() bool { return r.Cause != Requested && (r.Cause != Replaced || r.Data) }

// rule is the one rule for deleting. It returns the hold in which an unwanted copy awaits confirmation, or nil if
// that may go unasked. gone is true if its source does not exist.
func rule(c Case, r Removal, gone bool) *Decision {
	ask := func(reason v1alpha1.HoldReason, set, cause string) *Decision {
		why := problem.Problem{Reason: string(reason), Message: cause, Hint: Hint(c.Target, reason, set)}
		return &Decision{Action: NeedsConfirmation, Why: why, Hold: reason, SyncSet: set}
	}
	held := func(reason v1alpha1.HoldReason, cause string, by func(Owner) bool) *Decision {
		if o := c.owner(func(o Owner) bool { return !o.Deleted && by(o) }); o != nil {
			return ask(reason, o.Name, fmt.Sprintf(cause, o.Name))
		}
		return nil
	}
	always := func(Owner) bool { return true }
	guarded := func(o Owner) bool { return !o.Unguarded && c.Prune != inventory.PruneEnabled }

	switch {
	case c.Unreviewed:
		return ask(v1alpha1.HoldNotReviewed, c.firstOwner(), "it lost its entry before it had a file, so its removal cannot be reviewed")
	case c.TargetDeleted:
		return nil
	case c.owner(func(o Owner) bool { return o.Missing }) != nil:
		return held(v1alpha1.HoldSyncSetMissing, "SyncSet %s is missing, and was not seen being deleted", func(o Owner) bool { return o.Missing })
	case r.KindLost:
		return held(v1alpha1.HoldSourcesVanished, "the sources of SyncSet %s went with their kind", always)
	case r.Cause == Requested:
		return nil
	case !gone && r.Cause != Vanished && c.owner(func(o Owner) bool { return o.Emptied && !o.Deleted }) != nil:
		return held(v1alpha1.HoldNothingSelected, "an edit left SyncSet %s selecting nothing", func(o Owner) bool { return o.Emptied })
	case r.Restored:
		return held(v1alpha1.HoldSourcesVanished, "sources of SyncSet %s have vanished, and the hub may have been restored without them", always)
	case c.Reviewed, !r.Batched(): // the merge confirms the one, and the other waits for its replacement
		return nil
	case r.Cause == Vanished:
		return held(v1alpha1.HoldSourcesVanished, "most sources of SyncSet %s vanished while the controller was not watching", func(o Owner) bool { return r.Batch.MostVanished(o.Name) })
	case r.Cause == Replaced:
		return held(v1alpha1.HoldDeselected, "SyncSet %s has moved it, but not the data that it may hold", guarded)
	case r.Data, r.Batch.data:
		return held(v1alpha1.HoldDeselected, "an edit deselected copies of SyncSet %s, and some may hold data", guarded)
	}
	return held(v1alpha1.HoldDeselected, "an edit deselected many copies of SyncSet %s", func(o Owner) bool {
		return guarded(o) && (r.Batch.deselected >= manyCopies || r.Batch.held.Has(o.Name))
	})
}

// MayHoldData reports whether a kind's objects may stand for data, beyond the kinds that are never deleted by default.
func MayHoldData(kind schema.GroupKind) bool {
	return kind == schema.GroupKind{Group: "apps", Kind: "StatefulSet"} || Custom(kind)
}

// Custom reports whether a kind is not one of Kubernetes' own.
func Custom(kind schema.GroupKind) bool {
	return !scheme.Scheme.IsGroupRegistered(kind.Group) && !slices.Contains([]string{"apiextensions.k8s.io", "apiregistration.k8s.io"}, kind.Group)
}

// Hint says how to end a hold on a target. Its command covers that hold and no other.
func Hint(target string, reason v1alpha1.HoldReason, set string) string {
	keep := "restore the sources"
	switch reason {
	case v1alpha1.HoldDeselected, v1alpha1.HoldNothingSelected:
		keep = "undo the edit"
	case v1alpha1.HoldSyncSetMissing:
		keep = "restore SyncSet " + set
	}
	if set != "" {
		target += " --syncset " + set
	}
	return fmt.Sprintf("%s to keep the copies, or run `syncset prune %s --reason %s --confirm` to delete them", keep, target, reason)
}
