package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// SystemNamespace holds the controller's own Secrets on a hub, and the Leases of coordinators.
const SystemNamespace = "syncset-system"

// LeaseName names the Lease of a hub's leader there, whichever way the hub is served.
const LeaseName = "syncset"

// LabelCoordinator has a coordinator's name: on the SyncViews that it is to instruct, and on the Leases that it holds.
const LabelCoordinator = "syncset.dev/coordinator"

// LabelWeight, on a SyncTarget, is its weight for the replica splitter. The default is 1.
const LabelWeight = "syncset.dev/weight"

// CoordinatorLease names the Lease whose holder coordinates a resource: on the hub itself, or in the
// tenants of an export. Its leaseTransitions is the epoch.
func CoordinatorLease(export string, resource schema.GroupResource) string {
	if export == "" {
		return "coordinator." + resource.String()
	}
	return "coordinator-" + export + "." + resource.String()
}

// Instructions are a coordinator's word on one source. They count only for the source's present UID and
// generation, and for the Lease's present epoch. Until then the source's copies are left as they are.
// +kubebuilder:validation:XValidation:rule="self.epoch >= oldSelf.epoch",message="the epoch cannot be lowered; another coordinator holds the Lease now"
type Instructions struct {
	// SourceUID is that of the source which they were made for.
	SourceUID types.UID `json:"sourceUID"`
	// SourceGeneration is its generation.
	// +optional
	SourceGeneration int64 `json:"sourceGeneration,omitempty"`
	// SourceResourceVersion, if set, must be the source's too. It is for kinds that have neither a
	// generation nor a status, such as ConfigMap.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SourceResourceVersion string `json:"sourceResourceVersion,omitempty"`
	// SourceDigest, if set, must be that of the source's content too. It is for kinds that have a
	// status but no generation, such as Service.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	SourceDigest string `json:"sourceDigest,omitempty"`
	// Epoch is the leaseTransitions of the coordinator's Lease.
	// +kubebuilder:validation:Minimum=0
	Epoch int32 `json:"epoch"`
	// Revision is the coordinator's own count. A view repeats it once its copy follows these instructions.
	// +optional
	Revision int64 `json:"revision,omitempty"`
	// Targets has one instruction per target. A target without one gets no copy, and may lose the one it has.
	// +kubebuilder:validation:MaxItems=1000
	// +listType=map
	// +listMapKey=name
	// +optional
	Targets []TargetInstruction `json:"targets,omitempty"`
	// Summarize comes after the SyncSet's rules and the source's.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Summarize []SummaryRule `json:"summarize,omitempty"`
	// Error says why the coordinator could not decide. The copies are then left as they are.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Error string `json:"error,omitempty"`
}

// TargetInstruction is a coordinator's word on one target.
type TargetInstruction struct {
	// Name of the SyncTarget.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Patch is a JSON Patch, which is applied after all others.
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	Patch string `json:"patch,omitempty"`
	// HoldRemoval keeps the copy when the source moves away from this target. Set it ahead of the move.
	// +optional
	HoldRemoval bool `json:"holdRemoval,omitempty"`
}
