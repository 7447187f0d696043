// Package batch decides which targets of a placement get a group's change next. It is pure: all that it
// remembers is in a SyncRollout's status, so a restart changes nothing.
package batch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"syncset.dev/syncset/api/v1alpha1"
)

// Target is what can be seen of one target.
type Target struct {
	Name string
	// Has and Wants are digests of the group's copies, as they are and as they are to be.
	Has, Wants string
	// Behind is true if some copy is still to be written or removed, or that cannot be ruled out.
	Behind bool
	// Unhealthy names a copy that is not current and healthy. Failed is true if waiting will not help that.
	Unhealthy string
	Failed    bool
	// Unable says why it cannot take a change right now, and Held is true while the change waits there for someone else.
	Unable string
	Held   bool
}

// Limits are a policy's, for one number of targets.
type Limits struct {
	Concurrent, Failures int
	// Timeout is zero for none.
	Timeout time.Duration
}

// LimitsOf rounds shares down, since both are bounds. Without a policy, all targets go at once and none stops the rest.
func LimitsOf(policy *v1alpha1.RolloutPolicy, targets int) (Limits, error) {
	if policy == nil {
		return Limits{Concurrent: targets, Failures: targets}, nil
	}
	scaled := func(field string, value *intstr.IntOrString) (int, error) {
		n, err := intstr.GetScaledValueFromIntOrPercent(cmp.Or(value, &intstr.IntOrString{}), targets, false)
		if err != nil || n < 0 {
			return 0, fmt.Errorf("%s: %.20q is neither a number from 0 nor a share", field, value)
		}
		return n, nil
	}
	concurrent, err := scaled("maxConcurrent", policy.MaxConcurrent)
	failures, otherErr := scaled("maxFailures", policy.MaxFailures)
	if err := cmp.Or(err, otherErr); err != nil {
		return Limits{}, err
	}
	return Limits{max(concurrent, 1), failures, cmp.Or(policy.Timeout, &metav1.Duration{}).Duration}, nil
}

// Request asks how a rollout goes on.
type Request struct {
	Limits
	// Last is the previous answer. Targets is sorted by name, which is the order of the batches.
	Last    []v1alpha1.RolloutTarget
	Targets []Target
	// Closed says why no further target may be admitted, if so.
	Closed string
	// Ungated is true if nothing has held the change, so that it may have arrived before this look.
	Ungated bool
	// Promote stops waiting for the targets that have the change.
	Promote bool
	Now     time.Time
}

// Advance returns each target's state, and whether too many have failed for the rest to follow.
//
// A target that has failed gives up its place in the batch, or no failure could be tolerated. A suspect one
// is admitted even to a stopped rollout: it has little to lose, and a correction must be able to reach it.
// Even so, none is admitted once Concurrent and Failures together are updating or have failed.
func Advance(r Request) (states []v1alpha1.RolloutTarget, stopped bool) {
	last := make(map[string]v1alpha1.RolloutTarget, len(r.Last))
	for _, s := range r.Last {
		last[s.Name] = s
	}
	counts := map[v1alpha1.RolloutState]int{}
	for _, t := range r.Targets {
		s := r.observe(t, last[t.Name])
		states = append(states, s)
		counts[s.State]++
	}
	stopped = counts[v1alpha1.TargetFailed] > r.Failures
	for _, suspects := range []bool{true, false} {
		for i, t := range r.Targets {
			switch s := &states[i]; {
			case s.State != v1alpha1.TargetWaiting || s.Suspect != suspects:
			case r.Closed != "":
				s.Message = r.Closed
			case stopped && (!s.Suspect || counts[v1alpha1.TargetUpdating]+counts[v1alpha1.TargetFailed] >= r.Concurrent+r.Failures):
				s.Message = "the rollout has stopped"
			case counts[v1alpha1.TargetUpdating] >= r.Concurrent:
				s.Message = "waiting for its batch"
			default:
				counts[v1alpha1.TargetUpdating]++
				s.Admitted, s.Suspect, s.Message = true, false, t.Unhealthy
				r.enter(s, v1alpha1.TargetUpdating)
			}
		}
	}
	return states, stopped
}

// observe moves a target on by what can be seen of it. It admits none.
func (r Request) observe(t Target, last v1alpha1.RolloutTarget) v1alpha1.RolloutTarget {
	s := last
	s.Name, s.Has, s.Wants, s.Message = t.Name, t.Has, t.Wants, ""
	if last.Wants != t.Wants {
		s.Admitted = false
		s.Suspect = last.Suspect || slices.Contains([]v1alpha1.RolloutState{v1alpha1.TargetUpdating, v1alpha1.TargetFailed, v1alpha1.TargetPromoted}, last.State)
	}
	if last.State == v1alpha1.TargetDone && t.Behind && t.Unable == "" {
		s.Admitted = false // what is left, such as a removal that was held, needs a place of its own
	}
	if r.Ungated && r.Closed == "" && !s.Admitted && t.Unable == "" {
		s.Admitted, s.Suspect = true, false
		r.enter(&s, v1alpha1.TargetUpdating)
	}
	switch {
	case !t.Behind && (t.Unhealthy == "" || !s.Admitted && !s.Suspect): // one that has had nothing from this rollout says nothing about it
		s.Suspect = false
		r.enter(&s, v1alpha1.TargetDone)
	case !s.Admitted && t.Unable != "":
		s.Message = t.Unable
		r.enter(&s, v1alpha1.TargetSkipped)
	case !s.Admitted:
		r.enter(&s, v1alpha1.TargetWaiting)
	case s.State == v1alpha1.TargetDone && !t.Failed: // it has been healthy, and may only be scaling or down
	default:
		r.await(&s, t)
	}
	return s
}

// await is for a target that has been admitted, and is not healthy.
func (r Request) await(s *v1alpha1.RolloutTarget, t Target) {
	s.Message = t.Unhealthy
	switch {
	case s.State == v1alpha1.TargetPromoted, r.Promote:
		r.enter(s, v1alpha1.TargetPromoted)
	case t.Failed, s.State == v1alpha1.TargetFailed: // until it is healthy, since its place has been given away
		r.enter(s, v1alpha1.TargetFailed)
	case t.Held:
		s.Since = nil
	case s.Since == nil:
		s.Since = r.now()
	case r.Timeout > 0 && r.Now.Sub(s.Since.Time) >= r.Timeout:
		r.enter(s, v1alpha1.TargetFailed)
	}
	if s.State == v1alpha1.TargetFailed && !t.Failed {
		s.Message = "it has not turned healthy in time: " + t.Unhealthy
	}
}

func (r Request) enter(s *v1alpha1.RolloutTarget, state v1alpha1.RolloutState) {
	if s.State != state {
		s.State, s.Since = state, r.now()
	}
}

func (r Request) now() *metav1.Time { return new(Stamp(r.Now)) }

// Stamp rounds a time up to the whole seconds that are stored, so that no wait is ever cut short.
func Stamp(now time.Time) metav1.Time {
	return metav1.NewTime(now.Add(time.Second - 1).Truncate(time.Second))
}
