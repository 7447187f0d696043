package cluster

import (
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/tally"
	"syncset.dev/syncset/inventory"
)

const (
	maxProblems     = 20
	maxMoreProblems = 256 << 10
	// ampleStatus is the size beyond which the further problems give way to the rest. etcd's limit is twice as much.
	ampleStatus = 768 << 10
	// Going through more than manyRows of problems or unwanted copies at each change would keep a core busy, so a rest of restEach for each follows.
	manyRows = 200
	restEach = 250 * time.Microsecond
)

func (r *Inventories) rest(name string, rows int) {
	if rows > manyRows {
		r.resting.Store(name, time.Now().Add(time.Duration(rows)*restEach))
	}
}

// rested reports whether a target may be reported on again. If not, it is looked at when it may.
func (r *Inventories) rested(name string) bool {
	stored, _ := r.resting.Load(name)
	until, _ := stored.(time.Time)
	left := time.Until(until)
	if left > 0 {
		r.Queue.Remind(name, left)
	}
	return left <= 0
}

// listProblems spells out the first rows, packs the others, and names the kinds of all that is in neither list.
func listProblems(status *v1alpha1.InventoryStatus, rows []state.Row, unlisted []schema.GroupKind) {
	var problems []v1alpha1.Problem
	for _, row := range rows {
		problems = append(problems, v1alpha1.Problem{
			Object: row.ID.String(), Health: row.Health, Reason: row.Problem.Reason, Message: row.Problem.Error(), Hint: row.Problem.Hint,
			Source: renamedFrom(row), SyncSets: row.SyncSets, Bundles: row.Bundles(), Waiting: row.OnlyWaits(),
		})
	}
	listed := min(len(problems), maxProblems)
	status.Problems, status.MoreProblems, status.UnlistedKinds = slices.Clone(problems[:listed]), nil, nil
	if more := problems[listed:]; len(more) > 0 {
		rest, _ := json.Marshal(status) // it has only plain values
		var packed int
		status.MoreProblems, packed = tally.Pack(more, min(maxMoreProblems, ampleStatus-len(rest))*3/4) // base64 adds a third
		listed += packed
	}
	for _, row := range rows[listed:] {
		unlisted = append(unlisted, row.ID.GroupKind())
	}
	for _, kind := range slices.Compact(unlisted) {
		status.UnlistedKinds = append(status.UnlistedKinds, kind.String())
	}
	slices.Sort(status.UnlistedKinds)
	status.UnlistedKinds = slices.Compact(status.UnlistedKinds)
}

func renamedFrom(row state.Row) string {
	var source inventory.Source
	switch {
	case row.Copy != nil && row.Copy.Marked:
		source = row.Copy.Source
	case len(row.Sources) > 0 && row.Sources[0].Kind == row.ID.Kind:
		source = row.Sources[0]
	}
	if source.Name == "" || source.ID == row.ID && source.Workspace == "" {
		return ""
	}
	return source.Ref()
}
