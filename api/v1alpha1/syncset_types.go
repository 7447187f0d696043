package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SyncSet selects objects on the hub and keeps copies of them on SyncTargets.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=sset,categories=syncset-all
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SyncSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to sync, where to, and how.
	Spec SyncSetSpec `json:"spec"`
	// Status sums up the copies.
	// +optional
	Status SyncSetStatus `json:"status,omitzero"`
}

// SyncSetSpec says what to sync, where to, and how.
// +kubebuilder:validation:XValidation:rule="has(self.resources) || has(self.bundles)",message="give resources, bundles or both"
// +kubebuilder:validation:XValidation:rule="!has(self.bundles) || !has(self.source) || !has(self.source.apiExport)",message="a Bundle is the hub's own, so give it another SyncSet than that of an apiExport"
type SyncSetSpec struct {
	// Source holds the defaults for every resource.
	// +optional
	Source Source `json:"source,omitzero"`
	// Resources select the sources. Where several select one object, the first applies.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Resources []Resource `json:"resources,omitempty"`
	// Bundles name releases, each of whose objects is a source. Nothing in them acts on the hub.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Bundles []BundleRef `json:"bundles,omitempty"`
	// DependsOn names SyncSets that must be healthy on a target before this one's changes go there.
	// They leave a target only after this one has.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	DependsOn []SyncSetRef `json:"dependsOn,omitempty"`
	// Placements select the targets. A source goes to the union of them.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Placements []Placement `json:"placements,omitempty"`
	// Transforms change what a target gets, in order. They never change the source.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Transforms []Transform `json:"transforms,omitempty"`
	// Tenants says how the tenants of source.apiExport are treated.
	// +optional
	Tenants Tenants `json:"tenants,omitzero"`
	// AllowAnnotations lets a tenant's syncset.dev annotations count, as those on the hub always do.
	// +optional
	AllowAnnotations bool `json:"allowAnnotations,omitempty"`
	// Prune deletes a copy that is no longer wanted. When false, the copy is released.
	// +kubebuilder:default=true
	// +optional
	Prune *bool `json:"prune,omitempty"`
	// PruneGuard holds what an edit of a SyncSet, a Namespace or a SyncTarget takes off a target, if that is ten
	// or more copies with no replacement, or any that may hold data. Disabled lifts that hold, and no other.
	// +kubebuilder:default=Enabled
	// +optional
	PruneGuard PruneGuard `json:"pruneGuard,omitempty"`
	// Adopt takes over an object that already has an entry's name. When false, that is a conflict.
	// Another hub's copy is never adopted.
	// +optional
	Adopt bool `json:"adopt,omitempty"`
	// Drift says whether a copy that someone changed is repaired or only reported.
	// +kubebuilder:default=Repair
	// +optional
	Drift DriftPolicy `json:"drift,omitempty"`
	// DeletionPolicy says what becomes of the copies when this SyncSet is deleted.
	// +kubebuilder:default=Delete
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// Paused keeps changes and removals from going any further. Drift is still repaired.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// Suspend stops all writes to this SyncSet's copies.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
}

// PruneGuard says whether deselected copies may await confirmation.
// +kubebuilder:validation:Enum=Enabled;Disabled
type PruneGuard string

// The values of PruneGuard.
const (
	PruneGuardEnabled  PruneGuard = "Enabled"
	PruneGuardDisabled PruneGuard = "Disabled"
)

// DriftPolicy says what to do about a copy that someone changed.
// +kubebuilder:validation:Enum=Repair;Report
type DriftPolicy string

// The values of DriftPolicy.
const (
	DriftRepair DriftPolicy = "Repair"
	DriftReport DriftPolicy = "Report"
)

// Source says where sources are found.
type Source struct {
	// APIExport names an export in the hub's workspace. The sources are then in its tenants, and not on the
	// hub. It is created if it is missing, and gets the schemas and permission claims that this SyncSet needs.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +optional
	APIExport string `json:"apiExport,omitempty"`
	Selection `json:",inline"`
}

// Selection narrows the objects of a kind.
type Selection struct {
	// Namespaces to select from. The default is all but kube-system, kube-public, kube-node-lease,
	// kcp-system and syncset-system, which are selected only when they are named here.
	// +kubebuilder:validation:MaxItems=1024
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +listType=set
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// NamespaceSelector selects namespaces by their labels. With namespaces, both must match.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Selector selects objects by their labels. Beside namespaces, a cluster-scoped kind needs this or a filter; {} selects all.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Resource selects the sources of one kind.
type Resource struct {
	Kind      `json:",inline"`
	Selection `json:",inline"`
	// Filter is a CEL expression over object and workspace. The object is a source if it is true.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Filter string `json:"filter,omitempty"`
	// IdentityHash is that of the APIExport which provides the kind to tenants, if that is another
	// provider's and the hub is not bound to it.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	IdentityHash string `json:"identityHash,omitempty"`
	// Naming says what the copies are called.
	// +optional
	Naming Naming `json:"naming,omitzero"`
	// As is the kind on the targets, where it differs. Both kinds have the same fields and scope.
	// +optional
	As *Kind `json:"as,omitempty"`
	// Dependencies brings along the ConfigMaps, Secrets, ServiceAccount and claims that a pod template
	// refers to, and an Ingress's TLS Secrets.
	// +kubebuilder:default=true
	// +optional
	Dependencies *bool `json:"dependencies,omitempty"`
	// RestartOnChange puts a digest of a workload's ConfigMaps and Secrets into its pod template, so that a change of them rolls its Pods.
	// +optional
	RestartOnChange bool `json:"restartOnChange,omitempty"`
	// Related are further objects that go to a target with the source, or come back from it.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=identifier
	// +optional
	Related []Related `json:"related,omitempty"`
	// Ignore lists JSON pointers to fields that are left to the target once the copy exists.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:Pattern=`^(/([^~/]|~[01])+)+$`
	// +listType=set
	// +optional
	Ignore []string `json:"ignore,omitempty"`
	// Summarize replaces or adds to the rules by which the targets' statuses become the source's.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Summarize []SummaryRule `json:"summarize,omitempty"`
	// Coordinator names the coordination controller that instructs each target, such as replica-splitter.
	// No copy exists without its instructions.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Coordinator string `json:"coordinator,omitempty"`
	// Health replaces the built-in judgement of a copy's health.
	// +optional
	Health *HealthExpressions `json:"health,omitempty"`
}

// HealthExpressions judge a copy in CEL, with the copy as object. A copy for which neither is true is Progressing.
// +kubebuilder:validation:MinProperties=1
type HealthExpressions struct {
	// Current is true when the copy is Healthy. Without it, the built-in judgement decides that.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Current string `json:"current,omitempty"`
	// Failed is true when the copy has Failed. It is asked first.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Failed string `json:"failed,omitempty"`
}

// SyncSetStatus sums up a SyncSet's copies.
type SyncSetStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// SelectedGeneration is the last generation that selected a source and a target for it.
	// While it is behind, the copies that an edit deselected are not pruned.
	// +optional
	SelectedGeneration int64 `json:"selectedGeneration,omitempty"`
	// Conditions holds Ready, which is true when every copy is healthy, and Placed.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Hints says what to do about a condition, by its type. The condition's message ends in the same words.
	// +optional
	Hints map[string]string `json:"hints,omitempty"`
	// Targets counts this SyncSet's objects on each target.
	// +listType=map
	// +listMapKey=name
	// +optional
	Targets []NamedCounts `json:"targets,omitempty"`
	// Finalized lists the kinds whose objects may have this hub's finalizer. Each is recorded before the
	// first gets it, so that it can be lifted after the kind has left the SyncSet.
	// +listType=atomic
	// +optional
	Finalized []ExportedKind `json:"finalized,omitempty"`
}

// SyncSetList is a list of SyncSets.
//
// +kubebuilder:object:root=true
type SyncSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncSet `json:"items"`
}
