package export

import (
	"context"
	"fmt"
	"slices"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Replace makes the CRDs the export's latest schemas for their resources, whatever it had for them.
// It is for an export's owner.
func Replace(ctx context.Context, hub client.Client, name string, crds ...*apiextensionsv1.CustomResourceDefinition) error {
	err := edit(ctx, hub, name, func(spec *apisv1alpha1.APIExportSpec) (bool, error) {
		before := slices.Clone(spec.LatestResourceSchemas)
		for _, crd := range crds {
			next, err := toSchema(crd)
			if err == nil {
				err = createMissing(ctx, hub, next)
			}
			if err != nil {
				return false, fmt.Errorf("%s: %w", crd.Name, err)
			}
			if i := slices.IndexFunc(before, func(schemaName string) bool { return crdName(schemaName) == crd.Name }); i >= 0 {
				spec.LatestResourceSchemas[i] = next.Name
			} else {
				spec.LatestResourceSchemas = append(spec.LatestResourceSchemas, next.Name)
			}
		}
		return !slices.Equal(before, spec.LatestResourceSchemas), nil
	})
	if err != nil {
		return fmt.Errorf("publishing in APIExport %s: %w", name, err)
	}
	return nil
}
