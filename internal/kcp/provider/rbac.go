package provider

import (
	"context"
	"fmt"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	rbacv1ac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/tunnel"
)

const (
	// providerRole is the controller's in the provider's workspace, and hubRole in each hub.
	providerRole = "syncset:provider"
	hubRole      = "syncset:controller"
	apisGroup    = "apis.kcp.io"
)

// BinderRole names the ClusterRole, in the provider's workspace, of those who may bind the export.
func (e Export) BinderRole() string { return "syncset:bind:" + string(e) }

func allow(group, resource string, verbs ...string) *rbacv1ac.PolicyRuleApplyConfiguration {
	return rbacv1ac.PolicyRule().WithAPIGroups(group).WithResources(resource).WithVerbs(verbs...)
}

// enter is what kcp asks of a user before anything else in a workspace.
func enter() *rbacv1ac.PolicyRuleApplyConfiguration {
	return rbacv1ac.PolicyRule().WithNonResourceURLs("/").WithVerbs("access")
}

func subject(kind, name string) *rbacv1ac.SubjectApplyConfiguration {
	return rbacv1ac.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(kind).WithName(name)
}

func roleRef(kind, name string) *rbacv1ac.RoleRefApplyConfiguration {
	return rbacv1ac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind(kind).WithName(name)
}

func controllerGrants(user string) []runtime.ApplyConfiguration {
	exports, controller := []string{string(Hubs), string(Mounts)}, subject(rbacv1.UserKind, user)
	return []runtime.ApplyConfiguration{
		rbacv1ac.ClusterRole(providerRole).WithRules(
			enter(),
			allow(apisGroup, "apiexports/content", rbacv1.VerbAll).WithResourceNames(exports...),
			// Creating the slice of a Partition takes bind.
			allow(apisGroup, "apiexports", "get", "bind").WithResourceNames(exports...),
			allow(apisGroup, "apiexportendpointslices", "get", "list", "watch", "create"),
			allow(partitionKind.Group, "partitions", "get"),
		),
		rbacv1ac.ClusterRoleBinding(providerRole).WithRoleRef(roleRef("ClusterRole", providerRole)).WithSubjects(controller),
		rbacv1ac.Role(providerRole, v1alpha1.SystemNamespace).WithRules(
			allow("coordination.k8s.io", "leases", "get", "create", "update"),
			allow("", "events", "create", "patch"),
			allow("", "secrets", "create"),
			allow("", "secrets", "get").WithResourceNames(tunnel.AuthoritySecret),
		),
		rbacv1ac.RoleBinding(providerRole, v1alpha1.SystemNamespace).WithRoleRef(roleRef("Role", providerRole)).WithSubjects(controller),
	}
}

func binderGrants(e Export, groups []string) []runtime.ApplyConfiguration {
	role := rbacv1ac.ClusterRole(e.BinderRole()).WithRules(enter(), allow(apisGroup, "apiexports", "get", "bind").WithResourceNames(string(e)))
	if len(groups) == 0 {
		return []runtime.ApplyConfiguration{role}
	}
	binding := rbacv1ac.ClusterRoleBinding(e.BinderRole()).WithRoleRef(roleRef("ClusterRole", e.BinderRole()))
	for _, group := range groups {
		binding.WithSubjects(subject(rbacv1.GroupKind, group))
	}
	return []runtime.ApplyConfiguration{role, binding}
}

// hubGrants last as long as the binding. They cover every kind, since any can be a source or come
// back from a target, but neither escalation nor impersonation.
func hubGrants(user string, binding *apisv1alpha1.APIBinding) []runtime.ApplyConfiguration {
	owner := metav1ac.OwnerReference().WithAPIVersion(apisv1alpha1.SchemeGroupVersion.String()).
		WithKind("APIBinding").WithName(binding.Name).WithUID(binding.UID)
	return []runtime.ApplyConfiguration{
		rbacv1ac.ClusterRole(hubRole).WithOwnerReferences(owner).WithRules(
			enter(),
			allow(rbacv1.APIGroupAll, rbacv1.ResourceAll, "get", "list", "watch", "create", "update", "patch", "delete"),
			allow(apisGroup, "apiexports", "bind"),
		),
		rbacv1ac.ClusterRoleBinding(hubRole).WithOwnerReferences(owner).
			WithRoleRef(roleRef("ClusterRole", hubRole)).WithSubjects(subject(rbacv1.UserKind, user)),
	}
}

func grant(ctx context.Context, c client.Client, grants []runtime.ApplyConfiguration) error {
	for _, obj := range grants {
		if err := c.Apply(ctx, obj, client.FieldOwner("syncset"), client.ForceOwnership); err != nil {
			return fmt.Errorf("granting access, which takes an administrator of this workspace: %w", err)
		}
	}
	return nil
}
