package statetest

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// AddOn is a SyncSet's spec that places the Bundle addon on every target.
const AddOn = `bundles: [{name: addon}], ` + Everywhere

// Bundles is a planner.Bundles that has what SetBundle has stored.
type Bundles struct {
	// Reads counts those of content, and Err fails them.
	Reads int
	Err   error
	hub   *Hub
	data  map[string][]byte
}

func (b *Bundles) Get(_ context.Context, name string) (*v1alpha1.Bundle, error) {
	return b.hub.API.Bundles.Get(name), nil
}

func (b *Bundles) Release(_ context.Context, obj *v1alpha1.Bundle) (*bundle.Release, error) {
	if b.Reads++; b.Err != nil {
		return nil, b.Err
	}
	return bundle.Unpack(obj.Name, bundle.Packed{BundleContent: obj.Spec.BundleContent, Data: b.data})
}

func (b *Bundles) release(name string) (*bundle.Release, error) {
	obj := b.hub.API.Bundles.Get(name)
	if obj == nil {
		return nil, bundle.Missing(name)
	}
	return b.Release(b.hub.t.Context(), obj)
}

// SetBundle makes the next revision of a Bundle from the fields of its manifests, and returns its sources in that order.
func (h *Hub) SetBundle(name string, manifests ...string) (sources []inventory.Source) {
	h.t.Helper()
	var objects []*unstructured.Unstructured
	for _, fields := range manifests {
		obj := &unstructured.Unstructured{}
		h.Decode(fields, obj)
		objects, sources = append(objects, obj), append(sources, inventory.Source{Bundle: name, ID: inventory.IDOf(obj)})
	}
	packed, err := bundle.Pack(objects)
	if err != nil {
		h.t.Fatal(err)
	}
	maps.Copy(h.Bundles.data, packed.Data)
	obj := &v1alpha1.Bundle{ObjectMeta: h.meta(name), Spec: v1alpha1.BundleSpec{BundleContent: packed.BundleContent}}
	if last := h.API.Bundles.Get(name); last != nil {
		obj.Generation, obj.Spec.History, obj.Status = last.Generation+1, last.Spec.History, last.Status
	}
	obj.Spec = bundle.Record(obj.Spec, time.Time{})
	h.API.Bundles.Objects.Set(name, obj)
	return sources
}

// Release is SetSyncSet, and then plans the objects that its Bundles have or had.
func (h *Hub) Release(name, spec string) *plan.Set {
	h.t.Helper()
	last, _ := h.Rules.Sets.Get(name)
	set := h.SetSyncSet(name, spec)
	h.Plan(append(h.Plans.BySet.Keys(last), set.BundledSources()...)...)
	return set
}
