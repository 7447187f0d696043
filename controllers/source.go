package controllers

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// reconcileSource plans one source from the caches. A source that is missing from them gets no plan,
// and that deletes nothing: see evidence.go.
func (h *hub) reconcileSource(_ context.Context, source inventory.Source) error {
	var inputs plan.Inputs
	world := h.world(h.readCached)
	p, err := plan.Make(source, world.Recording(source, &inputs))
	if err != nil {
		return err
	}
	h.noteDrops(p, world)
	if len(p.Members) == 0 {
		h.inputs.Delete(source)
		h.rendered.Delete(source)
		return nil
	}
	h.inputs.Set(source, inputs)
	for _, m := range p.Members {
		selects := m.Undecided || slices.ContainsFunc(p.Outputs, func(c plan.Output) bool { return c.Set == m.Set })
		if current, _ := h.rules.Get(m.Set.Name); selects && current == m.Set {
			h.selections.Set(m.Set.Name, m.Set)
		}
	}
	h.rendered.Set(source, p)
	return nil
}

// planOf returns a source's plan. Without one, sure is false if one may be on the way.
func (h *hub) planOf(source inventory.Source) (p *plan.Plan, sure bool) {
	if p, ok := h.rendered.Get(source); ok {
		return p, true
	}
	settled := h.settledFor(source)
	p, ok := h.rendered.Get(source) // it may have been made meanwhile
	return p, ok || settled
}

func (h *hub) readCached(key plan.Key) (*plan.Object, error) {
	obj, _ := h.sources.Objects.Get(key)
	return obj, nil
}

// hasSource reports whether a target has a copy of a source, or was to have one at the last planning.
func (h *hub) hasSource(target string, source inventory.Source) bool {
	if p, ok := h.rendered.Get(source); ok && slices.ContainsFunc(p.Outputs, func(c plan.Output) bool { return c.Target == target }) {
		return true
	}
	l, ok := h.lanes.Get(target)
	return ok && l.has(source)
}

// hasSelected reports whether this generation of a set has ever had a claim, or asked for a choice.
func (h *hub) hasSelected(set *plan.Set) bool {
	last, _ := h.selections.Get(set.Name)
	obj := h.syncSets.get(set.Name)
	return last == set || obj != nil && obj.UID == set.UID && obj.Status.SelectedGeneration == set.Generation
}

// deletion is how a source was when it was seen being deleted.
type deletion struct {
	// keep is true if it was annotated against pruning, and finished if it was a Job or Pod that had run to its end.
	keep, finished bool
}

// witness notes that a source was seen being deleted. The status reconciler forgets it with its last copy.
func (h *hub) witness(key plan.Key, obj *unstructured.Unstructured) {
	if key.Export == "" || h.siteOf(key).Live { // a revoked claim sends the same event
		var builtIn *health.Rule
		h.witnessed.Set(key.Source, deletion{
			keep:     key.Export == "" && plan.Keeps(obj),
			finished: runsOnce(key.Source.ID) && builtIn.Judge(obj, true).Finished,
		})
	}
}
