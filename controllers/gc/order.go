package gc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// laterStageLeaving reports whether a copy that must go before this one is still on its way out.
func (r *removal) laterStageLeaving() bool {
	custom := prune.Custom(r.ID.GroupKind()) // it goes before all that is built in: see unfinalized
	return slices.ContainsFunc(r.Kinds.Keys(), func(kind schema.GroupKind) bool {
		return apply.KindStage(kind) > apply.Stage(r.ID) && (!custom || prune.Custom(kind)) && slices.ContainsFunc(r.CopiesIn.Keys(state.Scope{Kind: kind}), r.leaving)
	})
}

// leaving reports whether another copy is on its way out.
func (r *removal) leaving(id inventory.ID) bool {
	if c := r.Copy(id); c == nil || !c.Marked || r.Rendered(id) != nil {
		return false
	}
	result, ok := r.Results.Get(id)
	if ok && !result.Until.IsZero() {
		closed, _ := r.Closed(time.Now()) // the windows may have been edited since
		return closed.IsZero()
	}
	if ok && result.Ticket != nil && result.Health == v1alpha1.Held {
		obstacle, answered := r.TurnOf(id, *result.Ticket)
		return answered && obstacle.IsZero()
	}
	if ok && result.Awaits != nil {
		step, judged := r.gc.Steps.Get(*result.Awaits)
		return step.Admits(r.Name) || !judged && result.Awaits.Leaving != "" // whoever asks first may find a move open
	}
	return !ok || !result.Unwanted || result.Health == v1alpha1.Progressing
}

// outlast lets a deletion stand only if nothing on the target still depends on the copy.
func (r *removal) outlast(ctx context.Context, d prune.Decision) prune.Decision {
	if id, leaving, ok := r.unfinalized(); ok && leaving {
		return decision(prune.Wait, "StillNeeded", "%s goes first, and may need it for that", id)
	} else if ok {
		return decision(prune.Retry, "StillNeeded", "not pruned: %s is held, and may need it for its finalizers", id)
	}
	if err := r.mountedByRollout(ctx); err != nil {
		return prune.Decision{Action: prune.Retry, Why: problem.Of("StillNeeded", err).Within("not pruned: ")}
	}
	return d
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
func (r *removal) unfinalized() (id inventory.ID, leaving, ok bool) {
	if !mayOperate(r.ID.GroupKind()) {
		return id, false, false
	}
	for _, kind := range slices.DeleteFunc(r.Kinds.Keys(), func(kind schema.GroupKind) bool { return !prune.Custom(kind) }) {
		for _, other := range r.CopiesIn.Keys(state.Scope{Kind: kind}) {
			c := r.Copy(other)
			if c == nil || !c.Marked || ok && id.Compare(other) < 0 || !r.Deleting() && !sameOwner(r.Result.Copy, c) {
				continue
			}
			result, judged := r.Results.Get(other)
			if going := r.leaving(other); (going || c.Finalized && judged && result.Unwanted) && !r.refersTo(other) {
				id, leaving, ok = other, going, true
			}
		}
	}
	return id, leaving, ok
}

// sameOwner reports whether two copies have a SyncSet and a workspace in common.
func sameOwner(a, b *state.Copy) bool {
	return a.Source.Workspace == b.Source.Workspace && slices.ContainsFunc(a.SyncSets, func(set string) bool { return slices.Contains(b.SyncSets, set) })
}

// mountedByRollout fails while a workload that no longer refers to the copy still runs Pods that do.
// It asks the target, since the workload's earlier template is not known after a restart.
func (r *removal) mountedByRollout(ctx context.Context) error {
	if !render.Mountable(r.ID.GroupKind()) {
		return nil
	}
	for owned, workloads := range r.rolling() {
		// A list that has just begun will do: what mounts an unwanted copy has done so since before it was unwanted.
		listed, err, _ := r.gc.listing.Do(owned.Plural+"/"+r.ID.Namespace, func() (any, error) { return r.writer.Mounts(ctx, *owned, r.ID.Namespace) })
		mounts, _ := listed.(map[inventory.ID][]types.UID)
		i := slices.IndexFunc(mounts[r.ID], func(uid types.UID) bool { _, ok := workloads[uid]; return ok })
		switch {
		case apierrors.IsNotFound(err): // a workspace runs no Pods
		case apierrors.IsForbidden(err):
			for _, id := range workloads {
				if c := r.Copy(id); c != nil && c.Verdict.Health != v1alpha1.Healthy {
					return problem.New("Forbidden", "%s is not healthy, and its earlier Pods may still refer to it", id).WithHint("grant list on %s on <target> to have that checked", owned.Plural)
				}
			}
		case err != nil:
			return errors.New(kube.Describe(err))
		case i >= 0:
			return fmt.Errorf("earlier Pods of %s still refer to it, until its rollout has ended", workloads[mounts[r.ID][i]])
		}
	}
	return nil
}

// rolling returns the workloads of the copy's namespace that may still run earlier templates, by what they run them through.
func (r *removal) rolling() map[*kube.Resource]map[types.UID]inventory.ID {
	rolling := map[*kube.Resource]map[types.UID]inventory.ID{}
	for kind, owned := range state.Workloads {
		for _, id := range r.CopiesIn.Keys(state.Scope{Kind: kind, Namespace: r.ID.Namespace}) {
			c := r.Copy(id)
			if c == nil || c.Terminating || slices.Contains(c.Needs, r.ID) {
				continue
			}
			// Only a Deployment's own health tells that no earlier Pod is left.
			if owned == state.ReplicaSets && c.Verdict.Health == v1alpha1.Healthy && c.JudgedBy.Value().Health == (v1alpha1.HealthExpressions{}) {
				continue
			}
			if rolling[owned] == nil {
				rolling[owned] = map[types.UID]inventory.ID{}
			}
			rolling[owned][c.UID] = id
		}
	}
	return rolling
}
