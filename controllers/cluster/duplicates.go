package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/target"
)

// compareTimeout bounds how long a stalled target delays the look at another.
const compareTimeout = 3 * time.Second

// compareAgainAfter leaves most of the worker's time to the other targets.
const compareAgainAfter = 2 * compareTimeout

const reasonDuplicate = "DuplicateCluster"

// Contested names the SyncTargets among which an edit or a deletion, after which now is nil, may make or end a duplicate.
func Contested(old, now *v1alpha1.SyncTarget, all func() []*v1alpha1.SyncTarget) (names []string) {
	if now != nil && old.Status.ClusterID == now.Status.ClusterID && maps.Equal(old.Status.NamespaceUIDs, now.Status.NamespaceUIDs) &&
		slices.Equal(old.Spec.Namespaces, now.Spec.Namespaces) {
		return nil
	}
	now = cmp.Or(now, old)
	for _, other := range all() {
		sameID := other.Status.ClusterID != "" && (other.Status.ClusterID == old.Status.ClusterID || other.Status.ClusterID == now.Status.ClusterID)
		if sameID || !exact(old) || !exact(now) || !exact(other) || refused(other) {
			names = append(names, other.Name)
		}
	}
	return names
}

// exact reports whether a target's ID alone tells its cluster from others.
func exact(obj *v1alpha1.SyncTarget) bool {
	return !confined(obj) && len(obj.Status.NamespaceUIDs) == 0
}

// duplicate names a SyncTarget that has the same copies, and the better claim to them, or one of which that cannot be ruled out yet.
// Each would prune the other's.
func (l *Links) duplicate(ctx context.Context, obj *v1alpha1.SyncTarget, probe *target.Probe) problem.Problem {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	ids := []string{obj.Status.ClusterID, probe.Cluster.ID, probe.Cluster.UIDs[metav1.NamespaceSystem]}
	fresh := unrecorded(obj, probe.Cluster)
	rivals := slices.DeleteFunc(l.API.SyncTargets.Objects.Values(), func(other *v1alpha1.SyncTarget) bool {
		return exact(other) && probe.Cluster.Exact() && !slices.Contains(ids, other.Status.ClusterID) ||
			!yields(obj, other) && !entersLater(obj, other, fresh)
	})
	slices.SortFunc(rivals, func(a, b *v1alpha1.SyncTarget) int { return cmp.Compare(a.Name, b.Name) })
	verdicts, own := make([]problem.Problem, len(rivals)), side{l.probers[obj.Name].run, probe.Endpoint}
	var asking sync.WaitGroup
	for i, other := range rivals {
		// Where only one of the two can read kube-system, that one is asked for the namespaces of the other.
		switch pin := kube.PinOf(other.Status); {
		case pin.Matches(probe.Cluster), pin.ID == obj.Status.ClusterID:
			verdicts[i] = duplicateOf(obj, other)
		case probe.Cluster.Workspace, probe.Cluster.Exact() && pin.UIDs[metav1.NamespaceSystem] != "":
		case !confined(obj):
			asking.Go(func() { verdicts[i] = own.compare(ctx, obj, other, pin.UIDs) })
		case len(fresh) > 0 && (!confined(other) || refused(obj)): // what it was refused for may just have been created again
			rival, kinds := l.sideOf(other), cmp.Or(l.API.Inventories.Get(other.Name), &v1alpha1.Inventory{}).Status.Kinds
			asking.Go(func() {
				switch {
				case rival.endpoint != nil:
					verdicts[i] = rival.compare(ctx, obj, other, fresh)
				case wasDuplicateOf(obj, other): // an outage of the other does not undo that
					verdicts[i] = duplicateOf(obj, other)
				case meta.IsStatusConditionFalse(other.Status.Conditions, v1alpha1.ConditionReady):
					verdicts[i] = own.search(ctx, l.Hub.ID.Selector(), other, kinds, l.unaccounted(obj, fresh))
				default:
					verdicts[i] = unverified(other, "that has yet to answer")
				}
			})
		}
	}
	asking.Wait()
	if i := slices.IndexFunc(verdicts, func(p problem.Problem) bool { return p.Reason == reasonDuplicate }); i >= 0 {
		return verdicts[i]
	}
	return cmp.Or(verdicts...)
}

func duplicateOf(obj, other *v1alpha1.SyncTarget) problem.Problem {
	why := problem.New(reasonDuplicate, "this cluster is registered as SyncTarget %s already", other.Name)
	if confined(obj) || confined(other) {
		return why.WithHint("give SyncTargets %s and %s spec.namespaces that do not overlap, or run `kubectl delete synctarget %[1]s` on the hub", obj.Name, other.Name)
	}
	return why.WithHint("use SyncTarget %s, and run `kubectl delete synctarget %s` on the hub", other.Name, obj.Name)
}

func wasDuplicateOf(obj, other *v1alpha1.SyncTarget) bool {
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && ready.Message == duplicateOf(obj, other).Error()
}

func unverified(other *v1alpha1.SyncTarget, why string) problem.Problem {
	return problem.New(plan.ReasonUnverified, "this cluster cannot be told from that of SyncTarget %s, since %s", other.Name, why).
		WithHint("if that lasts, make SyncTarget %s answer, or run `syncset target remove %[1]s`", other.Name)
}

// refused reports whether the target was last found to be a duplicate, or suspected of it.
func refused(obj *v1alpha1.SyncTarget) bool {
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && (ready.Reason == reasonDuplicate || ready.Reason == plan.ReasonUnverified)
}

// unrecorded returns the UIDs of the listed namespaces that the target has not been admitted to yet.
func unrecorded(obj *v1alpha1.SyncTarget, cluster *kube.Fingerprint) map[string]string {
	uids := map[string]string{}
	for _, name := range obj.Spec.Namespaces {
		if uid := cluster.UIDs[name]; uid != "" && uid != obj.Status.NamespaceUIDs[name] {
			uids[name] = uid
		}
	}
	return uids
}

// entersLater reports whether obj is about to be admitted to a namespace that other may have already.
func entersLater(obj, other *v1alpha1.SyncTarget, fresh map[string]string) bool {
	for name, uid := range fresh {
		if !confined(other) || other.Status.NamespaceUIDs[name] == uid && slices.Contains(other.Spec.Namespaces, name) {
			return other.Status.ClusterID != ""
		}
	}
	return false
}

func confined(obj *v1alpha1.SyncTarget) bool { return len(obj.Spec.Namespaces) > 0 }

// yields reports whether obj would have to give way if both were on one cluster. The one that had the namespaces first keeps them.
func yields(obj, other *v1alpha1.SyncTarget) bool {
	overlap := slices.ContainsFunc(obj.Spec.Namespaces, func(name string) bool { return slices.Contains(other.Spec.Namespaces, name) })
	switch {
	case other.Name == obj.Name, other.Status.ClusterID == "", confined(obj) && confined(other) && !overlap:
		return false
	case obj.Status.ClusterID == "":
		return true
	case confined(obj) != confined(other): // the confined one was admitted while the other was narrower or away, and had no copies there
		return confined(other)
	case intrudes(obj, other) != intrudes(other, obj):
		return intrudes(obj, other)
	}
	return cmp.Or(other.CreationTimestamp.Compare(obj.CreationTimestamp.Time), cmp.Compare(other.Name, obj.Name)) < 0
}

// intrudes reports whether obj asks for something of other's that its status does not record yet.
func intrudes(obj, other *v1alpha1.SyncTarget) bool {
	recorded := obj.Status.NamespaceUIDs
	if !confined(obj) {
		return slices.ContainsFunc(slices.Collect(maps.Keys(recorded)), func(name string) bool { return name != metav1.NamespaceSystem })
	}
	return slices.ContainsFunc(obj.Spec.Namespaces, func(name string) bool {
		return recorded[name] == "" && slices.Contains(other.Spec.Namespaces, name)
	})
}

// comparedWith names the targets that can be compared with a whole cluster now that it answers.
func (l *Links) comparedWith(probe target.Probe) (names []string) {
	if probe.Endpoint == nil || probe.Endpoint.Confined() {
		return nil
	}
	for _, other := range l.API.SyncTargets.Objects.Values() {
		if confined(other) {
			names = append(names, other.Name)
		}
	}
	return names
}
