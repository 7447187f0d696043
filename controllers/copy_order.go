package controllers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// patience bounds how long a copy waits for those of other stages.
const patience = 30 * time.Second

func (v *visit) earlierStagePending(want *plan.Item) bool {
	for stage := range apply.Stage(v.id) {
		if v.loop.Busy(stage) {
			return true
		}
	}
	unready := func(kind schema.GroupKind) bool {
		return apply.KindStage(kind) < apply.Stage(v.id) && v.watchOf(kind).Starting()
	}
	unplanned := func(gvk schema.GroupVersionKind) bool {
		return unready(gvk.GroupKind()) || apply.KindStage(gvk.GroupKind()) < apply.Stage(v.id) && !v.hub.settled()
	}
	return want.Set != nil && slices.ContainsFunc(want.Set.TargetKinds(), unplanned) || slices.ContainsFunc(v.kinds.Keys(), unready)
}

// waitWhile comes back later if the condition holds and patience lasts. No worker waits meanwhile.
func (v *visit) waitWhile(reason waitReason, condition bool, later func(inventory.ID, time.Duration)) bool {
	if !condition {
		v.memory.waits[reason] = 0
		return false
	}
	waited := v.memory.waits.lasted(reason, time.Now())
	if waited <= patience {
		v.leaveOpen(later, waited)
	}
	return waited <= patience
}

// comeBack waits, without a limit, for the tables to catch up.
func (v *visit) comeBack(later func(inventory.ID, time.Duration)) {
	v.leaveOpen(later, v.memory.waits.lasted(toKnow, time.Now()))
}

// leaveOpen gives no result yet, and looks again the later the longer it has waited.
func (v *visit) leaveOpen(later func(inventory.ID, time.Duration), waited time.Duration) {
	later(v.id, min(5*time.Millisecond+waited/2, time.Second))
	v.say(v1alpha1.Progressing, "")
	v.result.pending = true
}
