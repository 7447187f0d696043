package controllers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

func onHub(source inventory.Source) bool { return source.Workspace == "" }

func (h *hub) wireSources(ctx context.Context) {
	h.sources.Objects.Subscribe(ctx, h.sourceChanged)
	h.sources.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) {
		kind := kindOfQuery(c.Key)
		if _, served := h.anyVersion(kind.GroupKind()); !served && kind.export == "" && errors.Is(c.New.Err, kube.ErrNotServed) && !errors.Is(c.Old.Err, kube.ErrNotServed) {
			h.lose(kind.GroupKind())
		}
		if kind.export == "" {
			h.loops.imports.Add(kind)
		}
		h.loops.syncSetStatus.Add(h.rules.Keys()...)
		h.wakeSeekers(h.soughtKinds.Keys(kind))
		for _, key := range h.sourcesIn.Keys(scope{kind: kind.GroupKind()}) {
			if c.New.Live && kindOf(key) == kind {
				h.wakeWriters(key, c.New.Resource)
			}
		}
		h.wakeLeftovers()
	})
	h.watched.Subscribe(ctx, func(c table.Change[kindAt, bool]) { h.loops.imports.Add(c.Key) })
	h.troubles.Subscribe(ctx, func(c table.Change[inventory.Source, map[string]trouble]) {
		if p, ok := h.rendered.Get(c.Key); ok {
			for _, claim := range p.Outputs {
				if l, ok := h.lanes.Get(claim.Target); ok && !claim.Rule.Passive {
					l.loop.Add(claim.ID)
				}
			}
		}
	})
}

func (h *hub) sourceChanged(c table.Change[plan.Key, *plan.Object]) {
	source, s := c.Key.Source, h.siteOf(c.Key)
	if c.Has {
		h.witnessed.Delete(source)
	}
	if source.GroupKind() == plan.NamespaceKind.GroupKind() && (!c.Had || !c.Has || !maps.Equal(c.Old.Labels, c.New.Labels)) {
		h.replanNamespace(source)
	}
	if s.Live {
		h.loops.source.Add(source)
	} else {
		h.loops.source.AddBulk(source)
	}
	if c.Had && (s.Resource.HasStatus || !c.Has) {
		h.loops.status.Add(source)
	}
	if c.Has && !onHub(source) {
		h.loops.finalizer.Add(source)
	}

	if obj := cmp.Or(c.New, c.Old); obj.ReturnedFor != (inventory.Source{}) {
		h.loops.returns.Add(obj.ReturnedFor)
		h.wakeFinalizer(obj.ReturnedFor)
	}
	if h.returnedFor.Has(source) && (!c.Has || c.New.Terminating) {
		h.loops.returns.Add(source)
	}
	h.wakeSeekers(h.seekersOf(c.Key))
}

// replanNamespace enqueues all of a Namespace's contents in one step, so that a part of them never passes for the whole edit.
func (h *hub) replanNamespace(namespace inventory.Source) {
	sources := []inventory.Source{namespace}
	for _, key := range h.sourcesIn.Keys(scope{workspace: namespace.Workspace, namespace: namespace.Name}) {
		sources = append(sources, key.Source)
	}
	h.loops.source.AddBulk(sources...)
	for _, source := range sources {
		h.wakeFinalizer(source)
	}
}

// seekersOf returns the sources whose plans may depend on an object.
func (h *hub) seekersOf(key plan.Key) []inventory.Source {
	if key.Source.Namespace == "" { // a plan does not know that the kind has no namespaces
		return slices.DeleteFunc(h.soughtKinds.Keys(kindOf(key)), func(other inventory.Source) bool { return other.Workspace != key.Source.Workspace })
	}
	anonymous := key
	anonymous.Source.Name = ""
	return slices.Concat(h.seekers.Keys(key), h.seekers.Keys(anonymous))
}

func (h *hub) wakeSeekers(sources []inventory.Source) {
	h.loops.source.Add(sources...)
	for _, source := range sources {
		if p, ok := h.rendered.Get(source); ok && len(p.Returns) > 0 {
			h.loops.returns.Add(source)
		}
	}
}

// wakeWriters is for an object that could not be written to while its watch was down.
func (h *hub) wakeWriters(key plan.Key, resource kube.Resource) {
	if resource.HasStatus {
		h.loops.status.AddBulk(key.Source)
	}
	if obj, ok := h.sources.Objects.Get(key); ok && obj.ReturnedFor != (inventory.Source{}) {
		h.loops.returns.AddBulk(obj.ReturnedFor)
	}
	h.wakeFinalizer(key.Source)
}

func (h *hub) wakeFinalizer(source inventory.Source) {
	if !onHub(source) {
		h.loops.finalizer.AddBulk(source)
	}
}

// companyChanged wakes what depends on a plan's related objects, and on its being there at all.
func (h *hub) companyChanged(source inventory.Source, old, now *plan.Plan) {
	if !slices.Equal(distinct(old.Sought, kindOf), distinct(now.Sought, kindOf)) || !slices.Equal(returnedKinds(old), returnedKinds(now)) {
		h.loops.watches.Add(struct{}{})
	}
	if len(old.Returns)+len(now.Returns) > 0 || h.returnedFor.Has(source) {
		h.loops.returns.Add(source)
	}
	if slices.ContainsFunc(now.Sought, func(key plan.Key) bool { return !slices.Contains(old.Sought, key) }) {
		h.loops.source.AddBulk(source) // it may have changed before this plan could be found and woken
	}
	if len(old.Members) == 0 || len(now.Members) == 0 {
		h.wakeFinalizer(source)
	}
}
