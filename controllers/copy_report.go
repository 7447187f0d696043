package controllers

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/infra/kube"
)

// judge reports on a copy that equals its entry.
func (v *visit) judge(want *plan.Item) {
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
		v.warn(want, t.health, t.words)
		v.result.current = verdict.Seen
		return
	}
	w := public(verdict.Message) // it is made from the status, which a tenant gets too
	if verdict.Health != v1alpha1.Healthy {
		w = withPod(w, v.worstPod())
	}
	v.tell(verdict.Health, w)
	v.result.current, v.memory.warned = verdict.Seen, ""
}

func (v *visit) unwatched(want *plan.Item, err error) {
	switch {
	case errors.Is(err, kube.ErrNotServed):
		v.fail(want, v1alpha1.Failed, fmt.Sprintf("the target does not serve %s; install its CRD there, or place it elsewhere", v.id.GroupKind()))
	case apierrors.IsForbidden(err):
		v.fail(want, v1alpha1.Failed, fmt.Sprintf("%v; grant list and watch in all namespaces", err))
	default:
		v.say(v1alpha1.Unreachable, fmt.Sprintf("%s cannot be watched: %s", v.id.GroupKind(), kube.Describe(err)))
	}
}

// held words a hold. Those that were added after planning may quote git, or the spec of a SyncSet or a SyncTarget.
func (v *visit) held(hold string) words {
	switch {
	case hold == v.ownHold:
		return planned(hold)
	case strings.HasPrefix(hold, awaitingReview):
		return words{hold, awaitingReview + " by the provider"}
	}
	return private(hold)
}

// say gives the result a message that is for operators alone.
func (v *visit) say(health v1alpha1.Health, message string) { v.tell(health, private(message)) }

func (v *visit) tell(health v1alpha1.Health, w words) {
	w = w.within(func(message string) string { return text.Clip(message, 1024) })
	v.result.health, v.result.message, v.result.forTenant = health, w.whole, w.tenant
}

// fail is warn for a message that is for operators alone.
func (v *visit) fail(want *plan.Item, health v1alpha1.Health, message string) {
	v.warn(want, health, private(message))
}

// warn is like tell, and adds one Warning for each new failure.
func (v *visit) warn(want *plan.Item, health v1alpha1.Health, w words) {
	v.tell(health, w)
	if health == v1alpha1.Progressing || health == v1alpha1.Unreachable || v.memory.warned == w.whole {
		return
	}
	v.memory.warned = w.whole
	if want == nil {
		v.inventoryEvent(corev1.EventTypeWarning, string(health), v.about(w.whole))
		return
	}
	for _, source := range want.Sources {
		if p, ok := v.hub.rendered.Get(source); ok {
			v.hub.sourceEvent(p, corev1.EventTypeWarning, string(health), w.or(health).within(v.about))
		}
	}
}

func (v *visit) about(message string) string {
	return fmt.Sprintf("%s on %s: %s", v.id, v.name, message)
}
