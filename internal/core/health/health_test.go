package health_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/health"
)

const (
	deployment = "apps/v1 Deployment"
	job        = "batch/v1 Job"
	widget     = "example.com/v1 Widget"

	rolledOut = `spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2,
		availableReplicas: 2, conditions: [{type: Available, status: "True"}]}`
	deleted = `metadata: {generation: 3, deletionTimestamp: "2026-01-01T00:00:00Z"}, `
)

// object is at generation 2, unless its fields have metadata.
func object(t *testing.T, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	if obj.Object["metadata"] == nil {
		obj.SetGeneration(2)
	}
	apiVersion, kind, _ := strings.Cut(kind, " ")
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	return obj
}

func ready(status, more string) string {
	return fmt.Sprintf(`status: {conditions: [{type: Ready, status: %q, %s}]}`, status, more)
}

func TestBuiltInJudgement(t *testing.T) {
	for name, tc := range map[string]struct {
		kind, fields               string
		noStatus, unseen, finished bool
		want                       v1alpha1.Health
	}{
		"ConfigMap":                  {kind: "v1 ConfigMap", noStatus: true, want: "Healthy"},
		"Ingress with no controller": {kind: "networking.k8s.io/v1 Ingress", fields: `status: {loadBalancer: {}}`, want: "Healthy"},
		"quota with no status":       {kind: "v1 ResourceQuota", want: "Healthy"},
		"CronJob that never ran":     {kind: "batch/v1 CronJob", want: "Healthy"},
		"Deployment rolled out":      {kind: deployment, fields: rolledOut, want: "Healthy"},
		"Deployment just created":    {kind: deployment, fields: `spec: {replicas: 0}`, unseen: true, want: "Progressing"},
		"Deployment just changed":    {kind: deployment, fields: `metadata: {generation: 3}, ` + rolledOut, unseen: true, want: "Progressing"},
		"Deployment short of pods":   {kind: deployment, fields: `spec: {replicas: 2}, status: {observedGeneration: 2}`, want: "Progressing"},
		"Deployment over its quota": {kind: deployment, want: "Degraded",
			fields: `status: {observedGeneration: 2, conditions: [{type: ReplicaFailure, status: "True"}]}`},
		"Deployment past its deadline": {kind: deployment, want: "Failed", fields: `status: {observedGeneration: 2, conditions: [
			{type: ReplicaFailure, status: "True"}, {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}`},
		"OnDelete StatefulSet short of pods": {kind: "apps/v1 StatefulSet", want: "Progressing",
			fields: `spec: {replicas: 1, updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2}`},
		"ReplicationController short of pods": {kind: "v1 ReplicationController", want: "Progressing",
			fields: `spec: {replicas: 1}, status: {observedGeneration: 2}`},
		"Job running":   {kind: job, fields: `status: {active: 1, startTime: "2026-01-01T00:00:00Z"}`, want: "Progressing"},
		"Job suspended": {kind: job, fields: `spec: {suspend: true}`, want: "Healthy"},
		"Job failed":    {kind: job, fields: `status: {conditions: [{type: Failed, status: "True"}]}`, finished: true, want: "Failed"},
		"Job complete and being removed": {kind: job, finished: true, want: "Healthy",
			fields: deleted + `status: {conditions: [{type: Complete, status: "True"}]}`},
		"Pod failed":    {kind: "v1 Pod", fields: `status: {phase: Failed}`, finished: true, want: "Failed"},
		"Pod succeeded": {kind: "v1 Pod", fields: `status: {phase: Succeeded, observedGeneration: 1}`, finished: true, want: "Healthy"},
		"Pod unschedulable": {kind: "v1 Pod", want: "Degraded",
			fields: `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`},
		"Pod in an unknown phase":  {kind: "v1 Pod", fields: `status: {phase: Unknown}`, want: "Degraded"},
		"Service":                  {kind: "v1 Service", fields: `status: {loadBalancer: {}}`, want: "Healthy"},
		"LoadBalancer, no address": {kind: "v1 Service", fields: `spec: {type: LoadBalancer, clusterIP: 10.0.0.1}`, want: "Progressing"},
		"LoadBalancer with address": {kind: "v1 Service", want: "Healthy",
			fields: `spec: {type: LoadBalancer, clusterIP: 10.0.0.1}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`},
		"claim pending": {kind: "v1 PersistentVolumeClaim", fields: `status: {phase: Pending}`, want: "Progressing"},
		"claim lost":    {kind: "v1 PersistentVolumeClaim", fields: `status: {phase: Lost}`, want: "Failed"},
		"autoscaler with nothing to scale": {kind: "autoscaling/v2 HorizontalPodAutoscaler", want: "Degraded",
			fields: `status: {conditions: [{type: AbleToScale, status: "False"}]}`},
		"CRD established": {kind: "apiextensions.k8s.io/v1 CustomResourceDefinition", want: "Healthy",
			fields: `status: {conditions: [{type: Established, status: "True"}]}`},
		"being deleted":                 {kind: "v1 ConfigMap", fields: deleted, noStatus: true, want: "Progressing"},
		"custom with no subresource":    {kind: widget, noStatus: true, want: "Healthy"},
		"custom with a status in line":  {kind: widget, fields: ready("True", "observedGeneration: 1"), noStatus: true, want: "Healthy"},
		"custom with no status yet":     {kind: widget, unseen: true, want: "Progressing"},
		"custom with no conditions":     {kind: widget, fields: `status: {phase: Up}`, want: "Healthy"},
		"custom with a text generation": {kind: widget, fields: `status: {observedGeneration: abc}`, want: "Healthy"},
		"custom Ready":                  {kind: widget, fields: ready("True", "observedGeneration: 2"), want: "Healthy"},
		"custom Ready a generation ago": {kind: widget, fields: ready("True", "observedGeneration: 1"), unseen: true, want: "Progressing"},
		"custom on its way":             {kind: widget, fields: ready("False", "reason: Creating"), want: "Progressing"},
		"custom unsure":                 {kind: widget, fields: ready("Unknown", "reason: Odd"), want: "Progressing"},
		"custom not Ready":              {kind: widget, fields: ready("False", "reason: Unavailable"), want: "Degraded"},
		"custom failed by its reason":   {kind: widget, fields: ready("False", "reason: InstallFailed"), want: "Failed"},
		"custom failed by its severity": {kind: widget, fields: ready("False", "severity: Error"), want: "Failed"},
		"custom stalled":                {kind: widget, fields: `status: {conditions: [{type: Stalled, status: "True"}]}`, want: "Failed"},
		"custom with only old conditions": {kind: widget, unseen: true, want: "Progressing",
			fields: `status: {conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			got := (*health.Rule)(nil).Judge(object(t, tc.kind, tc.fields), !tc.noStatus)
			if got.Health != tc.want || got.Seen == tc.unseen || got.Finished != tc.finished || got.Message == "" {
				t.Errorf("got %+v, want %s, seen %t, finished %t", got, tc.want, !tc.unseen, tc.finished)
			}
		})
	}
}

func judge(t *testing.T, current, failed string, obj *unstructured.Unstructured) health.Verdict {
	t.Helper()
	rule, err := health.Compile("health", &v1alpha1.HealthExpressions{Current: current, Failed: failed})
	if err != nil {
		t.Fatal(err)
	}
	return rule.Judge(obj, true)
}

func TestExpressions(t *testing.T) {
	const up, down = `object.status.phase == "Up"`, `object.status.error != ""`
	for name, tc := range map[string]struct {
		current, failed, fields string
		unseen                  bool
		want                    v1alpha1.Health
	}{
		"current is true":                  {current: up, failed: down, fields: `status: {phase: Up}`, want: "Healthy"},
		"neither is true":                  {current: up, failed: down, fields: `status: {phase: Down}`, want: "Progressing"},
		"failed is asked first":            {current: up, failed: down, fields: `status: {phase: Up, error: x}`, want: "Failed"},
		"no status yet":                    {current: up, failed: down, unseen: true, want: "Progressing"},
		"a status that will never come":    {current: "true", want: "Healthy"},
		"an earlier generation":            {current: up, fields: `status: {phase: Up, observedGeneration: 1}`, unseen: true, want: "Progressing"},
		"failed alone leaves the rest":     {failed: down, fields: ready("True", ""), want: "Healthy"},
		"current overrules the built-in":   {current: "true", fields: ready("False", "reason: Failed"), want: "Healthy"},
		"current cannot be evaluated":      {current: `object.status.phase > 1`, fields: `status: {phase: Up}`, want: "Degraded"},
		"a broken failed is not passed by": {current: up, failed: `object.status.phase > 1`, fields: `status: {phase: Up}`, want: "Degraded"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := judge(t, tc.current, tc.failed, object(t, widget, tc.fields)); got.Health != tc.want || got.Seen == tc.unseen {
				t.Errorf("got %+v, want %s, seen %t", got, tc.want, !tc.unseen)
			}
		})
	}
}

func TestCompile(t *testing.T) {
	if rule, err := health.Compile("health", nil); rule != nil || err != nil {
		t.Errorf("got %v, %v for no expressions", rule, err)
	}
	_, err := health.Compile("spec.resources[0].health", &v1alpha1.HealthExpressions{Current: "1 +", Failed: `"text"`})
	for _, field := range []string{"spec.resources[0].health.current", "spec.resources[0].health.failed"} {
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%v does not name %s", err, field)
		}
	}
}

func TestAnErrorQuotesNoSecretValue(t *testing.T) {
	got := judge(t, `object.data[object.data.password] == ""`, "", object(t, "v1 Secret", `data: {password: aHVudGVyMg}`))
	if got.Health == v1alpha1.Healthy || strings.Contains(got.Message, "aHVudGVyMg") {
		t.Errorf("got %+v", got)
	}
}

func TestMessagesAreBoundedAndIgnoreFreeText(t *testing.T) {
	objects := []*unstructured.Unstructured{object(t, widget, ""), object(t, deployment, ""), object(t, job, ""), object(t, "v1 Pod", "")}
	rapid.Check(t, func(t *rapid.T) {
		obj := rapid.SampledFrom(objects).Draw(t, "object")
		c := map[string]any{
			"type":   rapid.SampledFrom([]string{"Ready", "Stalled", "Reconciling", "Failed", "ReplicaFailure"}).Draw(t, "type"),
			"status": rapid.SampledFrom([]string{"True", "False", "Unknown"}).Draw(t, "status"),
			"reason": strings.Repeat(rapid.String().Draw(t, "reason"), 50),
		}
		obj.Object["status"] = map[string]any{"observedGeneration": int64(2), "conditions": []any{c}}
		before := (*health.Rule)(nil).Judge(obj, true)
		c["message"] = rapid.String().Draw(t, "message")
		if after := (*health.Rule)(nil).Judge(obj, true); after != before || len(after.Message) > 256 || !utf8.ValidString(after.Message) {
			t.Fatalf("got %+v, and then %+v", before, after)
		}
	})
}

func TestAnErrorThatQuotesAValueIsNoMissingField(t *testing.T) {
	rule, err := health.Compile("health", &v1alpha1.HealthExpressions{Failed: "'a'.matches(object.status.pattern)"})
	if err != nil {
		t.Fatal(err)
	}
	got := rule.Judge(object(t, "example.com/v1 Widget", `status: {pattern: "(no such key"}`), true)
	if got.Health != v1alpha1.Degraded {
		t.Errorf("got %+v, want Degraded", got)
	}
}
