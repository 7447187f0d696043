package schemas

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/kcp/export"
	"syncset.dev/syncset/internal/kcp/kinds"
)

// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiexports,verbs=get;create;update;patch;bind
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiexports/content,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiexportendpointslices,verbs=get;list;watch;create
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apiresourceschemas,verbs=get;create
// +kubebuilder:rbac:groups=apis.kcp.io,resources=apibindings,verbs=list

// exportOrigin gives an export the permission claim for a kind, or says that its schema must come from a target.
func (r *Importer) exportOrigin(ctx context.Context, kind state.KindAt) (origin, error) {
	hub := r.Hub.Endpoint
	if err := export.Ensure(ctx, hub.Client, kind.Export); err != nil {
		return unknown, err
	}
	// Events tell a tenant about its objects that have no status.
	if err := export.AddClaim(ctx, hub.Client, kind.Export, export.Claim{Group: corev1.GroupName, Resource: "events"}); err != nil {
		return unknown, err
	}
	found, err := export.OriginOf(ctx, hub, kind.Export, kind.GroupVersionKind)
	if hash := r.identityOf(kind); err == nil && hash != "" && found.Claim == nil {
		found.Claim = &export.Claim{Group: kind.Group, Resource: r.pluralOf(ctx, kind), IdentityHash: hash}
	}
	switch {
	case err != nil:
		return unknown, err
	case found.Claim != nil:
		return native, export.AddClaim(ctx, hub.Client, kind.Export, *found.Claim)
	case found.Foreign:
		return native, nil
	case found.Imported:
		return imported, nil
	}
	return lacking, nil
}

func (r *Importer) identityOf(kind state.KindAt) string {
	for _, set := range r.Rules.UsersOf(kind) {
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
func (r *Importer) pluralOf(ctx context.Context, kind state.KindAt) string {
	if offers, _ := collectOffers(ctx, r.clustersFor(kind), r.Rules.OnTargets(kind), true); len(offers) > 0 {
		return kinds.Rename(offers[0].crd, kind.GroupVersionKind).Spec.Names.Plural
	}
	guess, _ := meta.UnsafeGuessKindToResource(kind.GroupVersionKind)
	return guess.Resource
}
