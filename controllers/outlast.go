package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// outlast lets a deletion stand only if nothing on the target still depends on the copy.
func (v *visit) outlast(ctx context.Context, target apply.Target, decision prune.Decision) prune.Decision {
	if id, leaving, ok := v.unfinalized(); ok && leaving {
		return prune.Decision{Action: prune.Wait, Reason: fmt.Sprintf("%s goes first, and may need it for that", id)}
	} else if ok {
		return prune.Decision{Action: prune.Retry, Reason: fmt.Sprintf("not pruned: %s is held, and may need it for its finalizers", id)}
	}
	if err := v.mountedByRollout(ctx, target); err != nil {
		return prune.Decision{Action: prune.Retry, Reason: "not pruned: " + err.Error()}
	}
	return decision
}

// mayOperate reports whether objects of a kind may be a part of an operator: its workload, rights, Service or webhooks.
func mayOperate(kind schema.GroupKind) bool {
	switch kind.Group {
	case "":
		return slices.Contains([]string{"Pod", "ReplicationController", "Service", "ServiceAccount"}, kind.Kind)
	case "apps", "rbac.authorization.k8s.io":
		return true
	}
	return apply.KindStage(kind) == apply.StageAdmission
}

// unfinalized finds an unwanted custom resource whose deletion this copy may have to serve. Without its operator
// that would never end, so this wait has no limit.
func (v *visit) unfinalized() (id inventory.ID, leaving, ok bool) {
	if !mayOperate(v.id.GroupKind()) {
		return id, false, false
	}
	own := v.result.copy
	for _, kind := range slices.DeleteFunc(v.kinds.Keys(), func(kind schema.GroupKind) bool { return !prune.Custom(kind) }) {
		for _, other := range v.copiesIn.Keys(scope{kind: kind}) {
			c, exists := v.copies.Objects.Get(other)
			if !exists || !c.Marked || ok && id.Compare(other) < 0 || !v.targetLeaving() && !sameOwner(&own.Copy, &c.Copy) {
				continue
			}
			r, judged := v.rows.Get(other)
			if going := v.leaving(other); (going || c.finalized && judged && r.leftover) && !v.refersTo(other) {
				id, leaving, ok = other, going, true
			}
		}
	}
	return id, leaving, ok
}

// sameOwner reports whether two copies have a SyncSet and a workspace in common.
func sameOwner(a, b *apply.Copy) bool {
	return a.Source.Workspace == b.Source.Workspace && slices.ContainsFunc(a.SyncSets, func(set string) bool { return slices.Contains(b.SyncSets, set) })
}

var (
	replicaSets = &kube.Resource{GroupVersionKind: appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), Plural: "replicasets", Namespaced: true}
	jobs        = &kube.Resource{GroupVersionKind: batchv1.SchemeGroupVersion.WithKind("Job"), Plural: "jobs", Namespaced: true}
	pods        = &kube.Resource{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Pod"), Plural: "pods", Namespaced: true}

	// podOwners says through which objects a workload goes on running its earlier templates.
	podOwners = map[schema.GroupKind]*kube.Resource{
		{Group: "apps", Kind: "Deployment"}:  replicaSets,
		{Group: "apps", Kind: "StatefulSet"}: pods,
		{Group: "apps", Kind: "DaemonSet"}:   pods,
		{Group: "batch", Kind: "CronJob"}:    jobs,
	}
)

// mountedByRollout fails while a workload that no longer refers to the copy still runs Pods that do.
// It asks the target, since the workload's earlier template is not known after a restart.
func (v *visit) mountedByRollout(ctx context.Context, target apply.Target) error {
	if !render.Mountable(v.id.GroupKind()) {
		return nil
	}
	rolling := map[*kube.Resource]map[types.UID]inventory.ID{}
	for kind, owned := range podOwners {
		for _, id := range v.copiesIn.Keys(scope{kind: kind, namespace: v.id.Namespace}) {
			// Only a Deployment's health tells that no earlier Pod is left.
			c, ok := v.copies.Objects.Get(id)
			if !ok || c.Terminating || slices.Contains(c.needs, v.id) || owned == replicaSets && c.verdict.Health == v1alpha1.Healthy && c.judgedBy.Value().health == (v1alpha1.HealthExpressions{}) {
				continue
			}
			if rolling[owned] == nil {
				rolling[owned] = map[types.UID]inventory.ID{}
			}
			rolling[owned][c.UID] = id
		}
	}
	for owned, workloads := range rolling {
		// A list that has just begun will do: what mounts an unwanted copy has done so since before it was unwanted.
		listed, err, _ := v.listing.Do(owned.Plural+"/"+v.id.Namespace, func() (any, error) { return target.Mounts(ctx, *owned, v.id.Namespace) })
		mounts, _ := listed.(map[inventory.ID][]types.UID)
		i := slices.IndexFunc(mounts[v.id], func(uid types.UID) bool { _, ok := workloads[uid]; return ok })
		switch {
		case apierrors.IsNotFound(err): // a workspace runs no Pods
		case apierrors.IsForbidden(err):
			for _, id := range workloads {
				if c, ok := v.copies.Objects.Get(id); ok && c.verdict.Health != v1alpha1.Healthy {
					return fmt.Errorf("%s is not healthy, and its earlier Pods may still refer to it; grant list on %s to have that checked", id, owned.Plural)
				}
			}
		case err != nil:
			return errors.New(kube.Describe(err))
		case i >= 0:
			return fmt.Errorf("earlier Pods of %s still refer to it, until its rollout has ended", workloads[mounts[v.id][i]])
		}
	}
	return nil
}
