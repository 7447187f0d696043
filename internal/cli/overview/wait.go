package overview

import (
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
)

// Wait is copies that are on their way, and only wait for their turn.
type Wait struct {
	// Reason is AwaitingTurn, AwaitingDependency or AwaitingConfiguration, and Message says for what.
	Reason  string   `json:"reason"`
	Message string   `json:"message"`
	Targets []string `json:"targets"`
	// Objects are those that the Inventories list, which may not be all.
	Objects []string `json:"objects"`
}

func onlyWaits(p v1alpha1.Problem) bool {
	return p.Health == v1alpha1.Progressing &&
		slices.Contains([]string{v1alpha1.ReasonAwaitingTurn, v1alpha1.ReasonAwaitingDependency, v1alpha1.ReasonAwaitingConfiguration}, p.Reason)
}

// addWait joins the copies that wait for the same.
func (o *Overview) addWait(target string, p v1alpha1.Problem) {
	i := slices.IndexFunc(o.Waiting, func(w Wait) bool { return w.Message == p.Message })
	if i < 0 {
		i, o.Waiting = len(o.Waiting), append(o.Waiting, Wait{Reason: p.Reason, Message: p.Message})
	}
	w := &o.Waiting[i]
	if !slices.Contains(w.Targets, target) {
		w.Targets = append(w.Targets, target)
	}
	if !slices.Contains(w.Objects, p.Object) {
		w.Objects = append(w.Objects, p.Object)
	}
}
