package render

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

// Source is what travels of an object on the hub, and what the hub could not tell about that.
type Source struct {
	// Object is for the transforms.
	Object *unstructured.Unstructured
	// guessed are the fields of a restored object that may be its author's or the earlier hub's.
	guessed []path
	// doubtfulReplicas is true if Object leaves out a 1 that the author may have written.
	doubtfulReplicas bool
	// keyedPods is true if the schema of the object's pods is known to refuse a repeated key in a list.
	keyedPods bool
}

// Prepare is Clean for a source. It also leaves to each target its injected CAs, and the replicas unless the author wrote them.
func Prepare(obj *unstructured.Unstructured) *Source {
	h := historyOf(obj)
	s := h.clean(hubFields)
	if spec, _ := s.Object.Object["spec"].(map[string]any); h.allocates && spec["replicas"] != nil {
		if spec["replicas"], s.doubtfulReplicas = h.replicas(spec["replicas"]); spec["replicas"] == nil {
			delete(spec, "replicas")
		}
	}
	s.keyedPods = h.writers.some(func(w writer) bool { return keysContainers(w.fields) })
	return s
}

// Finish takes what the transforms have made of the source, and returns the content and the policy of its entry.
// A guess must not change a copy that exists, so its field is ignored unless a transform has settled it.
func (s *Source) Finish(obj *unstructured.Unstructured, policy inventory.Policy) (*unstructured.Unstructured, inventory.Policy) {
	for _, at := range s.guessed {
		if reflect.DeepEqual(valueAt(obj.Object, at...), valueAt(s.Object.Object, at...)) {
			policy.Ignore = append(slices.Clip(policy.Ignore), "/"+strings.Join(at, "/"))
		}
	}
	policy.ResetReplicas = s.doubtfulReplicas && valueAt(obj.Object, replicasField...) == nil
	return withoutRepeats(obj, s.keyedPods), policy
}
