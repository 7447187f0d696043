package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/target"
)

// compareTimeout bounds how long a stalled target delays the look at another.
const compareTimeout = 3 * time.Second

const reasonDuplicate = "DuplicateCluster"

// Contested names the SyncTargets among which an edit or a deletion, after which now is nil, may make or end a duplicate.
func Contested(old, now *v1alpha1.SyncTarget, all func() []*v1alpha1.SyncTarget) (names []string) {
	if now != nil && old.Status.ClusterID == now.Status.ClusterID && maps.Equal(old.Status.NamespaceUIDs, now.Status.NamespaceUIDs) &&
		slices.Equal(old.Spec.Namespaces, now.Spec.Namespaces) {
		return nil
	}
	now = cmp.Or(now, old)
	for _, other := range all() {
		ready := meta.FindStatusCondition(other.Status.Conditions, v1alpha1.ConditionReady)
		sameID := other.Status.ClusterID != "" && (other.Status.ClusterID == old.Status.ClusterID || other.Status.ClusterID == now.Status.ClusterID)
		if sameID || !exact(old) || !exact(now) || !exact(other) || ready != nil && ready.Reason == reasonDuplicate {
			names = append(names, other.Name)
		}
	}
	return names
}

// exact reports whether a target's ID alone tells its cluster from others.
func exact(obj *v1alpha1.SyncTarget) bool {
	return !confined(obj) && len(obj.Status.NamespaceUIDs) == 0
}

// duplicate names a SyncTarget that has the same copies, and the better claim to them. Each would prune the other's.
func (l *Links) duplicate(ctx context.Context, obj *v1alpha1.SyncTarget, probe *target.Probe) problem.Problem {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	ids := []string{obj.Status.ClusterID, probe.Cluster.ID, probe.Cluster.UIDs[metav1.NamespaceSystem]}
	rivals := slices.DeleteFunc(l.API.SyncTargets.Objects.Values(), func(other *v1alpha1.SyncTarget) bool {
		return exact(other) && probe.Cluster.Exact() && !slices.Contains(ids, other.Status.ClusterID) || !yields(obj, other)
	})
	slices.SortFunc(rivals, func(a, b *v1alpha1.SyncTarget) int { return cmp.Compare(a.Name, b.Name) })
	same, own := make([]bool, len(rivals)), l.probers[obj.Name].run
	var asking sync.WaitGroup
	for i, other := range rivals {
		// Where only one of the two can read kube-system, that one is asked for the namespaces of the other.
		ask := func(wide *kube.Endpoint, uids map[string]string) {
			asking.Go(func() {
				shown, known := own.shows(ctx, wide, uids)
				same[i] = shown || !known && yielded(obj, other)
			})
		}
		switch pin := kube.PinOf(other.Status); {
		case pin.Matches(probe.Cluster), pin.ID == obj.Status.ClusterID:
			same[i] = true
		case probe.Cluster.Workspace:
		case !confined(obj) && pin.UIDs[metav1.NamespaceSystem] == "":
			ask(probe.Endpoint, pin.UIDs)
		case !confined(other) && !probe.Cluster.Exact():
			ask(l.endpointOf(other), probe.Cluster.UIDs)
		}
	}
	asking.Wait()
	if i := slices.Index(same, true); i >= 0 {
		return duplicateOf(obj, rivals[i])
	}
	return problem.Problem{}
}

func duplicateOf(obj, other *v1alpha1.SyncTarget) problem.Problem {
	why := problem.New(reasonDuplicate, "this cluster is registered as SyncTarget %s already", other.Name)
	if confined(obj) || confined(other) {
		return why.WithHint("give the two spec.namespaces that do not overlap, or delete one")
	}
	return why.WithHint("delete one of the two")
}

// yielded reports whether obj was last found to be a duplicate of other, which stands while that cannot be checked.
func yielded(obj, other *v1alpha1.SyncTarget) bool {
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && strings.HasPrefix(ready.Message, duplicateOf(obj, other).Message)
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
		return recorded[name] == "" && (!confined(other) || slices.Contains(other.Spec.Namespaces, name))
	})
}

// endpointOf is nil unless the target's own cluster answers.
func (l *Links) endpointOf(obj *v1alpha1.SyncTarget) *kube.Endpoint {
	if p := l.probers[obj.Name]; p != nil && p.run != nil {
		if probe := p.run.last.Load(); probe != nil && probe.Endpoint != nil && !probe.Endpoint.Confined() && kube.PinOf(obj.Status).Matches(probe.Cluster) {
			return probe.Endpoint
		}
	}
	return nil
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

// shows asks an endpoint, which may be nil, once for some namespaces.
func (r *run) shows(ctx context.Context, endpoint *kube.Endpoint, uids map[string]string) (shown, known bool) {
	if endpoint == nil {
		return false, false
	}
	question := struct {
		at   weak.Pointer[kube.Endpoint] // the answer keeps no closed connection in memory
		uids string
	}{weak.Make(endpoint), strings.Join(slices.Sorted(maps.Values(uids)), ",")}
	if answer, ok := r.shown.Load(question); ok {
		return answer == true, true
	}
	shown, err := endpoint.HasAny(ctx, uids)
	if err == nil {
		r.shown.Store(question, shown)
	}
	return shown, err == nil
}
