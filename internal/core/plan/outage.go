package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
)

// The reasons for which a SyncTarget is not Ready, besides an invalid spec, that lie with the hub.
const (
	ReasonAgentsOff  = "AgentsOff"
	ReasonUnverified = "ClusterUnverified"
)

// OutageOf returns since when a target has not been Ready, if that counts for failoverAfter. A cause on the hub's side does not.
func OutageOf(obj *v1alpha1.SyncTarget) (since time.Time, counts bool) {
	ready := meta.FindStatusCondition(obj.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || ready.Status != metav1.ConditionFalse || AwaitsAgent(obj) {
		return since, false
	}
	return ready.LastTransitionTime.Time, ready.Reason != reasonInvalid && ready.Reason != ReasonAgentsOff && ready.Reason != ReasonUnverified
}

// AwaitsAgent reports whether the way to a target is still being set up, or was when its status was written.
func AwaitsAgent(obj *v1alpha1.SyncTarget) bool {
	if obj.Status.Agent == nil {
		return obj.Spec.Agent != nil
	}
	return obj.Status.Agent.Awaited
}
