package summary

import "slices"

// replicaCounts are also the rules of every kind that has no row in defaults.
var replicaCounts = []FieldRule{
	{Field: "status.replicas", Rule: Sum},
	{Field: "status.updatedReplicas", Rule: Sum},
	{Field: "status.readyReplicas", Rule: Sum, Live: true},
	{Field: "status.availableReplicas", Rule: Sum, Live: true},
}

// An unreachable API server does not mean that its load balancer is down, so addresses stay.
var addresses = []FieldRule{{Field: "status.loadBalancer.ingress", Rule: Union}}

var defaults = map[string][]FieldRule{
	"Deployment.apps": slices.Concat(replicaCounts, []FieldRule{
		{Field: "status.unavailableReplicas", Rule: Sum},
		{Field: "status.terminatingReplicas", Rule: Sum},
	}),
	"StatefulSet.apps": slices.Concat(replicaCounts, []FieldRule{
		{Field: "status.currentReplicas", Rule: Sum},
		{Field: "status.currentRevision", Rule: Promote},
		{Field: "status.updateRevision", Rule: Promote},
	}),
	"ReplicaSet.apps": slices.Concat(replicaCounts, []FieldRule{
		{Field: "status.fullyLabeledReplicas", Rule: Sum},
		{Field: "status.terminatingReplicas", Rule: Sum},
	}),
	"DaemonSet.apps": {
		{Field: "status.desiredNumberScheduled", Rule: Sum},
		{Field: "status.currentNumberScheduled", Rule: Sum},
		{Field: "status.updatedNumberScheduled", Rule: Sum},
		{Field: "status.numberMisscheduled", Rule: Sum},
		{Field: "status.numberUnavailable", Rule: Sum},
		{Field: "status.numberReady", Rule: Sum, Live: true},
		{Field: "status.numberAvailable", Rule: Sum, Live: true},
	},
	"Job.batch": {
		{Field: "status.active", Rule: Sum},
		{Field: "status.succeeded", Rule: Sum},
		{Field: "status.failed", Rule: Sum},
		{Field: "status.terminating", Rule: Sum},
		{Field: "status.ready", Rule: Sum, Live: true},
		{Field: "status.startTime", Rule: Min},
		{Field: "status.completionTime", Rule: Max, Everywhere: true},
	},
	"CronJob.batch": {
		{Field: "status.active", Rule: Union},
		{Field: "status.lastScheduleTime", Rule: Max},
		{Field: "status.lastSuccessfulTime", Rule: Min, Everywhere: true},
	},
	"Service":                   addresses,
	"Ingress.networking.k8s.io": addresses,
	"PersistentVolumeClaim": {
		{Field: "status.phase", Rule: Promote, Everywhere: true},
		{Field: "status.capacity", Rule: Promote},
		{Field: "status.accessModes", Rule: Union},
	},
	"PodDisruptionBudget.policy": {
		{Field: "status.expectedPods", Rule: Sum},
		{Field: "status.desiredHealthy", Rule: Sum},
		{Field: "status.currentHealthy", Rule: Sum, Live: true},
		{Field: "status.disruptionsAllowed", Rule: Min, Live: true},
	},
	"HorizontalPodAutoscaler.autoscaling": {
		{Field: "status.currentReplicas", Rule: Sum},
		{Field: "status.desiredReplicas", Rule: Sum},
		{Field: "status.currentCPUUtilizationPercentage", Rule: Max},
		{Field: "status.lastScaleTime", Rule: Max},
	},
}

func rulesFor(kind string, overrides []FieldRule) []FieldRule {
	rules, ok := defaults[kind]
	if !ok {
		rules = replicaCounts
	}
	rules = slices.Clone(rules)
	for _, o := range overrides {
		if i := slices.IndexFunc(rules, func(r FieldRule) bool { return r.Field == o.Field }); i >= 0 {
			o.Live = o.Live || rules[i].Live // a fact about the field, whatever its rule
			rules[i] = o
		} else {
			rules = append(rules, o)
		}
	}
	return rules
}
