package summary

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// rollout is how `kubectl rollout status` reads a kind. It compares the status with the source's
// spec.replicas, while each target has a number of its own to reach.
type rollout struct {
	// looksDone is true whenever kubectl would report success for an observed generation.
	looksDone func(n counts, replicas int64) bool
	// mustReach are the fields that kubectl wants at spec.replicas or above.
	mustReach []string
}

type counts map[string]any

func (n counts) of(field string) int64 {
	count, _ := n[field].(int64)
	return count
}

var rollouts = map[string]rollout{
	"Deployment.apps": {
		looksDone: func(n counts, replicas int64) bool {
			updated := n.of("updatedReplicas")
			return updated >= max(replicas, n.of("replicas")) && n.of("availableReplicas") >= updated
		},
		mustReach: []string{"updatedReplicas", "availableReplicas"},
	},
	"StatefulSet.apps": {
		looksDone: func(n counts, replicas int64) bool { return n.of("readyReplicas") >= replicas },
		mustReach: []string{"updatedReplicas", "readyReplicas"},
	},
	"DaemonSet.apps": {
		looksDone: func(n counts, _ int64) bool {
			return min(n.of("updatedNumberScheduled"), n.of("numberAvailable")) >= n.of("desiredNumberScheduled")
		},
	},
}

// steerRollout makes kubectl finish exactly when every target is healthy.
func (s source) steerRollout(status map[string]any, conditions []condition) {
	r, ok := rollouts[s.kind()]
	if !ok {
		return
	}
	replicas, _, _ := unstructured.NestedInt64(s.Source.Object, "spec", "replicas")
	if s.allHealthy() {
		// A transform or an autoscaler may have the targets run fewer replicas than the source states.
		for _, field := range r.mustReach {
			summed := ruleFor(s.rules, "status."+field).Rule == Sum && ruleFor(s.rules, wholeStatus).Rule != None
			if summed && counts(status).of(field) < replicas {
				status[field] = replicas
				s.raiseAbove(status, field)
			}
		}
		return
	}

	// The sums can look complete though one target has nothing yet. kubectl ignores our conditions,
	// so the generation is the one way to make it wait that leaves the counts true.
	givesUp := slices.ContainsFunc(conditions, func(c condition) bool {
		return c.name() == "Progressing" && c["reason"] == "ProgressDeadlineExceeded"
	})
	if generation := s.Source.GetGeneration(); status[fieldGeneration] == generation && r.looksDone(status, replicas) && !givesUp {
		status[fieldGeneration] = min(counts(s.present).of(fieldGeneration), generation-1)
	}
}

// atLeast has, for a count, those that Kubernetes does not allow to be less.
var atLeast = map[string][]string{
	"updatedReplicas":   {"replicas"},
	"readyReplicas":     {"replicas"},
	"availableReplicas": {"replicas", "readyReplicas"},
}

// raiseAbove keeps a raised count acceptable to a hub that checks it.
func (s source) raiseAbove(status counts, field string) {
	if native(s.Source) {
		for _, bound := range atLeast[field] {
			status[bound] = max(status.of(bound), status.of(field))
		}
	}
}
