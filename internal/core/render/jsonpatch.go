package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/internal/core/problem"
)

// notAMember matches the pointers to the whole document and to an item of a list.
var notAMember = regexp.MustCompile(`^$|/-?\d*$`)

// isJSONList catches the JSON that is not YAML, such as that with escaped surrogate pairs.
func isJSONList(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "[") && json.Valid([]byte(text))
}

func decodeJSONPatch(text string) (_ jsonpatch.Patch, err error) {
	data := []byte(text)
	if !isJSONList(text) {
		if data, err = yaml.YAMLToJSON(data); err != nil {
			return nil, problem.New(reasonInvalid, "the operations hold something that JSON cannot").WithHint("correct the YAML")
		}
	}
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return nil, problem.New(reasonInvalid, "%v", err).WithHint("write a list of operations")
	}
	patch := make(jsonpatch.Patch, len(items))
	for i, item := range items {
		if patch[i], err = decodeOperation(item); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i+1, err)
		}
	}
	return patch, nil
}

// asInKustomize lets replace create a member that is missing, which is what add does.
func asInKustomize(patch jsonpatch.Patch) jsonpatch.Patch {
	for _, operation := range patch {
		if path, _ := operation.Path(); operation.Kind() == "replace" && !notAMember.MatchString(path) {
			operation["op"] = new(json.RawMessage(`"add"`))
		}
	}
	return patch
}

// overlooking lets a patch replace or remove a field that has stayed behind. Its author sees the field on the hub.
func overlooking(patch jsonpatch.Patch, kind string) (result jsonpatch.Patch) {
	for _, operation := range patch {
		if path, _ := operation.Path(); (operation.Kind() == "replace" || operation.Kind() == "remove") && mayStayBehind(kind, path) {
			result = append(result, jsonpatch.Operation{
				"op": new(json.RawMessage(`"add"`)), "path": operation["path"], "value": new(json.RawMessage(`0`)),
			})
		}
		result = append(result, operation)
	}
	return result
}

func jsonPatchChange(patch jsonpatch.Patch) changeFunc {
	return guarded(func(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return applyJSONPatch(patch, obj)
	})
}

func decodeOperation(item json.RawMessage) (jsonpatch.Operation, error) {
	decoded, err := jsonpatch.DecodePatch(fmt.Appendf(nil, "[%s]", item))
	if err != nil {
		// The library's error repeats the operation, whose value may be meant for a Secret.
		return nil, problem.New(reasonInvalid, "it is incomplete or unknown").
			WithHint("give it a path, and an op that is remove, or add, replace or test with a value, or move or copy with a from")
	}
	operation := decoded[0]
	path, _ := operation.Path()
	if path != "" && path[0] != '/' {
		return nil, problem.New(reasonInvalid, "the path %q is no JSON pointer", path).WithHint("write it as in /spec/replicas")
	}
	return operation, nil
}

func applyJSONPatch(patch jsonpatch.Patch, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	document, err := json.Marshal(withKeyedMetadata(obj.Object))
	if err != nil {
		return nil, err
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = maxObjectBytes
	options.EscapeHTML = false
	document, err = overlooking(patch, kindOf(obj)).ApplyWithOptions(document, options)

	_, copiesTooMuch := errors.AsType[*jsonpatch.AccumulatedCopySizeError](err)
	switch {
	case copiesTooMuch || len(document) > maxObjectBytes:
		return nil, problem.New(reasonRefused, "the patch makes the object larger than %d MiB", maxObjectBytes>>20).WithHint("add or copy less")
	case errors.Is(err, jsonpatch.ErrMissing), errors.Is(err, jsonpatch.ErrInvalidIndex), errors.Is(err, jsonpatch.ErrTestFailed):
		// These quote the operation's path and nothing else.
		return nil, problem.New(reasonRefused, "%v", err).WithHint("correct the patch, or keep it from this object")
	case err != nil:
		return nil, err
	}
	var patched unstructured.Unstructured
	if err := utiljson.Unmarshal(document, &patched.Object); err != nil {
		return nil, err
	}
	return &patched, nil
}

// withKeyedMetadata lets a patch add a label or an annotation to an object that has none, as
// kustomize does for annotations. The user cannot see which of them Clean has left.
func withKeyedMetadata(fields map[string]any) map[string]any {
	metadata := map[string]any{}
	maps.Copy(metadata, metadataOf(fields))
	for _, field := range keyedMetadata {
		if metadata[field] == nil {
			metadata[field] = map[string]any{}
		}
	}
	fields = maps.Clone(fields)
	fields["metadata"] = metadata
	return fields
}
