package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
)

// +kubebuilder:rbac:groups=apis.kcp.io,resources=apibindings,verbs=list

// askAgainAfter is how long the cause of a deletion stands. One that drags on may be overtaken by a teardown.
const askAgainAfter = 5 * time.Second

// cause is why a SyncSet or a SyncTarget is being deleted. It is zero for one that is not.
type cause struct {
	// teardown is true if it goes with its CRD, its binding or its workspace. Nobody has then asked for its deletionPolicy.
	teardown bool
	// doubt says why that cannot be told.
	doubt error

	uid   types.UID
	asked time.Time
}

// holds reports whether the copies must stay as they are.
func (c cause) holds() bool { return c.teardown || c.doubt != nil }

// deletions has, by name, the causes for one of our resources. That resource's reconciler writes it.
type deletions struct {
	*table.Table[string, cause]
}

// of returns the cause that was last found for obj.
func (d deletions) of(obj metav1.Object) cause {
	if known, _ := d.Get(obj.GetName()); known.uid == obj.GetUID() {
		return known
	}
	return cause{}
}

// explain finds out why obj is being deleted, if it is. The object itself looks the same whatever the cause.
func (h *hub) explain(ctx context.Context, known deletions, plural string, obj metav1.Object) cause {
	if obj.GetDeletionTimestamp() == nil {
		known.Delete(obj.GetName())
		return cause{}
	}
	last := known.of(obj)
	if last.teardown || last.doubt == nil && time.Since(last.asked) < askAgainAfter {
		return last
	}
	next := cause{uid: obj.GetUID(), asked: time.Now()}
	var err error
	if next.teardown, err = h.tornDown(ctx, plural); err != nil && (last.uid == "" || last.doubt != nil) {
		next.doubt = fmt.Errorf("its deletion is held, since it may be going with its CRD, binding or workspace: %w", err)
	}
	known.Set(obj.GetName(), next)
	return next
}

// tornDown reads live whether all objects of one of our resources are being deleted. Whatever deletes them
// is marked for deletion before they are, and is kept by their finalizers.
func (h *hub) tornDown(ctx context.Context, plural string) (bool, error) {
	if closing, err := h.closing(ctx); closing || err != nil {
		return closing, err
	}
	crd, name := &metav1.PartialObjectMetadata{}, plural+"."+v1alpha1.GroupVersion.Group
	crd.SetGroupVersionKind(kube.CRDKind)
	switch err := h.endpoint.Client.Get(ctx, client.ObjectKey{Name: name}, crd); {
	case err == nil:
		return crd.DeletionTimestamp != nil, nil
	case !h.isWorkspace || !apierrors.IsNotFound(err):
		return false, fmt.Errorf("CRD %s cannot be read: %s", name, kube.Describe(err))
	}
	var bindings apisv1alpha1.APIBindingList
	if err := h.endpoint.Client.List(ctx, &bindings); err != nil {
		return false, fmt.Errorf("the hub's APIBindings cannot be listed: %s", kube.Describe(err))
	}
	for _, binding := range bindings.Items {
		if slices.ContainsFunc(binding.Status.BoundResources, func(r apisv1alpha1.BoundAPIResource) bool { return r.Resource+"."+r.Group == name }) {
			return binding.DeletionTimestamp != nil, nil
		}
	}
	return false, fmt.Errorf("neither a CRD nor an APIBinding provides %s", name)
}
