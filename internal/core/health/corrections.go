package health

import (
	"fmt"

	"syncset.dev/syncset/api/v1alpha1"
)

// corrections has a row for each built-in kind that kstatus does not know or misjudges. A built-in
// kind with no row, such as an Ingress, is Healthy once it exists: many clusters have nothing that
// fills in its status.
var corrections = map[string]knowledge{
	"Deployment.apps":                     {observes: true, correct: deployment, census: deploymentCensus},
	"StatefulSet.apps":                    {observes: true, correct: statefulSet, census: statefulSetCensus},
	"DaemonSet.apps":                      {observes: true, census: daemonSetCensus},
	"ReplicaSet.apps":                     {observes: true, correct: replicaFailure, census: replicaCensus},
	"ReplicationController":               {observes: true, correct: replicationController, census: replicaCensus},
	"PodDisruptionBudget.policy":          {observes: true},
	"Job.batch":                           {correct: job, finished: jobFinished},
	"Pod":                                 {correct: pod, finished: podFinished},
	"Service":                             {correct: service},
	"PersistentVolumeClaim":               {correct: failedInPhase("Lost"), class: unboundClass},
	"PersistentVolume":                    {correct: failedInPhase("Failed")},
	"HorizontalPodAutoscaler.autoscaling": {correct: degradedWithout("AbleToScale")},
	"Node":                                {correct: degradedWithout("Ready")},
	"APIService.apiregistration.k8s.io":   {correct: degradedWithout("Available")},
	"CustomResourceDefinition.apiextensions.k8s.io": {},
}

func jobFinished(o object) bool {
	return o.condition("Complete").isTrue() || o.condition("Failed").isTrue()
}

func job(o object) finding {
	switch failed := o.condition("Failed"); {
	case failed.isTrue():
		return finding{v1alpha1.Failed, failed.String()}
	case jobFinished(o):
		return finding{}
	case o.flag("spec", "suspend"):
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
