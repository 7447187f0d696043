package render_test

import (
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/render"
)

func TestCompileNamesTheField(t *testing.T) {
	for text, want := range map[string]string{
		`{targetSelector: {matchExpressions: [{key: a, operator: Is}]}}`: "targetSelector: ",
		`{match: {name: "*"}}`:                                    "match.name: ",
		`{match: {labelSelector: "a in"}}`:                        "match.labelSelector: ",
		`{match: {annotationSelector: "=="}}`:                     "match.annotationSelector: ",
		`{namespace: Shop}`:                                       "namespace: ",
		`{labels: {a: "b c"}}`:                                    "labels[a]: ",
		`{labels: {x.syncset.dev/a: b}}`:                          "labels[x.syncset.dev/a]: ",
		`{images: [{name: a}, {name: "("}]}`:                      "images[1].name: ",
		`{patches: [{patch: "[]", target: {kind: "("}}]}`:         "patches[0].target.kind: ",
		`{patches: [{patch: "a: ["}]}`:                            "patches[0].patch: yaml: line 1",
		`{patches: [{patch: "# nothing"}]}`:                       "patches[0].patch: the patch is empty",
		`{patches: [{patch: "patch.yaml"}]}`:                      "patches[0].patch: this is no patch",
		`{patches: [{patch: "spec: {}"}]}`:                        "patches[0].patch: the patch names no object",
		`{patches: [{patch: "a: 1\n---\nb: 2", target: {}}]}`:     "patches[0].patch: a patch with a target is one document",
		`{patches: [{patch: "{a: 1, a: 2}", target: {}}]}`:        "patches[0].patch: yaml: unmarshal errors",
		`{patches: [{patch: "a: .inf", target: {}}]}`:             "patches[0].patch: json: unsupported value",
		`{patches: [{patch: "a: &a [*a]", target: {}}]}`:          "patches[0].patch: its aliases expand",
		`{patches: [{patch: "- {op: set, path: /a, value: b}"}]}`: "patches[0].patch: operation 1: ",
		`{patches: [{patch: "- {op: add, path: /a}"}]}`:           "patches[0].patch: operation 1: ",
		`{patches: [{patch: "- null"}]}`:                          "patches[0].patch: operation 1: ",
		`{patches: [{patch: "- {op: remove, path: spec.a}"}]}`:    "patches[0].patch: operation 1: the path",
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			_, err := render.Compile("spec.transforms", specs(g, "[{}, "+text+"]"))
			g.Expect(err).To(MatchError(And(HavePrefix("spec.transforms[1]."+want), Not(ContainSubstring("\n")))))
		})
	}
}

func TestApplyRefuses(t *testing.T) {
	doubling := "- {op: add, path: /a, value: [" + strings.Repeat("x", 1024) + "]}\n" +
		strings.Repeat("- {op: copy, from: /a, path: /a/-}\n", 40)
	for name, tc := range map[string]struct{ patch, want string }{
		"group":           {`- {op: replace, path: /apiVersion, value: example.com/v1}`, "changes the group"},
		"kind":            {`- {op: replace, path: /kind, value: ConfigMap}`, "changes kind"},
		"name":            {`- {op: move, from: /data/password, path: /metadata/name}`, "changes metadata.name"},
		"namespace":       {`- {op: remove, path: /metadata/namespace}`, "changes metadata.namespace"},
		"deletion":        {`$patch: delete`, "deletes the object"},
		"emptying":        {`- {op: replace, path: "", value: {}}`, "deletes the object"},
		"our label":       {`metadata: {labels: {syncset.dev/hub: x}}`, "metadata.labels[syncset.dev/hub]"},
		"our annotation":  {`- {op: copy, from: /data/password, path: /metadata/annotations/a.syncset.dev~1b}`, "annotations[a.syncset.dev/b]"},
		"label not text":  {`- {op: copy, from: /data, path: /metadata/labels/a}`, "other than a string"},
		"labels not map":  {`- {op: add, path: /metadata/labels, value: [a]}`, "other than a map"},
		"missing path":    {`- {op: remove, path: /data/user}`, "nonexistent key: user"},
		"missing parent":  {`- {op: replace, path: /spec/replicas, value: 1}`, "/spec/replicas"},
		"failed test":     {`- {op: test, path: /data/password, value: x}`, "/data/password"},
		"inside a value":  {`- {op: add, path: /data/password/a, value: x}`, "/data/password/a"},
		"endless copying": {doubling, "larger than 3 MiB"},
		"wrong shape":     {`data: {password: {a: b}}`, "withheld"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, err := pipeline(g, patching(tc.patch)).Apply(object(g, secret))
			g.Expect(err).To(MatchError(And(HavePrefix("spec.transforms[0].patches[0].patch: "),
				ContainSubstring(tc.want), Not(ContainSubstring("aHVudGVyMg")))))
		})
	}
}

func TestApplyExplainsAMisfit(t *testing.T) {
	g := NewWithT(t)
	_, err := pipeline(g, patching(`data: [a]`)).Apply(object(g, configMap))
	g.Expect(err).To(MatchError(And(ContainSubstring("expected MappingNode but got SequenceNode"), Not(ContainSubstring("\n")))))
}

func TestApplyContainsAPanic(t *testing.T) {
	g := NewWithT(t)
	obj := object(g, configMap)
	obj.Object["spec"] = struct{}{}
	_, err := pipeline(g, v1alpha1.Transform{Namespace: "eu"}).Apply(obj)
	g.Expect(err).To(MatchError(HavePrefix("spec.transforms[0].namespace: does not fit the object")))
}

// TestBeyondKustomize covers what a kustomization cannot say, or gets wrong.
func TestBeyondKustomize(t *testing.T) {
	const widget = `apiVersion: example.com/v1, kind: Widget, `
	for name, tc := range map[string]struct{ transforms, in, want string }{
		"a custom kind without a namespace gets none": {
			`[{namespace: eu}]`, widget + `metadata: {name: w}`, widget + `metadata: {name: w}`},
		"a custom kind called Namespace keeps its name": {
			`[{namespace: eu}]`, `apiVersion: example.com/v1, kind: Namespace, metadata: {name: w, namespace: a}`,
			`apiVersion: example.com/v1, kind: Namespace, metadata: {name: w, namespace: eu}`},
		"match narrows every part": {
			`[{match: {name: x}, namespace: eu, labels: {a: b}}]`, widget + `metadata: {name: w}`, widget + `metadata: {name: w}`},
		"match sees the namespace before and after a move": {
			`[{namespace: eu}, {match: {namespace: a}, labels: {a: b}}, {match: {namespace: eu}, labels: {c: d}}]`,
			widget + `metadata: {name: w, namespace: a}`, widget + `metadata: {name: w, namespace: eu, labels: {a: b, c: d}}`},
		"match stands in for a target": {
			`[{match: {kind: Widget}, patches: [{patch: "a: 1"}, {patch: "- {op: add, path: /metadata/labels/b, value: c}"}]}]`,
			widget + `metadata: {name: w}`, widget + `metadata: {name: w, labels: {b: c}}, a: 1`},
		"a patch without a namespace fits any": {
			`[{patches: [{patch: "{kind: Widget, metadata: {name: w}, a: 1}"}]}]`,
			widget + `metadata: {name: w, namespace: a}`, widget + `metadata: {name: w, namespace: a}, a: 1`},
		"a patch leaves other names and groups alone": {
			`[{patches: [{patch: "{kind: Widget, metadata: {name: a.b}, a: 1}"}, {patch: "{apiVersion: v1, kind: Widget, metadata: {name: a-b}, a: 1}"}]}]`,
			widget + `metadata: {name: a-b}`, widget + `metadata: {name: a-b}`},
		"a patch may change the version": {
			`[{patches: [{patch: "- {op: replace, path: /apiVersion, value: example.com/v2}"}]}]`,
			widget + `metadata: {name: w}`, `apiVersion: example.com/v2, kind: Widget, metadata: {name: w}`},
		"the values in a patch are exact": {
			`[{patches: [{target: {}, patch: "{a: 9223372036854775807, b: 2027-01-01, c: {80: x}}"},
			  {patch: '[{"op": "add", "path": "/d", "value": [9223372036854775806, "\ud83d\ude00"]}]'}]}]`,
			widget + `metadata: {name: w}`,
			widget + `metadata: {name: w}, a: 9223372036854775807, b: "2027-01-01", c: {"80": x}, d: [9223372036854775806, "😀"]`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(pipeline(g, specs(g, tc.transforms)...).Apply(object(g, "{"+tc.in+"}"))).To(BeComparableTo(object(g, "{"+tc.want+"}")))
		})
	}
}

func TestTargetsShareAKey(t *testing.T) {
	g := NewWithT(t)
	compiled, err := render.Compile("spec.transforms", specs(g, `[{},
	  {targetSelector: {matchLabels: {region: eu}}, namespace: eu}, {targetSelector: {matchLabels: {region: us}}, namespace: us}]`))
	g.Expect(err).NotTo(HaveOccurred())
	of := func(name, region string) render.Pipeline {
		return compiled.For(&v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"region": region}}})
	}
	g.Expect(of("a", "eu").Key()).To(And(Equal(of("b", "eu").Key()), Not(Equal(of("c", "us").Key())), Not(BeEmpty())))
	g.Expect(of("d", "ap").Key()).To(BeEmpty())

	obj := object(g, configMap)
	g.Expect(of("d", "ap").Apply(obj)).To(BeIdenticalTo(obj))
	g.Expect(of("c", "us").Apply(obj)).To(HaveField("GetNamespace()", "us"))
}

func busyPipeline(g Gomega) render.Pipeline {
	return pipeline(g, patching(`spec: {a: 1}`), patching(`- {op: add, path: /spec/b, value: 2}`),
		v1alpha1.Transform{Namespace: "eu", Labels: map[string]string{"a": "b"}, Images: []v1alpha1.Image{{Name: "app", NewTag: "2"}}})
}

func jsonValue(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"", "yes", "0123", "1e3", "null", "~", "<<", "2027-01-01", " a\n\tb \n\n", "\x00\u0085\ufeff", "AP8=", "#"}))
	scalar := rapid.OneOf(text.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.SampledFrom([]any{nil, 0.1, -1.5e-300, 1e30}))
	if depth == 0 {
		return scalar
	}
	inner := jsonValue(depth - 1)
	return rapid.OneOf(scalar, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(text, inner, 0, 4).AsAny())
}

func TestValuesPassThroughExactly(t *testing.T) {
	p := busyPipeline(NewWithT(t))
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		obj := object(g, `{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}`)
		obj.Object["payload"] = map[string]any{"value": jsonValue(3).Draw(t, "value")}
		got, err := p.Apply(obj)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(got.Object).To(HaveKeyWithValue("payload", BeComparableTo(obj.Object["payload"])))
	})
}

func TestConcurrentUse(t *testing.T) {
	g := NewWithT(t)
	p, obj := busyPipeline(g), object(g, deployment)
	got, errs := make([]*unstructured.Unstructured, 8), make([]error, 8)
	var running sync.WaitGroup
	for i := range got {
		running.Go(func() { got[i], errs[i] = p.Apply(obj) })
	}
	running.Wait()
	g.Expect(errs).To(HaveEach(Succeed()))
	g.Expect(got).To(HaveEach(And(Equal(got[0]), HaveField("GetNamespace()", "eu"))))
}
