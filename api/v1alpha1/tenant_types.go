package v1alpha1

// ConditionClaimsAccepted is on a SyncSet that has an apiExport, and is false while some tenant has not
// accepted a permission claim that the SyncSet needs.
const ConditionClaimsAccepted = "ClaimsAccepted"

// FinalizerPrefix, followed by a hub's id, keeps a tenant's object until its copies are gone.
const FinalizerPrefix = "hub.syncset.dev/"

// Tenants says how the tenants of an export are treated.
type Tenants struct {
	// NamespaceLabels are put on the namespaces that hold their copies, as Pod Security needs.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	NamespaceLabels map[string]string `json:"namespaceLabels,omitempty"`
	// HideTargets keeps the targets' names out of the conditions and events that tenants see.
	// +optional
	HideTargets bool `json:"hideTargets,omitempty"`
	// AllowPrivileged lets their RBAC, webhooks, CRDs, namespaces, volumes and token Secrets onto a target,
	// and pods that do not meet Pod Security's baseline. It also lets naming.namespace give their objects
	// a namespace that is not theirs alone.
	// +optional
	AllowPrivileged bool `json:"allowPrivileged,omitempty"`
}

// ExportedKind is a kind in the tenants of one APIExport.
type ExportedKind struct {
	// APIExport is the export's name.
	APIExport string `json:"apiExport"`
	Kind      `json:",inline"`
}
