package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrNotServed means that discovery answered, and lacks the kind.
var ErrNotServed = errors.New("the kind is not served")

// CRDKind is that of the definitions of other kinds.
var CRDKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// Resource is how an endpoint serves a kind.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// HasStatus is true if there is a status subresource.
	HasStatus bool
	// Creatable is false while the kind's CRD is being deleted.
	Creatable bool
}

// GroupResource names the resource as RBAC and permission claims do.
func (r Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}
}

// Resolve asks discovery for a kind. It keeps no cache, since kinds come and go.
func (e *Endpoint) Resolve(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	resources, err := e.resources(ctx, gvk.GroupVersion())
	if err != nil && !apierrors.IsNotFound(err) {
		return Resource{}, fmt.Errorf("discovery of %s failed: %w", gvk.GroupVersion(), err)
	}
	i := slices.IndexFunc(resources, func(r Resource) bool { return r.Kind == gvk.Kind })
	if i < 0 {
		return Resource{}, ErrNotServed
	}
	return resources[i], nil
}

// ResolveAny is like Resolve, but falls back to the other versions of the kind's group.
func (e *Endpoint) ResolveAny(ctx context.Context, gvk schema.GroupVersionKind) (Resource, error) {
	resource, err := e.Resolve(ctx, gvk)
	if !errors.Is(err, ErrNotServed) {
		return resource, err
	}
	versions, err := e.groupVersions(ctx)
	if err != nil {
		return Resource{}, err
	}
	for _, gv := range versions {
		if gv.Group != gvk.Group || gv.Version == gvk.Version {
			continue
		}
		if resource, err := e.Resolve(ctx, gv.WithKind(gvk.Kind)); !errors.Is(err, ErrNotServed) {
			return resource, err
		}
	}
	return Resource{}, ErrNotServed
}

// NamespacedResources returns each kind that a namespace can hold, or fails: it is never partial.
func (e *Endpoint) NamespacedResources(ctx context.Context) ([]Resource, error) {
	versions, err := e.groupVersions(ctx)
	if err != nil {
		return nil, err
	}
	var all []Resource
	for _, gv := range versions {
		resources, err := e.resources(ctx, gv)
		if err != nil {
			return nil, fmt.Errorf("discovery of %s failed: %w", gv, err)
		}
		for _, r := range resources {
			if r.Namespaced && !slices.ContainsFunc(all, func(seen Resource) bool { return seen.GroupKind() == r.GroupKind() }) {
				all = append(all, r)
			}
		}
	}
	return all, nil
}

func (e *Endpoint) groupVersions(ctx context.Context) ([]schema.GroupVersion, error) {
	var groups metav1.APIGroupList
	if err := e.GetJSON(ctx, "/apis", &groups); err != nil {
		return nil, fmt.Errorf("discovery failed: %w", err)
	}
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range groups.Groups {
		for _, v := range group.Versions {
			versions = append(versions, schema.GroupVersion{Group: group.Name, Version: v.Version})
		}
	}
	return versions, nil
}

// APIPath is where a server has a group version.
func APIPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}

// resources returns the kinds of gv that are stored, which those that can be watched are.
func (e *Endpoint) resources(ctx context.Context, gv schema.GroupVersion) ([]Resource, error) {
	var list metav1.APIResourceList
	if err := e.GetJSON(ctx, APIPath(gv), &list); err != nil {
		return nil, err
	}
	var resources []Resource
	for _, r := range list.APIResources {
		if strings.Contains(r.Name, "/") || !slices.Contains(r.Verbs, "watch") {
			continue
		}
		resources = append(resources, Resource{
			GroupVersionKind: gv.WithKind(r.Kind),
			Plural:           r.Name,
			Namespaced:       r.Namespaced,
			HasStatus:        slices.ContainsFunc(list.APIResources, func(s metav1.APIResource) bool { return s.Name == r.Name+"/status" }),
			Creatable:        slices.Contains(r.Verbs, "create"),
		})
	}
	return resources, nil
}
