package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/batch"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
)

// +kubebuilder:rbac:groups=syncset.dev,resources=syncrollouts,verbs=get;list;watch;create;update;delete

// rolling is one look at a group's rollout in one placement.
type rolling struct {
	*Judge
	group     plan.Group
	set       *plan.Set
	placement *plan.Placement
	members   []*plan.Plan
	// stored is empty if there is none.
	stored, next *v1alpha1.SyncRollout
	// change and removal are the group's two steps. A removal also waits for the earlier placement's copy to be gone.
	change, removal *state.StepState
	copies          int
	// skipped is true if a promotion has taken effect, and keyUnread if a digest is not yet the right one.
	skipped, keyUnread bool
}

func (j *Judge) roll(ctx context.Context, g plan.Group) error {
	changes, removals := state.RolloutStep{Group: g}, state.RolloutStep{Group: g, Removal: true}
	stored := j.API.Rollouts.Get(state.GroupName(g))
	set, known := j.Rules.Sets.Get(g.Set)
	if !known || !set.Staged() || set.Placement(g.Placement) == nil {
		j.Steps.Delete(changes)
		j.Steps.Delete(removals)
		if stored == nil || known && set.Err != nil {
			return nil
		}
		return j.API.Rollouts.Delete(ctx, stored)
	}
	r := &rolling{Judge: j, group: g, set: set, placement: set.Placement(g.Placement), members: j.Plans.MembersOf(g), stored: cmp.Or(stored, &v1alpha1.SyncRollout{})}
	r.next = r.stored.DeepCopy()
	r.next.Name, r.next.Spec = state.GroupName(g), v1alpha1.SyncRolloutSpec{SyncSet: g.Set, Placement: g.Placement, Group: g.Key}
	revision := r.revision()
	if r.keyUnread {
		j.Queue.Remind(changes, loop.PollInterval/2)
		return nil
	}
	r.change, r.removal = j.judge(changes, r.members, revision), j.judge(removals, r.members, revision)
	r.soak(revision)

	sure := r.advance()
	var err error
	if sure {
		err = r.save(ctx)
	}
	r.admit(sure && err == nil, err)
	over := sure && r.next.Status.Phase == v1alpha1.RolloutComplete && !j.awaited(changes) && !j.awaited(removals)
	for step, s := range map[state.RolloutStep]*state.StepState{changes: r.change, removals: r.removal} {
		if over {
			j.Steps.Delete(step)
		} else {
			j.publish(step, s)
		}
	}
	if !over {
		j.Queue.Remind(changes, r.poll())
	}
	return err
}

// promoted reports whether someone has asked to skip what the rollout was doing with this very content.
func (r *rolling) promoted(revision string, phases ...v1alpha1.RolloutPhase) bool {
	return r.stored.Spec.Promote == revision && r.stored.Status.Revision == revision && slices.Contains(phases, r.stored.Status.Phase)
}

// soak opens the steps that have been healthy for long enough. The stored soak lets that time outlast the process.
func (r *rolling) soak(revision string) {
	status := &r.next.Status
	if status.Revision != revision || r.change.Obstacle != "" || r.placement.Before == nil {
		status.Soak = nil
	}
	if status.Revision = revision; status.Soak == nil && r.change.Plans != nil && r.placement.Before != nil {
		status.Soak = &v1alpha1.Soak{Since: batch.Stamp(r.leading().Since)}
	}
	if r.leading().Obstacle != "" {
		status.Soak = nil // nothing but the removal is to be proved, and that has yet to be made there
	}
	if status.Soak != nil && r.promoted(revision, v1alpha1.RolloutSoaking) {
		status.Soak.Promoted, r.skipped = true, true
	}
	for _, s := range []*state.StepState{r.change, r.removal} {
		switch {
		case s.Plans == nil:
		case r.placement.Before == nil || r.set.Deleting():
			s.Open = true
		case r.Now().Sub(s.Since) < minSoak:
		case r.placement.Soak == nil || r.placement.Soak.Duration <= minSoak:
			s.Open = true
		case status.Soak != nil:
			end := status.Soak.Since.Add(r.placement.Soak.Duration)
			if s.Open = status.Soak.Promoted || !r.Now().Before(end); !s.Open {
				s.Delay = problem.New("Soaking", "placement %s is healthy, and soaks until %s", r.placement.After, end.UTC().Format(time.RFC3339)).Public()
			}
		}
	}
}

// leading returns the step that decides whether further targets are admitted: a removal's only if no change waits.
func (r *rolling) leading() *state.StepState {
	if r.awaited(state.RolloutStep{Group: r.group, Removal: true}) && !r.awaited(state.RolloutStep{Group: r.group}) {
		return r.removal
	}
	return r.change
}

// advance works out the next status, and reports whether that is sure enough to be stored.
func (r *rolling) advance() (sure bool) {
	lead, status := r.leading(), &r.next.Status
	targets, sure := r.survey(r.removal.Obstacle == "" || lead == r.removal)
	settling := lead.Plans != nil && !lead.Open && lead.Delay.IsZero()
	if !sure || lead.Plans == nil && lead.Obstacle == "" || settling && equality.Semantic.DeepEqual(status.Soak, r.stored.Status.Soak) {
		return false // a restart is no news
	}
	phase, closed := r.closure(lead)
	limits, _ := batch.LimitsOf(r.placement.Rollout, len(targets)) // the set is valid
	promote := r.placement.Rollout != nil && r.promoted(status.Revision, v1alpha1.RolloutProgressing, v1alpha1.RolloutStopped)
	r.skipped = r.skipped || promote
	var stopped bool
	status.Targets, stopped = batch.Advance(batch.Request{
		Limits: limits, Last: r.stored.Status.Targets, Targets: targets, Closed: closed.Message, Ungated: !r.placement.Gated(), Promote: promote, Now: r.Now(),
	})
	var why problem.Problem
	status.Phase, why = r.sumUp(phase, closed, stopped)
	status.Message, status.Hint = text.Clip(why.Error(), 1024), why.Hint
	return true
}

// closure says why no further target is admitted, if so.
func (r *rolling) closure(lead *state.StepState) (v1alpha1.RolloutPhase, problem.Problem) {
	switch {
	case r.set.Spec.Paused && !r.set.Deleting():
		return v1alpha1.RolloutPaused, paused(r.set)
	case r.set.Spec.Suspend:
		return v1alpha1.RolloutPaused, problem.New("Suspended", "SyncSet %s is suspended", r.set.Name)
	case lead.Open:
		return "", problem.Problem{}
	case lead.Obstacle != "":
		return v1alpha1.RolloutWaiting, problem.New("AwaitingPlacement", "waiting for placement %s: %s", r.placement.After, lead.Obstacle)
	}
	return v1alpha1.RolloutSoaking, cmp.Or(lead.Delay, problem.New("Soaking", "placement %s has just turned healthy", r.placement.After))
}

// admit opens the steps of a placement with batches only to the targets that are recorded as admitted, and not done.
func (r *rolling) admit(recorded bool, err error) {
	if r.placement.Rollout == nil {
		return
	}
	admitted, status := sets.New[string](), r.next.Status
	for _, t := range status.Targets {
		if recorded && t.Admitted && t.State != v1alpha1.TargetDone {
			admitted.Insert(t.Name)
		}
	}
	delay := problem.New("AwaitingBatch", "waiting for its batch in placement %s", r.placement.Name).Public()
	switch watched := r.API.Rollouts.Watch(); {
	case watched.Err != nil:
		delay = state.CannotWatch("the SyncRollouts", " on the hub: "+kube.Describe(watched.Err)).WithHint("run `syncset install` on the hub, and apply the controller's role")
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err):
		delay = problem.New("CannotRecord", "its batch cannot be recorded on the hub: %s", kube.Describe(err)).WithHint("run `syncset install` on the hub, and apply the controller's role")
	case !recorded:
		delay = problem.Problem{}
	case status.Phase == v1alpha1.RolloutStopped:
		delay = problem.Recall("RolloutStopped", status.Message, status.Hint).Summarized("the rollout has stopped; ask the provider")
	}
	for _, s := range []*state.StepState{r.change, r.removal} {
		if s.Admitted = admitted; s.Open {
			s.Delay = delay
		}
	}
}

// poll backs off while nothing moves. A soak is watched closely, so that a brief failure starts it again.
func (r *rolling) poll() time.Duration {
	lead, status := r.leading(), r.next.Status
	changed := lead.Since
	for _, t := range status.Targets {
		if t.Since != nil && t.Since.After(changed) {
			changed = t.Since.Time
		}
	}
	return poll(lead.Obstacle != "" || lead.Open, r.Now().Sub(changed), r.copies+r.Steps.Len()) // thousands of groups may soak at once
}
