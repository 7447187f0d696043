package kinds

import (
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestRename(t *testing.T) {
	for name, c := range map[string]struct {
		as         schema.GroupVersionKind
		crd        string
		shortNames []string
		protected  bool
	}{
		"the same kind keeps its plural": {schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Mouse"}, "mice.example.com", []string{"ms"}, false},
		"another kind gets a guess":      {schema.GroupVersionKind{Group: "x.k8s.io", Version: "v1", Kind: "Policy"}, "policies.x.k8s.io", nil, true},
		"the core group":                 {schema.GroupVersionKind{Version: "v1", Kind: "Class"}, "classes.core", nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			original, err := define(served{
				gvk:      schema.GroupVersionKind{Group: "zoo.k8s.io", Version: "v1", Kind: "Mouse"},
				resource: metav1.APIResource{Name: "mice", ShortNames: []string{"ms"}},
			}, crdVersion{Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: new(anyObject())}})
			g.Expect(err).NotTo(HaveOccurred())
			before := original.DeepCopy()

			crd := Rename(original, c.as)
			g.Expect(crd.Name).To(Equal(c.crd))
			g.Expect(schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}).To(Equal(c.as))
			g.Expect(crd.Spec.Names.ShortNames).To(Equal(c.shortNames))
			g.Expect(metav1.HasAnnotation(crd.ObjectMeta, apiextensionsv1.KubeAPIApprovedAnnotation)).To(Equal(c.protected))
			g.Expect(Digest(crd)).To(Equal(Digest(original)))
			g.Expect(original).To(Equal(before))
		})
	}
}
