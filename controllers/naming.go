package controllers

import (
	"context"
	"slices"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// existing is the plan.World's Existing.
func (h *hub) existing(target, set string, source inventory.Source, wanted inventory.ID, anyNamespace bool) inventory.ID {
	l, ok := h.lanes.Get(target)
	if !ok {
		return wanted
	}
	ids := slices.DeleteFunc(l.copiesOf.Keys(source), func(id inventory.ID) bool {
		c, ok := l.copies.Objects.Get(id)
		if !ok || !c.Marked || c.Terminating || !slices.Contains(c.SyncSets, set) ||
			id.GroupKind() != wanted.GroupKind() || id.Namespace != wanted.Namespace && !anyNamespace {
			return true
		}
		if id == wanted {
			return false
		}
		want := l.want(id)
		return want != nil && want.Rule.Passive // it is there as another source's related object
	})
	if id, ok := l.inherited.Get(source); ok && len(ids) == 0 && id.GroupKind() == wanted.GroupKind() {
		return id
	}
	if len(ids) == 0 || slices.Contains(ids, wanted) {
		return wanted
	}
	return slices.MinFunc(ids, inventory.ID.Compare)
}

// misnamed reports whether the source turns out to have a copy under another name, which it then keeps.
// Plans are made before the copies are known, so this is asked before one is created.
// What comes along with a source is named after that copy, and so has to wait for the same answer.
func (v *visit) misnamed(ctx context.Context, want *plan.Item, target apply.Target) (bool, error) {
	if want.Set == nil || v.gate != nil {
		return false, nil
	}
	source, main := want.Plan.Source, want.Plan.Main(want.Output)
	if v.watchOf(main.ID.GroupKind()).Starting() {
		return true, nil
	}
	if !want.Rule.Passive && want.Set.Spec.Adopt && source.Workspace != "" && !v.memory.searched {
		id, found, err := target.AgentCopy(ctx, source)
		if err != nil {
			return false, err
		}
		if v.memory.searched = true; found {
			v.inherited.Set(source, id)
		}
	}
	if v.hub.existing(v.name, want.Set.Name, source, main.ID, main.Rule.KeepsNamespace()) == main.ID {
		return false, nil
	}
	v.hub.loops.source.Add(source)
	return true, nil
}
