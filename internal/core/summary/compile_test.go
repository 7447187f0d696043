package summary_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/summary"
)

func annotated(text string) map[string]string {
	return map[string]string{v1alpha1.AnnotationSummarize: text}
}

// rules parses the items of a YAML list, by way of the annotation.
func rules(items ...string) []summary.FieldRule {
	text, _ := json.Marshal(parse("rules: [" + strings.Join(items, ",") + "]")["rules"])
	compiled, err := summary.Parse(annotated(string(text)))
	if err != nil {
		panic(err)
	}
	return compiled
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	const sum = `{"field": "status.a", "rule": "Sum"}`
	for _, tc := range []struct{ text, want string }{
		{``, "write JSON such as"},
		{sum, "write JSON such as"},
		{`[{"field": "status.a", "rules": "Sum"}]`, `unknown field "[0].rules"`},
		{`[` + strings.Repeat(sum+",", 64) + sum + `]`, "more than 64 rules"},
		{`[` + sum + `, {"field": "spec.a", "rule": "Sum"}]`, `[1].field: "spec.a" is not in the status`},
		{`[{"field": "status..a", "rule": "Sum"}]`, "is not in the status"},
		{`[{"field": "status.a"}]`, "either a rule or an expression"},
		{`[{"field": "status.a", "rule": "Sum", "expression": "1"}]`, "either a rule or an expression"},
		{`[{"field": "status.a", "rule": "sum"}]`, `[0].rule: "sum" is unknown`},
		{`[{"field": "status.a", "rule": "Sum", "target": "eu"}]`, "only Promote takes a target"},
		{`[{"field": "status", "rule": "Sum"}]`, "cannot combine status;"},
		{`[{"field": "status", "expression": "{}"}]`, "cannot combine status;"},
		{`[{"field": "status.conditions", "rule": "Union"}]`, "cannot combine status.conditions"},
		{`[{"field": "status.observedGeneration", "rule": "Max"}]`, "always the source's own"},
		{`[{"field": "status.a", "expression": "target"}]`, "[0].expression: line 1"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := summary.Parse(annotated(tc.text))
			if got := fmt.Sprint(err); !strings.HasPrefix(got, "the annotation syncset.dev/summarize") || !strings.Contains(got, tc.want) {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestGivenRules(t *testing.T) {
	eu := view("eu", "Healthy", `replicas: 1, url: a, db: {key: 1, size: 1}`)
	us := view("us", "Degraded", `replicas: 2, url: b, db: {key: 2, size: 2}`)
	for name, tc := range map[string]struct{ rules, one, two string }{
		"promote the least healthy": {`{field: status, rule: Promote}, {field: status.db, rule: None}`, `replicas: 1, url: a`, `replicas: 2, url: b`},
		"promote one target, but sum a field": {`{field: status, rule: Promote, target: eu}, {field: status.db.size, rule: Sum}`,
			`replicas: 1, url: a, db: {key: 1, size: 1}`, `replicas: 1, url: a, db: {key: 1, size: 3}`},
		"promote a target that may be absent": {`{field: status, rule: Promote, target: us}`, ``, `replicas: 2, url: b, db: {key: 2, size: 2}`},
		"promote nothing but one field":       {`{field: status, rule: None}, {field: status.url, rule: Promote, target: eu}`, `url: a`, `url: a`},
		"hide a part of a promoted field": {`{field: status.db.key, rule: None}, {field: status.db, rule: Promote}`,
			`replicas: 1, url: a, db: {size: 1}`, `replicas: 3, db: {size: 2}`},
		"the last rule for a field wins": {`{field: status, rule: None}, {field: status.replicas, expression: "object.missing"}, {field: status.replicas, rule: Max}`,
			`replicas: 1`, `replicas: 2`},
		"an expression sees every view, by name": {`{field: status, rule: None}, {field: status.db, rule: None},
			{field: status.all, expression: "views.map(v, [object.kind, v.name, v.health, v.status.db.key])"}`,
			`all: [[Widget, eu, Healthy, 1]]`, `all: [[Widget, eu, Healthy, 1], [Widget, us, Degraded, 2]]`},
		"null removes": {`{field: status.replicas, expression: "null"}, {field: status.db, expression: "null"}`, `url: a`, ``},
	} {
		t.Run(name, func(t *testing.T) {
			over := func(views ...summary.View) map[string]any {
				return fields(summary.Status(summary.Input{Source: source(widget, "status: {}"), Views: views, Rules: rules(tc.rules)}))
			}
			expect(t, over(eu), parse(tc.one))
			expect(t, over(eu, us), parse(tc.two))
			expect(t, over(), parse(""))
		})
	}
}

func TestAFaultIsNamedAndLeavesTheFields(t *testing.T) {
	for want, in := range map[string]summary.Input{
		"a bad annotation":            {Fault: "a bad annotation"},
		"[0].expression: no such key": {Rules: rules(`{field: status.a, expression: "views[0].status.missing"}`)},
		"exceeds the cost limit":      {Rules: rules(`{field: status.a, expression: "lists.range(2000000)"}`)},
	} {
		t.Run(want, func(t *testing.T) {
			in.Source, in.Views = source(widget, `status: {replicas: 1}`), []summary.View{view("eu", "Healthy", `replicas: 2`)}
			got := summary.Status(in)
			if c := conditions(got)[v1alpha1.ConditionHealthy]; c["reason"] != "Held" || !strings.Contains(fmt.Sprint(c["message"]), want) {
				t.Errorf("got %v", c)
			}
			expect(t, fields(got), parse(`replicas: 1`))

			in.Views[0].Health = v1alpha1.Failed
			expect(t, conditions(summary.Status(in))[v1alpha1.ConditionHealthy]["reason"], "Failed")
		})
	}
}

var anyRules = rapid.SliceOfN(rapid.OneOf(
	rapid.SampledFrom([]string{`{field: status, rule: None}`, `{field: status, rule: Promote}`, `{field: status, rule: Promote, target: t1}`, `{field: status.conditions, rule: None}`}),
	rapid.Custom(func(t *rapid.T) string {
		field := rapid.SampledFrom([]string{"replicas", "availableReplicas", "updatedReplicas", "currentRevision", "extra", "extra.inner"}).Draw(t, "field")
		how := rapid.SampledFrom([]string{
			"rule: Promote", "rule: Promote, target: t0", "rule: Sum", "rule: Min", "rule: Max", "rule: All", "rule: Any", "rule: Union", "rule: None",
			`expression: "double(size(views))"`, `expression: "object.?status.?extra.orValue(0) + 1"`,
			`expression: "views.map(v, v.status.map(k, k))"`, `expression: "views[1].status.replicas"`,
		}).Draw(t, "how")
		return fmt.Sprintf("{field: status.%s, %s}", field, how)
	}),
), 0, 4)

func TestAnyRulesSettleAtOnceAndNeverHideAFailingTarget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := summary.Input{
			Source: source(rapid.SampledFrom([]string{deployment, widget}).Draw(t, "kind"), `spec: {replicas: 9}`),
			Rules:  rules(anyRules.Draw(t, "rules")...),
		}
		for range 3 {
			in.Previous, in.Views = in.Views, workloads(t, 1)
			first := summary.Status(in)
			if health, _ := summary.Overall(in.Views); health != v1alpha1.Healthy && conditions(first)[v1alpha1.ConditionHealthy]["status"] != "False" {
				t.Fatalf("%s, but got %v", health, first)
			}
			stored, _ := json.Marshal(first)
			in.Source.Object["status"], in.Previous = parse(string(stored[1:len(stored)-1])), in.Views
			before := runtime.DeepCopyJSONValue(in.Source.Object["status"])
			slices.Reverse(in.Views)
			if second := summary.Status(in); !reflect.DeepEqual(before, any(second)) {
				t.Fatalf("got %#v, and then %#v", before, second)
			}
		}
	})
}

func TestAFieldUnderNoneNeverReachesTheSource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hidden := rapid.SampledFrom([]string{"replicas", "availableReplicas", "updatedReplicas", "currentRevision"}).Draw(t, "hidden")
		got := summary.Status(summary.Input{
			Source: source(deployment, `spec: {replicas: 9}`),
			Views:  workloads(t, 1),
			Rules:  rules(append(anyRules.Draw(t, "rules"), "{field: status."+hidden+", rule: None}")...),
		})
		if _, ok := got[hidden]; ok {
			t.Fatalf("got %v", got)
		}
	})
}
