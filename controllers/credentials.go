package controllers

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=patch

// reconcileCredential labels a Secret while a SyncTarget names it, so that it stays on the hub when none does.
func (h *hub) reconcileCredential(ctx context.Context, name types.NamespacedName) error {
	secret, ok := h.secrets.Objects.Get(name)
	if !ok {
		return nil
	}
	_, marked := secret.Labels[kube.LabelCredential]
	names := func(t *v1alpha1.SyncTarget) bool { return slices.Contains(secretsOf(t), name) }
	if marked || !plan.Exposed(name.Namespace, h.syncSets.Objects.Values()) || !slices.ContainsFunc(h.syncTargets.Objects.Values(), names) {
		return nil
	}
	err := kube.MarkCredential(ctx, h.endpoint.Client, name)
	if apierrors.IsForbidden(err) { // a role may be narrowed on purpose, so this is not tried over and over
		log.FromContext(ctx).Error(err, "Cannot label a SyncTarget's Secret, which may travel once none names it; label it yourself",
			"secret", name, "label", kube.LabelCredential+"=true")
		return nil
	}
	return err
}
