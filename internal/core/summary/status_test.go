package summary_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/summary"
)

const (
	deployment = "apps/v1 Deployment"
	widget     = "example.com/v1 Widget"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func parse(fields string) map[string]any {
	var m map[string]any
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &m); err != nil {
		panic(err)
	}
	return m
}

// source is at generation 7, in a workspace.
func source(kind, fields string) *unstructured.Unstructured {
	obj := onCluster(kind, fields)
	obj.SetAnnotations(map[string]string{"kcp.io/cluster": "2x9k"})
	return obj
}

// onCluster is like source, on a Kubernetes hub.
func onCluster(kind, fields string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: parse(fields)}
	apiVersion, kind, _ := strings.Cut(kind, " ")
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetGeneration(7)
	return obj
}

func view(target string, health v1alpha1.Health, status string) summary.View {
	return summary.View{Target: target, Health: health, Current: true, Status: parse(status)}
}

func lagging(v summary.View) summary.View {
	v.Current = false
	return v
}

func statusOf(src *unstructured.Unstructured, views ...summary.View) map[string]any {
	return summary.Status(summary.Input{Source: src, Views: views, Now: now})
}

func conditions(status map[string]any) map[string]map[string]any {
	byType := map[string]map[string]any{}
	list, _ := status["conditions"].([]any)
	for _, item := range list {
		c := item.(map[string]any)
		byType[c["type"].(string)] = c
	}
	return byType
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOneTargetIsPromoted(t *testing.T) {
	got := statusOf(source(widget, ""), view("eu", "Healthy", `url: a, observedGeneration: 2,
		parents: [{conditions: [{type: Accepted, observedGeneration: 2}]}], conditions: [
		{type: Ready, status: "True", observedGeneration: 2, severity: Info}, {type: Old, status: "True", observedGeneration: 1},
		{type: target.syncset.dev/downstream, status: "True"}]`))
	const ours = `status: "True", reason: Healthy, observedGeneration: 7, lastTransitionTime: "2026-01-01T00:00:00Z"`
	expect(t, got, parse(`url: a, observedGeneration: 7,
		parents: [{conditions: [{type: Accepted, observedGeneration: 7}]}], conditions: [
		{type: Ready, status: "True", observedGeneration: 7, severity: Info}, {type: Old, status: "True", observedGeneration: 6},
		{type: syncset.dev/Healthy, message: Healthy on 1 of 1 targets, `+ours+`}, {type: target.syncset.dev/eu, message: "", `+ours+`}]`))
}

func TestPromotedSummarizedPromotedCleared(t *testing.T) {
	src := source(deployment, "")
	eu := view("eu", "Healthy", `replicas: 2, collisionCount: 1, conditions: [{type: Available, status: "True"}]`)
	var previous []summary.View
	for _, step := range []struct {
		views                []summary.View
		replicas, collisions any
		conditions           int
	}{
		{[]summary.View{eu}, int64(2), int64(1), 3},
		{[]summary.View{eu, view("us", "Healthy", `replicas: 3`)}, int64(5), nil, 4},
		{[]summary.View{eu}, int64(2), int64(1), 3},
		{},
	} {
		got := summary.Status(summary.Input{Source: src, Views: step.views, Previous: previous, Now: now})
		expect(t, []any{got["replicas"], got["collisionCount"], len(conditions(got))}, []any{step.replicas, step.collisions, step.conditions})
		src.Object["status"], previous = got, step.views
	}
	expect(t, src.Object["status"], map[string]any{})
	expect(t, statusOf(source(deployment, "")), map[string]any(nil))
}

func TestObservedGenerationWaitsForEveryTarget(t *testing.T) {
	eu := view("eu", "Healthy", `observedGeneration: 9, conditions: [{type: Ready, status: "True", observedGeneration: 9}]`)
	us := eu
	us.Target = "us"
	for stored, want := range map[string]any{"": nil, "observedGeneration: 5": int64(5), "observedGeneration: 12": int64(0)} {
		got := statusOf(source(widget, "status: {"+stored+"}"), eu, lagging(us))
		expect(t, got["observedGeneration"], want)
		expect(t, conditions(got)["Ready"]["observedGeneration"], int64(6))
		expect(t, conditions(got)[v1alpha1.ConditionHealthy]["reason"], "Progressing")
	}
	us.Health = v1alpha1.Failed
	expect(t, statusOf(source(widget, ""), eu, us)["observedGeneration"], int64(7))
}

func TestOtherWritersKeepTheirPart(t *testing.T) {
	const stored = `status: {note: theirs, url: ours, conditions: [{type: Ready, status: "True"}, {type: Audited, status: "True"}]}`
	audited := `conditions: [{type: Audited, status: "True"}]`
	t.Run("by managed fields", func(t *testing.T) {
		got := statusOf(source(widget, stored+`, metadata: {managedFields: [
			{manager: syncset/hub, fieldsV1: {"f:status": {"f:url": {}, "f:conditions": {'k:{"type":"Ready"}': {}}}}},
			{manager: auditor, fieldsV1: {"f:status": {"f:note": {}, "f:conditions": {'k:{"type":"Audited"}': {}}}}}]}`))
		expect(t, got, parse("note: theirs, "+audited))
	})
	t.Run("by the previous views", func(t *testing.T) {
		previous := []summary.View{view("eu", "Healthy", `conditions: [{type: Ready, status: "True"}]`)}
		expect(t, summary.Status(summary.Input{Source: source(widget, stored), Previous: previous}), parse(audited))
	})
	t.Run("when they own the status", func(t *testing.T) {
		src := source(widget, stored)
		views := []summary.View{view("eu", "Failed", `url: other, conditions: [{type: Ready, status: "False"}]`)}
		got := summary.Status(summary.Input{Source: src, Views: views, ConditionsOnly: true})
		expect(t, conditions(got)["target.syncset.dev/eu"]["reason"], "Failed")
		src.Object["status"] = got
		expect(t, summary.Status(summary.Input{Source: src, ConditionsOnly: true}), parse(stored)["status"])
	})
}

func TestOnlyTheWorstTargetsGetConditions(t *testing.T) {
	var views []summary.View
	for i := range 30 {
		views = append(views, view(fmt.Sprintf("t%02d", i), "Healthy", ""))
	}
	views[29].Health, views[29].Message = v1alpha1.Failed, strings.Repeat("é", 5000)
	got := conditions(statusOf(source(widget, ""), views...))
	expect(t, len(got), 17)
	expect(t, got["target.syncset.dev/t29"]["reason"], "Failed")
	if m := got[v1alpha1.ConditionHealthy]["message"].(string); len(m) > 1024 || !strings.HasPrefix(m, "Healthy on 29 of 30 targets; Failed on t29: é") {
		t.Errorf("the message is %q", m)
	}
}

func TestATransitionTimeFollowsTheStatus(t *testing.T) {
	src := source(widget, "")
	for hour, step := range []struct {
		health v1alpha1.Health
		since  string
	}{{"Progressing", "00"}, {"Failed", "00"}, {"Healthy", "02"}} {
		got := summary.Status(summary.Input{Source: src, Views: []summary.View{view("eu", step.health, "")}, Now: now.Add(time.Duration(hour) * time.Hour)})
		expect(t, conditions(got)[v1alpha1.ConditionHealthy]["lastTransitionTime"], "2026-01-01T"+step.since+":00:00Z")
		src.Object["status"] = got
	}
}

func TestWhatTheHubDropsOrAddsIsNoChange(t *testing.T) {
	const ours = `status: "True", reason: Healthy, lastTransitionTime: "2025-01-01T00:00:00Z", lastUpdateTime: null`
	src := source("v1 Service", `status: {loadBalancer: {}, conditions: [
		{type: syncset.dev/Healthy, message: Healthy on 1 of 1 targets, `+ours+`}, {type: target.syncset.dev/eu, `+ours+`}]}`)
	expect(t, statusOf(src, view("eu", "Healthy", "")), src.Object["status"])
}

func TestConditionsThatAreSomethingElseAreLeftAlone(t *testing.T) {
	got := statusOf(source(widget, ""), view("eu", "Healthy", `conditions: [wet, windy]`))
	expect(t, got, parse(`observedGeneration: 7, conditions: [wet, windy]`))
}
