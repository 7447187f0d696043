package syncer

import (
	"context"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/pager"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

var storageClasses = kube.Resource{GroupVersionKind: storagev1.SchemeGroupVersion.WithKind("StorageClass"), Plural: "storageclasses"}

// consumerPoll is for a Pod or a StorageClass that is no copy, and so is not watched. Claims may wait
// for good, so however many do, a target is asked about one a second.
func consumerPoll(waiting int) time.Duration { return time.Duration(max(15, waiting)) * time.Second }

// askForConsumers completes the verdict on a pending claim. One whose class binds on first use looks
// just like one that is stuck, and may rightly stay so for good.
func (a *attempt) askForConsumers(ctx context.Context) {
	if a.Result.Copy.Verdict.Class == "" || a.Desired.Rule.Passive {
		return
	}
	a.Queue.Remind(a.ID, consumerPoll(a.Unbound.Len(true)))
	claim := *a.Result.Copy
	a.Result.Copy = &claim

	class, err := a.endpoint.Get(ctx, storageClasses, "", claim.Verdict.Class)
	switch {
	case apierrors.IsForbidden(err):
		claim.Verdict.Message, claim.Hint = "It is not bound, and may only be waiting for a Pod", "grant get on storageclasses on <target> to have that checked"
	case err != nil:
		claim.Verdict.Message = "It is not bound, and its StorageClass cannot be read"
	case class == nil:
		claim.Verdict.Message = "It is not bound, and its StorageClass does not exist"
	case class.Object["volumeBindingMode"] == string(storagev1.VolumeBindingWaitForFirstConsumer):
		switch wanted, err := a.wantedByPods(ctx); {
		case wanted.Has(a.ID):
			claim.Verdict.Message = "A Pod wants it, and it is not bound yet"
		case err == nil, apierrors.IsForbidden(err): // the scheduler's annotation will still tell of a Pod
			claim.Verdict.Health, claim.Verdict.Message = v1alpha1.Healthy, "It waits for its first consumer"
		default:
			claim.Verdict.Message = "It is not bound, and the Pods that may want it cannot be listed"
		}
	}
}

// wantedByPods returns what the unfinished Pods of the copy's namespace refer to.
func (a *attempt) wantedByPods(ctx context.Context) (sets.Set[inventory.ID], error) {
	page := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return a.endpoint.Objects(*state.Pods, a.ID.Namespace).List(ctx, options)
	}
	listed, err, _ := a.w.listing.Do(a.ID.Namespace, func() (any, error) {
		ids := sets.New[inventory.ID]()
		unfinished := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
		return ids, pager.New(page).EachListItem(ctx, unfinished, func(item runtime.Object) error {
			pod, _ := item.(*unstructured.Unstructured)
			ids.Insert(render.References(pod)...)
			return nil
		})
	})
	wanted, _ := listed.(sets.Set[inventory.ID])
	return wanted, err
}
