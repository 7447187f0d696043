package render

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
)

// mergePatch is a strategic merge patch.
type mergePatch struct {
	// names selects the object that the patch names. What it leaves out matches everything.
	names  v1alpha1.Match
	fields map[string]any
}

func decodeMergePatch(document *yaml.Node) (mergePatch, error) {
	if document.Kind != yaml.MappingNode {
		return mergePatch{}, problem.New(reasonInvalid, "this is no patch").WithHint("write a partial object, or one list of JSON Patch operations")
	}
	keepText(document)
	var decoded any
	if err := document.Decode(&decoded); err != nil {
		return mergePatch{}, problem.New(reasonInvalid, "%s", strings.Join(strings.Fields(err.Error()), " ")).WithHint("correct the YAML")
	}
	// The way through JSON leaves only the types that an unstructured object holds.
	var patch unstructured.Unstructured
	text, err := json.Marshal(decoded)
	if err == nil {
		err = json.Unmarshal(text, &patch.Object)
	}
	if err != nil {
		return mergePatch{}, problem.New(reasonInvalid, "%v", err).WithHint("use only what JSON can hold")
	}
	return mergePatch{names: namedBy(&patch), fields: patch.Object}, nil
}

func namedBy(patch *unstructured.Unstructured) v1alpha1.Match {
	gvk := patch.GroupVersionKind()
	names := v1alpha1.Match{
		Kind:      regexp.QuoteMeta(patch.GetKind()),
		Name:      regexp.QuoteMeta(patch.GetName()),
		Namespace: regexp.QuoteMeta(patch.GetNamespace()),
	}
	if gvk.Version != "" {
		// An empty pattern would match every group, not only the core one.
		names.Group, names.Version = "^"+regexp.QuoteMeta(gvk.Group), regexp.QuoteMeta(gvk.Version)
	}
	return names
}

// keepText stops YAML from reinterpreting what can only be text: dates, keys, and the values of
// an object's labels and annotations, where 1.10 must not become 1.1.
func keepText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		asText(node)
	}
	for _, child := range node.Content {
		keepText(child)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		asText(pair[0])
		if pair[0].Value != "metadata" {
			continue
		}
		for _, field := range keyedMetadata {
			if entries := yaml.NewRNode(pair[1]).Field(field); entries != nil {
				asText(entries.Value.YNode().Content...)
			}
		}
	}
}

func asText(nodes ...*yaml.Node) {
	for _, node := range nodes {
		if node.Kind == yaml.ScalarNode && node.Tag != yaml.NodeTagNull && node.Tag != yaml.MergeTag {
			node.Tag = yaml.NodeTagString
		}
	}
}

func (p mergePatch) apply(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	// kustomize would drop one of two items with the same key, without regard to their meaning.
	patch := withoutRepeats(&unstructured.Unstructured{Object: p.fields}, slices.Contains(podKinds, kindOf(obj)))
	// The merge consumes the patch's tree, so each use builds its own.
	merged, err := filter(withoutRepeats(obj, false), patchstrategicmerge.Filter{Patch: yaml.NewRNode(toNode(patch.Object))})
	if err != nil {
		return nil, err
	}
	// As in kustomize, these only say which object is meant, and beside a target they are placeholders.
	merged.SetGroupVersionKind(obj.GroupVersionKind())
	merged.SetName(obj.GetName())
	merged.SetNamespace(obj.GetNamespace())
	return merged, nil
}
