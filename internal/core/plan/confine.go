package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// confines is what belongs to one tenant on a target. Without a workspace, all belongs to the hub.
type confines struct {
	workspace string
	// namespace and name are the copy's, where naming makes them differ from every other tenant's.
	namespace, name string
	// shared is the one other namespace in which a name can show an object to be the tenant's.
	shared string
}

// contain reports whether an object on the target is the tenant's own, by its namespace or by its name.
func (c confines) contain(id inventory.ID) bool {
	within := func(name, prefix string) bool {
		return prefix != "" && (name == prefix || strings.HasPrefix(name, prefix+"-"))
	}
	return c.workspace == "" || within(id.Namespace, c.workspace) || id.Namespace != "" && id.Namespace == c.namespace ||
		(id.Namespace == "" || id.Namespace == c.shared) && (within(id.Name, c.workspace) || within(id.Name, c.name))
}

func (c confines) check(what string, id inventory.ID) error {
	if c.contain(id) {
		return nil
	}
	return problem.New(reasonRefused, "%s: %s is outside this workspace's part of the target, so it is refused", what, id).
		WithHint("refer to an object in the same namespace")
}

var (
	privilegedGroups = []string{"rbac.authorization.k8s.io", "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io"}
	privilegedKinds  = []string{"Namespace", "PersistentVolume"}
)

// agentCluster is the label by which api-syncagent's copies are found.
const agentCluster = "syncagent.kcp.io/remote-object-cluster"

// admit refuses what would give a tenant rights on a target, unless the set allows it. It is asked after every patch.
func admit(set *Set, workspace string, obj *unstructured.Unstructured) error {
	if workspace == "" {
		return nil
	}
	id := inventory.IDOf(obj)
	// Once released, such a copy would be adopted for the workspace that the label names.
	if named, ok := obj.GetLabels()[agentCluster]; ok && named != workspace {
		return problem.New(reasonRefused, "%s would pass for another workspace's copy, so it is refused", id).WithHint("remove the label %s", agentCluster)
	}
	if set.Spec.Tenants.AllowPrivileged {
		return nil
	}
	token := id.Kind == "Secret" && obj.Object["type"] == string(corev1.SecretTypeServiceAccountToken)
	if slices.Contains(privilegedGroups, id.Group) || id.Group == "" && (token || slices.Contains(privilegedKinds, id.Kind)) {
		return problem.New(reasonRefused, "%s would give rights on the target, so it is refused", id).
			WithHint("the provider can set tenants.allowPrivileged")
	}
	if err := checkBaseline(obj); err != nil {
		return problem.New(reasonRefused, "%s %v", id, err).WithHint("correct that, or the provider can set tenants.allowPrivileged")
	}
	return nil
}

// withNamespaceLabels gives the provider the last word on a Namespace that is a tenant's source.
func withNamespaceLabels(set *Set, obj *unstructured.Unstructured) *unstructured.Unstructured {
	if set.Export() == "" || len(set.Spec.Tenants.NamespaceLabels) == 0 || obj.GroupVersionKind() != NamespaceKind {
		return obj
	}
	obj = obj.DeepCopy()
	obj.SetLabels(labels.Merge(obj.GetLabels(), set.Spec.Tenants.NamespaceLabels))
	return obj
}

// withOwnSubjects points a tenant's binding at its own namespaces, whichever it names.
func withOwnSubjects(obj *unstructured.Unstructured, workspace, hubNamespace string) *unstructured.Unstructured {
	if workspace == "" || obj.GroupVersionKind().Group != privilegedGroups[0] || obj.Object["subjects"] == nil {
		return obj
	}
	obj = obj.DeepCopy()
	subjects, _ := obj.Object["subjects"].([]any)
	for _, item := range subjects {
		subject, _ := item.(map[string]any)
		switch namespace, _ := subject["namespace"].(string); namespace {
		case "":
		case hubNamespace:
			subject["namespace"] = obj.GetNamespace()
		default:
			subject["namespace"] = prefixed(workspace, namespace, maxNamespace)
		}
	}
	return obj
}
