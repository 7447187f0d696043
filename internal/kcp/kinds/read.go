package kinds

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/infra/kube"
)

// Read returns a CRD for one version of a kind that the target serves. It is made from the
// target's own CRD where that may be read, and otherwise from discovery and OpenAPI.
// It fails with kube.ErrNotServed if the target lacks the kind, or that version of it.
func Read(ctx context.Context, endpoint *kube.Endpoint, gvk schema.GroupVersionKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd, err := target{endpoint}.read(ctx, gvk)
	if err != nil {
		return nil, fmt.Errorf("importing %s %s: %w", gvk.GroupVersion(), gvk.Kind, err)
	}
	return crd, nil
}

type target struct{ *kube.Endpoint }

// served is what discovery says about a kind.
type served struct {
	gvk           schema.GroupVersionKind
	resource      metav1.APIResource
	status, scale bool
}

func (t target) read(ctx context.Context, gvk schema.GroupVersionKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	kind, err := t.discover(ctx, gvk)
	if err != nil {
		return nil, err
	}
	version, err := t.fromCRD(ctx, kind)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		version, err = t.fromOpenAPI(ctx, kind)
	}
	if err != nil {
		return nil, err
	}
	return define(kind, version)
}

func (t target) discover(ctx context.Context, gvk schema.GroupVersionKind) (served, error) {
	var list metav1.APIResourceList
	if err := t.get(ctx, kube.APIPath(gvk.GroupVersion()), &list); apierrors.IsNotFound(err) {
		return served{}, kube.ErrNotServed
	} else if err != nil {
		return served{}, err
	}
	i := slices.IndexFunc(list.APIResources, func(r metav1.APIResource) bool {
		return r.Kind == gvk.Kind && !strings.Contains(r.Name, "/")
	})
	if i < 0 {
		return served{}, kube.ErrNotServed
	}
	resource := list.APIResources[i]
	has := func(subresource string) bool {
		return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool {
			return r.Name == resource.Name+"/"+subresource
		})
	}
	return served{gvk: gvk, resource: resource, status: has("status"), scale: has("scale")}, nil
}

func (t target) fromCRD(ctx context.Context, kind served) (crdVersion, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	name := Name(kind.gvk.Group, kind.resource.Name)
	if err := t.get(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+name, &crd); err != nil {
		return crdVersion{}, err
	}
	version := versionOf(&crd, kind.gvk.Version)
	if version == nil || !version.Served {
		return crdVersion{}, kube.ErrNotServed
	}
	// A CRD that was created as v1beta1 may have no schema, or one that v1 refuses.
	if crd.Spec.PreserveUnknownFields || rootOf(version) == nil {
		version.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: new(anyObject())}
	}
	return *version, nil
}

func (t target) fromOpenAPI(ctx context.Context, kind served) (crdVersion, error) {
	var doc document
	if err := t.get(ctx, "/openapi/v3"+kube.APIPath(kind.gvk.GroupVersion()), &doc); err != nil {
		return crdVersion{}, err
	}
	root, err := doc.schemaOf(kind.gvk)
	if err != nil {
		return crdVersion{}, err
	}
	addRolloutDefaults(kind.gvk, &root)
	return crdVersion{
		Schema:                   &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
		Subresources:             subresources(kind, root),
		AdditionalPrinterColumns: columns(kind),
	}, nil
}

func (t target) get(ctx context.Context, absPath string, into any) error {
	if err := t.GetJSON(ctx, absPath, into); err != nil {
		return fmt.Errorf("reading %s: %w", absPath, err)
	}
	return nil
}

// subresources goes by convention for the scale paths, which only a CRD states. Built-in kinds
// get no selector path: it must lead to a string, and their selectors are objects.
func subresources(kind served, root props) *apiextensionsv1.CustomResourceSubresources {
	var sub apiextensionsv1.CustomResourceSubresources
	if kind.status {
		sub.Status = &apiextensionsv1.CustomResourceSubresourceStatus{}
	}
	if kind.scale && root.Properties["spec"].Properties["replicas"].Type == typeInteger {
		sub.Scale = &apiextensionsv1.CustomResourceSubresourceScale{
			SpecReplicasPath:   ".spec.replicas",
			StatusReplicasPath: ".status.replicas",
		}
		for _, field := range []string{"labelSelector", "selector"} {
			if root.Properties[fieldStatus].Properties[field].Type == typeString {
				sub.Scale.LabelSelectorPath = new(".status." + field)
			}
		}
	}
	if sub.Status == nil && sub.Scale == nil {
		return nil
	}
	return &sub
}
