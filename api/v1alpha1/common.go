package v1alpha1

// Finalizer keeps a SyncSet or SyncTarget until its copies are deleted or released, and a Bundle until its parts are.
const Finalizer = "syncset.dev/copies"

// Annotations on a source.
const (
	// AnnotationPrune is Enabled or Disabled, and overrides the default for one object.
	AnnotationPrune = "syncset.dev/prune"
	// AnnotationRecreate, when Enabled, replaces a copy whose immutable field must change.
	AnnotationRecreate = "syncset.dev/recreate"
	// AnnotationPatchPrefix, followed by a target's name, holds a JSON Patch for that target alone.
	AnnotationPatchPrefix = "patch.syncset.dev/"
	// AnnotationSummarize holds summary rules as JSON, which come after those of the SyncSet.
	AnnotationSummarize = "syncset.dev/summarize"
	// LabelCredential keeps a Secret on the hub, whatever its value.
	LabelCredential = "syncset.dev/credential"
)

// Values of the annotations that are switches.
const (
	Enabled  = "enabled"
	Disabled = "disabled"
)

// Condition types.
const (
	// ConditionReady is on SyncSets, SyncTargets, Bundles and Inventories.
	ConditionReady = "Ready"
	// ConditionHealthy is on a source, and speaks for all of its targets.
	ConditionHealthy = "syncset.dev/Healthy"
	// ConditionTargetPrefix, followed by a target's name, is on a source and speaks for that target.
	ConditionTargetPrefix = "target.syncset.dev/"
)

// Health is the state of one object on one target.
// +kubebuilder:validation:Enum=Healthy;Progressing;Degraded;Failed;Conflict;Held;Unreachable
type Health string

// The values of Health.
const (
	// Healthy means that the copy is current and works.
	Healthy Health = "Healthy"
	// Progressing means that the copy is on its way.
	Progressing Health = "Progressing"
	// Degraded means that the copy exists but does not work fully, or has drifted.
	Degraded Health = "Degraded"
	// Failed means that the target refused the entry, or that the copy has failed.
	Failed Health = "Failed"
	// Conflict means that someone else has the name, or keeps rewriting the copy.
	Conflict Health = "Conflict"
	// Held means that the copy is left as it is for now.
	Held Health = "Held"
	// Unreachable means that the target does not answer.
	Unreachable Health = "Unreachable"
)

// DeletionPolicy says what becomes of copies when their SyncSet or SyncTarget is deleted.
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

// The values of DeletionPolicy.
const (
	DeletionPolicyDelete DeletionPolicy = "Delete"
	DeletionPolicyOrphan DeletionPolicy = "Orphan"
)

// Counts is a number of objects by health.
type Counts struct {
	// Total is the number of entries, and of copies that await removal.
	Total int32 `json:"total"`
	// Healthy copies are current and work.
	Healthy int32 `json:"healthy"`
	// Progressing copies are on their way.
	// +optional
	Progressing int32 `json:"progressing,omitempty"`
	// Degraded copies do not work fully, or have drifted.
	// +optional
	Degraded int32 `json:"degraded,omitempty"`
	// Failed entries were refused, or their copies have failed.
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// Conflict counts the entries whose name or fields someone else has.
	// +optional
	Conflict int32 `json:"conflict,omitempty"`
	// Held copies are left as they are for now.
	// +optional
	Held int32 `json:"held,omitempty"`
	// Unreachable counts the entries of a target that does not answer.
	// +optional
	Unreachable int32 `json:"unreachable,omitempty"`
}

// NamedCounts is the share of one target or one SyncSet.
type NamedCounts struct {
	// Name of the target or SyncSet.
	Name   string `json:"name"`
	Counts `json:",inline"`
}

// Kind names a kind at one version.
type Kind struct {
	// APIVersion is the group and version, such as apps/v1.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z]([-a-z0-9]*[a-z0-9])?$`
	APIVersion string `json:"apiVersion"`
	// Kind is the kind's name, such as Deployment.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9]*$`
	Kind string `json:"kind"`
}
