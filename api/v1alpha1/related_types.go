package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Related names objects that belong with a source.
// +kubebuilder:validation:XValidation:rule="has(self.name) != (has(self.selector) || has(self.labels))",message="give either a name, or a selector or labels"
// +kubebuilder:validation:XValidation:rule="has(self.name) || !has(self.targetName)",message="targetName needs a name"
type Related struct {
	// Identifier tells this from the resource's other related objects.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Identifier string `json:"identifier"`
	// Origin is the side on which the objects are written. They are copied to the other.
	Origin Origin `json:"origin"`
	Kind   `json:",inline"`
	// As is the kind on the targets, where it differs, whichever side is the origin. Both kinds have the same fields and scope.
	// +optional
	As *Kind `json:"as,omitempty"`
	// IdentityHash is that of the APIExport which provides the kind, if that is another provider's
	// and the hub is not bound to it.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	IdentityHash string `json:"identityHash,omitempty"`
	// Name is CEL over object, target and workspace that yields a name or a list of them. For the hub's
	// side, object is the source; for the target's, it is the entry, with the source's status.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Name string `json:"name,omitempty"`
	// TargetName takes the place of name on the target's side.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	TargetName string `json:"targetName,omitempty"`
	// Namespace is CEL, like name. The default is the namespace of the source, and that of its copy.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// TargetNamespace takes the place of namespace on the target's side.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	TargetNamespace string `json:"targetNamespace,omitempty"`
	// Selector finds the objects by their labels. They keep their names.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Labels adds to the selector labels whose values are CEL, evaluated on the origin's side.
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// SyncStatus lets the status travel the same way as the object.
	// +optional
	SyncStatus bool `json:"syncStatus,omitempty"`
	// DeletionPolicy says what becomes of the objects returned from a target when their source is deleted.
	// The default is Delete.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// Origin is a side.
// +kubebuilder:validation:Enum=Hub;Target
type Origin string

// The values of Origin.
const (
	OriginHub    Origin = "Hub"
	OriginTarget Origin = "Target"
)

// Naming says what copies are called. An existing copy keeps its name.
type Naming struct {
	// Namespace is CEL over object, target and workspace. The default is the source's, which for a
	// tenant gets the workspace's name and a hyphen in front.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name is CEL too. The default is the source's, with the same prefix if it is cluster-scoped.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Name string `json:"name,omitempty"`
}

// Annotations on an object that was returned from a target.
const (
	// AnnotationReturnedFor names the source that it belongs with, as Kind.group/namespace/name.
	AnnotationReturnedFor = "returned.syncset.dev/source"
	// AnnotationReturnedBy is the id of the hub that wrote it.
	AnnotationReturnedBy = "returned.syncset.dev/hub"
	// AnnotationReturnedFrom stands for the target, without naming it.
	AnnotationReturnedFrom = "returned.syncset.dev/origin"
	// AnnotationReturnedAs names what asked for it, as SyncSet/identifier.
	AnnotationReturnedAs = "returned.syncset.dev/related"
	// AnnotationReturnedPolicy is the deletion policy.
	AnnotationReturnedPolicy = "returned.syncset.dev/deletion-policy"
)
