package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// holdData lists the kinds whose deletion loses data. They are released unless annotated.
var holdData = []schema.GroupKind{
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"},
	{Kind: "PersistentVolume"},
	{Kind: "PersistentVolumeClaim"},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotContent"},
	{Group: "tenancy.kcp.io", Kind: "Workspace"},
	{Group: "apis.kcp.io", Kind: "APIBinding"},
}

func policyOf(set *Set, rule *Rule, annotations map[string]string) (inventory.Policy, error) {
	for _, name := range []string{v1alpha1.AnnotationPrune, v1alpha1.AnnotationRecreate} {
		if value, ok := annotations[name]; ok && value != v1alpha1.Enabled && value != v1alpha1.Disabled {
			return inventory.Policy{}, fmt.Errorf("the annotation %s must be %s or %s", name, v1alpha1.Enabled, v1alpha1.Disabled)
		}
	}
	policy := inventory.Policy{
		Prune:       inventory.PruneAuto,
		Adopt:       set.Spec.Adopt,
		ReportDrift: set.Spec.Drift == v1alpha1.DriftReport,
		Recreate:    annotations[v1alpha1.AnnotationRecreate] == v1alpha1.Enabled,
		Ignore:      rule.Ignore,
	}
	switch {
	case annotations[v1alpha1.AnnotationPrune] == v1alpha1.Enabled:
		policy.Prune = inventory.PruneEnabled
	case annotations[v1alpha1.AnnotationPrune] == v1alpha1.Disabled, !set.Prunes(), slices.Contains(holdData, rule.TargetKind().GroupKind()):
		policy.Prune = inventory.PruneDisabled
	}
	return policy, nil
}
