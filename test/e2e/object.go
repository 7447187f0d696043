package e2e

import (
	"encoding/json"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// Object is a manifest, or what a server answered. It also names its namesake on any other API.
// A nil *Object is one that does not exist.
//
// Paths into it read as spec.containers[0].image or metadata.labels[example.com/tier].
type Object struct{ unstructured.Unstructured }

// Manifest parses one object. See [YAML] for the syntax.
func Manifest(text string) *Object {
	GinkgoHelper()
	fields, ok := YAML(text).(map[string]any)
	Expect(ok).To(BeTrue(), "not an object: %s", text)
	return &Object{unstructured.Unstructured{Object: fields}}
}

// YAML parses a value. The text may be indented with tabs, as Go code is, and $ns stands for the
// spec's namespace.
func YAML(text string) any {
	GinkgoHelper()
	lines := strings.Split(strings.ReplaceAll(text, "$ns", ns), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimLeft(line, "\t")
	}
	return plain(json.RawMessage(must(yaml.YAMLToJSON([]byte(strings.Join(lines, "\n"))))))
}

// plain returns value in the types that an unstructured object holds.
func plain(value any) (out any) {
	GinkgoHelper()
	Expect(kjson.Unmarshal(must(json.Marshal(value)), &out)).To(Succeed())
	return out
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

// At returns the value at a path, or nil.
func (o *Object) At(path string) any { return valueAt(o.Object, steps(path)) }

// With returns a copy that has value at a path.
func (o *Object) With(path string, value any) *Object {
	changed := &Object{*o.DeepCopy()}
	withValue(changed.Object, steps(path), plain(value))
	return changed
}

// Without returns a copy that has nothing at a path.
func (o *Object) Without(path string) *Object { return o.With(path, nil) }

// Labelled returns a copy with one more label.
func (o *Object) Labelled(key, value string) *Object {
	return o.With("metadata.labels["+key+"]", value)
}

// Annotated returns a copy with one more annotation.
func (o *Object) Annotated(key, value string) *Object {
	return o.With("metadata.annotations["+key+"]", value)
}

// In returns a copy in another namespace.
func (o *Object) In(namespace string) *Object { return o.With("metadata.namespace", namespace) }

// Named returns a copy with another name.
func (o *Object) Named(name string) *Object { return o.With("metadata.name", name) }

func (o *Object) String() string {
	return o.GetKind() + " " + path.Join(o.GetNamespace(), o.GetName())
}

// GomegaString is how the object appears in a failure.
func (o *Object) GomegaString() string {
	if o == nil {
		return "no such object"
	}
	text, _ := yaml.Marshal(o.Without("metadata.managedFields").Object) // it came from JSON
	return "\n" + string(text)
}
