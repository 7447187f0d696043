package health

import (
	"cmp"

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
	// dialect is set if the kind is not built in, so that its status can be expected to be filled in.
	dialect *dialect
	// observes says that the kind's controller always writes status.observedGeneration.
	observes bool
	// signs have an opinion where that of kstatus is wrong. The first that fits decides.
	signs []sign
	// finished is set for kinds that run to an end.
	finished func(object) bool
	// census is set for kinds that keep Pods running.
	census func(object) census
	// class is set for claims.
	class func(object) string
}

func knowledgeOf(o object) knowledge {
	kind := o.GroupVersionKind().GroupKind()
	if k, ok := corrections[kind.String()]; ok || scheme.Scheme.IsGroupRegistered(kind.Group) {
		return k
	}
	return knowledge{dialect: dialectOf(kind.String())}
}

// lags reports whether the status describes an earlier generation, and is expected to catch up.
func (k knowledge) lags(o object) bool {
	if k.dialect != nil {
		return k.dialect.lags(o) && firstSign(k.dialect.static, o).health == ""
	}
	observed, stated := o.generation("status", "observedGeneration")
	return (stated || k.observes) && observed < o.GetGeneration()
}

func (k knowledge) judge(o object, hasStatus bool, past history) finding {
	applied := finding{v1alpha1.Healthy, messageApplied}
	switch {
	case !hasStatus && !o.reported() && (k.dialect == nil || !k.dialect.inline):
		return applied
	case k.dialect != nil:
		var generation int64 // no condition is stale where each write of the status raises the generation
		if hasStatus {
			generation = o.GetGeneration()
		}
		return cmp.Or(firstSign(k.dialect.static, o), k.dialect.judge(o, generation), applied)
	}
	f := firstSign(k.signs, o)
	if k.census != nil {
		f = worse(f, past.loss(k.census(o)))
	}
	if f.health == "" {
		return kstatus(o)
	}
	return f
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
