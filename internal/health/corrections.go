package health

import (
	"fmt"
	"regexp"

	"syncset.dev/syncset/api/v1alpha1"
)

// corrections has a row for each built-in kind that kstatus does not know or misjudges. A built-in
// kind with no row, such as an Ingress, is Healthy once it exists: many clusters have nothing that
// fills in its status.
var corrections = map[string]knowledge{
	"Deployment.apps":                     {observes: true, correct: deployment},
	"StatefulSet.apps":                    {observes: true, correct: statefulSet},
	"DaemonSet.apps":                      {observes: true},
	"ReplicaSet.apps":                     {observes: true, correct: replicaFailure},
	"ReplicationController":               {observes: true, correct: replicationController},
	"PodDisruptionBudget.policy":          {observes: true},
	"Job.batch":                           {correct: job, finished: jobFinished},
	"Pod":                                 {correct: pod, finished: podFinished},
	"Service":                             {correct: service},
	"PersistentVolumeClaim":               {correct: failedInPhase("Lost")},
	"PersistentVolume":                    {correct: failedInPhase("Failed")},
	"HorizontalPodAutoscaler.autoscaling": {correct: degradedWithout("AbleToScale")},
	"Node":                                {correct: degradedWithout("Ready")},
	"APIService.apiregistration.k8s.io":   {correct: degradedWithout("Available")},
	"CustomResourceDefinition.apiextensions.k8s.io": {},
}

func deployment(o object) finding {
	if c := o.condition("Progressing"); c.reason == "ProgressDeadlineExceeded" {
		return finding{v1alpha1.Failed, c.String()}
	}
	return replicaFailure(o)
}

// replicaFailure is how a quota or an admission policy shows, which no waiting will mend.
func replicaFailure(o object) finding {
	if c := o.condition("ReplicaFailure"); c.isTrue() {
		return finding{v1alpha1.Degraded, c.String()}
	}
	return finding{}
}

// statefulSet covers OnDelete, under which kstatus does not look at the pods.
func statefulSet(o object) finding {
	if o.text("spec", "updateStrategy", "type") == "OnDelete" {
		return tooFewReady(o)
	}
	return finding{}
}

func replicationController(o object) finding {
	if f := replicaFailure(o); f.health != "" {
		return f
	}
	return tooFewReady(o)
}

func tooFewReady(o object) finding {
	if ready, want := o.count("status", "readyReplicas"), o.count("spec", "replicas"); ready < want {
		return finding{v1alpha1.Progressing, fmt.Sprintf("Ready: %d/%d", ready, want)}
	}
	return finding{}
}

func jobFinished(o object) bool {
	return o.condition("Complete").isTrue() || o.condition("Failed").isTrue()
}

func job(o object) finding {
	suspended, _ := field[bool](o.Object, "spec", "suspend")
	switch failed := o.condition("Failed"); {
	case failed.isTrue():
		return finding{v1alpha1.Failed, failed.String()}
	case jobFinished(o):
		return finding{}
	case suspended:
		return finding{v1alpha1.Healthy, "The Job is suspended"}
	default:
		return finding{v1alpha1.Progressing, fmt.Sprintf("The Job has not finished. Active: %d, succeeded: %d, failed: %d",
			o.count("status", "active"), o.count("status", "succeeded"), o.count("status", "failed"))}
	}
}

func podFinished(o object) bool {
	phase := o.text("status", "phase")
	return phase == "Succeeded" || phase == "Failed"
}

func pod(o object) finding {
	// For this kstatus goes by the clock, and nothing would wake us when its answer changes.
	if c := o.condition("PodScheduled"); c.isFalse() && c.reason == "Unschedulable" && !podFinished(o) {
		return finding{v1alpha1.Degraded, c.String()}
	}
	return failedInPhase("Failed")(o)
}

func service(o object) finding {
	addresses, _ := field[[]any](o.Object, "status", "loadBalancer", "ingress")
	if o.text("spec", "type") == "LoadBalancer" && len(addresses) == 0 {
		return finding{v1alpha1.Progressing, "The load balancer has no address yet"}
	}
	return finding{}
}

func failedInPhase(phase string) func(object) finding {
	return func(o object) finding {
		if o.text("status", "phase") == phase {
			return finding{v1alpha1.Failed, "Its phase is " + phase}
		}
		return finding{}
	}
}

func degradedWithout(name string) func(object) finding {
	return func(o object) finding {
		if c := o.condition(name); c.name != "" && !c.isTrue() {
			return finding{v1alpha1.Degraded, c.String()}
		}
		return finding{}
	}
}

// Controllers use Ready=False both for "not yet" and for "not at all". Only the reason tells which.
var (
	failureReason = regexp.MustCompile(`(?i)fail|error|invalid|denied|forbidden|rejected|exceeded`)
	waitingReason = regexp.MustCompile(`(?i)^$|progress|pending|wait|notready|creating|provisioning|initiali[sz]ing|` +
		`starting|installing|deploying|issuing|reconciling|updating|upgrading|scaling`)
)

func customResource(o object) finding {
	stalled, reconciling, ready := o.condition("Stalled"), o.condition("Reconciling"), o.condition("Ready")
	switch {
	case !o.reported():
		return finding{v1alpha1.Progressing, "Its controller has not written a status; if none will, set health.current in the SyncSet"}
	case stalled.isTrue():
		return finding{v1alpha1.Failed, stalled.String()}
	case ready.isFalse() && (ready.severity == "Error" || failureReason.MatchString(ready.reason)):
		return finding{v1alpha1.Failed, ready.String()}
	case reconciling.isTrue():
		return finding{v1alpha1.Progressing, reconciling.String()}
	case ready.name == "":
		return finding{}
	case ready.isTrue():
		return finding{v1alpha1.Healthy, ready.String()}
	case ready.isFalse() && !waitingReason.MatchString(ready.reason):
		return finding{v1alpha1.Degraded, ready.String()}
	default:
		return finding{v1alpha1.Progressing, ready.String()}
	}
}
