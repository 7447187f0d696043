package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Mount lets a cluster appear as a workspace. It lives in the consumer's workspace, and its users need the verb use on it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=smount
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Hub",type=string,JSONPath=`.spec.target.workspace`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.target.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Mount struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the cluster.
	Spec MountSpec `json:"spec"`
	// Status is what kcp reads to route requests.
	// +optional
	Status MountStatus `json:"status,omitzero"`
}

// MountSpec names a cluster.
type MountSpec struct {
	// Target is the SyncTarget, which must list this workspace among its mounts.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the target cannot change; create another Mount"
	Target TargetRef `json:"target"`
}

// TargetRef names a SyncTarget in another workspace.
type TargetRef struct {
	// Workspace is the path of the hub, such as root:operators.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Workspace string `json:"workspace"`
	// Name of the SyncTarget.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Phase is a mount's state, in kcp's words.
// +kubebuilder:validation:Enum=Initializing;Connecting;Ready;Unknown
type Phase string

// The values of Phase.
const (
	PhaseInitializing Phase = "Initializing"
	PhaseConnecting   Phase = "Connecting"
	PhaseReady        Phase = "Ready"
	PhaseUnknown      Phase = "Unknown"
)

// MountStatus is what kcp reads to route requests.
type MountStatus struct {
	// Phase is Ready while the mount is granted and its cluster answers.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// URL is where kcp forwards the workspace's requests.
	// +optional
	URL string `json:"URL,omitempty"`
	// Conditions holds Ready, with the reason when it is false.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// MountList is a list of Mounts.
//
// +kubebuilder:object:root=true
type MountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Mount `json:"items"`
}
