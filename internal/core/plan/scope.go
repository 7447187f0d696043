package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/core/problem"
)

// clusterScoped lists, by group, the kinds without a namespace that are known without asking a server.
var clusterScoped = map[string][]string{
	"": {"Namespace", "Node", "PersistentVolume", "ComponentStatus"},
	"admissionregistration.k8s.io": {
		"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "MutatingAdmissionPolicy",
		"MutatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"apis.kcp.io":                  {"APIBinding", "APIConversion", "APIExport", "APIExportEndpointSlice", "APIResourceSchema"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"core.kcp.io":                  {"LogicalCluster", "Shard"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"mounts.syncset.dev":           {"Mount"},
	"networking.k8s.io":            {"IngressClass", "IPAddress", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
	"syncset.dev":                  {"Bundle", "Inventory", "SyncChoice", "SyncRollout", "SyncSet", "SyncTarget", "SyncView"},
	"tenancy.kcp.io":               {"Workspace", "WorkspaceType"},
	"topology.kcp.io":              {"Partition", "PartitionSet"},
}

// ClusterScoped reports whether a kind of Kubernetes, of kcp or of ours has no namespaces.
func ClusterScoped(kind schema.GroupKind) bool {
	return slices.Contains(clusterScoped[kind.Group], kind.Kind)
}

// checkNarrowed is for a rule whose kind turns out to be cluster-scoped. Namespaces look as if they
// narrowed it, while it would take every object of the hub's, such as the bindings of its administrators.
func (r *Rule) checkNarrowed() error {
	s := r.selection
	if len(s.namespaces) == 0 && s.namespaceSelector == nil || s.selector != nil || r.filter != nil || r.gvk.GroupKind() == NamespaceKind.GroupKind() {
		return nil
	}
	return problem.New(reasonInvalid, "%s: %s is cluster-scoped, so namespaces do not narrow it", r.path, r.gvk.Kind).
		WithHint("give it a selector or a filter, or selector: {} for every one")
}
