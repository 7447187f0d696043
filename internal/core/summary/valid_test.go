package summary_test

import (
	"maps"
	"slices"
	"testing"

	"syncset.dev/syncset/internal/core/summary"
)

const (
	job      = "batch/v1 Job"
	running  = `active: 1, ready: 1, startTime: t1`
	failed   = `failed: 1, startTime: t2, conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]`
	complete = `succeeded: 1, startTime: t2, completionTime: t3, conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]`
)

func trueConditions(status map[string]any) []string {
	all := conditions(summary.WithoutOurConditions(status))
	maps.DeleteFunc(all, func(_ string, c map[string]any) bool { return c["status"] != "True" })
	return slices.Sorted(maps.Keys(all))
}

func TestASummaryPassesTheValidationOfItsKind(t *testing.T) {
	failure, success := []string{"Failed", "FailureTarget"}, []string{"Complete", "SuccessCriteriaMet"}
	for name, tc := range map[string]struct {
		kind, spec, stored string
		targets            []string
		want               string
		holding            []string
	}{
		"a Job that fails and runs":          {job, ``, ``, []string{failed, running}, `failed: 1, startTime: t1`, failure},
		"a Job that fails and completes":     {job, ``, ``, []string{failed, complete}, `failed: 1, succeeded: 1, startTime: t2`, failure},
		"a Job that completes and runs":      {job, ``, ``, []string{complete, running}, `active: 1, ready: 1, succeeded: 1, startTime: t1`, nil},
		"a complete Job on one more target":  {job, ``, complete, []string{complete, running}, `succeeded: 1, startTime: t2, completionTime: t3`, success},
		"a complete Job that fails later":    {job, ``, complete, []string{complete, failed}, `succeeded: 1, failed: 1, startTime: t2, completionTime: t3`, success},
		"a failed Job that leaves a target":  {job, ``, failed, []string{complete}, `succeeded: 1, failed: 1, startTime: t2`, failure},
		"a failed Job that leaves them all":  {job, ``, failed, nil, `failed: 1, startTime: t2`, failure},
		"a Job on an older cluster":          {job, ``, ``, []string{`conditions: [{type: Failed, status: "True", lastTransitionTime: t4}]`}, `startTime: t4`, failure},
		"a StatefulSet on one more target":   {"apps/v1 StatefulSet", ``, `collisionCount: 0`, []string{`replicas: 1, collisionCount: 0`, `replicas: 1`}, `replicas: 2, collisionCount: 0`, nil},
		"a load balancer on the target only": {"v1 Service", `type: ClusterIP`, ``, []string{`loadBalancer: {ingress: [{ip: a}]}`}, ``, nil},
		"a load balancer":                    {"v1 Service", `type: LoadBalancer`, ``, []string{`loadBalancer: {ingress: [{ip: a}]}`}, `loadBalancer: {ingress: [{ip: a}]}`, nil},
		"fewer replicas than are stated": {deployment, `replicas: 3`, ``, []string{`replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1`},
			`replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			in := summary.Input{Source: onCluster(tc.kind, "spec: {"+tc.spec+"}, status: {"+tc.stored+"}"), Previous: []summary.View{view("a", "Healthy", tc.stored)}, Now: now}
			for i, status := range tc.targets {
				in.Views = append(in.Views, view(string(rune('a'+i)), "Healthy", status))
			}
			got := summary.Status(in)
			in.Source.Object["status"], in.Previous = got, in.Views
			expect(t, summary.Status(in), got)
			expect(t, trueConditions(got), tc.holding)
			expect(t, fields(got), parse(tc.want))
		})
	}
}

func TestAJobInAWorkspaceCanRunAgain(t *testing.T) {
	got := summary.Status(summary.Input{
		Source: source(job, "status: {"+failed+"}"), Previous: []summary.View{view("eu", "Failed", failed)}, Views: []summary.View{view("eu", "Progressing", running)},
	})
	expect(t, trueConditions(got), []string(nil))
	expect(t, fields(got), parse(running))
}

func TestFallbacksComeCloserToWhatOneTargetReports(t *testing.T) {
	fallbacks := summary.Fallbacks(summary.Input{
		Source: source(widget, ""),
		Views:  []summary.View{view("eu", "Healthy", `replicas: 1, phase: Up, url: a, key: k`), view("us", "Degraded", `replicas: 2, phase: Down`), view("ap", "Failed", ``)},
		Rules:  []summary.FieldRule{{Field: "status.key", Rule: summary.None}},
	})
	var got []map[string]any
	for _, in := range fallbacks {
		got = append(got, fields(summary.Status(in)))
	}
	expect(t, got, []map[string]any{parse(`replicas: 3, phase: Down, url: a`), parse(`replicas: 2, phase: Down`)})
}
