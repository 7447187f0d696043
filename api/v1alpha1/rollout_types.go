package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ConditionWindowOpen is on a SyncTarget that has windows.
const ConditionWindowOpen = "WindowOpen"

// AnnotationConfigDigest is in a pod template under restartOnChange, and changes with what its Pods read.
const AnnotationConfigDigest = "syncset.dev/config-digest"

// RolloutPolicy lets a group's change reach a placement's targets in batches.
type RolloutPolicy struct {
	// MaxConcurrent bounds the targets that have the change and are not yet healthy. It is a number, or a
	// share such as 10%, which is rounded down to no less than 1.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([1-9][0-9]?|100)%$`
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 1 && self <= 100000",message="maxConcurrent must be a number from 1, or a share from 1% to 100%"
	// +optional
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`
	// MaxFailures is how many targets may fail before the rollout stops. It is a number, or a share, which is rounded down.
	// +kubebuilder:default=0
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^([1-9]?[0-9]|100)%$`
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 100000",message="maxFailures must be a number from 0, or a share from 0% to 100%"
	// +optional
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`
	// Timeout is how long a target may take to turn healthy before it counts as failed. The default is for ever.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="timeout must be a positive duration, such as 15m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// Window is a time in which a target takes changes.
type Window struct {
	// Schedule says when it opens, in cron's five fields, such as "0 2 * * 1-4".
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^[ ]*(@[a-z]+|[-*/,?0-9A-Za-z]+([ ]+[-*/,?0-9A-Za-z]+){4})[ ]*$')",message="schedule must have cron's five fields: minute, hour, day of the month, month and day of the week"
	Schedule string `json:"schedule"`
	// Duration is how long it stays open, whatever the clocks do meanwhile.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) > duration('0s')",message="duration must be positive, such as 3h"
	Duration metav1.Duration `json:"duration"`
	// TimeZone is that of the schedule, such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z][-+_A-Za-z0-9]*(/[-+_A-Za-z0-9]+)*$`
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// SyncRollout records how far a group's change has come in one placement of a SyncSet that rolls out in stages. The
// controller writes it before it lets a batch go. Its status is no subresource, so that a restored backup keeps it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=sroll,categories=syncset-all
// +kubebuilder:printcolumn:name="SyncSet",type=string,JSONPath=`.spec.syncSet`
// +kubebuilder:printcolumn:name="Placement",type=string,JSONPath=`.spec.placement`
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.group`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SyncRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the group, and may ask for a promotion.
	Spec SyncRolloutSpec `json:"spec"`
	// Status has the progress.
	// +optional
	Status SyncRolloutStatus `json:"status,omitzero"`
}

// SyncRolloutSpec names a group.
type SyncRolloutSpec struct {
	// SyncSet is the one that selects the group's sources.
	SyncSet string `json:"syncSet"`
	// Placement is the one that the change is coming to.
	Placement string `json:"placement"`
	// Group is the workspace, namespace or object that the sources have in common, if any.
	// +optional
	Group string `json:"group,omitempty"`
	// Promote asks to skip the present soak or batch, if status.revision is still this. `syncset rollout promote`
	// writes it, and the controller takes it out.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Promote string `json:"promote,omitempty"`
}

// RolloutPhase says what a rollout is doing.
// +kubebuilder:validation:Enum=Waiting;Soaking;Progressing;Paused;Stopped;Complete
type RolloutPhase string

// The values of RolloutPhase.
const (
	// RolloutWaiting means that the placement before it is not healthy, or that no target can take the change now.
	RolloutWaiting     RolloutPhase = "Waiting"
	RolloutSoaking     RolloutPhase = "Soaking"
	RolloutProgressing RolloutPhase = "Progressing"
	RolloutPaused      RolloutPhase = "Paused"
	// RolloutStopped means that more targets have failed than maxFailures allows.
	RolloutStopped  RolloutPhase = "Stopped"
	RolloutComplete RolloutPhase = "Complete"
)

// SyncRolloutStatus is a rollout's progress.
type SyncRolloutStatus struct {
	// Revision is a digest of the group's present content.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Phase says what the rollout is doing, and Message what for.
	// +optional
	Phase RolloutPhase `json:"phase,omitempty"`
	// Message explains the phase.
	// +optional
	Message string `json:"message,omitempty"`
	// Hint says what to do, where that is known. The message ends in the same words.
	// +optional
	Hint string `json:"hint,omitempty"`
	// Soak is set while the placement before this one is healthy with the revision.
	// +optional
	Soak *Soak `json:"soak,omitempty"`
	// Targets has the placement's targets, by name.
	// +listType=map
	// +listMapKey=name
	// +optional
	Targets []RolloutTarget `json:"targets,omitempty"`
}

// Soak is a time of health.
type Soak struct {
	// Since is when it began.
	Since metav1.Time `json:"since"`
	// Promoted is true if the rest of it was skipped.
	// +optional
	Promoted bool `json:"promoted,omitempty"`
}

// RolloutTarget is how far a change has come on one target.
type RolloutTarget struct {
	// Name of the SyncTarget.
	Name string `json:"name"`
	// State says whether it has the change.
	State RolloutState `json:"state"`
	// Since is when it came into the state. While it is Updating, that is when its timeout began, and unset while a review or a window holds it.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// Has is a digest of the group's copies on the target. It is empty if there are none, or they cannot be seen.
	// +optional
	Has string `json:"has,omitempty"`
	// Wants is the digest that they are to have. Targets that get the same content have the same digest.
	// +optional
	Wants string `json:"wants,omitempty"`
	// Admitted is true once that content may go there.
	// +optional
	Admitted bool `json:"admitted,omitempty"`
	// Suspect is true while it waits with an earlier change on which it never turned healthy. Such targets go first.
	// +optional
	Suspect bool `json:"suspect,omitempty"`
	// Message says what it waits for, or why it has failed.
	// +optional
	Message string `json:"message,omitempty"`
}

// RolloutState says whether a target has a change.
// +kubebuilder:validation:Enum=Waiting;Skipped;Updating;Failed;Promoted;Done
type RolloutState string

// The values of RolloutState.
const (
	TargetWaiting RolloutState = "Waiting"
	// TargetSkipped means that it could not take the change, and catches up later.
	TargetSkipped  RolloutState = "Skipped"
	TargetUpdating RolloutState = "Updating"
	TargetFailed   RolloutState = "Failed"
	// TargetPromoted means that it has the change, and that the rollout does not wait for its health.
	TargetPromoted RolloutState = "Promoted"
	TargetDone     RolloutState = "Done"
)

// SyncRolloutList is a list of SyncRollouts.
//
// +kubebuilder:object:root=true
type SyncRolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncRollout `json:"items"`
}
