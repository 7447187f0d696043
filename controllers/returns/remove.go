package returns

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// Awaits reports whether objects that came back with a source are still to be deleted with it.
func (rr *Returner) Awaits(source inventory.Source) bool {
	return slices.ContainsFunc(rr.Sources.ReturnedFor.Keys(source), rr.goesWithSource)
}

func (rr *Returner) goesWithSource(key plan.Key) bool {
	obj, ok := rr.Sources.Objects.Get(key)
	if !ok || obj.Terminating || !rr.Sources.SiteOf(key).Live {
		return false
	}
	marks := obj.Unstructured().GetAnnotations()
	name, identifier, _ := strings.Cut(marks[v1alpha1.AnnotationReturnedAs], "/")
	if set, ok := rr.Rules.Sets.Get(name); ok && set.Leaves(obj.ReturnedFor().GroupKind(), identifier) {
		return false // the edit has not reached its mark
	}
	return marks[v1alpha1.AnnotationReturnedBy] == string(rr.Hub.ID) && marks[v1alpha1.AnnotationReturnedPolicy] == string(v1alpha1.DeletionPolicyDelete)
}

// remove deletes what came back with a source, on a live read that shows the source gone.
func (rr *Returner) remove(ctx context.Context, source inventory.Source) error {
	keys := slices.DeleteFunc(rr.Sources.ReturnedFor.Keys(source), func(key plan.Key) bool { return !rr.goesWithSource(key) })
	if len(keys) == 0 {
		return nil
	}
	if _, sure := rr.Plans.Sure(source, rr.Progress); !sure {
		rr.Queue.Poll(source, state.SourceGap)
		return nil
	}
	p, err := plan.Make(source, rr.Live.World(ctx))
	if err != nil {
		return loop.ErrRetry // the source's copies report it
	}
	for _, key := range keys {
		if obj, ok := rr.Sources.Objects.Get(key); ok && p.Gone && obj.ReturnedFor() == source {
			if err := rr.dispose(ctx, obj); err != nil {
				return err
			}
		}
	}
	return nil
}

// dispose deletes a returned object, or passes it on to another source that returns it too.
func (rr *Returner) dispose(ctx context.Context, returned *plan.Object) error {
	site, obj := rr.Sources.SiteOf(returned.Key), returned.Unstructured()
	endpoint, err := site.Endpoint()
	if err != nil {
		return err
	}
	objects := endpoint.Objects(site.Resource, obj.GetNamespace())
	if heir, back, ok := rr.heirOf(returned); ok {
		rr.mark(obj, heir, back)
		_, err = objects.Update(ctx, obj, metav1.UpdateOptions{})
	} else {
		err = objects.Delete(ctx, obj.GetName(), metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &returned.UID, ResourceVersion: &returned.ResourceVersion},
		})
	}
	if kube.IsGone(err, site.Resource.Plural, obj.GetName()) {
		return nil
	}
	return err
}

// heirOf finds a source that returns the object from the same target.
func (rr *Returner) heirOf(returned *plan.Object) (inventory.Source, plan.Return, bool) {
	from := returned.Unstructured().GetAnnotations()[v1alpha1.AnnotationReturnedFrom]
	for _, source := range rr.Plans.SeekersOf(returned.Key) {
		if p, ok := rr.Plans.Get(source); ok && source != returned.ReturnedFor() {
			if i := slices.IndexFunc(p.Returns, func(back plan.Return) bool { return back.Covers(returned) && rr.originMark(back.On) == from }); i >= 0 {
				return source, p.Returns[i], true
			}
		}
	}
	return inventory.Source{}, plan.Return{}, false
}
