package enroll

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
)

// Cordon keeps new objects off a target.
func (h *Hub) Cordon(ctx context.Context, name string) error {
	return h.schedule(ctx, name, "is cordoned: it takes nothing new, and keeps updating what it has", func(spec *v1alpha1.SyncTargetSpec) {
		spec.Unschedulable = true
	})
}

// Uncordon undoes Cordon and Drain.
func (h *Hub) Uncordon(ctx context.Context, name string) error {
	return h.schedule(ctx, name, "is neither cordoned nor drained", func(spec *v1alpha1.SyncTargetSpec) {
		spec.Unschedulable, spec.EvictAfter = false, nil
	})
}

// Drain cordons a target, and lets its objects leave.
func (h *Hub) Drain(ctx context.Context, name string) error {
	return h.schedule(ctx, name, "is being drained: each copy goes once its group is healthy elsewhere", func(spec *v1alpha1.SyncTargetSpec) {
		spec.Unschedulable = true
		if spec.EvictAfter == nil || spec.EvictAfter.After(time.Now()) {
			spec.EvictAfter = new(metav1.Now())
		}
	})
}

func (h *Hub) schedule(ctx context.Context, name, state string, change func(*v1alpha1.SyncTargetSpec)) error {
	target, err := h.existingTarget(ctx, name)
	if err == nil {
		err = h.edit(ctx, target, change)
	}
	if err == nil {
		h.say("target %s %s", name, state)
	}
	return err
}

// AwaitDrained waits until a target has no copies, and fails if some are held for confirmation.
func (h *Hub) AwaitDrained(ctx context.Context, name string) error {
	outcome := fmt.Sprintf("the drain is not over, and goes on until `syncset target uncordon %s`", name)
	err := h.follow(ctx, outcome, func(ctx context.Context) (progress, error) {
		target, err := h.existingTarget(ctx, name)
		if err != nil {
			return progress{}, err
		}
		if target.Spec.EvictAfter == nil {
			return progress{}, fmt.Errorf("someone has called off the drain of %s", name)
		}
		return h.emptying(ctx, target)
	})
	if err == nil {
		h.say("target %s is drained; what is never pruned, such as CRDs and volume claims, was released and stays", name)
	}
	return err
}
