package controllers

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
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// consumerPoll is for a Pod or a StorageClass that is no copy, and so is not watched. Claims may wait
// for good, so however many do, a target is asked about one a second.
func consumerPoll(waiting int) time.Duration {
	return time.Duration(max(15, waiting)) * time.Second
}

var storageClasses = kube.Resource{GroupVersionKind: storagev1.SchemeGroupVersion.WithKind("StorageClass"), Plural: "storageclasses"}

// askForConsumers completes the verdict on a pending claim. One whose class binds on first use looks
// just like one that is stuck, and may rightly stay so for good.
func (v *visit) askForConsumers(ctx context.Context, want *plan.Item, endpoint *kube.Endpoint) {
	if v.result.copy.verdict.Class == "" || want.Rule.Passive {
		return
	}
	v.loop.Remind(v.id, consumerPoll(v.unbound.Len(true)))
	claim := *v.result.copy
	v.result.copy = &claim

	class, err := endpoint.Get(ctx, storageClasses, "", claim.verdict.Class)
	switch {
	case apierrors.IsForbidden(err):
		claim.verdict.Message = "It is not bound, and may only be waiting for a Pod; grant get on storageclasses to have that checked"
	case err != nil:
		claim.verdict.Message = "It is not bound, and its StorageClass cannot be read"
	case class == nil:
		claim.verdict.Message = "It is not bound, and its StorageClass does not exist"
	case class.Object["volumeBindingMode"] == string(storagev1.VolumeBindingWaitForFirstConsumer):
		switch wanted, err := v.wantedByPods(ctx, endpoint, v.id.Namespace); {
		case wanted.Has(v.id):
			claim.verdict.Message = "A Pod wants it, and it is not bound yet"
		case err == nil, apierrors.IsForbidden(err): // the scheduler's annotation will still tell of a Pod
			claim.verdict.Health, claim.verdict.Message = v1alpha1.Healthy, "It waits for its first consumer"
		default:
			claim.verdict.Message = "It is not bound, and the Pods that may want it cannot be listed"
		}
	}
}

// wantedByPods returns what the unfinished Pods of a namespace refer to.
func (l *lane) wantedByPods(ctx context.Context, endpoint *kube.Endpoint, namespace string) (sets.Set[inventory.ID], error) {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return endpoint.Objects(*pods, namespace).List(ctx, options)
	}
	listed, err, _ := l.listing.Do("consumers/"+namespace, func() (any, error) {
		ids := sets.New[inventory.ID]()
		unfinished := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
		return ids, pager.New(list).EachListItem(ctx, unfinished, func(item runtime.Object) error {
			pod, _ := item.(*unstructured.Unstructured)
			ids.Insert(render.References(pod)...)
			return nil
		})
	})
	wanted, _ := listed.(sets.Set[inventory.ID])
	return wanted, err
}

// wakeWaitingClaims is for when a copy that needs them has changed, and may have made a Pod.
func (l *lane) wakeWaitingClaims(needs []inventory.ID) {
	for _, id := range needs {
		if c, ok := l.copies.Objects.Get(id); ok && c.verdict.Class != "" {
			l.loop.AddBulk(id)
		}
	}
}
