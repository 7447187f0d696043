package convert_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/convert"
	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/core/expr"
)

const (
	header  = "---\napiVersion: syncagent.kcp.io/v1alpha1\nkind: PublishedResource\nmetadata: {name: one}\n"
	widgets = "resource: {apiGroup: example.com, version: v1, kind: Widget}"
	source  = `
apiVersion: example.com/v1
kind: Widget
metadata: {name: My.db, namespace: shop, labels: {example.com/tier: gold}}
spec: {size: 3, secret: key, blank: '', secrets: [a, b], users: [{secret: ann}, {}, {secret: ''}, {secret: bob}], in: reserved}`
)

// published returns a PublishedResource whose spec has these fields, in flow style.
func published(fields ...string) string {
	return header + "spec: {" + strings.Join(fields, ", ") + "}\n"
}

func try(g Gomega, text string) (*v1alpha1.SyncSet, []string, error) {
	objects, err := manifest.Decode("in.yaml", strings.NewReader(text))
	g.Expect(err).NotTo(HaveOccurred())
	set, notes, err := convert.SyncSet(objects, "set", "export")
	var lines []string
	for _, note := range notes {
		lines = append(lines, note.String())
	}
	return set, lines, err
}

// converted converts text, and checks that each note starts as wanted after the object's name.
func converted(t *testing.T, text string, wantNotes ...string) (*WithT, v1alpha1.SyncSetSpec) {
	t.Helper()
	g := NewWithT(t)
	set, notes, err := try(g, text)
	g.Expect(err).NotTo(HaveOccurred())
	var want []any
	for _, note := range wantNotes {
		if note != "" {
			want = append(want, HavePrefix("PublishedResource one: "+note))
		}
	}
	g.Expect(notes).To(ConsistOf(want...))
	return g, set.Spec
}

func parse(g Gomega, text string) map[string]any {
	objects, err := manifest.Decode("source", strings.NewReader(text))
	g.Expect(err).NotTo(HaveOccurred())
	return objects[0].Object
}

func varsFor(object map[string]any) expr.Vars {
	return expr.Vars{expr.Object: object, expr.Workspace: map[string]any{"name": "ws1", "path": "root:acme"}}
}

func eval(g Gomega, cel, object string) any {
	program, err := expr.Compile(cel, cel, expr.Any, expr.Object, expr.Workspace)
	g.Expect(err).NotTo(HaveOccurred())
	value, err := program.Value(varsFor(parse(g, object)))
	g.Expect(err).NotTo(HaveOccurred())
	return value
}

func toYAML(g Gomega, value any) string {
	text, err := yaml.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}
