package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
)

// builtIn is a row of builtIns. An empty column matches every object.
type builtIn struct {
	// kind is written as Kind.group.
	kind, namespace, name, namePrefix, nameSuffix string
	// label and annotation are written as key=value, or as a key for any value.
	label, annotation string
	// export is the domain of the APIExport that an APIBinding binds.
	export string
}

// builtIns lists the objects that a cluster or a hub makes by itself.
var builtIns = []builtIn{
	{kind: "ConfigMap", name: "kube-root-ca.crt"},
	{kind: "ConfigMap", name: "openshift-service-ca.crt"},
	{kind: "ConfigMap", name: "istio-ca-root-cert"},
	{kind: "ServiceAccount", name: "default"},
	{kind: "Secret", namePrefix: "default-token-", annotation: "kubernetes.io/service-account.name=default"},
	{kind: "Event"},
	{kind: "Event.events.k8s.io"},
	{kind: "Service", namespace: "default", name: "kubernetes"},
	{kind: "Endpoints", namespace: "default", name: "kubernetes"},
	{kind: "Endpoints", label: "endpoints.kubernetes.io/managed-by=endpoint-controller"},
	{kind: endpointSliceKind, namespace: "default", name: "kubernetes"},
	{kind: endpointSliceKind, label: "endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io"},
	{kind: endpointSliceKind, label: "endpointslice.kubernetes.io/managed-by=endpointslicemirroring-controller.k8s.io"},
	{kind: "IPAddress.networking.k8s.io", label: "ipaddress.kubernetes.io/managed-by=ipallocator.k8s.io"},
	{kind: "ServiceCIDR.networking.k8s.io", name: "kubernetes"},
	{kind: "PriorityClass.scheduling.k8s.io", namePrefix: "system-"},
	{kind: apiServiceKind, label: "kube-aggregator.kubernetes.io/automanaged=onstart"},
	{kind: apiServiceKind, label: "kube-aggregator.kubernetes.io/automanaged=true"},
	{kind: "ClusterRole.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "ClusterRoleBinding.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "Role.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "RoleBinding.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "FlowSchema.flowcontrol.apiserver.k8s.io", annotation: defaultFlowControl},
	{kind: "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io", annotation: defaultFlowControl},
	// What kcp puts into a workspace.
	{kind: "ClusterRoleBinding.rbac.authorization.k8s.io", name: "workspace-admin", annotation: kcpDomain + "/cluster"},
	{kind: "ClusterRoleBinding.rbac.authorization.k8s.io", namePrefix: "system:kcp:"},
	{kind: "ClusterRole.rbac.authorization.k8s.io", namePrefix: "system:kcp:"},
	{kind: "APIBinding.apis.kcp.io", export: kcpDomain},
	// What makes a hub one, and the kinds that it has imported.
	{kind: "APIBinding.apis.kcp.io", export: ownDomain},
	{kind: crdKind, nameSuffix: "." + ownDomain},
	{kind: crdKind, annotation: "syncset.dev/imported"},
	// A hub's vault. It also goes by its names, in case it was restored without its labels.
	{kind: "Secret", label: "vault.syncset.dev/holds"},
	{kind: "Secret", name: "syncset-digest-key"},
	{kind: "Secret", namespace: v1alpha1.SystemNamespace, namePrefix: "syncset-values-"},
	// The parts of Bundles, likewise.
	{kind: "Secret", label: "bundle.syncset.dev/name"},
	{kind: "Secret", namespace: v1alpha1.SystemNamespace, namePrefix: "syncset-bundle-"},
	// What held copies are repaired to.
	{kind: "Secret", label: "released.syncset.dev/content"},
	{kind: "Secret", namespace: v1alpha1.SystemNamespace, namePrefix: "syncset-released-"},
	// The key of the digests in pod templates.
	{kind: "Secret", namespace: v1alpha1.SystemNamespace, name: RestartKeyName},
	// What `target add` stores, also before a SyncTarget names it and after.
	{kind: "Secret", label: "syncset.dev/account"},
}

const (
	defaultRBAC        = "kubernetes.io/bootstrapping=rbac-defaults"
	defaultFlowControl = "apf.kubernetes.io/autoupdate-spec=true"
)

// Generated reports whether the cluster made obj by itself. Such an object is never a source, and
// does not keep a namespace from being deleted.
func Generated(obj *unstructured.Unstructured) bool {
	kind := kindOf(obj)
	if kind == "Endpoints" && generatedEndpoints(obj) || kind == endpointSliceKind && writersOf(obj.Object).only(writer.ofCluster) {
		return true
	}
	return slices.ContainsFunc(builtIns, func(row builtIn) bool {
		return row.kind == kind &&
			(row.namespace == "" || row.namespace == obj.GetNamespace()) &&
			(row.name == "" || row.name == obj.GetName()) &&
			strings.HasPrefix(obj.GetName(), row.namePrefix) && strings.HasSuffix(obj.GetName(), row.nameSuffix) &&
			(row.export == "" || binds(obj, row.export)) &&
			carries(obj, "labels", row.label) && carries(obj, "annotations", row.annotation)
	})
}

func carries(obj *unstructured.Unstructured, field, pair string) bool {
	if pair == "" {
		return true
	}
	key, want, exact := strings.Cut(pair, "=")
	value := valueAt(obj.Object, "metadata", field, key)
	return value == want || !exact && value != nil
}

func binds(binding *unstructured.Unstructured, domain string) bool {
	export, _ := valueAt(binding.Object, "spec", "reference", "export", "name").(string)
	return strings.HasSuffix("."+export, "."+domain)
}
