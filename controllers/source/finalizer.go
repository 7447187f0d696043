package source

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// Finalizer keeps our finalizer on a tenant's source, and after its deletion until its copies are gone.
// A claimed object never gets one: it outlives the binding, and nobody could lift it then.
type Finalizer struct {
	Hub      *state.Hub
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Progress *state.Progress
	Queue    loop.Loop[inventory.Source]
	// AwaitsReturned reports whether objects that came back with a source are still to be deleted.
	AwaitsReturned func(inventory.Source) bool
}

// Reconcile adds or lifts the finalizer of one source.
func (f *Finalizer) Reconcile(ctx context.Context, source inventory.Source) error {
	obj, site := f.nearest(source)
	if obj == nil {
		return nil
	}
	p, sure := f.Plans.Sure(source, f.Progress)
	has, wanted := slices.Contains(obj.Finalizers, f.Hub.Finalizer()), false
	switch {
	case p != nil:
		wanted = has || !obj.Terminating && site.Binds() && f.isRecorded(p.Members[0].Set.Name, obj.Key)
	case !has:
	case !sure:
		f.Queue.Poll(source, state.SourceGap)
		return nil
	case obj.Terminating:
		if wanted = f.outlives(obj); wanted {
			f.Queue.Remind(source, time.Second)
		}
	default:
		wanted = f.Rules.MayWant(source)
	}

	finalizers := slices.DeleteFunc(slices.Clone(obj.Finalizers), func(name string) bool {
		return name == f.Hub.Finalizer() && !wanted || name == plan.AgentFinalizer && f.succeedsAgent(obj)
	})
	if wanted && !has {
		finalizers = append(finalizers, f.Hub.Finalizer())
	}
	if slices.Equal(finalizers, obj.Finalizers) {
		return nil
	}
	return setFinalizers(ctx, site, obj, finalizers)
}

// nearest returns a source that can be written to. If one of the hub's exports has its kind and another
// claims that, it is read through the first.
func (f *Finalizer) nearest(source inventory.Source) (obj *plan.Object, at state.Site) {
	for _, key := range f.Sources.KeysOf(source) {
		found, ok := f.Sources.Objects.Get(key)
		if site := f.Sources.SiteOf(key); ok && site.Live && (obj == nil || site.Binds()) {
			obj, at = found, site
		}
	}
	return obj, at
}

func setFinalizers(ctx context.Context, site state.Site, obj *plan.Object, finalizers []string) error {
	endpoint, err := site.Endpoint()
	if err != nil {
		return err
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": obj.ResourceVersion, "finalizers": finalizers}})
	answer, err := endpoint.Objects(site.Resource, obj.Source.Namespace).Patch(ctx, obj.Source.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if kube.IsGone(err, site.Resource.Plural, obj.Source.Name) {
		return nil
	}
	if err == nil && !obj.Terminating {
		site.Observe(answer)
	}
	return err
}

// succeedsAgent reports whether an adopting set has a copy of the object, so that api-syncagent has nothing left to clean up.
func (f *Finalizer) succeedsAgent(obj *plan.Object) bool {
	return f.Rules.AnySet(func(set *plan.Set) bool { return set.Adopts(obj.Export) }) &&
		slices.ContainsFunc(f.Clusters.Values(), func(c *state.Cluster) bool { return c.HasCopyOf(obj.Source) })
}

// outlives reports whether a deleted source has copies or returned objects left, or that cannot be ruled out.
func (f *Finalizer) outlives(obj *plan.Object) bool {
	stored := f.API.View(obj.Source)
	for _, set := range f.Rules.UsersOf(state.KindOf(obj.Key)) {
		if !set.Names(obj.Source.GroupKind()) {
			continue
		}
		// Returned objects stay unless a set still reads the source, and so can find it gone.
		if !set.Deleting() && f.AwaitsReturned(obj.Source) {
			return true
		}
		if set.Orphans() || f.API.SyncSets.DeletionOf(set).Teardown {
			continue
		}
		for _, c := range f.Clusters.Values() {
			t := c.Target()
			suspect := state.ViewOn(stored, c.Name) != nil || stored == nil && t != nil && set.Matches(t) && t.Status.ClusterID != ""
			creating := slices.Contains(slices.Concat(c.Creating.Values()...), obj.Source) // before the copies, which it is about to join
			if creating || c.CopiesOf.Has(obj.Source) || suspect && (!c.Recorded.Load() || c.Blind(set.Brings) != "") {
				return true
			}
		}
	}
	return false
}

func (f *Finalizer) isRecorded(set string, key plan.Key) bool {
	obj := f.API.SyncSets.Get(set)
	return obj != nil && slices.Contains(obj.Status.Finalized, v1alpha1.ExportedKind{APIExport: key.Export, Kind: plan.KindOf(key.GroupVersionKind())})
}

// Finalized returns the kinds whose objects may have our finalizer for a set's sake. None is forgotten until all is planned.
func (f *Finalizer) Finalized(set *plan.Set, recorded []v1alpha1.ExportedKind, planned bool) (kinds []v1alpha1.ExportedKind) {
	for _, gvk := range set.Kinds {
		if set.Export() != "" && !set.Deleting() {
			kinds = append(kinds, v1alpha1.ExportedKind{APIExport: set.Export(), Kind: plan.KindOf(gvk)})
		}
	}
	for _, kind := range recorded {
		if !slices.Contains(kinds, kind) && (!planned || f.stranded(state.KindAt{Export: kind.APIExport, GroupVersionKind: plan.GVK(kind.Kind)})) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// stranded reports whether an object that no set selects has our finalizer, or may have.
func (f *Finalizer) stranded(kind state.KindAt) bool {
	tenants := f.Sources.Tenants
	if _, exists := tenants.Slices.Objects.Get(kind.Export); exists && (tenants.Fault(kind.Export) != nil || f.Sources.Unwatchable(kind, false) != nil) {
		return true
	}
	return slices.ContainsFunc(f.Sources.In.Keys(state.Scope{Kind: kind.GroupKind()}), func(key plan.Key) bool {
		obj, ok := f.Sources.Objects.Get(key)
		_, planned := f.Plans.Get(key.Source)
		return ok && !planned && key.Export == kind.Export && slices.Contains(obj.Finalizers, f.Hub.Finalizer()) && f.Sources.SiteOf(key).Live
	})
}
