package kinds

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"syncset.dev/syncset/api/v1alpha1"
)

type column = apiextensionsv1.CustomResourceColumnDefinition

func count(name, path string) column { return column{Name: name, Type: typeInteger, JSONPath: path} }

func text(name, path string) column { return column{Name: name, Type: typeString, JSONPath: path} }

var (
	desired  = count("Desired", ".spec.replicas")
	ready    = count("Ready", ".status.readyReplicas")
	upToDate = count("Up-to-date", ".status.updatedReplicas")
	phase    = text("Status", ".status.phase")
	class    = text("StorageClass", ".spec.storageClassName")
)

// builtinColumns stand in for the columns that a cluster computes in code.
var builtinColumns = map[string][]column{
	"Deployment.apps":  {desired, ready, upToDate, count("Available", ".status.availableReplicas")},
	"StatefulSet.apps": {desired, ready, upToDate},
	"ReplicaSet.apps":  {desired, count("Current", ".status.replicas"), ready},
	"DaemonSet.apps": {
		count("Desired", ".status.desiredNumberScheduled"), count("Ready", ".status.numberReady"),
		count("Up-to-date", ".status.updatedNumberScheduled"), count("Available", ".status.numberAvailable"),
	},
	"Job.batch": {count("Active", ".status.active"), count("Succeeded", ".status.succeeded"), count("Failed", ".status.failed")},
	"CronJob.batch": {
		text("Schedule", ".spec.schedule"),
		{Name: "Suspend", Type: "boolean", JSONPath: ".spec.suspend"},
		{Name: "Last schedule", Type: "date", JSONPath: ".status.lastScheduleTime"},
	},
	"Pod": {phase},
	"Service": {
		text("Type", ".spec.type"), text("External-IP", ".status.loadBalancer.ingress[0].ip"), count("Port", ".spec.ports[0].port"),
	},
	"PersistentVolumeClaim": {phase, text("Capacity", ".status.capacity.storage"), class},
	"PersistentVolume":      {phase, text("Capacity", ".spec.capacity.storage"), class},
	"Ingress.networking.k8s.io": {
		text("Class", ".spec.ingressClassName"), text("Host", ".spec.rules[0].host"), text("Address", ".status.loadBalancer.ingress[0].ip"),
	},
	"HorizontalPodAutoscaler.autoscaling": {
		text("Reference", ".spec.scaleTargetRef.name"), count("Min", ".spec.minReplicas"),
		count("Max", ".spec.maxReplicas"), count("Replicas", ".status.currentReplicas"),
	},
	"PodDisruptionBudget.policy": {
		text("Min available", ".spec.minAvailable"), text("Max unavailable", ".spec.maxUnavailable"),
		count("Allowed disruptions", ".status.disruptionsAllowed"),
	},
}

// columns returns the printer columns of a kind whose CRD, if it has one, could not be read.
func columns(kind served) []column {
	all := slices.Clone(builtinColumns[kind.gvk.GroupKind().String()])
	if kind.status {
		all = append(all, text("Health", `.status.conditions[?(@.type=="`+v1alpha1.ConditionHealthy+`")].reason`))
	}
	return append(all, column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"})
}
