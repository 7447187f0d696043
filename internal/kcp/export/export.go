package export

import (
	"context"
	"fmt"
	"time"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	"github.com/kcp-dev/sdk/apis/core"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cacheLag waits about three seconds in all.
var cacheLag = wait.Backoff{Duration: 25 * time.Millisecond, Factor: 2, Steps: 8}

// Ensure creates the APIExport, and the APIExportEndpointSlice of the same name, where they are missing.
// Creating the slice takes the verb bind on the export.
func Ensure(ctx context.Context, hub client.Client, name string) error {
	named := metav1.ObjectMeta{Name: name}
	export := &apisv1alpha1.APIExport{ObjectMeta: named}
	if err := createMissing(ctx, hub, export); err != nil {
		return fmt.Errorf("APIExport %s: %w", name, err)
	}
	// A newer kcp gives a slice its URL when a binding names the same path as the slice does.
	slice := &apisv1alpha1.APIExportEndpointSlice{ObjectMeta: named}
	slice.Spec.APIExport = apisv1alpha1.ExportBindingReference{Path: export.Annotations[core.LogicalClusterPathAnnotationKey], Name: name}
	// kcp forbids the slice, even to an admin, until its caches have the export.
	tooEarly := func(err error) bool { return apierrors.IsForbidden(err) && export.Status.IdentityHash == "" }
	if err := retry.OnError(cacheLag, tooEarly, func() error { return createMissing(ctx, hub, slice) }); err != nil {
		return fmt.Errorf("APIExportEndpointSlice %s: %w", name, err)
	}
	return nil
}

// createMissing leaves the live object in obj.
func createMissing(ctx context.Context, hub client.Client, obj client.Object) error {
	if err := hub.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
		return err
	}
	if err := hub.Create(ctx, obj); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return hub.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

// edit reads the export, and writes it back if change reports that it changed something.
// It sends a patch, which keeps the fields of a kcp that is newer than our types.
func edit(ctx context.Context, hub client.Client, name string, change func(*apisv1alpha1.APIExportSpec) (bool, error)) error {
	// kcp writes a new export's identity and status just as we make our first edits.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var live apisv1alpha1.APIExport
		if err := hub.Get(ctx, client.ObjectKey{Name: name}, &live); err != nil {
			return err
		}
		next := live.DeepCopy()
		if changed, err := change(&next.Spec); err != nil || !changed {
			return err
		}
		if newer, err := readNewer(ctx, hub, &live); err != nil {
			return err
		} else if newer != nil {
			return writeNewer(ctx, hub, newer, &live, next)
		}
		return hub.Patch(ctx, next, client.MergeFromWithOptions(&live, client.MergeFromWithOptimisticLock{}))
	})
}
