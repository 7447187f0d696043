package source

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=patch

// Credentials labels a Secret while a SyncTarget names it, so that it stays on the hub when none does.
type Credentials struct {
	Client client.Client
	API    *state.API
}

// Reconcile labels one Secret.
func (c *Credentials) Reconcile(ctx context.Context, name types.NamespacedName) error {
	secret, ok := c.API.Secrets.Objects.Get(name)
	if !ok {
		return nil
	}
	_, marked := secret.Labels[v1alpha1.LabelCredential]
	if marked || !plan.Exposed(name.Namespace, c.API.SyncSets.Objects.Values()) || !c.API.Naming.Has(name) {
		return nil
	}
	err := kube.MarkCredential(ctx, c.Client, name)
	if apierrors.IsForbidden(err) { // a role may be narrowed on purpose, so this is not tried over and over
		log.FromContext(ctx).Error(err, "Cannot label a SyncTarget's Secret, which may travel once none names it; label it yourself",
			"secret", name, "label", v1alpha1.LabelCredential+"=true")
		return nil
	}
	return err
}
