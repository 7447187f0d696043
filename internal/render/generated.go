package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// builtIn is a row of builtIns. An empty column matches every object.
type builtIn struct {
	// kind is written as Kind.group.
	kind, namespace, name, namePrefix string
	// label and annotation are written as key=value.
	label, annotation string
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
	{kind: "EndpointSlice.discovery.k8s.io", namespace: "default", name: "kubernetes"},
	{kind: "EndpointSlice.discovery.k8s.io", label: "endpointslice.kubernetes.io/managed-by=endpointslice-controller.k8s.io"},
	{kind: "EndpointSlice.discovery.k8s.io", label: "endpointslice.kubernetes.io/managed-by=endpointslicemirroring-controller.k8s.io"},
	{kind: "IPAddress.networking.k8s.io", label: "ipaddress.kubernetes.io/managed-by=ipallocator.k8s.io"},
	{kind: "ServiceCIDR.networking.k8s.io", name: "kubernetes"},
	{kind: "PriorityClass.scheduling.k8s.io", namePrefix: "system-"},
	{kind: "APIService.apiregistration.k8s.io", label: "kube-aggregator.kubernetes.io/automanaged=onstart"},
	{kind: "APIService.apiregistration.k8s.io", label: "kube-aggregator.kubernetes.io/automanaged=true"},
	{kind: "ClusterRole.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "ClusterRoleBinding.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "Role.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "RoleBinding.rbac.authorization.k8s.io", label: defaultRBAC},
	{kind: "FlowSchema.flowcontrol.apiserver.k8s.io", annotation: defaultFlowControl},
	{kind: "PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io", annotation: defaultFlowControl},
	// A hub's vault. The key also goes by its name, in case it was restored without its label.
	{kind: "Secret", label: "vault.syncset.dev/holds=values"},
	{kind: "Secret", name: "syncset-digest-key"},
}

const (
	defaultRBAC        = "kubernetes.io/bootstrapping=rbac-defaults"
	defaultFlowControl = "apf.kubernetes.io/autoupdate-spec=true"
)

// Generated reports whether the cluster made obj by itself. Such an object is never a source, and
// does not keep a namespace from being deleted. Only its kind and metadata are read.
func Generated(obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind().GroupKind().String()
	return slices.ContainsFunc(builtIns, func(row builtIn) bool {
		return row.kind == kind &&
			(row.namespace == "" || row.namespace == obj.GetNamespace()) &&
			(row.name == "" || row.name == obj.GetName()) &&
			strings.HasPrefix(obj.GetName(), row.namePrefix) &&
			carries(obj, "labels", row.label) && carries(obj, "annotations", row.annotation)
	})
}

func carries(obj *unstructured.Unstructured, field, pair string) bool {
	key, value, _ := strings.Cut(pair, "=")
	return pair == "" || valueAt(obj.Object, "metadata", field, key) == value
}
