package export

import (
	"context"
	"fmt"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Ensure creates the APIExport, and the APIExportEndpointSlice of the same name, where they are missing.
func Ensure(ctx context.Context, hub client.Client, name string) error {
	named := metav1.ObjectMeta{Name: name}
	if err := createMissing(ctx, hub, &apisv1alpha1.APIExport{ObjectMeta: named}); err != nil {
		return fmt.Errorf("APIExport %s: %w", name, err)
	}
	slice := &apisv1alpha1.APIExportEndpointSlice{
		ObjectMeta: named,
		Spec:       apisv1alpha1.APIExportEndpointSliceSpec{APIExport: apisv1alpha1.ExportBindingReference{Name: name}},
	}
	if err := createMissing(ctx, hub, slice); err != nil {
		return fmt.Errorf("APIExportEndpointSlice %s: %w", name, err)
	}
	return nil
}

func createMissing(ctx context.Context, hub client.Client, obj client.Object) error {
	if err := hub.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(hub.Create(ctx, obj))
}

// edit reads the export, and writes it back if change reports that it changed something.
// It sends a patch, which keeps the fields of a kcp that is newer than our types.
func edit(ctx context.Context, hub client.Client, name string, change func(*apisv1alpha1.APIExportSpec) (bool, error)) error {
	var live apisv1alpha1.APIExport
	if err := hub.Get(ctx, client.ObjectKey{Name: name}, &live); err != nil {
		return err
	}
	next := live.DeepCopy()
	if changed, err := change(&next.Spec); err != nil || !changed {
		return err
	}
	return hub.Patch(ctx, next, client.MergeFromWithOptions(&live, client.MergeFromWithOptimisticLock{}))
}
