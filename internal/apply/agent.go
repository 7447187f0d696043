package apply

import (
	"cmp"
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

// api-syncagent's marks. Its early releases kept the names in labels, and later ones in annotations.
const (
	agentCluster   = "syncagent.kcp.io/remote-object-cluster"
	agentNamespace = "syncagent.kcp.io/remote-object-namespace"
	agentName      = "syncagent.kcp.io/remote-object-name"
)

// AgentCopy looks for the copy that api-syncagent made of a tenant's source.
func (t Target) AgentCopy(ctx context.Context, source inventory.Source) (id inventory.ID, found bool, err error) {
	for _, namespace := range t.Endpoint.Scopes() {
		list, err := t.objects(namespace).List(ctx, metav1.ListOptions{LabelSelector: agentCluster + "=" + source.Workspace + ",!" + labelHub})
		if err != nil {
			return id, false, err
		}
		for i := range list.Items {
			obj := &list.Items[i]
			mark := func(key string) string { return cmp.Or(obj.GetAnnotations()[key], obj.GetLabels()[key]) }
			if mark(agentNamespace) == source.Namespace && mark(agentName) == source.Name {
				return inventory.IDOf(obj), true, nil
			}
		}
	}
	return id, false, nil
}

// belongsTo reports whether an object may be adopted for a workspace: for the hub itself any may. A tenant
// can choose names in a shared namespace, and must not come by the provider's objects that way.
func belongsTo(workspace string, obj *unstructured.Unstructured) bool {
	return obj.GetLabels()[agentCluster] == workspace || obj.GroupVersionKind() == NamespaceKind ||
		strings.Contains(obj.GetNamespace(), workspace) || strings.Contains(obj.GetName(), workspace)
}
