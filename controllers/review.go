package controllers

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// +kubebuilder:rbac:groups="",namespace=syncset-system,resources=secrets,verbs=create;update;patch;delete

// gitMode is empty without git. The owner's deletion of a SyncTarget needs no review.
func (l *lane) gitMode() v1alpha1.GitMode {
	t, _ := l.hub.targets.Get(l.name)
	return gitModeOf(t)
}

func gitModeOf(t *plan.Target) v1alpha1.GitMode {
	if t != nil && t.Spec.Git != nil && !t.Deleting() {
		return t.Spec.Git.Mode
	}
	return ""
}

// configureGit comes before the target's row is written, so that no mode meets the files of another.
func (l *lane) configureGit(obj *v1alpha1.SyncTarget) {
	config := review.Config{Target: obj, Recorded: l.recordedGit, Complete: l.wishesComplete}
	git := obj.Spec.Git
	known := git != nil && obj.DeletionTimestamp == nil
	if known && git.SecretRef != nil {
		secret, err := l.hub.secret(types.NamespacedName(*git.SecretRef))
		if config.CredentialsErr, known = err, secret != nil || err != nil; secret != nil {
			config.Credentials = secret.Data
		}
	}
	if known {
		l.hub.git.Configure(l.ledger, config)
	} else {
		l.hub.git.Remove(l.ledger)
	}
}

func (l *lane) recordedGit() v1alpha1.GitStatus {
	if record := l.hub.inventories.get(l.name); record != nil && record.Status.Git != nil {
		return *record.Status.Git.DeepCopy()
	}
	return v1alpha1.GitStatus{}
}

func (l *lane) wishesComplete() bool {
	if !l.wished.Load() && l.hub.settled() && l.settled() {
		l.wished.Store(true)
	}
	return l.wished.Load()
}

func (l *lane) wireGit(ctx context.Context) {
	l.ledger.Files.Subscribe(ctx, func(c table.Change[inventory.ID, review.File]) { l.loop.AddBulk(c.Key) })
	l.ledger.State.Subscribe(ctx, func(c table.Change[struct{}, *review.State]) {
		if c.Had != c.Has || c.Old.Read != c.New.Read {
			l.wakeAll()
			l.wished.Store(false)
		}
		l.loop.AddBulk(l.flagged.Keys(unapproved)...)
		l.hub.loops.inventory.Add(l.name)
		l.hub.loops.syncTarget.Add(l.name)
	})
}

// reportGit sets the GitReady condition, and returns the state if it is known.
func (l *lane) reportGit(conditions *[]metav1.Condition, generation int64) *review.State {
	if l.gitMode() == "" {
		meta.RemoveStatusCondition(conditions, v1alpha1.ConditionGitReady)
		return nil
	}
	state := l.ledger.Current()
	if state != nil {
		meta.SetStatusCondition(conditions, condition(v1alpha1.ConditionGitReady, state.Ready, state.Reason, state.Message, generation))
	}
	return state
}

const awaitingReview = "awaiting review"

var unread = &review.State{Message: "the approved branch has not been read yet"}

// gate is what git says about one ID under Review.
type gate struct {
	*review.State
	// claimed is what was rendered, and file what was approved. Either may be nil.
	claimed *plan.Item
	file    *inventory.Entry
	// sealed is a file that cannot be applied for lack of its values, which its removal does not need.
	sealed *inventory.Entry
	// closed says why nothing may be written.
	closed string
	// withdrawn is true if an approved commit removed the file, though the entry is still rendered.
	withdrawn bool
}

// throughGit tells git what was rendered, and returns what is to be applied: under Review, what was approved.
func (v *visit) throughGit(claimed *plan.Item) *plan.Item {
	t, _ := v.hub.targets.Get(v.name) // once, so that the whole decision rests on one state of it
	mode := gitModeOf(t)
	switch {
	case t != nil && t.Deleting():
		claimed = nil // the plans have yet to catch up, and its gate has gone
	case mode == v1alpha1.GitReview:
		v.withoutStatus(claimed)
	default:
		claimed = v.unlessReviewed(t, claimed)
	}
	if mode != "" && claimed != nil && claimed.Unscreened { // its plan is older than spec.git, and is about to be made again
		claimed.Hold = cmp.Or(claimed.Hold, "it is being checked for a Secret's values that git would get")
	}
	state, file, filed := v.ledger.Look(v.id)
	state = cmp.Or(state, unread)
	switch wish, _ := v.ledger.Proposed.Get(v.id); {
	case mode != "" && claimed != nil && claimed.Entry != nil && claimed.Hold == "":
		v.ledger.Proposed.Set(v.id, review.ProposedChange{Entry: claimed.Entry})
	case mode == "", claimed != nil, !filed, wish.Entry != nil:
		v.ledger.Proposed.Delete(v.id)
	}
	if mode != v1alpha1.GitReview || claimed != nil && state.Read && claimed.Entry != nil && claimed.Entry.Equal(file.Entry) {
		return claimed
	}

	g := &gate{State: state, claimed: claimed, file: file.Entry, sealed: file.Sealed, closed: file.Problem}
	v.gate, v.result.unapproved = g, true
	if !state.Read {
		g.file, g.sealed, g.closed = nil, nil, "git: "+state.Message
	}
	if g.file != nil {
		return v.approved(g.file, claimed)
	}
	c := v.result.copy
	g.withdrawn = claimed != nil && !claimed.Set.Spec.Suspend && c != nil && c.Marked && !filed && g.Removed(v.id)
	if claimed == nil || g.withdrawn {
		return nil
	}
	held := *claimed
	held.Hold = cmp.Or(claimed.Hold, g.closed, g.awaiting(v.name, claimed.SyncSets))
	return &held
}

// approved puts the approved entry in the place of the rendered one.
func (v *visit) approved(file *inventory.Entry, claimed *plan.Item) *plan.Item {
	want := plan.Item{
		Output:   plan.Output{ID: v.id, Rule: &plan.Rule{}},
		Plan:     &plan.Plan{Key: plan.Key{Source: file.Source, Version: file.GroupVersionKind().Version}},
		SyncSets: file.SyncSets,
		Sources:  []inventory.Source{file.Source},
	}
	if claimed != nil {
		want = *claimed
	}
	want.Entry, want.Hold = file, "" // what holds the rendered entry back does not concern this one
	if set, ok := v.hub.rules.Get(cmp.Or(want.SyncSets...)); ok && set.Spec.Suspend {
		want.Hold = fmt.Sprintf("SyncSet %s is suspended", set.Name)
	}
	return &want
}

func (g *gate) awaiting(target string, sets []string) string {
	message := awaitingReview
	if proposal, ok := g.Proposal(target, cmp.Or(sets...)); ok {
		message += fmt.Sprintf(": merge branch %s (commit %s)", proposal.Branch, proposal.Commit)
	} else if g.Ready {
		message += ": it is being proposed"
	}
	if !g.Ready {
		message += "; git: " + g.Message
	}
	return message
}

// afterGit reports what awaits review, and proposes the removal of a file whose entry has gone.
func (v *visit) afterGit(ctx context.Context) error {
	g, r := v.gate, &v.result
	if g == nil {
		return nil
	}
	var hold string
	var err error
	switch {
	case g.claimed != nil:
		r.digest, r.sources, r.syncSets = digestOf(g.claimed), g.claimed.Sources, g.claimed.SyncSets
		if g.file != nil {
			hold = cmp.Or(g.claimed.Hold, g.awaiting(v.name, r.syncSets))
		} else if g.Read {
			hold = g.closed // a copy with a bad file may look right, but nothing would repair it
		}
	case g.file != nil, g.sealed != nil:
		r.digest, r.leftover = "", true
		hold, err = v.proposeRemoval(ctx)
	}
	if hold != "" {
		if r.current = false; !r.pending && r.health.Severity() < v1alpha1.Held.Severity() {
			v.tell(v1alpha1.Held, v.held(hold))
		}
	}
	if g.State == unread && r.health == v1alpha1.Held {
		r.health, r.pending = v1alpha1.Progressing, true // a restart is no news
	}
	return err
}

// mirrorAbsence removes the file of an object that has neither an entry nor a copy.
func (v *visit) mirrorAbsence() {
	if _, filed := v.ledger.Files.Get(v.id); !filed || v.gitMode() != v1alpha1.GitMirror {
		return
	}
	if !v.hub.settled() || !v.recorded.Load() || v.blind(isKind(v.id.GroupKind())) != "" {
		v.loop.Remind(v.id, time.Second)
		return
	}
	v.ledger.Proposed.Set(v.id, review.ProposedChange{Reason: "no SyncSet wants it here"})
}
