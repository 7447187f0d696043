package render

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
)

const (
	// maxObjectBytes is the largest request that an API server takes.
	maxObjectBytes = 3 << 20
	// nodeBytes is what a YAML node counts for beside its text.
	nodeBytes = 8
)

var errDeleted error = problem.New(reasonRefused, "the patch deletes the object").WithHint("leave it out with a selector or a filter instead")

// patchSteps compiles one item of patches. The transform may have narrowed the objects already.
func patchSteps(path string, spec v1alpha1.Patch, narrowed bool) ([]step, error) {
	target, err := compileMatch(path+".target", spec.Target)
	if err != nil {
		return nil, err
	}
	path += ".patch"
	documents, err := parseDocuments(spec.Patch)
	switch {
	case isJSONPatch(spec.Patch, documents):
		patch, err := decodeJSONPatch(spec.Patch)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return []step{{path: path, match: target, change: jsonPatchChange(asInKustomize(patch))}}, nil
	case err != nil:
		return nil, problem.New(reasonInvalid, "%s: %v", path, err).WithHint("write the patch in plain YAML or JSON")
	case len(documents) == 0:
		return nil, problem.New(reasonInvalid, "%s: the patch is empty", path).WithHint("write one, or remove the item")
	case len(documents) > 1 && target != nil:
		return nil, problem.New(reasonInvalid, "%s: a patch with a target is one document", path).WithHint("give each its own item")
	}

	steps := make([]step, len(documents))
	for i, document := range documents {
		patch, err := decodeMergePatch(document)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		steps[i] = step{path: path, match: target, change: guarded(patch.apply)}
		if target != nil {
			continue
		}
		if !narrowed && (patch.names.Kind == "" || patch.names.Name == "") {
			return nil, problem.New(reasonInvalid, "%s: the patch names no object", path).WithHint("give it a kind and a metadata.name, or a target")
		}
		if steps[i].match, err = compileMatch(path, &patch.names); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// isJSONPatch takes a text and what parseDocuments made of it.
func isJSONPatch(text string, documents []*yaml.Node) bool {
	return isJSONList(text) || len(documents) == 1 && documents[0].Kind == yaml.SequenceNode
}

// parseDocuments returns the YAML documents in text that are not empty.
func parseDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		case expandedSize(&document, maxObjectBytes) > maxObjectBytes:
			return nil, fmt.Errorf("its aliases expand to more than %d MiB", maxObjectBytes>>20)
		case document.Content[0].Tag != yaml.NodeTagNull:
			documents = append(documents, document.Content[0])
		}
	}
}

// expandedSize measures a node with its aliases written out, and stops once it is past limit.
func expandedSize(node *yaml.Node, limit int) int {
	size, children := len(node.Value)+nodeBytes, node.Content
	if node.Kind == yaml.AliasNode {
		children = []*yaml.Node{node.Alias}
	}
	for _, child := range children {
		if size > limit {
			break
		}
		size += expandedSize(child, limit-size)
	}
	return size
}

// guarded keeps a patch from what decides whose a copy is: its identity and our marks.
func guarded(patch changeFunc) changeFunc {
	return func(before *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		after, err := patch(before)
		if err != nil {
			return nil, err
		}
		if err := checkIdentity(before, after); err != nil {
			return nil, err
		}
		for _, field := range keyedMetadata {
			if err := settleKeys(field, metadataOf(before.Object), metadataOf(after.Object)); err != nil {
				return nil, err
			}
		}
		return after, nil
	}
}

func checkIdentity(before, after *unstructured.Unstructured) error {
	was, is := before.GroupVersionKind(), after.GroupVersionKind()
	switch {
	case len(after.Object) == 0:
		return errDeleted
	case is.Group != was.Group || is.Version == "":
		return problem.New(reasonRefused, "the patch changes the group in apiVersion").WithHint("remove that change")
	case is.Kind != was.Kind:
		return problem.New(reasonRefused, "the patch changes kind").WithHint("remove that change")
	case after.GetName() != before.GetName():
		return problem.New(reasonRefused, "the patch changes metadata.name").WithHint("remove that change")
	case after.GetNamespace() != before.GetNamespace():
		return problem.New(reasonRefused, "the patch changes metadata.namespace").WithHint("use the transform's namespace instead")
	}
	return nil
}

// settleKeys checks the labels or annotations that a patch left in after. One value that is no
// string would make the accessors of an unstructured object see none of them.
func settleKeys(field string, before, after map[string]any) error {
	was, _ := before[field].(map[string]any)
	is, ok := after[field].(map[string]any)
	if !ok && after[field] != nil {
		return problem.New(reasonRefused, "the patch makes metadata.%s something other than a map", field).WithHint("write keys and values there")
	}
	for _, key := range slices.Sorted(maps.Keys(is)) {
		switch is[key].(type) {
		case string:
		case bool, int64, float64:
			is[key] = fmt.Sprint(is[key])
		case nil:
			delete(is, key)
		default:
			return problem.New(reasonRefused, "the patch sets metadata.%s[%s] to something other than a string", field, key).WithHint("put it in quotes")
		}
		if inDomain(key, ownDomain) && is[key] != was[key] {
			return problem.New(reasonRefused, "the patch sets metadata.%s[%s], and keys under %s mark a copy's owner", field, key, ownDomain).
				WithHint("use another prefix")
		}
	}
	if len(is) == 0 {
		delete(after, field)
	}
	return nil
}
