package health

import (
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/client-go/kubernetes/scheme"

	"syncset.dev/syncset/api/v1alpha1"
)

// finding is a health and its explanation. The zero finding is no opinion.
type finding struct {
	health  v1alpha1.Health
	message string
}

// knowledge is what we know about a kind beyond kstatus.
type knowledge struct {
	// custom says that the kind is not built in, so that its status can be expected to be filled in.
	custom bool
	// observes says that the kind's controller always writes status.observedGeneration.
	observes bool
	// correct has an opinion where that of kstatus is wrong.
	correct func(object) finding
	// finished is set for kinds that run to an end.
	finished func(object) bool
}

func knowledgeOf(o object) knowledge {
	kind := o.GroupVersionKind().GroupKind()
	if k, ok := corrections[kind.String()]; ok || scheme.Scheme.IsGroupRegistered(kind.Group) {
		return k
	}
	return knowledge{custom: true, correct: customResource}
}

// lags reports whether the status describes an earlier generation.
func (k knowledge) lags(o object) bool {
	generation := o.GetGeneration()
	observed, stated := field[int64](o.Object, "status", "observedGeneration")
	if (stated || k.observes) && observed < generation {
		return true
	}
	if !k.custom {
		return false
	}
	if ready := o.condition("Ready"); ready.generation != 0 {
		return ready.generation < generation
	}
	var newest int64
	for _, c := range o.conditions() {
		newest = max(newest, c.generation)
	}
	return !stated && newest != 0 && newest < generation
}

func (k knowledge) judge(o object, hasStatus bool) finding {
	if !hasStatus && !o.reported() {
		return finding{v1alpha1.Healthy, messageApplied}
	}
	if k.correct != nil {
		if f := k.correct(o); f.health != "" {
			return f
		}
	}
	return kstatus(o)
}

const messageApplied = "The copy is applied"

// kstatus asks only the library's rules for single kinds. Its general ones are about deletion,
// generations and conventional conditions, which are judged before, and they quote free text.
func kstatus(o object) finding {
	compute := status.GetLegacyConditionsFn(o.Unstructured)
	if compute == nil {
		return finding{v1alpha1.Healthy, messageApplied}
	}
	result, err := compute(o.Unstructured)
	switch {
	case err != nil:
		return finding{v1alpha1.Degraded, "Its status cannot be read: " + err.Error()}
	case result.Status == status.CurrentStatus:
		return finding{v1alpha1.Healthy, result.Message}
	case result.Status == status.FailedStatus:
		return finding{v1alpha1.Failed, result.Message}
	default:
		return finding{v1alpha1.Progressing, result.Message}
	}
}
