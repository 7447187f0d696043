package cluster

import (
	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/window"
)

// reportWindows sets a condition that changes only when the target opens or closes, and comes back for that.
func (r *Targets) reportWindows(t *plan.Target, conditions state.Conditions) {
	if len(t.Spec.Windows) == 0 {
		conditions.Remove(v1alpha1.ConditionWindowOpen)
		return
	}
	now := r.Now()
	if _, until := t.Windows.At(now); !until.IsZero() {
		r.Queue.Remind(t.Name, window.Recheck(now, until))
	}
	if why, _ := t.Closed(now); why.IsZero() {
		conditions.Set(v1alpha1.ConditionWindowOpen, true, problem.New("Open", "it takes changes now"))
	} else {
		conditions.Set(v1alpha1.ConditionWindowOpen, false, why)
	}
}
