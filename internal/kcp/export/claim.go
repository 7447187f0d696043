package export

import (
	"context"
	"fmt"
	"slices"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/core/problem"
)

// Claim names a resource that tenants have from elsewhere. A built-in one has no identity hash.
type Claim struct{ Group, Resource, IdentityHash string }

// AddClaim adds a permission claim for all objects of a resource. An export has one claim per
// resource, so it fails if someone claimed it from another provider or for only some objects.
func AddClaim(ctx context.Context, hub client.Client, name string, claim Claim) error {
	resource := apisv1alpha1.GroupResource{Group: claim.Group, Resource: claim.Resource}
	err := edit(ctx, hub, name, func(spec *apisv1alpha1.APIExportSpec) (bool, error) {
		i := slices.IndexFunc(spec.PermissionClaims, func(c apisv1alpha1.PermissionClaim) bool { return c.GroupResource == resource })
		switch {
		case i < 0:
			spec.PermissionClaims = append(spec.PermissionClaims,
				apisv1alpha1.PermissionClaim{GroupResource: resource, All: true, IdentityHash: claim.IdentityHash})
			return true, nil
		case spec.PermissionClaims[i].IdentityHash != claim.IdentityHash:
			return false, problem.New("", "it has a claim with another identityHash").WithHint("change that to %q, or remove the claim", claim.IdentityHash)
		case len(spec.PermissionClaims[i].ResourceSelector) > 0:
			return false, problem.New("", "it has a claim for only some objects").WithHint("replace its resourceSelector with all: true")
		}
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("claiming %s in APIExport %s: %w", schema.GroupResource(resource), name, err)
	}
	return nil
}
