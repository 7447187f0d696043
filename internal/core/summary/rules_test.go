package summary_test

import (
	"fmt"
	"testing"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/summary"
)

func fields(status map[string]any) map[string]any {
	delete(status, "conditions")
	delete(status, "observedGeneration")
	return status
}

func TestDefaults(t *testing.T) {
	for name, tc := range map[string]struct {
		kind, eu, us, want string
		usIs               v1alpha1.Health
	}{
		"Deployment": {deployment, `replicas: 2, readyReplicas: 2`, `replicas: 3, readyReplicas: 1, unavailableReplicas: 2`,
			`replicas: 5, readyReplicas: 3, unavailableReplicas: 2`, "Progressing"},
		"Deployment on a dead target": {deployment, `replicas: 2, readyReplicas: 2`, `replicas: 3, readyReplicas: 3`, `replicas: 5, readyReplicas: 2`, "Unreachable"},
		"StatefulSet": {"apps/v1 StatefulSet", `currentRevision: a, updateRevision: a`, `currentRevision: b, updateRevision: c`,
			`currentRevision: b, updateRevision: c`, "Progressing"},
		"DaemonSet":    {"apps/v1 DaemonSet", `numberReady: 1`, `numberReady: 4`, `numberReady: 5`, "Healthy"},
		"ReplicaSet":   {"apps/v1 ReplicaSet", `fullyLabeledReplicas: 1`, `fullyLabeledReplicas: 1`, `fullyLabeledReplicas: 2`, "Healthy"},
		"running Job":  {"batch/v1 Job", `succeeded: 1, startTime: b, completionTime: c`, `active: 1, startTime: a`, `succeeded: 1, active: 1, startTime: a`, "Progressing"},
		"finished Job": {"batch/v1 Job", `completionTime: c`, `completionTime: d`, `completionTime: d`, "Healthy"},
		"CronJob": {"batch/v1 CronJob", `lastScheduleTime: d, lastSuccessfulTime: d`, `lastScheduleTime: c, lastSuccessfulTime: a`,
			`lastScheduleTime: d, lastSuccessfulTime: a`, "Healthy"},
		"Service": {"v1 Service", `loadBalancer: {ingress: [{ip: a}]}`, `loadBalancer: {ingress: [{ip: b}, {ip: a}]}`,
			`loadBalancer: {ingress: [{ip: a}, {ip: b}]}`, "Unreachable"},
		"Ingress": {"networking.k8s.io/v1 Ingress", `loadBalancer: {}`, `loadBalancer: {ingress: [{ip: b}]}`, `loadBalancer: {ingress: [{ip: b}]}`, "Healthy"},
		"claim":   {"v1 PersistentVolumeClaim", `phase: Bound`, `phase: Pending`, `phase: Pending`, "Progressing"},
		"budget": {"policy/v1 PodDisruptionBudget", `currentHealthy: 2, disruptionsAllowed: 1`, `currentHealthy: 3, disruptionsAllowed: 2`,
			`currentHealthy: 2, disruptionsAllowed: 0`, "Unreachable"},
		"autoscaler": {"autoscaling/v2 HorizontalPodAutoscaler", `desiredReplicas: 2`, `desiredReplicas: 3`, `desiredReplicas: 5`, "Healthy"},
		"other kind": {widget, `replicas: 1, url: a`, `replicas: 1, url: b`, `replicas: 2`, "Healthy"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, fields(statusOf(source(tc.kind, ""), view("eu", "Healthy", tc.eu), view("us", tc.usIs, tc.us))), parse(tc.want))
		})
	}
}

func TestRules(t *testing.T) {
	for _, tc := range []struct {
		rule         summary.Rule
		eu, us, want string
	}{
		{summary.Sum, "replicas: 1", "replicas: 0.5", "replicas: 1.5"},
		{summary.Sum, "replicas: 9007199254740993", "replicas: many", "replicas: 9007199254740993"},
		{summary.Min, "replicas: 10", "replicas: 9", "replicas: 9"},
		{summary.Max, "replicas: 10", "replicas: 9.5", "replicas: 10"},
		{summary.Max, "replicas: []", "replicas: {}", ""},
		{summary.All, "replicas: true", "replicas: true", "replicas: true"},
		{summary.All, "replicas: true", "", "replicas: false"},
		{summary.Any, "replicas: false", "replicas: true", "replicas: true"},
		{summary.Promote, "", "replicas: 2", "replicas: 2"},
		{summary.None, "replicas: 1", "replicas: 2", ""},
	} {
		t.Run(fmt.Sprint(tc), func(t *testing.T) {
			expect(t, fields(summary.Status(summary.Input{
				Source: source(widget, ""),
				Views:  []summary.View{view("eu", "Healthy", tc.eu), view("us", "Healthy", tc.us)},
				Rules:  []summary.FieldRule{{Field: "status.replicas", Rule: tc.rule}},
			})), parse(tc.want))
		})
	}
}

func TestOneTargetIsSubjectToNoneAndToOutages(t *testing.T) {
	got := summary.Status(summary.Input{
		Source: source(deployment, ""),
		Views:  []summary.View{view("eu", "Unreachable", `replicas: 2, readyReplicas: 2, internal: x, conditions: [{type: Available, status: "True"}]`)},
		Rules:  []summary.FieldRule{{Field: "status.internal", Rule: summary.None}},
	})
	expect(t, conditions(got)["Available"]["status"], "Unknown")
	expect(t, fields(got), parse(`replicas: 2, readyReplicas: 0`))
}

func TestAHealthyTargetHidesNoFailingOne(t *testing.T) {
	for _, tc := range []struct {
		condition, eu, us string
		usIs              v1alpha1.Health
		want              string
	}{
		{"Ready", "True", "True", "Healthy", "True"},
		{"Ready", "True", "False", "Healthy", "False"},
		{"Ready", "False", "True", "Failed", "False"},
		{"Ready", "True", "", "Progressing", "Unknown"},
		{"Ready", "True", "True", "Unreachable", "Unknown"},
		{"Complete", "True", "", "Progressing", "Unknown"},
		{"Complete", "True", "True", "Unreachable", "True"},
		{"Failed", "", "True", "Failed", "True"},
		{"Degraded", "True", "False", "Progressing", "True"},
		{"NotReady", "False", "True", "Healthy", "True"},
		{"OutOfQuota", "False", "True", "Degraded", "True"},
		{"Replicated", "True", "False", "Degraded", "False"},
		{"Replicated", "True", "", "Progressing", "Unknown"},
	} {
		t.Run(fmt.Sprint(tc), func(t *testing.T) {
			report := func(status string) string {
				if status == "" {
					return ""
				}
				return fmt.Sprintf("conditions: [{type: %s, status: %q}]", tc.condition, status)
			}
			got := statusOf(source(widget, ""), view("eu", "Healthy", report(tc.eu)), view("us", tc.usIs, report(tc.us)))
			expect(t, conditions(got)[tc.condition]["status"], tc.want)
		})
	}
}
