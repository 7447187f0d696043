package convert_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/render"
)

func mutating(list string) string { return published(widgets, "mutation: {spec: ["+list+"]}") }

func TestMutationsChangeTheCopyAsTheyDid(t *testing.T) {
	const object = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: db}, spec: {a: one, num: 2, list: [p]}}"
	for mutation, want := range map[string]string{
		`{delete: {path: spec.a}}, {delete: {path: spec.no.such}}`:                                 `{num: 2, list: [p]}`,
		`{regex: {path: 'spec.b\.c/d', replacement: $1}}`:                                          `{a: one, num: 2, list: [p], b.c/d: $1}`,
		`{regex: {path: spec.list.-1, replacement: q}}`:                                            `{a: one, num: 2, list: [p, q]}`,
		`{regex: {path: spec.a, pattern: 'ne', replacement: '[$0]'}}`:                              `{a: "o[ne]", num: 2, list: [p]}`,
		`{regex: {path: spec.list.0, pattern: '^(.*)$', replacement: 'x-${1}-y'}}`:                 `{a: one, num: 2, list: [x-p-y]}`,
		`{regex: {path: spec.b, pattern: '(.+)', replacement: 'x-$1'}}`:                            `{a: one, num: 2, list: [p], b: ""}`,
		`{template: {path: spec.num, template: '{{ .Value.String }}{{ .LocalObject.spec.a }}'}}`:   `{a: one, num: 2one, list: [p]}`,
		`{cel: {path: spec.a, expression: 'value + "-value-" + self.metadata.name'}}`:              `{a: one-value-db, num: 2, list: [p]}`,
		`{cel: {path: spec.b, expression: 'value == null && has(self.spec.a)'}}`:                   `{a: one, num: 2, list: [p], b: true}`,
		`{cel: {path: spec.list, expression: 'value.map(v, v + v)'}}`:                              `{a: one, num: 2, list: [pp]}`,
		`{delete: {path: spec.a}}, {cel: {path: spec.num, expression: 'self.spec.num * (1 + 2)'}}`: `{num: 6, list: [p]}`,
	} {
		t.Run(mutation, func(t *testing.T) {
			g, spec := converted(t, mutating(mutation))
			transforms, err := render.Compile("transforms", spec.Transforms)
			g.Expect(err).NotTo(HaveOccurred())
			obj := &unstructured.Unstructured{Object: parse(g, object)}
			pipeline := transforms.For(&v1alpha1.SyncTarget{}).With(varsFor(obj.Object))

			changed, err := pipeline.Apply(obj)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(toYAML(g, changed.Object["spec"])).To(MatchYAML(want))
			obj.SetAPIVersion("example-com/v1")
			g.Expect(pipeline.Apply(obj)).To(BeIdenticalTo(obj))
		})
	}
}

func TestMutationsThatDoNotTranslateAreLeftOut(t *testing.T) {
	for mutation, why := range map[string]string{
		`{}`:                                      "it has none of",
		`{delete: {path: ''}}`:                    "the path",
		`{delete: {path: 'spec.list.#(a=b)'}}`:    "the path",
		`{delete: {path: 'spec.list.#.a'}}`:       "set writes one field",
		`{delete: {path: spec.list.0}}`:           "set fails on a list",
		`{regex: {path: metadata.name}}`:          "a transform cannot change",
		`{regex: {path: spec.a, pattern: '^a$'}}`: "only a pattern",
		`{regex: {path: spec.a, pattern: 'a+'}}`:  "only a pattern",
		`{regex: {path: spec.a, pattern: '('}}`:   "error parsing regexp",
		`{template: {path: spec.a, template: '{{ .RemoteObject.metadata.name }}'}}`: ".RemoteObject.metadata.name has no counterpart",
		`{cel: {path: spec.a, expression: other.metadata.name}}`:                    "other is the copy",
		`{cel: {path: spec.a, expression: self.status.a}}`:                          "it may read the status",
		`{cel: {path: spec.a, expression: value * 2.0}}`:                            "value was a double",
		`{cel: {path: spec.a, expression: 'self.spec.list.map(value, value)'}}`:     "it has a variable of its own",
		`{cel: {path: spec.a, expression: '1 +'}}`:                                  "it is not CEL",
		`{cel: {path: spec.a, expression: unknown}}`:                                "its translation",
	} {
		t.Run(mutation, func(t *testing.T) {
			g, spec := converted(t, mutating(mutation), "spec.mutation.spec[0]: left out: "+why)
			g.Expect(spec.Transforms).To(BeEmpty())
		})
	}
}

func TestMutationsThatWouldGiveAnotherValueAreNoted(t *testing.T) {
	g, spec := converted(t, mutating(`{template: {path: spec.a.b, template: '{{ .Value | sha256sum }}'}}, {cel: {path: spec.c, expression: self.spec.a}}`),
		"spec.mutation.spec[0]: hash() gives other digits", "spec.mutation.spec[1]: left out: it reads what an earlier mutation wrote")
	g.Expect(spec.Transforms[0].Set).To(ConsistOf(HaveField("Path", "/spec/a/b")))
}

func TestWhatAStatusMutationTouchesStaysHidden(t *testing.T) {
	for mutation, field := range map[string]string{
		`{regex: {path: status.host, replacement: hidden}}`: "status.host",
		`{delete: {path: 'status.nodes.#.address'}}`:        "status.nodes",
		`{delete: {path: status.conditions.0.message}}`:     "status.conditions",
		`{delete: {path: 'status.nodes.#(a=b)'}}`:           "status",
	} {
		t.Run(mutation, func(t *testing.T) {
			g, spec := converted(t, published(widgets, "mutation: {status: ["+mutation+"]}"), "spec.mutation.status[0]: tenants do not see "+field+";")
			g.Expect(spec.Resources[0].Summarize).To(ConsistOf(v1alpha1.SummaryRule{Field: field, Rule: "None"}))
		})
	}
}
