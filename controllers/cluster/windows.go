package cluster

import (
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/window"
)

// conditionWindowOpen is on a SyncTarget that has windows.
const conditionWindowOpen = "WindowOpen"

// reportWindows sets a condition that changes only when the target opens or closes, and comes back for that.
func (r *Targets) reportWindows(t *plan.Target, conditions state.Conditions) {
	if len(t.Spec.Windows) == 0 {
		conditions.Remove(conditionWindowOpen)
		return
	}
	now := r.Now()
	if _, until := t.Windows.At(now); !until.IsZero() {
		r.Queue.Remind(t.Name, window.Recheck(now, until))
	}
	if why, _ := t.Closed(now); why.IsZero() {
		conditions.Set(conditionWindowOpen, true, problem.New("Open", "it takes changes now"))
	} else {
		conditions.Set(conditionWindowOpen, false, why)
	}
}
