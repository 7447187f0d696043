// Package prune decides what becomes of a copy that has no entry. The absence of an entry proves
// nothing, so a copy is deleted only on evidence that is gathered afresh for each try.
package prune

import (
	"errors"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// Action is what to do with the copy.
type Action int

// The values of Action.
const (
	// Hold leaves the copy until the cause goes.
	Hold Action = iota
	// Wait leaves the copy for a moment.
	Wait
	// Retry leaves the copy, because the evidence could not be had.
	Retry
	// NeedsConfirmation leaves the copy until its removal is confirmed.
	NeedsConfirmation
	// Release takes our marks off the copy.
	Release
	// Delete deletes the copy.
	Delete
)

// Decision is an action and its reason.
type Decision struct {
	Action Action
	// Why is for operators.
	Why problem.Problem
	// Hold and SyncSet name the hold that awaits confirmation.
	Hold    v1alpha1.HoldReason
	SyncSet string
	// Waiting is true for a Hold that is only a gate's "not yet". The copy is then kept as it was last given.
	Waiting bool
}

// Case is what is known about a copy without asking the hub.
type Case struct {
	// Target is the name of the copy's SyncTarget.
	Target string
	// Marked is true if our field manager holds the copy's marks, and Prune is one of them.
	Marked bool
	Prune  inventory.Prune
	// Owners are the SyncSets that the marks name.
	Owners []Owner
	// TargetDeleted is true if the SyncTarget is being deleted, and TargetOrphaned if it leaves its copies.
	TargetDeleted, TargetOrphaned bool
	// Keep is true if the source was annotated against pruning when it was seen being deleted.
	Keep bool
	// Finishing is true for a Job or Pod that still runs, and whose source the hub may have removed as finished.
	Finishing bool
	// Reviewed is true if a decision to remove it only proposes that.
	Reviewed bool
	// Confirmed is true if someone has confirmed the removal of this very copy.
	Confirmed bool
	// Under Review: Hold says why git's word cannot be had; Unreviewed is true if no approved commit removed the
	// copy's file; Withdrawn is true if one did while the entry is still wanted, which needs no other evidence.
	Hold                  problem.Problem
	Unreviewed, Withdrawn bool
	// Ask reads the hub live, and fails if that leaves any doubt.
	Ask func() (Answer, error)
	// Explain is asked after that, and fails if the removal's cause or extent cannot be told yet.
	Explain func(Answer) (Removal, error)
}

// Owner is one of a copy's SyncSets.
type Owner struct {
	Name string
	// Missing is true if it is absent and was not seen being deleted.
	Missing bool
	// Deleted is true if it is being deleted, and Orphaned if it leaves or has left its copies.
	Deleted, Orphaned bool
	// Keeps is true under prune: false, and Unguarded under pruneGuard: Disabled.
	Keeps, Unguarded bool
	// Emptied is true if it has selected nothing since it was last edited.
	Emptied bool
	// Hold says why its copies are not to be touched.
	Hold problem.Problem
	// Blind says why it cannot see all that it names. Its last edit may then be a mistake.
	Blind problem.Problem
}

// Answer is what the hub says of a copy that no SyncSet wants.
type Answer struct {
	// Gone is true if the source does not exist.
	Gone bool
	// Keep is true if it does, and is annotated against pruning.
	Keep bool
	// Needed says what refers to the copy and is leaving too. They are confirmed together, and that goes first.
	Needed string
}

// ErrBehind is an answer that differs from the caches, which will soon have caught up.
var ErrBehind = errors.New("the hub has just changed")

// Orphaned reports whether the copy was left behind on purpose.
func (c Case) Orphaned() bool {
	return c.TargetOrphaned || c.owner(func(o Owner) bool { return o.Orphaned }) != nil
}

// Decide weighs the evidence.
func Decide(c Case) Decision {
	if d, ok := c.screen(); ok {
		return d
	}
	answer, err := c.Ask()
	if err != nil {
		return doubt(err)
	}
	if o := c.owner(func(o Owner) bool { return !o.Blind.IsZero() && !o.Deleted }); o != nil && !answer.Gone && !c.TargetDeleted {
		return because(Hold, o.Blind.Within("not pruned: SyncSet "+o.Name+": "))
	}

	reason, cause := "Unwanted", "no SyncSet wants it here"
	if answer.Gone {
		reason, cause = "SourceGone", "its source is gone"
	}
	keeps := c.Prune == inventory.PruneAuto && c.owner(func(o Owner) bool { return o.Keeps }) != nil
	release := keeps || c.Keep || answer.Keep || !prunable(c.Prune)
	// Deleting the target, or all of the copy's SyncSets, says enough. So does being a namespace made for its contents.
	asked := c.TargetDeleted || c.owner(func(o Owner) bool { return !o.Deleted }) == nil
	if !release && !c.Confirmed {
		removal := Removal{Cause: Requested}
		if !asked && c.owner(func(o Owner) bool { return o.Missing }) == nil {
			if removal, err = c.Explain(answer); err != nil {
				return doubt(err)
			}
		}
		if held := rule(c, removal, answer.Gone); held != nil {
			return *held
		}
	}
	switch {
	case answer.Needed != "":
		return doubt(errors.New(answer.Needed))
	case release:
		return because(Release, problem.New(reason, "%s, and it is not to be pruned", cause))
	case c.Finishing && answer.Gone && !asked:
		return because(Wait, problem.New(reason, "%s, and it goes once it has finished", cause))
	}
	return because(Delete, problem.New(reason, "%s", cause))
}

// because keeps a decision from tenants, since its evidence may come from anywhere on the hub.
func because(action Action, why problem.Problem) Decision {
	return Decision{Action: action, Why: why.Summarized("")}
}

func doubt(err error) Decision {
	if errors.Is(err, ErrBehind) {
		return because(Wait, problem.Of("Behind", err))
	}
	return because(Retry, problem.Of("InDoubt", err).Within("not pruned: "))
}

// screen settles the cases that need no evidence, since they delete nothing or git has decided.
func (c Case) screen() (Decision, bool) {
	if c.TargetOrphaned {
		return because(Release, problem.New("Orphaned", "its SyncTarget was deleted with deletionPolicy: Orphan")), true
	}
	if o := c.owner(func(o Owner) bool { return !o.Hold.IsZero() && !o.Orphaned }); o != nil {
		return because(Hold, o.Hold), true
	}
	if o := c.owner(func(o Owner) bool { return o.Orphaned }); o != nil {
		return because(Release, problem.New("Orphaned", "SyncSet %s was deleted with deletionPolicy: Orphan", o.Name)), true
	}
	withdrawn := problem.New("Withdrawn", "its file was removed from the approved branch")
	switch {
	case !c.Hold.IsZero():
		return because(Hold, c.Hold), true
	case !c.Marked:
		return because(Release, problem.New("MarksChanged", "someone else has changed its marks")), true
	case c.Withdrawn && prunable(c.Prune):
		return because(Delete, withdrawn), true
	case c.Withdrawn:
		return because(Release, withdrawn), true
	}
	return Decision{}, false
}

func prunable(policy inventory.Prune) bool {
	return policy == inventory.PruneAuto || policy == inventory.PruneEnabled
}

func (c Case) firstOwner() string {
	if len(c.Owners) == 0 {
		return ""
	}
	return c.Owners[0].Name
}

func (c Case) owner(is func(Owner) bool) *Owner {
	if i := slices.IndexFunc(c.Owners, is); i >= 0 {
		return &c.Owners[i]
	}
	return nil
}
