package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SyncChoice records the targets that a placement with a count has chosen for one group. The controller
// writes it before anything is applied. Its status is no subresource, so that a restored backup keeps it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=schoice,categories=syncset-all
// +kubebuilder:printcolumn:name="SyncSet",type=string,JSONPath=`.spec.syncSet`
// +kubebuilder:printcolumn:name="Placement",type=string,JSONPath=`.spec.placement`
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.group`
// +kubebuilder:printcolumn:name="Targets",type=string,JSONPath=`.status.targets`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SyncChoice struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the group, and may ask for a move.
	Spec SyncChoiceSpec `json:"spec"`
	// Status has the choice.
	// +optional
	Status SyncChoiceStatus `json:"status,omitzero"`
}

// SyncChoiceSpec names a group.
type SyncChoiceSpec struct {
	// SyncSet is the one that selects the group's sources.
	SyncSet string `json:"syncSet"`
	// Placement is the one that chooses.
	Placement string `json:"placement"`
	// Group is the workspace, namespace or object that the sources have in common, if any.
	// +optional
	Group string `json:"group,omitempty"`
	// Move asks for one target to be replaced. `syncset move` writes it, and the controller takes it
	// out once it has chosen anew or refused.
	// +optional
	Move *Move `json:"move,omitempty"`
}

// Move replaces one of a group's targets.
type Move struct {
	// From is the target to leave.
	// +kubebuilder:validation:MinLength=1
	From string `json:"from"`
	// To is the target to go to. The default is the one with the fewest groups.
	// +optional
	To string `json:"to,omitempty"`
}

// SyncChoiceStatus is a group's choice.
type SyncChoiceStatus struct {
	// Targets are the chosen ones. One that was replaced keeps its copies until the group is healthy on these.
	// +listType=set
	// +optional
	Targets []string `json:"targets,omitempty"`
	// Message says why they are not what the placement asks for.
	// +optional
	Message string `json:"message,omitempty"`
	// Hint says what to do, where that is known. The message ends in the same words.
	// +optional
	Hint string `json:"hint,omitempty"`
	// Refusal says why the last move that was asked for was not made.
	// +optional
	Refusal string `json:"refusal,omitempty"`
}

// SyncChoiceList is a list of SyncChoices.
//
// +kubebuilder:object:root=true
type SyncChoiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncChoice `json:"items"`
}
