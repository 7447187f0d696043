package controllers

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

func (h *hub) finalizer() string { return v1alpha1.FinalizerPrefix + string(h.id) }

// reconcileFinalizer keeps our finalizer on a tenant's source, and after its deletion until its copies are gone.
// A claimed object never gets one: it outlives the binding, and nobody could lift it then.
func (h *hub) reconcileFinalizer(ctx context.Context, source inventory.Source) error {
	obj, s := h.nearest(source)
	if obj == nil {
		return nil
	}
	p, sure := h.planOf(source)
	has, wanted := slices.Contains(obj.Finalizers, h.finalizer()), false
	switch {
	case p != nil:
		wanted = has || !obj.Terminating && s.binds() && h.recordsFinalized(p.Members[0].Set.Name, obj.Key)
	case !has:
	case !sure:
		h.loops.finalizer.Remind(source, recheck)
		return nil
	case obj.Terminating:
		if wanted = h.outlives(obj); wanted {
			h.loops.finalizer.Remind(source, time.Second)
		}
	default:
		wanted = slices.ContainsFunc(h.rules.Values(), func(set *plan.Set) bool { return set.MayWant(source) })
	}

	finalizers := slices.DeleteFunc(slices.Clone(obj.Finalizers), func(name string) bool {
		return name == h.finalizer() && !wanted || name == plan.AgentFinalizer && h.succeedsAgent(obj)
	})
	if wanted && !has {
		finalizers = append(finalizers, h.finalizer())
	}
	if slices.Equal(finalizers, obj.Finalizers) {
		return nil
	}
	return s.setFinalizers(ctx, obj, finalizers)
}

// nearest returns a source that can be written to. If one of the hub's exports has its kind and another
// claims that, it is read through the first.
func (h *hub) nearest(source inventory.Source) (obj *plan.Object, at site) {
	for _, key := range h.keysOf(source) {
		found, ok := h.sources.Objects.Get(key)
		if s := h.siteOf(key); ok && s.Live && (obj == nil || s.binds()) {
			obj, at = found, s
		}
	}
	return obj, at
}

func (s site) binds() bool { return s.tenant.Binds(s.Resource.GroupResource()) }

func (s site) setFinalizers(ctx context.Context, obj *plan.Object, finalizers []string) error {
	endpoint, err := s.endpoint()
	if err != nil {
		return err
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": obj.Unstructured().GetResourceVersion(), "finalizers": finalizers,
	}})
	answer, err := endpoint.Objects(s.Resource, obj.Source.Namespace).Patch(ctx, obj.Source.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if kube.IsGone(err, s.Resource.Plural, obj.Source.Name) {
		return nil
	}
	if err == nil && !obj.Terminating {
		s.observe(answer)
	}
	return err
}

// succeedsAgent reports whether an adopting set has a copy of the object, so that api-syncagent has nothing left to clean up.
func (h *hub) succeedsAgent(obj *plan.Object) bool {
	adopts := func(set *plan.Set) bool { return set.Adopts(obj.Export) }
	return slices.ContainsFunc(h.rules.Values(), adopts) && slices.ContainsFunc(h.lanes.Values(), func(l *lane) bool { return l.hasCopyOf(obj.Source) })
}

// outlives reports whether a deleted source has copies or returned objects left, or that cannot be ruled out.
func (h *hub) outlives(obj *plan.Object) bool {
	stored := h.views.get(viewName(obj.Source))
	for _, set := range h.usersOf(kindOf(obj.Key)) {
		if !set.Names(obj.Source.GroupKind()) {
			continue
		}
		// Returned objects stay unless a set still reads the source, and so can find it gone.
		if !set.Deleting() && slices.ContainsFunc(h.returnedFor.Keys(obj.Source), h.goesWithSource) {
			return true
		}
		if set.Orphans() || h.syncSets.deletions.of(set).teardown {
			continue
		}
		for _, l := range h.lanes.Values() {
			t, ok := h.targets.Get(l.name)
			suspect := viewOn(stored, l.name) != nil || stored == nil && ok && set.Matches(t) && t.Status.ClusterID != ""
			if l.creates(obj.Source) || l.copiesOf.Has(obj.Source) || suspect && (!l.recorded.Load() || l.blind(set.Brings) != "") {
				return true
			}
		}
	}
	return false
}

func (h *hub) recordsFinalized(set string, key plan.Key) bool {
	obj := h.syncSets.get(set)
	return obj != nil && slices.Contains(obj.Status.Finalized, v1alpha1.ExportedKind{APIExport: key.Export, Kind: plan.KindOf(key.GroupVersionKind())})
}

// finalized returns the kinds whose objects may have our finalizer for a set's sake.
func (h *hub) finalized(set *plan.Set, recorded []v1alpha1.ExportedKind, settled bool) []v1alpha1.ExportedKind {
	var kinds []v1alpha1.ExportedKind
	for _, gvk := range set.Kinds {
		if set.Export() != "" && !set.Deleting() {
			kinds = append(kinds, v1alpha1.ExportedKind{APIExport: set.Export(), Kind: plan.KindOf(gvk)})
		}
	}
	for _, kind := range recorded {
		if !slices.Contains(kinds, kind) && (!settled || h.strandsFinalizers(kindAt{kind.APIExport, plan.GVK(kind.Kind)})) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// strandsFinalizers reports whether an object that no set selects has our finalizer, or may have.
func (h *hub) strandsFinalizers(kind kindAt) bool {
	if _, exists := h.tenants.Slices.Objects.Get(kind.export); exists && (h.tenants.Fault(kind.export) != nil || h.unwatchable(kind, false) != nil) {
		return true
	}
	return slices.ContainsFunc(h.sourcesIn.Keys(scope{kind: kind.GroupKind()}), func(key plan.Key) bool {
		obj, ok := h.sources.Objects.Get(key)
		_, planned := h.rendered.Get(key.Source)
		return ok && !planned && key.Export == kind.export && slices.Contains(obj.Finalizers, h.finalizer()) && h.siteOf(key).Live
	})
}
