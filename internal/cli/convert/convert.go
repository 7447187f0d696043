// Package convert translates api-syncagent's PublishedResources into a SyncSet. It is pure.
package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/core/plan"
)

var publishedKind = schema.GroupVersionKind{Group: "syncagent.kcp.io", Version: "v1alpha1", Kind: "PublishedResource"}

// Note says what was left out, or works differently now.
type Note struct {
	// Object is the kind and name of an input, and Field a path in it.
	Object, Field string
	Text          string
}

func (n Note) String() string { return n.Object + ": " + n.Field + ": " + n.Text }

// SyncSet returns one SyncSet that serves the tenants of apiExport as the PublishedResources among
// objects did, and adopts their copies. The notes are returned with an error too.
func SyncSet(objects []manifest.Object, name, apiExport string) (*v1alpha1.SyncSet, []Note, error) {
	var notes []Note
	var inputs []*translator
	for _, obj := range objects {
		t := &translator{input: obj, notes: &notes}
		if obj.GroupVersionKind() != publishedKind {
			t.note("kind", "left out: only a PublishedResource of %s is converted", publishedKind.GroupVersion())
			continue
		}
		if err := t.decode(); err != nil {
			return nil, notes, t.fail(err)
		}
		inputs = append(inputs, t)
	}

	set := &v1alpha1.SyncSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "SyncSet"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1alpha1.SyncSetSpec{
			Source:     v1alpha1.Source{APIExport: apiExport},
			Placements: []v1alpha1.Placement{{Name: "service"}},
			Adopt:      true,
		},
	}
	known := newCatalog(inputs)
	for _, t := range inputs {
		if err := t.addTo(&set.Spec, known); err != nil {
			return nil, notes, t.fail(err)
		}
	}
	if len(set.Spec.Resources) == 0 {
		return nil, notes, errors.New("the input has no PublishedResource that syncs; pass what `kubectl get publishedresources -o yaml` prints on the service cluster")
	}
	return set, notes, nil
}

// translator translates one PublishedResource.
type translator struct {
	input manifest.Object
	spec  publishedSpec
	notes *[]Note
	// namespaces is the filter, where that is a name and no selector.
	namespaces []string
	// reads are the fields of a source that the translation so far reads.
	reads []path
}

func (t *translator) name() string { return t.input.GetKind() + " " + t.input.GetName() }

func (t *translator) note(field, format string, args ...any) {
	note := Note{Object: t.name(), Field: field, Text: fmt.Sprintf(format, args...)}
	if !slices.Contains(*t.notes, note) {
		*t.notes = append(*t.notes, note)
	}
}

func (t *translator) fail(err error) error {
	return fmt.Errorf("%s: %s: %w", t.input.Position(), t.name(), err)
}

func (t *translator) decode() error {
	input := t.input.DeepCopy().Object
	if name, ok, _ := unstructured.NestedString(input, "spec", "filter", "namespace"); ok { // as the agent's manual writes it
		t.namespaces = []string{name}
		unstructured.RemoveNestedField(input, "spec", "filter", "namespace")
	}
	data, err := json.Marshal(input)
	if err != nil {
		return err
	}
	var whole published
	unknown, err := strictjson.UnmarshalStrict(data, &whole, strictjson.DisallowUnknownFields)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s; check its indentation, and put text in quotes", wrong.Field, wrong.Value)
	} else if err != nil {
		return err
	}
	for _, err := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			t.note(field.FieldPath(), "left out: the field is unknown; %s", respell(field.FieldPath()))
		}
	}
	if t.spec = whole.Spec; t.spec.Resource.Kind == "" {
		return errors.New("spec.resource.kind is missing; add it")
	}
	return nil
}

// respell knows two fields that the agent's manual has, and its API does not.
func respell(field string) string {
	switch {
	case strings.HasSuffix(field, ".apiGroup"):
		return "rename it to group"
	case strings.HasSuffix(field, "].id"):
		return "rename it to identifier"
	}
	return "check its spelling and indentation"
}

func (t *translator) addTo(spec *v1alpha1.SyncSetSpec, known catalog) error {
	if sync := t.spec.Synchronization; sync != nil && !sync.Enabled {
		t.note("spec.synchronization.enabled", "left out: it only publishes a schema, which stays in the export")
		return nil
	}
	onHub, onTarget := t.kinds()
	if slices.ContainsFunc(spec.Resources, func(r v1alpha1.Resource) bool { return plan.GVK(r.Kind).GroupKind() == onHub.GroupKind() }) {
		t.note("spec.resource", "left out: an earlier PublishedResource gives tenants %s; convert this one into a SyncSet of its own", onHub.GroupKind())
		return nil
	}
	resource := v1alpha1.Resource{
		Kind:         plan.KindOf(onHub),
		Selection:    v1alpha1.Selection{Namespaces: t.namespaces, NamespaceSelector: t.spec.Filter.Namespace, Selector: t.spec.Filter.Resource},
		Naming:       t.naming(),
		Dependencies: new(false), // the agent brought none
	}
	if onTarget != onHub {
		resource.As = new(plan.KindOf(onTarget))
	}
	relations := t.related(known)
	for _, relation := range relations {
		resource.Related = append(resource.Related, relation.Related)
	}
	resource.Summarize = t.summarize()
	transforms := t.transforms(onHub.GroupKind())

	// Compiled alone, so that a fault is blamed on this input.
	alone := v1alpha1.SyncSetSpec{Source: spec.Source, Placements: spec.Placements, Resources: []v1alpha1.Resource{resource}, Transforms: transforms}
	if err := plan.Compile(&v1alpha1.SyncSet{Spec: alone}).Err; err != nil {
		return fmt.Errorf("its translation is invalid: %w", err)
	}
	t.try(fmt.Sprintf("spec.resources[%d]", len(spec.Resources)), alone, relations)
	spec.Resources, spec.Transforms = append(spec.Resources, resource), append(spec.Transforms, transforms...)
	return nil
}
