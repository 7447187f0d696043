package enroll

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
)

const (
	// labelHolds is "values" on the Secrets in which the vault keeps what git has only digests of.
	labelHolds = "vault.syncset.dev/holds"
	// labelReleased is on those that have the content which held copies are repaired to.
	labelReleased = "released.syncset.dev/content"
)

// Contents names what a hub has of ours.
type Contents struct {
	SyncSets, SyncTargets, Bundles, Inventories []string
	// StoredValues are the system namespace's Secrets that hold values for git, and Secrets its others.
	StoredValues, Secrets []string
	// released are the ones with content for repairs, which are among neither.
	released []string
	// Accounts are those that Add has created on targets, and whose tokens are among the Secrets.
	Accounts []string
}

// InUse reports whether the hub has objects that only a controller can let go.
func (c Contents) InUse() bool { return len(c.SyncSets)+len(c.SyncTargets)+len(c.Bundles) > 0 }

// ContentsOf reads no Secret's values.
func ContentsOf(ctx context.Context, hub *kube.Endpoint) (Contents, error) {
	var c Contents
	for kind, names := range map[ourKind]*[]string{syncSets: &c.SyncSets, syncTargets: &c.SyncTargets, bundles: &c.Bundles, inventories: &c.Inventories} {
		objects, err := kind.list(ctx, hub)
		if err != nil {
			return c, err
		}
		for _, obj := range objects {
			*names = append(*names, obj.GetName())
		}
	}
	var secrets metav1.PartialObjectMetadataList
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := hub.Client.List(ctx, &secrets, client.InNamespace(v1alpha1.SystemNamespace)); err != nil {
		return c, fmt.Errorf("listing the Secrets in %s: %w", v1alpha1.SystemNamespace, err)
	}
	for _, secret := range secrets.Items {
		switch {
		case secret.Labels[labelHolds] == "values":
			c.StoredValues = append(c.StoredValues, secret.Name)
		case secret.Labels[labelReleased] != "":
			c.released = append(c.released, secret.Name)
		case secret.Annotations[corev1.ServiceAccountNameKey] == "": // a workspace makes such tokens by itself
			c.Secrets = append(c.Secrets, secret.Name)
		}
		if account := secret.Labels[labelAccount]; account != "" {
			c.Accounts = append(c.Accounts, account)
		}
	}
	return c, nil
}

// RevokeCommand returns the command that deletes an account from its target, for when the hub no longer can.
func RevokeCommand(account string) string {
	return fmt.Sprintf("kubectl delete serviceaccounts,secrets,rolebindings,clusterrolebindings -A -l %s=%s", labelAccount, account)
}

// DeleteReleased deletes the content that was stored for repairs. A controller may be stopped before it has done that.
func (c Contents) DeleteReleased(ctx context.Context, hub *kube.Endpoint) error {
	for _, name := range c.released {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: name}}
		if err := hub.Client.Delete(ctx, secret); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Secret %s/%s: %w", secret.Namespace, name, err)
		}
	}
	return nil
}
