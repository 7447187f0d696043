package render_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
)

func podWith(env []any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"containers": []any{map[string]any{"name": "a", "env": env}}},
	}}
}

func envOf(pod *unstructured.Unstructured) []any {
	return pod.Object["spec"].(map[string]any)["containers"].([]any)[0].(map[string]any)["env"].([]any)
}

var expansions = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// environment is what a kubelet makes of env, in a container that gets B from envFrom.
func environment(env []any) map[string]string {
	result := map[string]string{"B": "inherited"}
	for _, item := range env {
		item := item.(map[string]any)
		value, _ := item["value"].(string)
		value = expansions.ReplaceAllStringFunc(value, func(match string) string {
			if match == "$$" {
				return "$"
			}
			if value, ok := result[match[2:len(match)-1]]; ok {
				return value
			}
			return match
		})
		if from, ok := item["valueFrom"].(string); ok {
			value = from
		}
		result[item["name"].(string)] = value
	}
	return result
}

func TestRepeatedVariablesKeepTheirMeaning(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"$(A)", "$(B)", "$(C)", "$(D)", "$", "$$", "$(", "(", ")", "A", "x"})
	variables := rapid.Custom(func(t *rapid.T) any {
		field := rapid.SampledFrom([]string{"value", "value", "valueFrom"}).Draw(t, "field")
		return map[string]any{
			"name": rapid.SampledFrom([]string{"A", "B", "C"}).Draw(t, "name"),
			field:  strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(t, "text"), ""),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		env := rapid.SliceOfN(variables, 1, 8).Draw(t, "env")
		got, _ := entryOf(podWith(env))

		var names []string
		for _, item := range envOf(got) {
			g.Expect(names).NotTo(ContainElement(item.(map[string]any)["name"]))
			names = append(names, item.(map[string]any)["name"].(string))
		}
		for name, value := range environment(env) {
			g.Expect(environment(envOf(got))).To(HaveKeyWithValue(name, value))
		}
	})
}

func TestRepeatedVariablesCannotGrowWithoutBound(t *testing.T) {
	g := NewWithT(t)
	got, _ := entryOf(podWith(slices.Repeat([]any{map[string]any{"name": "A", "value": "$(A)$(A)"}}, 100)))
	g.Expect(got.MarshalJSON()).To(WithTransform(func(text []byte) int { return len(text) }, BeNumerically("<", 1<<17)))
}

func TestHiddenVariablesGetNamesOfTheirOwn(t *testing.T) {
	g := NewWithT(t)
	env := object(g, `env: [{name: A, valueFrom: first}, {name: B, value: "$(A)"}, {name: A, valueFrom: second},
		{name: C, value: "$(A)"}, {name: A}, {name: A_HIDDEN_1}, {name: A_HIDDEN_2}]`).Object["env"].([]any)
	got, _ := entryOf(podWith(env))
	g.Expect(envOf(got)).To(ContainElements(HaveKeyWithValue("name", "A_HIDDEN_3"), HaveKeyWithValue("name", "A_HIDDEN_4")))
}

func TestAMergePatchKeepsTheMeaningOfRepeats(t *testing.T) {
	const (
		repeated = `env: [{name: A, value: first}, {name: B, value: "$(A)"}, {name: A, value: last}]`
		pod      = `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, `
	)
	for source, patch := range map[string]string{repeated: `image: x`, `env: [{name: A, value: other}]`: repeated} {
		g := NewWithT(t)
		got, err := pipeline(g, patching(`spec: {containers: [{name: a, `+patch+`}]}`)).Apply(object(g, pod+source+`}]}}`))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(environment(envOf(got))).To(Equal(map[string]string{"A": "last", "B": "first"}))
	}
}

func TestACustomKindKeepsRepeatsUnlessItsSchemaHasKeys(t *testing.T) {
	const widget = `apiVersion: example.com/v1, kind: Widget, spec: {containers: [{name: a, env: [{name: A}, {name: A}]}]}`
	for owned, want := range map[string]int{"spec>containers": 2, `spec>containers>k:{"name":"a"}`: 1} {
		g := NewWithT(t)
		got, _ := entryOf(stored{fields: widget, writers: []string{wrote("kubectl Apply", owned)}}.object(g))
		g.Expect(envOf(got)).To(HaveLen(want))
	}
}
