package health

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

// unboundClass returns the StorageClass of a pending claim for which nobody has begun to find a volume.
func unboundClass(o object) string {
	annotation := func(key string) string { return o.text("metadata", "annotations", key) }
	begun := cmp.Or(o.text("spec", "volumeName"), annotation("volume.kubernetes.io/selected-node"),
		annotation("volume.kubernetes.io/storage-provisioner"), annotation("volume.beta.kubernetes.io/storage-provisioner"))
	if begun != "" || o.text("status", "phase") != string(corev1.ClaimPending) {
		return ""
	}
	return cmp.Or(annotation(corev1.BetaStorageClassAnnotation), o.text("spec", "storageClassName"))
}
