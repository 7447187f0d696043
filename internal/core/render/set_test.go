package render_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/render"
)

const (
	widgetHead = `apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, `
	annotation = "the annotation patch.syncset.dev/eu"
)

func setting(path, value string) v1alpha1.Transform {
	return v1alpha1.Transform{Set: []v1alpha1.Assignment{{Path: path, Value: value}}}
}

// onEU applies a pipeline as for a target named eu.
func onEU(p render.Pipeline, source *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return p.With(expr.Vars{
		expr.Object:    source.Object,
		expr.Target:    map[string]any{"metadata": map[string]any{"name": "eu"}},
		expr.Workspace: map[string]any{"path": "root:shop"},
	}).Apply(source)
}

func TestSet(t *testing.T) {
	for name, tc := range map[string]struct{ path, value, in, want string }{
		"replaces a field":          {"/a", "object.a * 2", "a: 2", "a: 4"},
		"makes maps":                {"/a/0/b", "[target.metadata.name, workspace.path]", "", `a: {"0": {b: [eu, "root:shop"]}}`},
		"unescapes the path":        {"/a~1b/~01", "true", "", `a/b: {"~1": true}`},
		"reaches into a list":       {"/a/1/b", "0.5", "a: [x, {b: 1, c: 2}]", "a: [x, {b: 0.5, c: 2}]"},
		"appends":                   {"/a/-", "{'b': 1}", "a: [x]", "a: [x, {b: 1}]"},
		"appends to a missing list": {"/a/-", "'x'", "", "a: [x]"},
		"removes a field":           {"/a/b", "null", "a: {b: 1, c: 2}", "a: {c: 2}"},
		"removes an item":           {"/a/0", "null", "a: [x, z]", "a: [z]"},
		"removes nothing":           {"/a/b/c", "object.?missing", "", ""},
		"appends nothing":           {"/a/-", "null", "a: [x]", "a: [x]"},
		"sees no status":            {"/a", "has(object.status)", "status: {}", "status: {}, a: false"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			source := object(g, "{"+widgetHead+tc.in+"}")
			g.Expect(onEU(pipeline(g, setting(tc.path, tc.value)), source)).To(Equal(object(g, "{"+widgetHead+tc.want+"}")))
			g.Expect(source).To(Equal(object(g, "{"+widgetHead+tc.in+"}")))
		})
	}
}

func TestSetRefuses(t *testing.T) {
	for name, tc := range map[string]struct{ path, value, want string }{
		"a path that is no pointer": {"spec.a", "1", `.path: "spec.a" is no JSON pointer`},
		"bad CEL":                   {"/a", "1 +", ".value: line 1"},
		"the views":                 {"/a", "views", ".value: line 1, column 1: undeclared reference"},
		"a missing field":           {"/a", "target.metadata.labels", ".value: no such key: labels"},
		"a runaway":                 {"/a", "lists.range(2000000)", ".value: the expression exceeds the cost limit"},
		"to quote a value":          {"/a", "{'a': 1}[object.data.password]", ".value: the expression failed on a Secret"},
		"a path below a value":      {"/data/password/a", "1", `: what comes before "a" is no map or list`},
		"an index past the end":     {"/list/1", "1", `: the list has no item "1"`},
		"a key in a list":           {"/list/a", "1", `: the list has no item "a"`},
		"another name":              {"/metadata/name", "object.data.password", ": the patch changes metadata.name"},
		"another kind":              {"/kind", "null", ": the patch changes kind"},
		"our marks":                 {"/metadata/labels/syncset.dev~1hub", "'x'", ": the patch sets metadata.labels[syncset.dev/hub]"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			source := object(g, secret)
			source.Object["list"] = []any{"x"}
			compiled, err := render.Compile("spec.transforms", []v1alpha1.Transform{setting(tc.path, tc.value)})
			if err == nil {
				_, err = onEU(compiled.For(&v1alpha1.SyncTarget{}), source)
			}
			g.Expect(err).To(MatchError(And(HavePrefix("spec.transforms[0].set[0]"+tc.want), Not(ContainSubstring("aHVudGVyMg")))))
		})
	}
}

func TestKustomizeComesFirstThenSetThenTheAnnotation(t *testing.T) {
	g := NewWithT(t)
	p, err := pipeline(g, specs(g, `[
	  {set: [{path: /order/-, value: "'set'"}, {path: /seen, value: object.order}]},
	  {match: {name: other}, set: [{path: /order/-, value: "'unmatched'"}]},
	  {patches: [{patch: "- {op: add, path: /order/-, value: patch}"}]}]`)...).
		Then(annotation, "- {op: add, path: /order/-, value: annotation}")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(onEU(p, object(g, "{"+widgetHead+"order: [source]}"))).
		To(Equal(object(g, "{"+widgetHead+"order: [source, patch, set, annotation], seen: [source]}")))
}

func TestTheAnnotationRefuses(t *testing.T) {
	for name, tc := range map[string]struct{ patch, want string }{
		"nothing":                 {"", "is no JSON Patch"},
		"a merge patch":           {`{"data": {"a": "aHVudGVyMg"}}`, "is no JSON Patch"},
		"broken JSON":             {`[{"op": "add", "value": "aHVudGVyMg"`, "is no JSON Patch"},
		"endless aliases":         {"&a [*a]", "is no JSON Patch"},
		"an unknown operation":    {`[{"op": "set", "path": "/a", "value": "aHVudGVyMg"}]`, "operation 1"},
		"to replace what is not":  {`[{"op": "replace", "path": "/data/user", "value": "aHVudGVyMg"}]`, "/data/user"},
		"another name":            {`[{"op": "replace", "path": "/metadata/name", "value": "x"}]`, "changes metadata.name"},
		"our marks":               {`[{"op": "add", "path": "/metadata/labels/syncset.dev~1hub", "value": "x"}]`, "syncset.dev/hub"},
		"to double without limit": {strings.Repeat("- {op: copy, from: /data, path: /data/a}\n- {op: copy, from: /data, path: /data/b}\n", 40), "larger than 3 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			p, err := render.Pipeline{}.Then(annotation, tc.patch)
			if err == nil {
				_, err = p.Apply(object(g, secret))
			}
			g.Expect(err).To(MatchError(And(HavePrefix(annotation), ContainSubstring(tc.want), Not(ContainSubstring("aHVudGVyMg")))))
		})
	}
}

func TestATargetWithASetOrAPatchSharesNoKey(t *testing.T) {
	g := NewWithT(t)
	compiled, err := render.Compile("spec.transforms", []v1alpha1.Transform{setting("/a", "target.metadata.name")})
	g.Expect(err).NotTo(HaveOccurred())
	of := func(name string) render.Pipeline {
		return compiled.For(&v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	g.Expect(of("eu").Key()).NotTo(Equal(of("us").Key()))
	g.Expect(of("eu").Then(annotation, "[]")).NotTo(HaveField("Key()", of("eu").Key()))
}

func TestSetAndTheAnnotationCarryAnyValueToAnyKey(t *testing.T) {
	escape := strings.NewReplacer("~", "~0", "/", "~1").Replace
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		key := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.StringMatching(`[~/01]{1,4}`)).Filter(func(k string) bool { return k != "-" }).Draw(t, "key")
		value := []any{jsonValue(3).Draw(t, "value")}
		source := object(g, "{"+widgetHead+"patched: {}}")
		source.Object["payload"] = value
		before := fmt.Sprint(source)

		patch, err := json.Marshal([]any{map[string]any{"op": "add", "path": "/patched/" + escape(key), "value": value}})
		g.Expect(err).NotTo(HaveOccurred())
		p, err := pipeline(g, setting("/set/"+escape(key), "object.payload")).Then(annotation, string(patch))
		g.Expect(err).NotTo(HaveOccurred())
		got, err := onEU(p, source)

		g.Expect(err).NotTo(HaveOccurred())
		want := BeComparableTo(map[string]any{key: value})
		g.Expect(got.Object).To(And(HaveKeyWithValue("set", want), HaveKeyWithValue("patched", want)))
		g.Expect(fmt.Sprint(source)).To(Equal(before))
	})
}

func TestSetCannotGrowAnObjectWithoutEnd(t *testing.T) {
	g := NewWithT(t)
	source := object(g, "{"+widgetHead+"}")
	source.Object["page"] = strings.Repeat("x", 1<<20)
	transforms, err := render.Compile("t", []v1alpha1.Transform{setting("/a", "object.page"), setting("/b", "object.page")})
	g.Expect(err).NotTo(HaveOccurred())

	_, err = onEU(transforms.For(&v1alpha1.SyncTarget{}), source)

	g.Expect(err).To(MatchError(HavePrefix("t[1].set[0]: the value makes the object larger than 3 MiB")))
}
