package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/kinds"
)

// Origin says how tenants can have a kind. At most one field is set. With none, they can have it
// only once it is published.
type Origin struct {
	// Claim is set if every workspace has the kind built in, or the hub binds it from another export.
	Claim *Claim
	// Foreign is true if the export has a schema for the kind that is not our import.
	Foreign bool
	// Imported is true if the export has our import of the kind, with this version.
	Imported bool
}

// OriginOf finds out how the tenants of an export can have a kind.
func OriginOf(ctx context.Context, hub *kube.Endpoint, name string, gvk schema.GroupVersionKind) (Origin, error) {
	origin, err := originOf(ctx, hub, name, gvk)
	if err != nil {
		return Origin{}, fmt.Errorf("looking for %s in APIExport %s: %w", gvk.GroupKind(), name, err)
	}
	return origin, nil
}

func originOf(ctx context.Context, hub *kube.Endpoint, name string, gvk schema.GroupVersionKind) (Origin, error) {
	var export apisv1alpha1.APIExport
	if err := hub.Client.Get(ctx, client.ObjectKey{Name: name}, &export); err != nil {
		return Origin{}, err
	}
	for _, schemaName := range export.Spec.LatestResourceSchemas {
		if resourceOf(schemaName).Group != gvk.Group {
			continue
		}
		crd, err := readSchema(ctx, hub.Client, schemaName)
		switch {
		case err != nil:
			return Origin{}, err
		case crd.Spec.Names.Kind != gvk.Kind:
		case kinds.Digest(crd) == "":
			return Origin{Foreign: true}, nil
		default:
			return Origin{Imported: slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
				return v.Name == gvk.Version
			})}, nil
		}
	}
	return originOnHub(ctx, hub, gvk)
}

// originOnHub goes by why the hub serves a kind: it is bound, or a CRD, or else built in.
func originOnHub(ctx context.Context, hub *kube.Endpoint, gvk schema.GroupVersionKind) (Origin, error) {
	resource, err := hub.Resolve(ctx, gvk)
	if errors.Is(err, kube.ErrNotServed) {
		return Origin{}, nil
	} else if err != nil {
		return Origin{}, err
	}
	claim := Claim{Group: gvk.Group, Resource: resource.Plural}

	var bindings apisv1alpha1.APIBindingList
	if err := hub.Client.List(ctx, &bindings); err != nil {
		return Origin{}, err
	}
	for _, binding := range bindings.Items {
		for _, bound := range binding.Status.BoundResources {
			if bound.Group == claim.Group && bound.Resource == claim.Resource {
				claim.IdentityHash = bound.Schema.IdentityHash
				return Origin{Claim: &claim}, nil
			}
		}
	}

	err = hub.Client.Get(ctx, client.ObjectKey{Name: kinds.Name(claim.Group, claim.Resource)}, &apiextensionsv1.CustomResourceDefinition{})
	if apierrors.IsNotFound(err) {
		return Origin{Claim: &claim}, nil
	}
	return Origin{}, err
}
