package state

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/podstate"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// Result is the last word on one ID of one target.
type Result struct {
	Finding
	// Digest is the entry's. It is empty if there is none.
	Digest   string
	SyncSets []string
	Sources  []inventory.Source
	// Copy is nil if there is none, and Pod says which of its Pods keeps it from being healthy.
	Copy *Copy
	Pod  *podstate.Finding
	// Current is true if the copy carries the entry, and its own controller has seen it.
	Current bool
	// Pending is true while nothing can be said yet, and Blocked while no progress is made until something on the target has gone.
	Pending, Blocked bool
	// Unapproved is true under Review, unless the entry is the approved one.
	Unapproved bool
	// Unwanted is true for a copy without an item. Undecided is true if its source could not be asked for, and Retained if its coordinator keeps it.
	Unwanted, Undecided, Retained bool
	// Waiting is true while its change or its removal waits at a gate, and Until is when that opens, if a clock decides.
	Waiting bool
	Until   time.Time
	// Approved is set if it is Unapproved, and has an approved entry all the same.
	Approved *Approved
	// NeedsConfirmation is set while its removal awaits that, and UID is what confirms it.
	NeedsConfirmation *prune.Decision
	UID               types.UID
	// Awaits is the step of a rollout that it waits for, if any, and StepState the state in which it found that.
	Awaits    *RolloutStep
	StepState *StepState
	// Ticket is set while it waits for its turn on the target.
	Ticket *Ticket
}

// Approved is how an approved entry fares while a later change awaits its review.
type Approved struct {
	Digest string
	Finding
}

// Bundles names those that its sources are in.
func (r *Result) Bundles() (names []string) {
	for _, source := range r.Sources {
		if source.Bundle != "" && !slices.Contains(names, source.Bundle) {
			names = append(names, source.Bundle)
		}
	}
	return names
}

// OnlyWaits reports whether nothing is wrong with a copy that is not healthy: time, or somebody's decision, ends its wait.
func (r *Result) OnlyWaits() bool {
	return r.Health == v1alpha1.Progressing || r.Health == v1alpha1.Held &&
		(r.Waiting || r.NeedsConfirmation != nil || r.Problem.Reason == v1alpha1.ReasonAwaitingReview || r.Problem.Reason == "Suspended")
}

func (r *Result) equal(other *Result) bool {
	a, b := r.Copy, other.Copy
	return r.Finding == other.Finding && r.Digest == other.Digest && r.Current == other.Current &&
		r.Pending == other.Pending && r.Blocked == other.Blocked && r.Unapproved == other.Unapproved && ptr.Equal(r.Approved, other.Approved) &&
		r.Unwanted == other.Unwanted && r.Undecided == other.Undecided && r.Waiting == other.Waiting && r.Until.Equal(other.Until) && r.Retained == other.Retained &&
		ptr.Equal(r.NeedsConfirmation, other.NeedsConfirmation) && r.UID == other.UID &&
		ptr.Equal(r.Awaits, other.Awaits) && r.StepState == other.StepState && ptr.Equal(r.Ticket, other.Ticket) &&
		slices.Equal(r.SyncSets, other.SyncSets) && slices.Equal(r.Sources, other.Sources) &&
		(a == b || a != nil && b != nil && a.UID == b.UID && a.Digest == b.Digest && a.Status == b.Status && a.Truncated == b.Truncated)
}

// RolloutStep is a wait for a whole group to be healthy somewhere else: before a change comes here, on the
// placement that comes first; before a copy leaves, on the targets that replace this one.
type RolloutStep struct {
	plan.Group
	// Leaving is the target that the copy would leave. It is empty for a change.
	Leaving string
	// Deselected is true if no placement of the group matches that target. Only what works there is then waited for.
	Deselected bool
	// Renamed is true if the replacement is on that same target. Only the sources that move there are then waited for.
	Renamed bool
	// Removal is true if the change is that a source is gone.
	Removal bool
}

// StepState says whether a step may be taken.
type StepState struct {
	// Obstacle names what is not healthy. Without one, the step is open or about to be.
	Obstacle string
	Open     bool
	// Plans were found healthy without the sources that are Gone. The step is open to no others.
	Plans sets.Set[*plan.Plan]
	Gone  sets.Set[inventory.Source]
	// Since is when that, or the obstacle, was first found with the group's content at Revision.
	Since    time.Time
	Revision string
	// Delay says why it is closed although all is healthy, or why it is open only to the targets that are Admitted.
	Delay problem.Problem
	// Admitted is nil unless the placement takes a change in batches.
	Admitted sets.Set[string]
}

// Admits reports whether the step, which may be nil, is open to a target.
func (s *StepState) Admits(target string) bool {
	return s != nil && s.Open && (s.Admitted == nil || s.Admitted.Has(target))
}

// Steps is written by the rollout gate. A row goes when no copy waits for it.
type Steps = table.Table[RolloutStep, *StepState]

// Flag is something by which results can be listed.
type Flag int

// The values of Flag.
const (
	Pending Flag = iota
	Unwanted
	NeedsConfirmation
	Unapproved
	Problems
)

func (r *Result) isProblem() bool {
	return r.Health != v1alpha1.Healthy && r.Health != v1alpha1.Progressing || r.Blocked || r.Unwanted && !r.Pending
}

func (r *Result) flags() (flags []Flag) {
	for f, set := range []bool{
		Pending:           r.Pending,
		Unwanted:          r.Unwanted,
		NeedsConfirmation: r.NeedsConfirmation != nil,
		Unapproved:        r.Unapproved,
		Problems:          r.isProblem(),
	} {
		if set {
			flags = append(flags, Flag(f))
		}
	}
	return flags
}

// Results has a target's results, with running sums, so that nothing walks them per event.
type Results struct {
	table.Table[inventory.ID, *Result]
	OfKind   table.Index[schema.GroupKind, inventory.ID]
	Flagged  table.Index[Flag, inventory.ID]
	Awaiting table.Index[RolloutStep, inventory.ID]
	// Queued finds those that have a ticket, by its SyncSet.
	Queued table.Index[string, inventory.ID]
	// UnwantedOf finds the unwanted copies of a SyncSet.
	UnwantedOf table.Index[string, inventory.ID]

	mu              sync.Mutex
	total           v1alpha1.Counts
	bySet, byBundle countsByName
	digest          [sha256.Size]byte
	// underWay counts, by kind, those that are neither healthy nor Problems.
	underWay map[schema.GroupKind]int32
}

func newResults(rows table.Table[inventory.ID, *Result]) *Results {
	r := &Results{Table: rows, bySet: countsByName{}, byBundle: countsByName{}, underWay: map[schema.GroupKind]int32{}}
	r.OfKind = table.NewIndex(r.Table, func(id inventory.ID, _ *Result) []schema.GroupKind { return []schema.GroupKind{id.GroupKind()} })
	r.Flagged = table.NewIndex(r.Table, func(_ inventory.ID, row *Result) []Flag { return row.flags() })
	r.Awaiting = table.NewIndex(r.Table, func(_ inventory.ID, row *Result) []RolloutStep {
		return only(row.Awaits != nil, ptr.Deref(row.Awaits, RolloutStep{}))
	})
	r.Queued = table.NewIndex(r.Table, func(_ inventory.ID, row *Result) []string {
		return only(row.Ticket != nil, ptr.Deref(row.Ticket, Ticket{}).Set)
	})
	r.UnwantedOf = table.NewIndex(r.Table, func(_ inventory.ID, row *Result) []string {
		if !row.Unwanted {
			return nil
		}
		return row.SyncSets
	})
	r.Subscribe(context.Background(), func(c table.Change[inventory.ID, *Result]) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if c.Had {
			r.count(c.Key, c.Old, -1)
		}
		if c.Has {
			r.count(c.Key, c.New, 1)
		}
	})
	return r
}

func (r *Results) count(id inventory.ID, row *Result, n int32) {
	if row.Health != v1alpha1.Healthy && !row.isProblem() {
		if r.underWay[id.GroupKind()] += n; r.underWay[id.GroupKind()] == 0 {
			delete(r.underWay, id.GroupKind())
		}
	}
	*Counter(&r.total, row.Health) += n
	r.total.Total += n
	r.bySet.add(row.SyncSets, row.Health, n)
	r.byBundle.add(row.Bundles(), row.Health, n)
	if row.Digest != "" {
		// An entry's digest covers its name, so no two cancel each other.
		sum := sha256.Sum256([]byte(row.Digest))
		subtle.XORBytes(r.digest[:], r.digest[:], sum[:])
	}
}

type countsByName map[string]v1alpha1.Counts

func (c countsByName) add(names []string, health v1alpha1.Health, n int32) {
	for _, name := range names {
		counts := c[name]
		*Counter(&counts, health) += n
		counts.Total += n
		if c[name] = counts; counts.Total == 0 {
			delete(c, name)
		}
	}
}

// CountsOfBundle counts the results of one Bundle's objects.
func (r *Results) CountsOfBundle(name string) v1alpha1.Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byBundle[name]
}

// CountsOf counts one SyncSet's results.
func (r *Results) CountsOf(set string) v1alpha1.Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bySet[set]
}

// Sums counts all results, and gives one digest for all of their entries.
func (r *Results) Sums() (total v1alpha1.Counts, bySet []v1alpha1.NamedCounts, digest string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.bySet)) {
		bySet = append(bySet, v1alpha1.NamedCounts{Name: name, Counts: r.bySet[name]})
	}
	return r.total, bySet, hex.EncodeToString(r.digest[:16])
}

// KindsUnderWay returns, in no order, the kinds that have a result which is neither healthy nor among the Problems.
func (r *Results) KindsUnderWay() []schema.GroupKind {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.underWay))
}

// Row is a result with its ID.
type Row struct {
	ID inventory.ID
	*Result
}

// Each yields the flagged results in no order.
func (r *Results) Each(f Flag) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for _, id := range r.Flagged.Keys(f) {
			if result, ok := r.Get(id); ok && slices.Contains(result.flags(), f) && !yield(Row{id, result}) { // it may have changed since
				return
			}
		}
	}
}

// List returns the flagged results in a stable order, the worst first, and a fault before what only waits.
func (r *Results) List(f Flag) []Row {
	return slices.SortedFunc(r.Each(f), func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.urgency(), a.urgency()), a.ID.Compare(b.ID))
	})
}

// Slack is added to the interval of whatever polls, or looks at all of, the unwanted copies. However
// many those are, that then takes a fixed share of the CPU, and leaves the rest for removing them.
func (r *Results) Slack() time.Duration {
	return time.Duration(r.Flagged.Len(Unwanted)) * 500 * time.Microsecond
}

func (r *Result) urgency() int {
	if r.OnlyWaits() {
		return 2*r.Health.Severity() - 1
	}
	return 2 * r.Health.Severity()
}
