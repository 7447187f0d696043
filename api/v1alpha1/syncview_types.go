package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Labels that find a SyncView from its source. A value that is no valid label value is left out.
const (
	LabelSourceKind      = "source.syncset.dev/kind"
	LabelSourceNamespace = "source.syncset.dev/namespace"
	LabelSourceName      = "source.syncset.dev/name"
	LabelSourceWorkspace = "source.syncset.dev/workspace"
	LabelSourceUID       = "source.syncset.dev/uid"
)

// SyncView holds what each target says about one source. The controller creates it for a source
// that has something to remember, and deletes it with the source. Its status is no subresource, so
// that a restored backup keeps it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=sview,categories=syncset-all
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.source.kind`
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=`.spec.source.namespace`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.source.name`
// +kubebuilder:printcolumn:name="Health",type=string,JSONPath=`.status.health`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SyncView struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the source.
	Spec SyncViewSpec `json:"spec"`
	// Status holds the views.
	// +optional
	Status SyncViewStatus `json:"status,omitzero"`
}

// SyncViewSpec names a source.
type SyncViewSpec struct {
	// Source is the object that the views are of.
	Source SourceRef `json:"source"`
	// Instructions are written by the source's coordinator, if it has one.
	// +optional
	Instructions *Instructions `json:"instructions,omitempty"`
}

// SourceRef names a source.
type SourceRef struct {
	Kind `json:",inline"`
	// Namespace of the source, if it has one.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name of the source.
	Name string `json:"name"`
	// Workspace is the logical cluster of a tenant's source.
	// +optional
	Workspace string `json:"workspace,omitempty"`
	// APIExport is the export through which that is read.
	// +optional
	APIExport string `json:"apiExport,omitempty"`
	// Bundle holds the source, if that is no object on the hub.
	// +optional
	Bundle string `json:"bundle,omitempty"`
}

// SyncViewStatus holds a source's views.
type SyncViewStatus struct {
	// SourceUID is the source's UID.
	// +optional
	SourceUID types.UID `json:"sourceUID,omitempty"`
	// SyncSets are those that select the source, or last did.
	// +listType=atomic
	// +optional
	SyncSets []string `json:"syncSets,omitempty"`
	// Health is the worst health among the targets.
	// +optional
	Health Health `json:"health,omitempty"`
	// Targets holds one view per target.
	// +listType=map
	// +listMapKey=name
	// +optional
	Targets []TargetView `json:"targets,omitempty"`
	// TargetsAwaited keeps Jobs and Pods from rerunning on lost targets.
	// +listType=map
	// +listMapKey=name
	// +optional
	TargetsAwaited []TargetView `json:"targetsAwaited,omitempty"`
}

// Recorded returns the views of the present targets, and then of the awaited ones.
func (s *SyncViewStatus) Recorded() []TargetView {
	return append(slices.Clip(s.Targets), s.TargetsAwaited...)
}

// TargetView is what one target says about a source.
type TargetView struct {
	// Name of the SyncTarget.
	Name string `json:"name"`
	// State says whether the copy is coming, there, or going.
	State ViewState `json:"state"`
	// Health of the copy.
	Health Health `json:"health"`
	// Message explains the health.
	// +optional
	Message string `json:"message,omitempty"`
	// Reason names the cause for programs, in CamelCase.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Hint says what to do, where that is known. The message ends in the same words.
	// +optional
	Hint string `json:"hint,omitempty"`
	// Pod is the one that keeps the copy, a workload, from being healthy.
	// +optional
	Pod *PodFinding `json:"pod,omitempty"`
	// SourceGeneration is the source's last that the copy's own controller has seen.
	// +optional
	SourceGeneration int64 `json:"sourceGeneration,omitempty"`
	// Revision is that of the last instructions which it followed.
	// +optional
	Revision int64 `json:"revision,omitempty"`
	// Digest is that of the copy's entry, and empty without a copy.
	// +optional
	Digest string `json:"digest,omitempty"`
	// Finished is true once a Job or Pod has ended. It is not run there again.
	// +optional
	Finished bool `json:"finished,omitempty"`
	// ClusterID is where a Job or Pod was seen.
	// +optional
	ClusterID string `json:"clusterID,omitempty"`
	// Status is the copy's own status, as last seen.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Status *runtime.RawExtension `json:"status,omitempty"`
	// Truncated is true if the largest fields were left out to bound status.
	// +optional
	Truncated bool `json:"truncated,omitempty"`
}

// SeenElsewhere reports whether the view is known to be of another cluster than the one with this exact ID, which may be empty.
func (v *TargetView) SeenElsewhere(clusterID string) bool {
	return v.ClusterID != "" && clusterID != "" && v.ClusterID != clusterID
}

// PodFinding is what is wrong with one Pod.
type PodFinding struct {
	// Name of the Pod.
	Name string `json:"name"`
	// Reason is one word, such as ImagePullBackOff.
	Reason string `json:"reason"`
	// Detail says more, and may name the cluster's nodes and registries.
	// +optional
	Detail string `json:"detail,omitempty"`
}

// ViewState says whether a copy is coming, there, or going.
// +kubebuilder:validation:Enum=Pending;Active;Leaving
type ViewState string

// The values of ViewState.
const (
	// ViewPending means that the source is placed on the target, which has no copy yet.
	ViewPending ViewState = "Pending"
	// ViewActive means that the source is placed on the target, which has a copy.
	ViewActive ViewState = "Active"
	// ViewLeaving means that the target still has a copy, though the source is not placed there.
	ViewLeaving ViewState = "Leaving"
)

// SyncViewList is a list of SyncViews.
//
// +kubebuilder:object:root=true
type SyncViewList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncView `json:"items"`
}
