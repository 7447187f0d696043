package kinds

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Rename returns a copy of a CRD that [Read] returned, under another group, version and kind.
// A new kind gets the plural that Kubernetes guesses for it, and no short names.
func Rename(crd *apiextensionsv1.CustomResourceDefinition, as schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	renamed := crd.DeepCopy()
	if as.Kind != crd.Spec.Names.Kind {
		plural, singular := meta.UnsafeGuessKindToResource(as)
		renamed.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{
			Kind:       as.Kind,
			ListKind:   as.Kind + "List",
			Plural:     plural.Resource,
			Singular:   singular.Resource,
			Categories: renamed.Spec.Names.Categories,
		}
	}
	renamed.ObjectMeta = importMeta(as.Group, renamed.Spec.Names.Plural, Digest(crd))
	renamed.Spec.Group = as.Group
	renamed.Spec.Versions[0].Name = as.Version
	return renamed
}
