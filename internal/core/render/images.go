package render

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"syncset.dev/syncset/api/v1alpha1"
)

// imageFields are the images that the legacy filter misses: it finds containers and
// initContainers at any depth, and nothing else.
var imageFields = types.FsSlice{
	{Path: "spec/volumes[]/image/reference"},
	{Path: "spec/template/spec/volumes[]/image/reference"},
}

func imagesStep(path string, images []v1alpha1.Image) (step, error) {
	var filters []kio.Filter
	for i, spec := range images {
		// kustomize reads the name as a regular expression, and panics on a bad one.
		if err := checkPattern(fmt.Sprintf("%s[%d].name", path, i), spec.Name); err != nil {
			return step{}, err
		}
		image := types.Image{Name: spec.Name, NewName: spec.NewName, NewTag: spec.NewTag, Digest: spec.Digest}
		filters = append(filters, imagetag.LegacyFilter{ImageTag: image}, imagetag.Filter{ImageTag: image, FsSlice: imageFields})
	}
	return step{path: path, change: func(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return filter(obj, filters...)
	}}, nil
}
