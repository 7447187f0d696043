package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// kubectlManager is that of `kubectl apply --server-side`.
const kubectlManager = "kubectl"

// admit returns the files' objects as the hub would store them. It asks the hub, unless that lacks
// the kind or the namespace as yet.
func (h *hub) admit(ctx context.Context, files Files) ([]*document, error) {
	documents, err := files.admit(func(gvk schema.GroupVersionKind) (bool, bool) {
		resource, err := h.resolve(ctx, gvk)
		return resource.Namespaced, err == nil
	})
	if err != nil {
		return nil, err
	}
	brought := func(id inventory.ID) bool {
		return slices.ContainsFunc(documents, func(d *document) bool { return inventory.IDOf(d.Unstructured) == id })
	}
	var faults []error
	for _, d := range documents {
		var live, stored *unstructured.Unstructured
		resource, err := h.resolve(ctx, d.GroupVersionKind())
		if err == nil {
			live, err = h.Get(ctx, resource, d.GetNamespace(), d.GetName())
		}
		if err == nil {
			stored, err = h.tryApply(ctx, resource, d.Unstructured, live)
		}
		if apierrors.IsInvalid(err) { // `kubectl apply` gets by with nulls that a server-side apply does not
			tidy := d.DeepCopy()
			dropNulls(tidy.Object)
			stored, err = h.tryApply(ctx, resource, tidy, live)
		}
		crd := inventory.ID{Group: kube.CRDKind.Group, Kind: kube.CRDKind.Kind, Name: resource.GroupResource().String()}
		switch {
		case err == nil:
			d.stored = stored
		case errors.Is(err, kube.ErrNotServed),
			kube.IsGone(err, "namespaces", d.GetNamespace()) && brought(apply.NamespaceID(d.GetNamespace())),
			brought(crd) && !apierrors.IsForbidden(err): // the new schema has passed it
			d.stored.SetCreationTimestamp(metav1.Now())
		default:
			id := inventory.IDOf(d.Unstructured)
			faults = append(faults, fmt.Errorf("%s: the hub refuses %s: %s", d.Position(), id, strings.TrimPrefix(apply.Describe(err, id), "the target refused the Secret ")))
		}
	}
	return documents, errors.Join(faults[:min(len(faults), maxFaults)]...)
}

// tryApply applies obj in the way that live was last applied, since that decides which fields go.
func (h *hub) tryApply(ctx context.Context, resource kube.Resource, obj, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj, live = obj.DeepCopy(), cmp.Or(live, &unstructured.Unstructured{})
	for _, name := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"} { // of an exported object
		unstructured.RemoveNestedField(obj.Object, "metadata", name)
	}
	body, err := kube.ApplyBody(obj)
	if err != nil {
		return nil, err
	}
	var appliers []string
	for _, entry := range live.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			appliers = append(appliers, entry.Manager)
		}
	}
	how, options := types.ApplyPatchType, metav1.PatchOptions{FieldManager: cmp.Or(h.FieldManager, kubectlManager), Force: new(true)}
	switch last := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; {
	case h.FieldManager != "", slices.Contains(appliers, kubectlManager):
	case last != "":
		how, options = types.MergePatchType, metav1.PatchOptions{FieldManager: "kubectl-client-side-apply"}
		// The new annotation tells the replicas that the file states from the hub's default.
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: string(body)}))
		body, _ = obj.MarshalJSON()
		current, _ := live.MarshalJSON() // it was decoded from JSON
		if body, err = jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(last), body, current); err != nil {
			return nil, errors.New("its last-applied-configuration annotation cannot be merged; pass --field-manager=kubectl")
		}
	case len(appliers) == 1:
		options.FieldManager = appliers[0]
	}
	return h.Objects(resource, obj.GetNamespace()).Patch(ctx, obj.GetName(), how, body, options)
}
