package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionPlaced is on a SyncSet, and is false while some source is not where its placements ask.
const ConditionPlaced = "Placed"

// Placement selects targets for a SyncSet's sources.
// +kubebuilder:validation:XValidation:rule="!has(self.after) || self.after != self.name",message="a placement cannot come after itself"
// +kubebuilder:validation:XValidation:rule="!has(self.soak) || has(self.after)",message="soak is the time for which the placement before this one must be healthy, so give after too"
// +kubebuilder:validation:XValidation:rule="!has(self.spreadBy) || has(self.count)",message="spreadBy chooses among the targets, so give a count too"
type Placement struct {
	// Name tells this placement from the SyncSet's others.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// TargetSelector selects SyncTargets by their labels. {} is every target.
	TargetSelector metav1.LabelSelector `json:"targetSelector"`
	// Filter is a CEL expression over object, target and workspace. A target fits a source if it is true.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Filter string `json:"filter,omitempty"`
	// Count is the number of targets that each group gets. They are chosen among those that are Ready
	// and serve its kinds, and the choice is kept in a SyncChoice. The default is all that fit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Count int32 `json:"count,omitempty"`
	// SpreadBy is a label of the targets. The count is then chosen across its values, as evenly as they allow.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$`
	// +optional
	SpreadBy string `json:"spreadBy,omitempty"`
	// GroupBy says which sources are placed, moved and rolled out together.
	// +kubebuilder:default=SyncSet
	// +optional
	GroupBy GroupBy `json:"groupBy,omitempty"`
	// Move says whether a group leaves a target by itself, or only by `syncset move`. The default is
	// Automatic, but Manual for tenants, whose copies may hold data.
	// +optional
	Move MovePolicy `json:"move,omitempty"`
	// FailoverAfter is how long a target may be not Ready before its groups leave it. The default is for ever.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="failoverAfter must be a positive duration, such as 5m"
	// +optional
	FailoverAfter *metav1.Duration `json:"failoverAfter,omitempty"`
	// After names another placement. A group's change comes here once all of the group is healthy there.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	After string `json:"after,omitempty"`
	// Soak is how long the group must have been unchanged and healthy there. The default, and the least, is 2s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s')",message="soak must be a duration, such as 10m"
	// +optional
	Soak *metav1.Duration `json:"soak,omitempty"`
	// Rollout lets a change reach this placement's targets in batches. The default is all at once.
	// +optional
	Rollout *RolloutPolicy `json:"rollout,omitempty"`
}

// GroupBy says which sources stay together.
// +kubebuilder:validation:Enum=SyncSet;Workspace;Namespace;Object
type GroupBy string

// The values of GroupBy.
const (
	GroupBySyncSet   GroupBy = "SyncSet"
	GroupByWorkspace GroupBy = "Workspace"
	GroupByNamespace GroupBy = "Namespace"
	GroupByObject    GroupBy = "Object"
)

// MovePolicy says who moves a group.
// +kubebuilder:validation:Enum=Automatic;Manual
type MovePolicy string

// The values of MovePolicy.
const (
	MoveAutomatic MovePolicy = "Automatic"
	MoveManual    MovePolicy = "Manual"
)
