package controllers

import (
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

func reviews(obj *v1alpha1.SyncTarget) bool {
	return obj.Spec.Git != nil && obj.Spec.Git.Mode == v1alpha1.GitReview
}

// unlessReviewed holds a change for a target that is not under Review by its row t, while that may be out of date.
// The sources come by other watches than the SyncTargets, and so can overtake the edit that closes the gate.
func (v *visit) unlessReviewed(t *plan.Target, want *plan.Item) *plan.Item {
	if want == nil || want.Entry == nil || want.Hold != "" {
		return want
	}
	targets, digest := &v.hub.syncTargets, want.Entry.Digest()
	state := targets.State(targets.gvk)
	obj := targets.get(v.name)
	behind := t == nil || obj == nil || obj.UID != t.UID || reviews(obj)
	if !behind && (state.Live || v.memory.ungated == digest) { // a repair is no change
		v.memory.ungated = digest
		return want
	}
	if last, ok := v.rows.Get(v.id); state.Err != nil && (!ok || last.digest != digest) {
		targets.Retry() // the hub has just told of a source, so it may be back
	}
	want.Hold = "the SyncTargets" + unwatchable + " on the hub, so it is not known whether this change needs a review"
	v.undetermined = v.undetermined || state.Err == nil
	v.loop.Remind(v.id, time.Second)
	return want
}

// withoutStatus keeps a status from travelling under Review. No file has one, so nobody can have approved it.
func (v *visit) withoutStatus(want *plan.Item) {
	if want == nil || want.Status == "" {
		return
	}
	want.Status = ""
	v.hub.warnOnce(want.Plan, "StatusNotReviewed", v.about("the target gets only what was reviewed, so its status stays behind"))
}
