package render

import (
	"encoding/json"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
)

// smallValueBytes spares most assignments the measuring of the whole object.
const smallValueBytes = 1 << 10

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~").Replace

func setStep(path string, spec v1alpha1.Assignment) (step, error) {
	if !strings.HasPrefix(spec.Path, "/") {
		return step{}, problem.New(reasonInvalid, "%s.path: %q is no JSON pointer", path, spec.Path).WithHint("write it as in /spec/replicas")
	}
	program, err := expr.Compile(path+".value", spec.Value, expr.Any, expr.Object, expr.Target, expr.Workspace)
	return step{path: path, prepare: func(vars expr.Vars) (changeFunc, error) {
		value, err := program.Value(vars.WithoutStatus())
		return guarded(func(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			changed := obj.DeepCopy()
			_, err := assign(changed.Object, strings.Split(spec.Path, "/")[1:], value)
			if err == nil && encodedSize(value) > smallValueBytes && encodedSize(changed.Object) > maxObjectBytes {
				err = problem.New(reasonRefused, "the value makes the object larger than %d MiB", maxObjectBytes>>20).WithHint("set less")
			}
			return changed, err
		}), err
	}}, err
}

func encodedSize(value any) int {
	encoded, _ := json.Marshal(value) // it holds only what JSON can
	return len(encoded)
}

// assign returns node with value at the path below it. It makes what is missing on the way, and null removes.
func assign(node any, path []string, value any) (any, error) {
	if len(path) == 0 {
		return value, nil
	}
	key := unescapePointer(path[0])
	var err error
	switch node := node.(type) {
	case nil:
		if value == nil {
			return nil, nil //nolint:nilnil // there is nothing to remove
		}
		if key == "-" {
			return assign([]any{}, path, value)
		}
		return assign(map[string]any{}, path, value)
	case map[string]any:
		if node[key], err = assign(node[key], path[1:], value); node[key] == nil {
			delete(node, key)
		}
		return node, err
	case []any:
		if key == "-" {
			node, key = append(node, nil), strconv.Itoa(len(node))
		}
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i >= len(node) {
			return nil, problem.New(reasonRefused, "the list has no item %q", key).WithHint("correct the path, or leave the object out with match")
		}
		if node[i], err = assign(node[i], path[1:], value); node[i] == nil {
			node = append(node[:i], node[i+1:]...)
		}
		return node, err
	}
	return nil, problem.New(reasonRefused, "what comes before %q is no map or list", key).
		WithHint("correct the path, or leave the object out with match")
}
