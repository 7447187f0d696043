package controllers

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/kcp/export"
	"syncset.dev/syncset/internal/kcp/kinds"
)

// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiexports,verbs=get;create;update;patch;bind
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiexports/content,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiexportendpointslices,verbs=get;list;watch;create
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiresourceschemas,verbs=get;create
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apibindings,verbs=list

// exportOrigin gives an export the claim for a kind, or says that its schema must come from a target.
func (h *hub) exportOrigin(ctx context.Context, kind kindAt) (origin, error) {
	if err := export.Ensure(ctx, h.endpoint.Client, kind.export); err != nil {
		return unknown, err
	}
	// Events tell a tenant about its objects that have no status.
	if err := export.AddClaim(ctx, h.endpoint.Client, kind.export, export.Claim{Group: corev1.GroupName, Resource: "events"}); err != nil {
		return unknown, err
	}
	found, err := export.OriginOf(ctx, h.endpoint, kind.export, kind.GroupVersionKind)
	if hash := h.identityOf(kind); err == nil && hash != "" && found.Claim == nil {
		found.Claim = &export.Claim{Group: kind.Group, Resource: h.pluralOf(ctx, kind), IdentityHash: hash}
	}
	switch {
	case err != nil:
		return unknown, err
	case found.Claim != nil:
		return native, export.AddClaim(ctx, h.endpoint.Client, kind.export, *found.Claim)
	case found.Foreign:
		return native, nil
	case found.Imported:
		return imported, nil
	}
	return lacking, nil
}

func (h *hub) identityOf(kind kindAt) string {
	for _, set := range h.usersOf(kind) {
		for _, resource := range set.Spec.Resources {
			if plan.GVK(resource.Kind) == kind.GroupVersionKind && resource.IdentityHash != "" {
				return resource.IdentityHash
			}
			for _, related := range resource.Related {
				if plan.GVK(related.Kind) == kind.GroupVersionKind && related.IdentityHash != "" {
					return related.IdentityHash
				}
			}
		}
	}
	return ""
}

// pluralOf asks the targets about a kind that the hub does not serve, and guesses if none knows.
func (h *hub) pluralOf(ctx context.Context, kind kindAt) string {
	if offers, _ := collectOffers(ctx, h.lanesFor(kind), h.onTargets(kind), true); len(offers) > 0 {
		return kinds.Rename(offers[0].crd, kind.GroupVersionKind).Spec.Names.Plural
	}
	guess, _ := meta.UnsafeGuessKindToResource(kind.GroupVersionKind)
	return guess.Resource
}

// usersOf returns the sets that may read a kind, the oldest first.
func (h *hub) usersOf(kind kindAt) []*plan.Set {
	return slices.DeleteFunc(h.world(nil).Sets, func(set *plan.Set) bool {
		return set.Export() != kind.export || !set.Brings(kind.GroupKind())
	})
}

func (h *hub) publish(ctx context.Context, kind kindAt, crd *apiextensionsv1.CustomResourceDefinition) error {
	version, err := h.endpoint.Version(ctx)
	if err != nil {
		return err
	}
	if h.onTargets(kind) != kind.GroupVersionKind {
		crd = kinds.Rename(crd, kind.GroupVersionKind)
	}
	if kind.export != "" {
		return export.Publish(ctx, h.endpoint.Client, kind.export, crd, version)
	}
	return kinds.Publish(ctx, h.endpoint.Client, crd, version)
}
