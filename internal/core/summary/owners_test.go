package summary_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/summary"
)

func managed(manager, fields string) string {
	return `{manager: ` + manager + `, operation: Update, subresource: status, fieldsV1: {"f:status": {` + fields + `}}}`
}

func widgetWith(status, managers string) *unstructured.Unstructured {
	return source(widget, "status: {"+status+"}, metadata: {managedFields: ["+managers+"]}")
}

func TestWhoOwnsTheStatus(t *testing.T) {
	const (
		stored = `phase: Theirs, note: theirs, observedGeneration: 1, conditions: [{type: Ready, status: "False"}, {type: Audited, status: "True"}]`
		phase  = `"f:phase": {}`
	)
	for name, tc := range map[string]struct{ managers, want string }{
		"a controller that writes the same field":     {managed("k3s", phase), "Theirs"},
		"one that writes the same condition":          {managed("operator", `"f:conditions": {'k:{"type":"Ready"}': {}}`), "Theirs"},
		"one that writes it in an atomic list":        {managed("operator", `"f:conditions": {}`), "Theirs"},
		"one that observes the generation":            {managed("operator", `"f:observedGeneration": {}`), "Theirs"},
		"one that adds a field and a condition":       {managed("auditor", `"f:note": {}, "f:conditions": {'k:{"type":"Audited"}': {}}`), "Ours"},
		"a person":                                    {managed("kubectl-edit", phase), "Ours"},
		"whoever created the object":                  {`{manager: helm, fieldsV1: {"f:status": {` + phase + `}}}`, "Ours"},
		"a virtual workspace, for an earlier release": {managed("kcp", phase), "Ours"},
		"api-syncagent":                               {managed("api-syncagent", phase), "Ours"},
		"a restore of our status":                     {managed("velero", phase+`, "f:conditions": {'k:{"type":"syncset.dev/Healthy"}': {"f:type": {}}}`), "Ours"},
	} {
		t.Run(name, func(t *testing.T) {
			got := statusOf(widgetWith(stored, tc.managers), view("eu", "Healthy", `phase: Ours, conditions: [{type: Ready, status: "True"}]`))
			expect(t, got["phase"], tc.want)
			expect(t, conditions(got)["syncset.dev/Healthy"]["reason"], "Healthy")
		})
	}
}

func TestARivalsConditionStaysTheirsOnceWeManageTheAtomicList(t *testing.T) {
	views := []summary.View{view("eu", "Healthy", `conditions: [{type: Ready, status: "True"}]`)}
	first := statusOf(widgetWith(`conditions: [{type: Ready, status: "False"}]`, managed("operator", `"f:conditions": {}`)), views...)
	src := widgetWith(``, managed("syncset", `"f:conditions": {}`))
	src.Object["status"] = first

	expect(t, summary.Status(summary.Input{Source: src, Views: views, Previous: views}), first)
	expect(t, summary.WithoutOurs(src), parse(`conditions: [{type: Ready, status: "False"}]`))
}

func TestAddingToAnAtomicListTakesOverNoPromotedCondition(t *testing.T) {
	got := summary.Status(summary.Input{
		Source:   widgetWith(`conditions: [{type: Ready, status: "False"}, {type: Audited, status: "True"}]`, managed("auditor", `"f:conditions": {}`)),
		Previous: []summary.View{view("eu", "Progressing", `conditions: [{type: Ready, status: "False"}]`)},
		Views:    []summary.View{view("eu", "Healthy", `conditions: [{type: Ready, status: "True"}]`)},
	})
	expect(t, trueConditions(got), []string{"Audited", "Ready"})
}

func TestWithoutOursHidesAllThatWeWrite(t *testing.T) {
	const fields = `"f:phase": {}, "f:observedGeneration": {}, `
	for name, managers := range map[string]string{
		"keyed":     managed("syncset", fields+`"f:conditions": {'k:{"type":"Ready"}': {}}`),
		"atomic":    managed("syncset", fields+`"f:conditions": {}`),
		"untracked": ``,
	} {
		t.Run(name, func(t *testing.T) {
			src := widgetWith(``, managers)
			src.Object["status"] = summary.Status(summary.Input{
				Source: src, Filtered: true, Views: []summary.View{view("eu", "Healthy", `phase: Up, conditions: [{type: Ready, status: "True"}]`)},
			})
			expect(t, summary.WithoutOurs(src), map[string]any(nil))

			src.Object["status"].(map[string]any)["approved"] = true
			expect(t, summary.WithoutOurs(src), parse(`approved: true`))
		})
	}
}
