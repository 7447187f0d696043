package enroll

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
)

// ourKind is read without its Go type, so that an object which cannot be decoded can still be let go.
type ourKind struct {
	kube.Resource
	// orphaning is the merge patch after which an object's deletion deletes no copy.
	orphaning string
}

var (
	// A target is cordoned too, or it would take over the groups of one that is deleted before it.
	syncTargets = ourKind{ours("SyncTarget", "synctargets"), `{"spec": {"deletionPolicy": "Orphan", "unschedulable": true}}`}
	// A set is suspended too, or its coordinator would give the share of such a target to the others.
	syncSets = ourKind{ours("SyncSet", "syncsets"), `{"spec": {"deletionPolicy": "Orphan", "suspend": true}}`}
	// No copy goes with a Bundle.
	bundles     = ourKind{ours("Bundle", "bundles"), `{}`}
	inventories = ourKind{Resource: ours("Inventory", "inventories")}
)

func ours(kind, plural string) kube.Resource {
	return kube.Resource{GroupVersionKind: v1alpha1.GroupVersion.WithKind(kind), Plural: plural}
}

// discoveryLag is for the moment in which discovery still has a kind that has gone.
var discoveryLag = wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Steps: 7}

// whileServed calls do, unless the kind is not served: an uninstall may have been interrupted, and a deleted CRD goes with its last object.
func (k ourKind) whileServed(ctx context.Context, hub *kube.Endpoint, do func() error) error {
	return retry.OnError(discoveryLag, apierrors.IsNotFound, func() error {
		_, err := hub.Resolve(ctx, k.GroupVersionKind)
		if errors.Is(err, kube.ErrNotServed) {
			return nil
		} else if err != nil {
			return err
		}
		return do()
	})
}

func (k ourKind) list(ctx context.Context, hub *kube.Endpoint) (objects []unstructured.Unstructured, err error) {
	err = k.whileServed(ctx, hub, func() error {
		list, err := hub.Objects(k.Resource, "").List(ctx, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("listing %s: %w", k.Plural, err)
		}
		objects = list.Items
		return nil
	})
	return objects, err
}

// orphan patches an object, and may then delete it as the patch has left it.
func (k ourKind) orphan(ctx context.Context, hub *kube.Endpoint, name string, andDelete bool) error {
	objects := hub.Objects(k.Resource, "")
	try := func() error {
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			obj, err := objects.Patch(ctx, name, types.MergePatchType, []byte(k.orphaning), metav1.PatchOptions{})
			if err != nil || !andDelete {
				return err
			}
			return objects.Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: new(obj.GetResourceVersion())}})
		})
		if err != nil && !kube.IsGone(err, k.Plural, name) {
			return fmt.Errorf("releasing %s %s: %w", k.Kind, name, err)
		}
		return nil
	}
	if err := try(); !apierrors.IsNotFound(err) {
		return err
	}
	return k.whileServed(ctx, hub, try)
}

// orphanAll calls orphan for every object.
func (k ourKind) orphanAll(ctx context.Context, hub *kube.Endpoint, andDelete bool) error {
	objects, err := k.list(ctx, hub)
	for i := 0; i < len(objects) && err == nil; i++ {
		err = k.orphan(ctx, hub, objects[i].GetName(), andDelete)
	}
	return err
}

// ReleaseTargets makes every SyncSet and SyncTarget leave its copies, and then deletes the SyncTargets.
// From then on no controller changes or deletes a copy. The targets go first, since their release awaits no review.
func (h *Hub) ReleaseTargets(ctx context.Context) error {
	targets, err := decoded[v1alpha1.SyncTarget](ctx, h.endpoint, syncTargets)
	if err != nil {
		return err
	}
	h.markCredentials(ctx, targets...)
	if err := syncSets.orphanAll(ctx, h.endpoint, false); err != nil {
		return err
	}
	if err := syncTargets.orphanAll(ctx, h.endpoint, false); err != nil {
		return err
	}
	return syncTargets.orphanAll(ctx, h.endpoint, true)
}

// FinishRelease waits until a controller has let the SyncTargets go, and then does the same with the SyncSets and the Bundles.
func (h *Hub) FinishRelease(ctx context.Context) error {
	if err := h.awaitNone(ctx, syncTargets); err != nil {
		return err
	}
	for _, kind := range []ourKind{syncSets, bundles} {
		if err := kind.orphanAll(ctx, h.endpoint, true); err != nil {
			return err
		}
		if err := h.awaitNone(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) awaitNone(ctx context.Context, kind ourKind) error {
	outcome := "the release is not over, and the hub stays installed; run this again"
	return h.follow(ctx, outcome, func(ctx context.Context) (progress, error) {
		objects, err := kind.list(ctx, h.endpoint)
		p := progress{done: err == nil && len(objects) == 0, summary: fmt.Sprintf("%ss left: %d", kind.Kind, len(objects))}
		for _, obj := range objects {
			if obj.GetDeletionTimestamp() == nil {
				return progress{}, fmt.Errorf("someone has created %s %s meanwhile; stop what applies it, and run this again", kind.Kind, obj.GetName())
			}
			if why := awaited(&obj); why != "" {
				p.obstacles = append(p.obstacles, fmt.Sprintf("%s %s: %s", kind.Kind, obj.GetName(), why))
			}
		}
		return p, err
	})
}

// awaited says what the deletion of one of our objects waits for, if that is known.
func awaited(obj *unstructured.Unstructured) string {
	if !slices.Contains(obj.GetFinalizers(), v1alpha1.Finalizer) {
		return fmt.Sprintf("its deletion waits for the finalizers %v, which are not ours", obj.GetFinalizers())
	}
	conditions, _, _ := unstructured.NestedSlice(obj.Object, "status", "conditions")
	for _, item := range conditions {
		c, _ := item.(map[string]any)
		if c["type"] == v1alpha1.ConditionReady && c["status"] != string(metav1.ConditionTrue) && c["observedGeneration"] == obj.GetGeneration() {
			return fmt.Sprint(c["message"])
		}
	}
	return ""
}
