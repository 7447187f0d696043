package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Bundle holds the manifests of a release as data, so that nothing in it acts on the hub. `syncset apply` writes it.
// The manifests themselves are in Secrets in the hub's namespace syncset-system.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=sbundle,categories=syncset-all
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name of a Bundle may have at most 63 characters"
// +kubebuilder:printcolumn:name="Revision",type=integer,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.spec.objects`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Bundle struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the present content, and the revisions so far.
	Spec BundleSpec `json:"spec"`
	// Status sums up the copies.
	// +optional
	Status BundleStatus `json:"status,omitzero"`
}

// BundleSpec names a Bundle's content.
type BundleSpec struct {
	BundleContent `json:",inline"`
	// History has the last ten revisions, the oldest first. The controller adds the present content if
	// that is not the last of them. It is no part of the status, so that a backup keeps it.
	// +kubebuilder:validation:MaxItems=10
	// +listType=atomic
	// +optional
	History []BundleRevision `json:"history,omitempty"`
}

// BundleContent says where the manifests of one revision are.
type BundleContent struct {
	// Digest is equal for equal manifests.
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{32}$`
	Digest string `json:"digest"`
	// Parts has the digests of the pieces of the compressed manifests, in order.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=512
	// +kubebuilder:validation:items:Pattern=`^[0-9a-f]{32}$`
	// +listType=atomic
	Parts []string `json:"parts"`
	// Objects is the number of manifests.
	// +optional
	Objects int32 `json:"objects,omitempty"`
	// Reason says why the revision was made.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Reason string `json:"reason,omitempty"`
}

// BundleRevision is content that a Bundle has had.
type BundleRevision struct {
	// Revision counts from 1. A rollback makes a new one.
	Revision int64 `json:"revision"`
	// Time is when it was made.
	Time          metav1.Time `json:"time"`
	BundleContent `json:",inline"`
}

// BundleStatus sums up the copies of a Bundle's objects.
type BundleStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Revision is the one that this status describes.
	// +optional
	Revision int64 `json:"revision,omitempty"`
	// Conditions holds Ready, which is true when the revision is healthy on every target.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Hints says what to do about a condition, by its type. The condition's message ends in the same words.
	// +optional
	Hints map[string]string `json:"hints,omitempty"`
	// Targets counts the Bundle's objects on each target.
	// +listType=map
	// +listMapKey=name
	// +optional
	Targets []NamedCounts `json:"targets,omitempty"`
}

// BundleList is a list of Bundles.
//
// +kubebuilder:object:root=true
type BundleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Bundle `json:"items"`
}

// BundleRef makes each object of a Bundle a source.
type BundleRef struct {
	// Name of the Bundle.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
	// Ignore lists JSON pointers to fields that are left to the target once a copy exists.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:Pattern=`^(/([^~/]|~[01])+)+$`
	// +listType=set
	// +optional
	Ignore []string `json:"ignore,omitempty"`
	// RestartOnChange puts a digest of a workload's ConfigMaps and Secrets into its pod template, so that a change of them rolls its Pods.
	// +optional
	RestartOnChange bool `json:"restartOnChange,omitempty"`
}

// SyncSetRef names another SyncSet.
type SyncSetRef struct {
	// Name of the SyncSet.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}
