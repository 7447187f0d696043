package controllers

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/health"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/text"
)

// judge reports on a copy that equals its entry.
func (v *visit) judge(want *plan.Want) {
	verdict := v.result.copy.verdict
	if want.Dispute != "" {
		v.fail(want, v1alpha1.Conflict, want.Dispute)
		return
	}
	if want.Rule.Passive {
		verdict = health.Verdict{Health: v1alpha1.Healthy, Seen: true}
	}
	t, known := v.returnTrouble(want)
	if !known {
		v.comeBack(v.loop.Remind)
		return
	}
	if t.health.Severity() > verdict.Health.Severity() {
		v.fail(want, t.health, t.message)
		v.result.current = verdict.Seen
		return
	}
	v.say(verdict.Health, verdict.Message)
	v.result.current, v.memory.warned = verdict.Seen, ""
}

func (v *visit) unwatched(want *plan.Want, err error) {
	switch {
	case errors.Is(err, kube.ErrNotServed):
		v.fail(want, v1alpha1.Failed, fmt.Sprintf("the target does not serve %s; install its CRD there, or place it elsewhere", v.id.GroupKind()))
	case apierrors.IsForbidden(err):
		v.fail(want, v1alpha1.Failed, fmt.Sprintf("%v; grant list and watch in all namespaces", err))
	default:
		v.say(v1alpha1.Unreachable, fmt.Sprintf("%s cannot be watched: %s", v.id.GroupKind(), kube.Describe(err)))
	}
}

func (v *visit) say(health v1alpha1.Health, message string) {
	v.result.health, v.result.message = health, text.Clip(message, 1024)
}

// fail is like say, and adds one Warning for each new failure.
func (v *visit) fail(want *plan.Want, health v1alpha1.Health, message string) {
	v.say(health, message)
	if health == v1alpha1.Progressing || health == v1alpha1.Unreachable || v.memory.warned == message {
		return
	}
	v.memory.warned = message
	if want == nil {
		v.inventoryEvent(corev1.EventTypeWarning, string(health), v.about(message))
		return
	}
	for _, source := range want.Sources {
		if p, ok := v.hub.rendered.Get(source); ok {
			v.hub.sourceEvent(p, corev1.EventTypeWarning, string(health), v.about(message))
		}
	}
}

func (v *visit) about(message string) string {
	return fmt.Sprintf("%s on %s: %s", v.id, v.name, message)
}
