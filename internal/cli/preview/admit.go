package preview

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// maxFaults bounds the objects that one error tells of.
const maxFaults = 20

// Files are the objects to preview.
type Files struct {
	Objects []manifest.Object
	// Namespace is for the objects that need one and name none.
	Namespace string
	// Lenient lets unknown fields pass, which a newer cluster may know.
	Lenient bool
}

// document is one of the files' objects.
type document struct {
	// Object is as it was written, but has the namespace that it belongs in.
	manifest.Object
	// stored is what a hub would make of it.
	stored *unstructured.Unstructured
	// guessed is true if its kind was only taken to have namespaces.
	guessed bool
}

// brings reports whether the document is of a kind, or is its CRD.
func (d *document) brings(gvk schema.GroupVersionKind) bool {
	return d.GroupVersionKind() == gvk || defines(d.Unstructured, gvk.GroupKind())
}

// defines reports whether obj is the CRD of a kind.
func defines(obj *unstructured.Unstructured, kind schema.GroupKind) bool {
	return obj.GroupVersionKind().GroupKind() == kube.CRDKind.GroupKind() && kind == bundle.DefinedBy(obj)
}

// admit does to the files what a workspace would. served may know better whether a kind has namespaces.
func (f Files) admit(served func(schema.GroupVersionKind) (namespaced, known bool)) ([]*document, error) {
	kinds, err := newCatalog(f.Objects)
	if err != nil {
		return nil, err
	}
	var documents []*document
	var faults []error
	seen := map[inventory.ID]*document{}
	for _, obj := range f.Objects {
		kind := kinds.lookup(obj.GroupVersionKind())
		namespaced, known := served(obj.GroupVersionKind())
		if known {
			kind.namespaced = namespaced
		} else if kind.schema == nil {
			if err := misspelt(obj); err != nil {
				faults = append(faults, err)
				continue
			}
		}
		d, err := f.admitOne(obj, kind)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		d.guessed = !known && kind.schema == nil && kind.namespaced && obj.GetNamespace() == ""
		id := inventory.IDOf(d.stored)
		if first := seen[id]; first == nil {
			seen[id], documents = d, append(documents, d)
		} else if !reflect.DeepEqual(first.stored, d.stored) {
			faults = append(faults, fmt.Errorf("%s: %s is also at %s, and differs; remove one, or name only one overlay", d.Position(), id, first.Position()))
		}
	}
	return documents, errors.Join(faults[:min(len(faults), maxFaults)]...)
}

func (f Files) admitOne(obj manifest.Object, kind definition) (*document, error) {
	open := &manifest.Schema{}
	open.XPreserveUnknownFields = true
	if err := obj.Check(cmp.Or(kind.schema, open), !f.Lenient); err != nil {
		return nil, err
	}
	obj.Unstructured = obj.DeepCopy()
	dropNulls(obj.Object["metadata"])
	if obj.SetNamespace(cmp.Or(obj.GetNamespace(), f.Namespace, metav1.NamespaceDefault)); !kind.namespaced {
		obj.SetNamespace("")
	}
	d := &document{Object: obj, stored: obj.DeepCopy()}
	errs := validateMetadata(d.stored)
	switch {
	case kind.schema == nil:
		dropNulls(d.stored.Object)
	case kind.validate == nil && native(obj.GroupVersionKind()):
		dropNulls(d.stored.Object)
		if err := storeNatively(d.stored); err != nil {
			return nil, fmt.Errorf("%s: %w; correct that value", obj.Position(), err)
		}
	default:
		defaulting.PruneNonNullableNullsWithoutDefaults(d.stored.Object, kind.schema)
		defaulting.Default(d.stored.Object, kind.schema)
	}
	if len(errs) == 0 && kind.validate != nil {
		errs = kind.validate(d.stored.Object)
	}
	return d, explain(obj, errs)
}

// explain leaves the values out: a URL may hold a password.
func explain(obj manifest.Object, errs field.ErrorList) error {
	var faults []error
	for _, e := range errs {
		path := strings.TrimPrefix(e.Field, "<nil>")
		detail := cmp.Or(strings.TrimPrefix(e.Detail, path+" in body "), strings.ToLower(e.Type.String()))
		if e.Type == field.ErrorTypeRequired {
			detail = "it is missing; add it"
		}
		faults = append(faults, fmt.Errorf("%s: %s: %s", obj.At(path), cmp.Or(path, obj.GetKind()), detail))
	}
	slices.SortFunc(faults, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return errors.Join(faults[:min(len(faults), maxFaults)]...)
}

func validateMetadata(obj *unstructured.Unstructured) field.ErrorList {
	at := field.NewPath("metadata")
	if obj.GetName() == "" {
		return field.ErrorList{field.Required(at.Child("name"), "")}
	}
	errs := slices.Concat(metav1validation.ValidateLabels(obj.GetLabels(), at.Child("labels")), apivalidation.ValidateAnnotations(obj.GetAnnotations(), at.Child("annotations")))
	problems := content.IsPathSegmentName(obj.GetName())
	if group := obj.GroupVersionKind().Group; group == v1alpha1.GroupVersion.Group || group == "" || group == "apps" {
		problems = apivalidation.NameIsDNSSubdomain(obj.GetName(), false)
	}
	for _, problem := range problems {
		errs = append(errs, field.Invalid(at.Child("name"), nil, problem))
	}
	for _, problem := range apivalidation.ValidateNamespaceName(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault), false) {
		errs = append(errs, field.Invalid(at.Child("namespace"), nil, problem))
	}
	return errs
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, child any) bool { dropNulls(child); return child == nil })
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

// native reports whether a workspace serves a built-in kind by itself. It imports the others as CRDs.
func native(gvk schema.GroupVersionKind) bool {
	return gvk.Group == "" && slices.Contains([]string{"ConfigMap", "Namespace", "ResourceQuota", "Secret", "ServiceAccount"}, gvk.Kind) ||
		slices.Contains([]string{rbacv1.GroupName, kube.CRDKind.Group, "admissionregistration.k8s.io", "coordination.k8s.io"}, gvk.Group)
}

// storeNatively passes obj through its Go type, as a server does.
func storeNatively(obj *unstructured.Unstructured) error {
	typed, err := kube.Scheme.New(obj.GroupVersionKind())
	if err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
		return err
	}
	kube.Scheme.Default(typed)
	switch typed := typed.(type) {
	case *corev1.Secret:
		data := map[string][]byte{}
		maps.Copy(data, typed.Data)
		for key, text := range typed.StringData {
			data[key] = []byte(text)
		}
		typed.Data, typed.StringData, typed.Type = data, nil, cmp.Or(typed.Type, corev1.SecretTypeOpaque)
	case *corev1.Namespace:
		metav1.SetMetaDataLabel(&typed.ObjectMeta, corev1.LabelMetadataName, typed.Name)
	case *rbacv1.RoleBinding:
		defaultBinding(&typed.RoleRef, typed.Subjects)
	case *rbacv1.ClusterRoleBinding:
		defaultBinding(&typed.RoleRef, typed.Subjects)
	}
	obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return err
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	role.APIGroup = cmp.Or(role.APIGroup, rbacv1.GroupName)
	for i, subject := range subjects {
		if subject.Kind != rbacv1.ServiceAccountKind {
			subjects[i].APIGroup = cmp.Or(subject.APIGroup, rbacv1.GroupName)
		}
	}
}
