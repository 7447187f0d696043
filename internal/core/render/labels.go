package render

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kustomize/api/filters/labels"
	"sigs.k8s.io/kustomize/api/types"

	"syncset.dev/syncset/internal/core/problem"
)

func labelsStep(path string, pairs map[string]string) (step, error) {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(pairs[key])...); len(faults) > 0 {
			return step{}, fmt.Errorf("%s[%s]: %s", path, key, faults[0])
		}
		if inDomain(key, ownDomain) {
			return step{}, problem.New(reasonInvalid, "%s[%s]: labels under %s mark a copy's owner", path, key, ownDomain).WithHint("use another prefix")
		}
	}
	add := labels.Filter{
		Labels:  maps.Clone(pairs),
		FsSlice: types.FsSlice{{Path: "metadata/labels", CreateIfNotPresent: true}},
	}
	return step{path: path, change: func(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return filter(obj, add)
	}}, nil
}
