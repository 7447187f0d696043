package bundle

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

var (
	crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	jobKind = schema.GroupKind{Group: "batch", Kind: "Job"}
	podKind = schema.GroupKind{Kind: "Pod"}
)

// Release is one revision of a Bundle. It never changes.
type Release struct {
	Name, Digest string
	// Members has its objects, and Kinds their kinds in a stable order.
	Members map[inventory.ID]*Member
	Kinds   []schema.GroupVersionKind

	defined sets.Set[schema.GroupKind]
	// first is the earliest turn that any member has.
	first Turn
}

// Member is one object of a release.
type Member struct {
	ID      inventory.ID
	Version string
	JSON    []byte
	// Defaults are the annotations of ours that it has unless it says otherwise.
	Defaults map[string]string

	turn Turn
	// upgradeOnly is true for a hook that Helm runs before an upgrade, and not before an installation.
	upgradeOnly bool
}

// Defines reports whether the release has the CRD of a kind.
func (r *Release) Defines(kind schema.GroupKind) bool { return r.defined.Has(kind) }

// reader gathers a release. What comes late is known only once all objects have been seen.
type reader struct {
	*Release
	// calls has the Services behind each webhook configuration and APIService.
	calls map[inventory.ID][]inventory.ID
}

func newReader(name, digest string) *reader {
	r := &Release{Name: name, Digest: digest, Members: map[inventory.ID]*Member{}, defined: sets.New[schema.GroupKind]()}
	return &reader{Release: r, calls: map[inventory.ID][]inventory.ID{}}
}

func (r *reader) add(obj *unstructured.Unstructured, json []byte) error {
	m := &Member{ID: inventory.IDOf(obj), Version: obj.GroupVersionKind().Version, JSON: json, Defaults: map[string]string{}}
	hook, err := HookOf(obj)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", m.ID, err)
	case r.Members[m.ID] != nil:
		return fmt.Errorf("%s is there twice", m.ID)
	case hook.LeftOut():
		return nil
	}
	r.Members[m.ID], r.calls[m.ID] = m, servicesBehind(obj)
	m.takeTurn(hook)
	if kind := m.ID.GroupKind(); kind == crdKind {
		r.defined.Insert(DefinedBy(obj))
	} else if kind == jobKind || kind == podKind && m.turn.phase != objects { // neither can be updated
		m.Defaults[v1alpha1.AnnotationRecreate] = v1alpha1.Enabled
	}
	if keeps(obj) {
		m.Defaults[v1alpha1.AnnotationPrune] = v1alpha1.Disabled
	}
	return nil
}

func (r *reader) finish() *Release {
	r.first = Turn{phase: postHooks + 1}
	own := func(service inventory.ID) bool { return r.Members[service] != nil }
	for _, id := range slices.SortedFunc(maps.Keys(r.Members), inventory.ID.Compare) {
		m := r.Members[id]
		if m.turn.phase == objects && (r.Defines(id.GroupKind()) || slices.ContainsFunc(r.calls[id], own)) {
			m.turn.phase = dependents
		}
		if m.turn.phase != definitions && m.turn.Before(r.first) {
			r.first = m.turn
		}
		if gvk := id.GroupKind().WithVersion(m.Version); !slices.Contains(r.Kinds, gvk) {
			r.Kinds = append(r.Kinds, gvk)
		}
	}
	return r.Release
}

// DefinedBy returns the kind that a CRD defines.
func DefinedBy(crd *unstructured.Unstructured) (kind schema.GroupKind) {
	kind.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return kind
}

// servicesBehind returns the Services that the API server calls on behalf of an object.
func servicesBehind(obj *unstructured.Unstructured) (services []inventory.ID) {
	add := func(from map[string]any, path ...string) {
		namespace, _, _ := unstructured.NestedString(from, append(path, "service", "namespace")...)
		name, _, _ := unstructured.NestedString(from, append(path, "service", "name")...)
		services = append(services, inventory.ID{Kind: "Service", Namespace: namespace, Name: name})
	}
	switch obj.GroupVersionKind().Group {
	case "apiregistration.k8s.io":
		add(obj.Object, "spec")
	case "admissionregistration.k8s.io":
		webhooks, _ := obj.Object["webhooks"].([]any)
		for _, item := range webhooks {
			webhook, _ := item.(map[string]any)
			add(webhook, "clientConfig")
		}
	}
	return services
}
