package statetest

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// ErrDown is the failure of a fake that does not answer.
var ErrDown = errors.New("it does not answer")

// Events is a state.Events that keeps the reasons.
type Events struct{ Reasons []string }

func (e *Events) OnSource(_ *plan.Plan, _ string, what problem.Problem) { e.WarnOnce(nil, what) }
func (e *Events) OnSyncSet(_ *plan.Set, _ string, what problem.Problem) { e.WarnOnce(nil, what) }
func (e *Events) OnInventory(_, _ string, what problem.Problem)         { e.WarnOnce(nil, what) }
func (e *Events) WarnOnce(_ *plan.Plan, what problem.Problem) {
	e.Reasons = append(e.Reasons, what.Reason)
}

// Reader is a state.Reader that agrees with the cache, unless Read is set.
type Reader struct {
	state.Reader
	Read plan.Reader
	// Unconfirmed is the result of Confirm.
	Unconfirmed error
	hub         *Hub
}

func (r *Reader) World(context.Context) plan.World {
	world := r.hub.World()
	if r.Read != nil {
		world.Read = r.Read
	}
	return world
}

func (r *Reader) Confirm(context.Context, plan.World, string, []string) error { return r.Unconfirmed }

func (r *Reader) ReadUnwatched(ctx context.Context, key plan.Key) (*plan.Object, kube.Resource, error) {
	obj, err := r.World(ctx).Read(key)
	return obj, ConfigMap, err
}

// Writer is a state.Writer that notes its writes, as in "apply red" or "delete web".
type Writer struct {
	state.Writer
	Writes []string
	// Refusal fails an apply, and Err any other request.
	Refusal *apply.Outcome
	Err     error
	// Holds is what a namespace still has in it.
	Holds *apply.Occupant
}

func (w *Writer) Converge(_ context.Context, entry *inventory.Entry, _ *apply.Copy, m apply.Memory) apply.Outcome {
	if w.Writes = append(w.Writes, "apply "+Color(entry)); w.Refusal != nil {
		return *w.Refusal
	}
	return apply.Outcome{Object: entry.Object(), Memory: m}
}

func (w *Writer) Prepare(_ context.Context, namespace string) {
	w.Writes = append(w.Writes, "prepare "+namespace)
}

func (w *Writer) Delete(_ context.Context, id inventory.ID, _ *apply.Copy) error {
	w.Writes = append(w.Writes, "delete "+id.Name)
	return w.Err
}

func (w *Writer) Release(_ context.Context, id inventory.ID, _ *apply.Copy) error {
	w.Writes = append(w.Writes, "release "+id.Name)
	return w.Err
}

func (w *Writer) Occupant(context.Context, string, func(*unstructured.Unstructured) bool) (*apply.Occupant, error) {
	return w.Holds, w.Err
}

// Teardown is a state.Teardown that gives the same cause for every deletion.
type Teardown state.Deletion

func (t Teardown) Explain(context.Context, table.Table[string, state.Deletion], string, metav1.Object) state.Deletion {
	return state.Deletion(t)
}
