package plan

import (
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"

	"syncset.dev/syncset/api/v1alpha1"
)

// Target is a SyncTarget, as far as planning depends on it. It never changes.
type Target struct {
	*v1alpha1.SyncTarget
}

// NewTarget keeps obj, which the caller must not change.
func NewTarget(obj *v1alpha1.SyncTarget) *Target { return &Target{SyncTarget: obj} }

// Deleting reports whether the SyncTarget is being deleted.
func (t *Target) Deleting() bool { return t.DeletionTimestamp != nil }

// Equal reports whether both give the same plans.
func (t *Target) Equal(other *Target) bool {
	return t.UID == other.UID && t.Deleting() == other.Deleting() && maps.Equal(t.Labels, other.Labels) &&
		equality.Semantic.DeepEqual(t.Spec, other.Spec)
}
