package enroll

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	// DefaultRole is bound in a whole cluster unless another is chosen, since a SyncSet may name any kind.
	DefaultRole = "cluster-admin"
	// DefaultNamespaceRole is bound in each of a target's namespaces unless another is chosen.
	DefaultNamespaceRole = "admin"
)

// binding gives a ClusterRole in one namespace, or without one in the whole cluster.
type binding struct {
	Namespace string `json:"namespace,omitempty"`
	Role      string `json:"role"`
}

// object returns the binding with the name and labels in meta.
func (b binding) object(meta metav1.ObjectMeta, subjects []rbacv1.Subject) client.Object {
	meta.Namespace = b.Namespace
	role := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: b.Role}
	kind := metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"}
	if b.Namespace != "" {
		return &rbacv1.RoleBinding{TypeMeta: kind, ObjectMeta: meta, RoleRef: role, Subjects: subjects}
	}
	kind.Kind = "ClusterRoleBinding"
	return &rbacv1.ClusterRoleBinding{TypeMeta: kind, ObjectMeta: meta, RoleRef: role, Subjects: subjects}
}

// name has the role in it, since a binding's role cannot be changed.
func (b binding) name(account string) string { return "syncset:" + account + ":" + b.Role }

// grant is what a hub may do on a target. No namespaces means the whole cluster.
type grant struct{ roles, namespaces []string }

// grant takes what the options leave out from the target, which may be nil, and from the bindings of earlier runs.
func (o AddOptions) grant(target *v1alpha1.SyncTarget, earlier []binding) grant {
	wide, narrow, bound := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, b := range earlier {
		if b.Namespace == "" {
			wide.Insert(b.Role)
		} else {
			narrow.Insert(b.Role)
			bound.Insert(b.Namespace)
		}
	}
	var g grant
	switch {
	case o.AllNamespaces:
	case len(o.Namespaces) > 0:
		g.namespaces = sets.List(sets.New(o.Namespaces...))
	case target != nil && (len(target.Spec.Namespaces) > 0 || wide.Len() > 0): // a list that it has lost is no leave to grant more
		g.namespaces = target.Spec.Namespaces
	default:
		g.namespaces = sets.List(bound)
	}
	// A role that was chosen follows a change of scope, and a default does not.
	choices := []sets.Set[string]{sets.New(o.ClusterRoles...), wide, narrow.Clone().Delete(DefaultNamespaceRole), sets.New(DefaultRole)}
	if len(g.namespaces) > 0 {
		choices = []sets.Set[string]{choices[0], narrow, wide.Clone().Delete(DefaultRole), sets.New(DefaultNamespaceRole)}
	}
	g.roles = sets.List(choices[slices.IndexFunc(choices, func(roles sets.Set[string]) bool { return roles.Len() > 0 })])
	return g
}

func (g grant) bindings() (all []binding) {
	for _, role := range g.roles {
		if len(g.namespaces) == 0 {
			all = append(all, binding{Role: role})
		}
		for _, namespace := range g.namespaces {
			all = append(all, binding{namespace, role})
		}
	}
	return all
}

// surplus returns the bindings that are no part of the grant.
func (g grant) surplus(bound []binding) []binding {
	wanted := g.bindings()
	return slices.DeleteFunc(slices.Clone(bound), func(b binding) bool { return slices.Contains(wanted, b) })
}

func (g grant) String() string {
	where := "the whole cluster"
	if len(g.namespaces) == 1 {
		where = "namespace " + g.namespaces[0]
	} else if len(g.namespaces) > 1 {
		where = "namespaces " + strings.Join(g.namespaces, ", ")
	}
	return fmt.Sprintf("%s in %s", strings.Join(g.roles, ", "), where)
}

func (h *Hub) announce(g grant) {
	h.say("the hub is about to get %s", g)
	if len(g.namespaces) == 0 && slices.Contains(g.roles, DefaultRole) {
		h.say("that is every right; to grant less, add the target again with --namespaces or --cluster-role")
	}
}
