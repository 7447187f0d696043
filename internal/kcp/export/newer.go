package export

import (
	"context"
	"slices"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// readNewer returns the export as v1alpha2 if it has claims that only that version can write, and
// otherwise nil. In v1alpha1, kcp shows such claims without the "all" that it then demands, and
// drops their defaultSelector. The reverse is why we do not always write v1alpha2: our claims would
// lock out the export's v1alpha1 writers.
func readNewer(ctx context.Context, hub client.Client, live *apisv1alpha1.APIExport) (*unstructured.Unstructured, error) {
	newer := &unstructured.Unstructured{}
	newer.SetGroupVersionKind(apisv1alpha1.Kind("APIExport").WithVersion("v1alpha2"))
	if err := hub.Get(ctx, client.ObjectKeyFromObject(live), newer); err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	bare := slices.ContainsFunc(live.Spec.PermissionClaims, func(c apisv1alpha1.PermissionClaim) bool {
		return !c.All && len(c.ResourceSelector) == 0
	})
	claims, _, _ := unstructured.NestedSlice(newer.Object, "spec", "permissionClaims")
	if bare && len(claims) > 0 || slices.ContainsFunc(claims, func(c any) bool { return fieldOf(c, "defaultSelector") != nil }) {
		return newer, nil
	}
	return nil, nil //nolint:nilnil // v1alpha1 will do
}

// writeNewer makes in newer the change from live to next, which appends claims, and appends or replaces schemas.
func writeNewer(ctx context.Context, hub client.Client, newer *unstructured.Unstructured, live, next *apisv1alpha1.APIExport) error {
	spec, _ := newer.Object["spec"].(map[string]any)
	claims, _ := spec["permissionClaims"].([]any)
	for _, claim := range next.Spec.PermissionClaims[len(live.Spec.PermissionClaims):] {
		claims = append(claims, map[string]any{
			"group": claim.Group, "resource": claim.Resource, "identityHash": claim.IdentityHash, "verbs": []any{"*"},
		})
	}
	resources, _ := spec["resources"].([]any)
	for i, name := range next.Spec.LatestResourceSchemas {
		if i >= len(live.Spec.LatestResourceSchemas) {
			resource := resourceOf(name)
			resources = append(resources, map[string]any{
				"group": resource.Group, "name": resource.Resource, "schema": name, "storage": map[string]any{"crd": map[string]any{}},
			})
			continue
		}
		for _, item := range resources {
			if item, ok := item.(map[string]any); ok && item["schema"] == live.Spec.LatestResourceSchemas[i] {
				item["schema"] = name
			}
		}
	}
	spec["permissionClaims"], spec["resources"] = claims, resources
	newer.SetResourceVersion(live.ResourceVersion)
	return hub.Update(ctx, newer)
}

func fieldOf(item any, key string) any {
	fields, _ := item.(map[string]any)
	return fields[key]
}
