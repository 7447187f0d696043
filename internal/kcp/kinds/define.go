package kinds

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// annotationImported marks a CRD as an import. Its value is the digest.
const annotationImported = "syncset.dev/imported"

// Name returns the name of the CRD for a resource. kcp calls the core group "core" here.
func Name(group, resource string) string {
	return resource + "." + cmp.Or(group, "core")
}

// Digest identifies the schema that was imported, and is equal for targets that agree on it.
// It is empty for a CRD that is not an import.
func Digest(crd *apiextensionsv1.CustomResourceDefinition) string {
	if crd == nil {
		return ""
	}
	return crd.Annotations[annotationImported]
}

// define makes an import from what a target said about a kind.
func define(kind served, from crdVersion) (*apiextensionsv1.CustomResourceDefinition, error) {
	root := rootOf(&from)
	walk(root, makePortable)
	root.Type = typeObject
	setField(root, "apiVersion", props{Type: typeString})
	setField(root, "kind", props{Type: typeString})
	setField(root, "metadata", props{Type: typeObject})
	if kind.status {
		acceptOurStatus(root)
	}

	scope := apiextensionsv1.ClusterScoped
	if kind.resource.Namespaced {
		scope = apiextensionsv1.NamespaceScoped
	}
	sum, err := digest(kind, root)
	if err != nil {
		return nil, err
	}

	// What the server would default is spelled out, so that Publish can compare.
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: importMeta(kind.gvk.Group, kind.resource.Name, sum),
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.gvk.Group,
			Scope: scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind:       kind.gvk.Kind,
				ListKind:   kind.gvk.Kind + "List",
				Plural:     kind.resource.Name,
				Singular:   cmp.Or(kind.resource.SingularName, strings.ToLower(kind.gvk.Kind)),
				ShortNames: kind.resource.ShortNames,
				Categories: kind.resource.Categories,
			},
			Conversion: &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter},
			Versions: []crdVersion{{
				Name:                     kind.gvk.Version,
				Served:                   true,
				Storage:                  true,
				Schema:                   from.Schema,
				Subresources:             from.Subresources,
				AdditionalPrinterColumns: from.AdditionalPrinterColumns,
				SelectableFields:         from.SelectableFields,
			}},
		},
	}, nil
}

func importMeta(group, resource, sum string) metav1.ObjectMeta {
	annotations := map[string]string{annotationImported: sum}
	if apihelpers.IsProtectedCommunityGroup(group) {
		annotations[apiextensionsv1.KubeAPIApprovedAnnotation] = "unapproved, imported by SyncSet"
	}
	return metav1.ObjectMeta{Name: Name(group, resource), Annotations: annotations}
}

// makePortable removes what depends on the target's version, or on how the schema was read.
func makePortable(s *props) {
	// A hub older than the target refuses rules that use a newer CEL library.
	// The target still enforces them on the copy.
	s.XValidations = nil
	s.ExternalDocs, s.Example = nil, nil
	if s.XIntOrString && len(s.AnyOf) > 0 && s.AnyOf[0].Type != "" {
		s.AnyOf = nil // only repeats the extension
	}
}

// digest leaves out descriptions, since rewording one is no disagreement.
func digest(kind served, root *props) (string, error) {
	bare := root.DeepCopy()
	walk(bare, func(s *props) { s.Description = "" })
	data, err := json.Marshal(struct {
		Kind                      string
		Namespaced, Status, Scale bool
		Schema                    *props
	}{kind.gvk.String(), kind.resource.Namespaced, kind.status, kind.scale, bare})
	if err != nil {
		return "", fmt.Errorf("encoding the schema: %w", err)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16]), nil
}
