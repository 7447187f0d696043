package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// MarkCredential gives a Secret the label that keeps it on the hub, if the Secret exists. It reads none of its values.
func MarkCredential(ctx context.Context, hub client.Writer, name types.NamespacedName) error {
	secret := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	patch := client.MergeFrom(secret.DeepCopy())
	secret.Labels = map[string]string{v1alpha1.LabelCredential: "true"}
	return client.IgnoreNotFound(hub.Patch(ctx, secret, patch))
}
