package overview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

// Turn is one target's part in a stage.
type Turn struct {
	Name string `json:"name"`
	// State is empty if neither a record nor the health tells it.
	State v1alpha1.RolloutState `json:"state,omitempty"`
	// Health is the worst among all of the SyncSet's copies there, as it is now. It is empty if there are none.
	Health v1alpha1.Health `json:"health,omitempty"`
	Has    string          `json:"has,omitempty"`
	Wants  string          `json:"wants,omitempty"`
	// WaitsFor is empty if the target has the content and is healthy.
	WaitsFor Obstacle `json:"waitsFor,omitempty"`
	Message  string   `json:"message,omitempty"`
	// Since is when the wait began, where the hub says so.
	Since *metav1.Time `json:"since,omitempty"`
}

// Obstacle is what a target waits for.
type Obstacle string

// The values of Obstacle.
const (
	ForPlacement  Obstacle = "Placement"
	ForSoak       Obstacle = "Soak"
	ForBatch      Obstacle = "Batch"
	ForCorrection Obstacle = "Correction"
	ForPause      Obstacle = "Pause"
	ForReview     Obstacle = "Review"
	ForWindow     Obstacle = "Window"
	ForTarget     Obstacle = "Target"
	ForHealth     Obstacle = "Health"
	ForController Obstacle = "Controller"
)

// gates has what keeps a target from being admitted, by the rollout's phase.
var gates = map[v1alpha1.RolloutPhase]Obstacle{
	v1alpha1.RolloutWaiting: ForPlacement, v1alpha1.RolloutSoaking: ForSoak, v1alpha1.RolloutProgressing: ForBatch,
	v1alpha1.RolloutStopped: ForCorrection, v1alpha1.RolloutPaused: ForPause,
}

// states has what a health tells of a target that no record lists.
var states = map[v1alpha1.Health]v1alpha1.RolloutState{
	v1alpha1.Healthy: v1alpha1.TargetDone, v1alpha1.Progressing: v1alpha1.TargetUpdating, v1alpha1.Held: v1alpha1.TargetWaiting,
	v1alpha1.Conflict: v1alpha1.TargetFailed, v1alpha1.Failed: v1alpha1.TargetFailed,
}

// fleet is what the hub says now about a SyncSet's targets. The record of a complete rollout is not kept up to date.
type fleet struct {
	set *v1alpha1.SyncSet
	row SyncSet
	// counted is true if the row reflects the SyncSet's present spec.
	counted     bool
	targets     map[string]*v1alpha1.SyncTarget
	inventories map[string]*v1alpha1.Inventory
	now         time.Time
}

func newFleet(hub Hub, set *v1alpha1.SyncSet, ready Readiness, now time.Time) fleet {
	f := fleet{set: set, row: SyncSet{ready, cells(set.Status.Targets, nil)}, targets: byName(hub.SyncTargets), inventories: byName(hub.Inventories), now: now}
	// While the controller is still counting, it keeps the earlier counts and says Progressing.
	counting := ready.Reason == string(v1alpha1.Progressing) && Sum(f.row.Targets...).Health == v1alpha1.Healthy
	f.counted = ready.Reason != Pending && !counting
	return f
}

func byName[T metav1.Object](objects []T) map[string]T {
	all := make(map[string]T, len(objects))
	for _, obj := range objects {
		all[obj.GetName()] = obj
	}
	return all
}

// cell is the worse of what the SyncSet and the Inventory count, since either may be the later.
func (f fleet) cell(target string) Cell {
	cell, ok := f.row.On(target)
	if !ok || !f.counted {
		return Cell{Health: Unknown}
	}
	all := cmp.Or(f.inventories[target], &v1alpha1.Inventory{}).Status.SyncSets
	if i := slices.IndexFunc(all, func(c v1alpha1.NamedCounts) bool { return c.Name == f.set.Name }); i >= 0 && worst(all[i].Counts).Severity() > cell.Health.Severity() {
		return Cell{target, worst(all[i].Counts), all[i].Counts}
	}
	if cell.Total == 0 {
		cell.Health = ""
	}
	return cell
}

// turn joins a target's record, which may have only its name, with what is known of it now.
func (f fleet) turn(t v1alpha1.RolloutTarget, record v1alpha1.SyncRolloutStatus) Turn {
	target := cmp.Or(f.targets[t.Name], &v1alpha1.SyncTarget{})
	link, cell := readiness(target, target.Status.Conditions, nil), f.cell(t.Name)
	underWay := t.State != "" && t.State != v1alpha1.TargetDone && record.Phase != v1alpha1.RolloutComplete
	switch {
	case !link.Ready && link.Reason != Pending:
		cell.Health = v1alpha1.Unreachable
	case cell.Health == v1alpha1.Healthy && (underWay || !link.Ready): // the counts are written less often
		cell.Health = Unknown
	}
	turn := Turn{Name: t.Name, State: cmp.Or(t.State, states[cell.Health]), Health: cell.Health, Has: t.Has, Wants: t.Wants}
	if !underWay && (cell.Health == v1alpha1.Healthy || cell.Health == "") {
		if t.State == v1alpha1.TargetPromoted { // it has caught up since the record was last written
			turn.State, turn.Has = v1alpha1.TargetDone, t.Wants
		}
		return turn
	}
	if underWay {
		turn.Since = t.Since
	}
	held, queued := cell.Held > 0 || t.State == v1alpha1.TargetSkipped, t.State == v1alpha1.TargetWaiting
	closed, _ := plan.NewTarget(target).Closed(f.now)
	switch branch := f.proposal(target); {
	case !link.Ready && link.Reason != Pending:
		turn.WaitsFor, turn.Message, turn.Since = ForTarget, link.Reason+": "+link.Message, readySince(target.Status.Conditions)
	case t.State == v1alpha1.TargetFailed:
		turn.WaitsFor, turn.Message = ForCorrection, t.Message
	case f.set.Spec.Suspend && (held || queued):
		turn.WaitsFor, turn.Message = ForPause, "the SyncSet is suspended"
	case f.set.Spec.Paused && (held || queued):
		turn.WaitsFor, turn.Message = ForPause, "the rollout is paused"
	case queued:
		turn.WaitsFor, turn.Message = cmp.Or(gates[record.Phase], ForController), t.Message
		if record.Phase == v1alpha1.RolloutSoaking && record.Soak != nil {
			turn.Since = &record.Soak.Since
		}
	case held && target.Spec.Suspend:
		turn.WaitsFor, turn.Message = ForTarget, "the SyncTarget is suspended"
	case held && branch != "":
		turn.WaitsFor, turn.Message = ForReview, "branch "+branch+" awaits review"
	case held && !closed.IsZero():
		turn.WaitsFor, turn.Message = ForWindow, closed.Error()
	case t.State == v1alpha1.TargetSkipped:
		turn.WaitsFor, turn.Message = ForTarget, t.Message
	case underWay:
		turn.WaitsFor, turn.Message = ForHealth, t.Message
	case cell.Health == Unknown:
		turn.WaitsFor, turn.Message = ForController, "the controller has yet to report on it"
	default:
		turn.WaitsFor, turn.Message = ForHealth, fmt.Sprintf("%d of %d copies are healthy", cell.Healthy, cell.Total)
	}
	return turn
}

// proposal returns a branch of the target that awaits review, if there is one.
func (f fleet) proposal(target *v1alpha1.SyncTarget) string {
	if git := cmp.Or(f.inventories[target.Name], &v1alpha1.Inventory{}).Status.Git; target.Spec.Git != nil && git != nil && len(git.Proposals) > 0 {
		return git.Proposals[0].Branch
	}
	return ""
}
