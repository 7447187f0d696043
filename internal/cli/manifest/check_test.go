package manifest_test

import (
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"syncset.dev/syncset/internal/cli/manifest"
)

const pod = "apiVersion: v1\nkind: Pod\n"

var (
	podSchema = manifest.SchemaOf(reflect.TypeFor[corev1.Pod]())
	misfits   = map[string]string{
		"spec:\n  containers:\n  - name: a\n  - name: b\n    imgae: c": "in.yaml:7: spec.containers[1].imgae is not a field of Pod; did you mean image?",
		"Spec: {}":         "in.yaml:3: Spec is not a field of Pod; did you mean spec?",
		"labels: {a: b}":   "in.yaml:3: labels is not a field of Pod; did you mean to indent it under metadata?",
		"spec: {hello: 1}": "in.yaml:3: spec.hello is not a field of Pod; remove it, or check its indentation",
		"metadata:\n  labels:\n    a: b\n    a.b/c: 1.10":                           "in.yaml:6: metadata.labels.a.b/c must be a string; put it in quotes",
		"spec:\n  containers:\n    name: a":                                         "in.yaml:4: spec.containers must be a list; start each item with -",
		"spec: {priority: '1'}":                                                     "in.yaml:3: spec.priority must be a whole number, without quotes",
		"metadata:\n  labels: &a\n    namme: b\nspec:\n  containers:\n  - {<<: *a}": "in.yaml:5: spec.containers[0].namme is not a field of Pod; did you mean name?",
	}
)

func TestCheckGivesTheLineAndAHint(t *testing.T) {
	g := NewWithT(t)
	for text, want := range misfits {
		objects, err := manifest.Decode("in.yaml", strings.NewReader(pod+text))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(objects[0].Check(podSchema, true)).To(MatchError(want))
		g.Expect(objects[0].Check(podSchema, false) == nil).To(Equal(strings.Contains(want, "not a field")), text)
	}
}

// FuzzCheck checks that every fault, and any path at all, gets a line.
func FuzzCheck(f *testing.F) {
	for text := range misfits {
		f.Add(pod+text, "spec.containers[0].name: x")
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		g := NewWithT(t)
		objects, _ := manifest.Decode("in.yaml", strings.NewReader(text))
		for _, obj := range objects {
			g.Expect(obj.At(path)).To(MatchRegexp(`^in\.yaml:[1-9]\d*$`))
			g.Expect(obj.Check(podSchema, true)).To(Or(Succeed(), MatchError(MatchRegexp(`^in\.yaml:[1-9]\d*: `))))
		}
	})
}
