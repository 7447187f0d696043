package coordinator

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
)

// claim is the state of one kind's Lease, as last read or written.
type claim struct {
	resource kube.Resource
	holder   string
	epoch    int32
}

func leaseKey(k kind, resource kube.Resource) client.ObjectKey {
	return client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.CoordinatorLease(k.export, resource.GroupResource())}
}

// claim takes, renews or gives up a kind's Lease. Safety rests on the epoch, and not on clocks.
func (r *runner) claim(ctx context.Context, k kind) error {
	last, _ := r.claims.Get(k)
	if wanted, _ := r.wanted.Get(k); !wanted {
		r.claims.Delete(k)
		return r.giveUp(ctx, k, last)
	}
	resource := last.resource
	for _, query := range r.queriesFor(k) {
		if state, _ := r.sources.States.Get(query); state.Live {
			resource = state.Resource
		}
	}
	if resource.Plural == "" || last.holder != r.Identity && !r.views.State(ownQuery("SyncView").GroupVersionKind).Live {
		return nil // the watches bring us back
	}
	r.claiming.Remind(k, r.LeaseDuration/4)

	key, now := leaseKey(k, resource), time.Now()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if err := r.hub.Client.Get(ctx, key, lease); client.IgnoreNotFound(err) != nil {
		return err
	}
	next := claim{resource: resource, holder: ptr.Deref(lease.Spec.HolderIdentity, ""), epoch: ptr.Deref(lease.Spec.LeaseTransitions, 0)}
	left := kube.LeaseLeft(lease, now)
	if next.holder != r.Identity && left > 0 {
		if next.holder != last.holder {
			log.FromContext(ctx).Info("Refused: another coordinator holds the claim", "lease", key.Name, "heldBy", lease.Labels[v1alpha1.LabelCoordinator], "holder", next.holder)
		}
		r.claims.Set(k, next)
		return nil
	}
	// A Lease that was deleted, or restored from a backup, may be behind the instructions.
	if highest := r.highestEpoch(k); next.holder != r.Identity || highest > next.epoch {
		next.holder, next.epoch = r.Identity, max(next.epoch, highest)+1
		lease.Spec.AcquireTime = &metav1.MicroTime{Time: now}
	}
	metav1.SetMetaDataLabel(&lease.ObjectMeta, v1alpha1.LabelCoordinator, r.Name)
	lease.Spec.HolderIdentity, lease.Spec.LeaseTransitions = &next.holder, ptr.To(next.epoch)
	lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = &metav1.MicroTime{Time: now}, ptr.To(int32(r.LeaseDuration.Seconds()))
	var err error
	if lease.ResourceVersion == "" {
		err = r.hub.Client.Create(ctx, lease)
	} else {
		err = r.hub.Client.Update(ctx, lease)
	}
	if err != nil {
		return err
	}
	if next != last {
		log.FromContext(ctx).Info("Claimed", "lease", key.Name, "holder", next.holder, "epoch", next.epoch)
	}
	r.claims.Set(k, next)
	return nil
}

func (r *runner) highestEpoch(k kind) (epoch int32) {
	for _, view := range r.views.Objects.Values() {
		if view.Spec.Instructions != nil && kindOf(view.Spec.Source) == k {
			epoch = max(epoch, view.Spec.Instructions.Epoch)
		}
	}
	return epoch
}

// giveUp lets a successor in at once. The instructions count until there is one.
func (r *runner) giveUp(ctx context.Context, k kind, held claim) error {
	if held.holder != r.Identity {
		return nil
	}
	lease := &coordinationv1.Lease{}
	if err := r.hub.Client.Get(ctx, leaseKey(k, held.resource), lease); err != nil || ptr.Deref(lease.Spec.HolderIdentity, "") != r.Identity {
		return client.IgnoreNotFound(err)
	}
	lease.Spec.HolderIdentity = nil
	return r.hub.Client.Update(ctx, lease)
}

// release is for when ctx has ended.
func (r *runner) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	for _, k := range r.claims.Keys() {
		held, _ := r.claims.Get(k)
		if err := r.giveUp(ctx, k, held); err != nil {
			log.FromContext(ctx).Info("The claim is left to lapse", "cause", kube.Describe(err))
		}
	}
}
