package export

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/core/problem"
)

// crdName returns "<plural>.<group>". kcp requires a schema's name to be that, after a prefix without dots.
func crdName(schemaName string) string {
	_, name, _ := strings.Cut(schemaName, ".")
	return name
}

func resourceOf(schemaName string) schema.GroupResource {
	resource := schema.ParseGroupResource(crdName(schemaName))
	if resource.Group == "core" {
		resource.Group = ""
	}
	return resource
}

// toSchema names the schema for its content, so that the same import always is the same schema.
func toSchema(crd *apiextensionsv1.CustomResourceDefinition) (*apisv1alpha1.APIResourceSchema, error) {
	out, err := apisv1alpha1.CRDToAPIResourceSchema(crd, "syncset")
	if err != nil {
		return nil, err
	}
	content, err := json.Marshal(out.Spec)
	if err != nil {
		return nil, fmt.Errorf("encoding the schema: %w", err)
	}
	sum := sha256.Sum256(content)
	out.Name = fmt.Sprintf("syncset-%x.%s", sum[:8], crd.Name)
	out.Annotations = crd.Annotations
	return out, nil
}

// readSchema returns an APIResourceSchema as the CRD that it stands for.
func readSchema(ctx context.Context, hub client.Client, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	var live apisv1alpha1.APIResourceSchema
	if err := hub.Get(ctx, client.ObjectKey{Name: name}, &live); apierrors.IsNotFound(err) {
		return nil, problem.New("", "it lists APIResourceSchema %s, which does not exist", name).WithHint("create that, or take it out of the export")
	} else if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: crdName(name), Annotations: live.Annotations},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group:      live.Spec.Group,
			Names:      live.Spec.Names,
			Scope:      live.Spec.Scope,
			Conversion: &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter},
		},
	}
	for _, version := range live.Spec.Versions {
		root, err := version.GetSchema()
		if err != nil {
			return nil, fmt.Errorf("reading version %s of APIResourceSchema %s: %w", version.Name, name, err)
		}
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name:                     version.Name,
			Served:                   version.Served,
			Storage:                  version.Storage,
			Schema:                   &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root},
			Subresources:             &version.Subresources,
			AdditionalPrinterColumns: version.AdditionalPrinterColumns,
		})
	}
	return crd, nil
}
