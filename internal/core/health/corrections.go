package health

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// corrections has a row for each built-in kind that kstatus does not know or misjudges. A built-in
// kind with no row, such as an Ingress, is Healthy once it exists: many clusters have nothing that
// fills in its status.
var corrections = map[string]knowledge{
	"Deployment.apps": {observes: true, census: deploymentCensus, signs: []sign{
		failed(states("Progressing", func(c condition) bool { return c.reason == "ProgressDeadlineExceeded" })),
		replicaFailure,
		// A pause replaces the condition by which kstatus knows that a rollout has ended.
		progressing(pausedMidway, paused),
		healthy(worded("The Deployment is paused", paused)),
	}},
	// Under OnDelete, kstatus does not look at the Pods.
	"StatefulSet.apps":           {observes: true, census: statefulSetCensus, signs: []sign{progressing(tooFewReady, is("spec.updateStrategy.type", "OnDelete"))}},
	"DaemonSet.apps":             {observes: true, census: daemonSetCensus},
	"ReplicaSet.apps":            {observes: true, census: replicaCensus, signs: []sign{replicaFailure}},
	"ReplicationController":      {observes: true, census: replicaCensus, signs: []sign{replicaFailure, progressing(tooFewReady)}},
	"PodDisruptionBudget.policy": {observes: true},
	"Job.batch": {finished: jobFinished, signs: []sign{
		failed(states("Failed", condition.isTrue)),
		healthy(worded("The Job is suspended", is("spec.suspend", "true")), jobUnfinished),
		progressing(jobUnfinished),
	}},
	"Pod": {finished: podFinished, signs: []sign{
		failed(inPhase("Failed")),
		// For this kstatus goes by the clock, and nothing would wake us when its answer changes.
		degraded(says("PodScheduled", "False", "Unschedulable"), not(inPhase("Succeeded"))),
	}},
	"Service":                             {signs: []sign{progressing(unaddressed, is("spec.type", "LoadBalancer"))}},
	"PersistentVolumeClaim":               {signs: []sign{failed(inPhase("Lost"))}, class: unboundClass},
	"PersistentVolume":                    {signs: []sign{failed(inPhase("Failed"))}},
	"HorizontalPodAutoscaler.autoscaling": {signs: []sign{degraded(states("AbleToScale", condition.isUntrue))}},
	"Node":                                {signs: []sign{degraded(states("Ready", condition.isUntrue))}},
	"APIService.apiregistration.k8s.io":   {signs: []sign{degraded(states("Available", condition.isUntrue))}},
	"CustomResourceDefinition.apiextensions.k8s.io": {},
}

var (
	// replicaFailure is how a quota or an admission policy shows, which no waiting will cure.
	replicaFailure = degraded(states("ReplicaFailure", condition.isTrue))
	paused         = is("spec.paused", "true")
)

func inPhase(phase string) clue { return worded("Its phase is "+phase, is("status.phase", phase)) }

func pausedMidway(o object) (string, bool) {
	c, updated := replicaCensus(o), o.count("status", "updatedReplicas")
	return fmt.Sprintf("The Deployment is paused. Updated: %d/%d, available: %d/%[2]d", updated, c.wanted, c.available),
		updated != c.wanted || c.existing != c.wanted || c.available < c.wanted
}

func tooFewReady(o object) (string, bool) {
	ready, want := o.count("status", "readyReplicas"), o.count("spec", "replicas")
	return fmt.Sprintf("Ready: %d/%d", ready, want), ready < want
}

func jobFinished(o object) bool {
	return o.condition("Complete").isTrue() || o.condition("Failed").isTrue()
}

func jobUnfinished(o object) (string, bool) {
	return fmt.Sprintf("The Job has not finished. Active: %d, succeeded: %d, failed: %d",
		o.count("status", "active"), o.count("status", "succeeded"), o.count("status", "failed")), !jobFinished(o)
}

func podFinished(o object) bool {
	phase := o.text("status", "phase")
	return phase == "Succeeded" || phase == "Failed"
}

func unaddressed(o object) (string, bool) {
	return "The load balancer has no address yet", len(o.items("status", "loadBalancer", "ingress")) == 0
}

// unboundClass returns the StorageClass of a pending claim for which nobody has begun to find a volume.
func unboundClass(o object) string {
	annotation := func(key string) string { return o.text("metadata", "annotations", key) }
	begun := cmp.Or(o.text("spec", "volumeName"), annotation("volume.kubernetes.io/selected-node"),
		annotation("volume.kubernetes.io/storage-provisioner"), annotation("volume.beta.kubernetes.io/storage-provisioner"))
	if begun != "" || o.text("status", "phase") != string(corev1.ClaimPending) {
		return ""
	}
	return cmp.Or(annotation(corev1.BetaStorageClassAnnotation), o.text("spec", "storageClassName"))
}
