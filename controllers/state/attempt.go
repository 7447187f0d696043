package state

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/inventory"
)

// Attempt is one look at one ID on one target. The gates, and then the syncer or gc, add to its result in turn.
type Attempt struct {
	*Cluster
	ID     inventory.ID
	Result Result
	Memory Memory
	// Desired is what the gates have released, and all that the syncer applies. It may be nil. Plan is that of its source.
	Desired *plan.Item
	Plan    *plan.Plan
	// Review is set under Review, unless the rendered entry is the approved one.
	Review *Review
	// Unsure is true if it waits at a gate that may be about to open.
	Unsure bool
	// Kept is set if the desired item is what the copy was last given, or would be if that were known.
	Kept *Kept

	progress *Progress
	events   Events
	planned  *bool
}

// Kept is why a copy is kept as it was last given.
type Kept struct {
	// Waiting is the item that waits at a gate. It is nil if the copy's removal does.
	Waiting *plan.Item
	// Lost is true if the content is not known, so that nothing is repaired.
	Lost bool
}

// Review is what git says about one ID.
type Review struct {
	*review.State
	// Rendered is what the hub asks for, and File what was approved. Either may be nil.
	Rendered *plan.Item
	File     *inventory.Entry
	// Sealed is a file that cannot be applied for lack of its values, which its removal does not need.
	Sealed *inventory.Entry
	// Closed says why nothing may be written.
	Closed problem.Problem
	// Withdrawn is true if an approved commit removed the file, though the entry is still rendered.
	Withdrawn bool
}

// NewAttempt starts from what the last one left.
func NewAttempt(c *Cluster, id inventory.ID, progress *Progress, events Events) *Attempt {
	a := &Attempt{Cluster: c, ID: id, progress: progress, events: events}
	a.Memory, _ = c.Memories.Get(id)
	a.Result.Copy = c.Copy(id)
	return a
}

// Desire notes what the gates have released, which may be nil.
func (a *Attempt) Desire(item *plan.Item) {
	if a.Desired = item; item == nil {
		a.plans.alike.forget(a.ID)
	} else {
		a.Plan = item.Plan
	}
}

// Planned reports whether planning has caught up with the attempt's first wait for it.
func (a *Attempt) Planned() bool {
	if a.planned == nil {
		a.planned = new(a.progress.Planned(&a.Memory.Checkpoint))
	}
	return *a.planned
}

// MayRemove reports whether the plans are complete enough to judge an unwanted copy by.
func (a *Attempt) MayRemove(c *apply.Copy) bool {
	return a.Planned() && !a.plans.IsDeferred(c.Source) && !a.plans.Defers(c.SyncSets...)
}

// Record leaves the result and the memory in the tables.
func (a *Attempt) Record() {
	if a.Unsure && a.Result.Health == v1alpha1.Held { // a hold is not reported until it is known to be one, so that a restart is no news
		a.Result.Health, a.Result.Pending = v1alpha1.Progressing, true
	}
	if !a.Result.Pending {
		a.Memory.Waits.Known(time.Now())
	}
	if a.planned == nil || !a.Result.Unwanted && !a.Result.Pending { // its next wait for the planner is a new one
		a.Memory.Checkpoint = Checkpoint{}
	}
	if !a.Result.Pending && !a.Unsure || a.Result.Awaits == nil {
		a.Memory.Moving = Checkpoint{}
	}
	a.Memories.Set(a.ID, a.Memory)
	a.Results.Set(a.ID, new(a.Result)) // a copy, or the row would keep the whole attempt
}

// Forget is Record for an ID that has neither an item nor a copy. Only a gate's wait for the planner is kept,
// until it ends: begun anew at each look, it would last as long as a flood.
func (a *Attempt) Forget() {
	a.Results.Delete(a.ID)
	a.Departed.Delete(a.ID)
	if a.planned != nil && !*a.planned {
		a.Memories.Set(a.ID, Memory{Checkpoint: a.Memory.Checkpoint})
	} else {
		a.Memories.Delete(a.ID)
	}
}

// ItemOf returns the item of an entry that no plan has.
func ItemOf(entry *inventory.Entry) *plan.Item {
	return &plan.Item{
		Manifest: plan.Manifest{ID: entry.ID(), Entry: entry, Rule: &plan.Rule{}},
		Plan:     &plan.Plan{Key: plan.Key{Source: entry.Source, Version: entry.GroupVersionKind().Version}},
		SyncSets: entry.SyncSets,
		Sources:  []inventory.Source{entry.Source},
	}
}

// Held returns an item that is to be left as it is, for the first of its own hold and why.
func Held(item *plan.Item, why problem.Problem) *plan.Item {
	held := *item
	held.Hold = cmp.Or(item.Hold, why)
	return &held
}

// Delayed is Held for a gate that will let the item through in time.
func Delayed(item *plan.Item, why problem.Problem) *plan.Item {
	held := Held(item, why)
	held.Waiting = item.Waiting || item.Hold.IsZero()
	return held
}

// Say gives the result a health and its problem.
func (a *Attempt) Say(health v1alpha1.Health, p problem.Problem) {
	p.Message, p.Summary = text.Clip(p.Message, 1024), text.Clip(p.Summary, 1024)
	a.Result.Finding = Finding{health, a.named(p)}
}

// named fills the blanks in a hint.
func (a *Attempt) named(p problem.Problem) problem.Problem {
	if !p.HasBlanks() {
		return p
	}
	subject := problem.Subject{Copy: a.ID, Target: a.Name}
	if len(a.Result.Sources) > 0 {
		subject.Source = a.Result.Sources[0]
	}
	item := a.Desired
	if item != nil && item.Entry != nil { // what comes along with a source is made from another object
		subject.Source = item.Entry.Source
	}
	if item != nil && item.Set != nil {
		subject.SyncSet = item.Set.Name
	} else if len(a.Result.SyncSets) > 0 {
		subject.SyncSet = a.Result.SyncSets[0]
	}
	return p.About(subject)
}

// SayHeld reports an item's hold. One that only waits for its turn on the target is on its way.
func (a *Attempt) SayHeld(item *plan.Item) {
	if a.Say(v1alpha1.Held, item.Hold); item.Awaited && !a.Unsure {
		a.Result.Health, a.Result.Blocked = v1alpha1.Progressing, true
	}
}

// Warn is like Say, and adds one Warning for each new failure.
func (a *Attempt) Warn(health v1alpha1.Health, p problem.Problem) {
	a.Say(health, p)
	if health == v1alpha1.Progressing || health == v1alpha1.Unreachable || a.Memory.Warned == p.Error() {
		return
	}
	a.Memory.Warned = p.Error()
	what := a.About(string(health), Finding{health, p}.Worded())
	if a.Result.Unwanted {
		a.events.OnInventory(a.Name, corev1.EventTypeWarning, what)
		return
	}
	for _, source := range a.Result.Sources {
		if p, ok := a.plans.Get(source); ok {
			a.events.OnSource(p, corev1.EventTypeWarning, what)
		}
	}
}

// About makes an event of a problem with the copy.
func (a *Attempt) About(reason string, p problem.Problem) problem.Problem {
	return Because(reason, a.named(p)).Within(fmt.Sprintf("%s on %s: ", a.ID, a.Name))
}
