package enroll

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Namespace holds the accounts on a target. It is not the controller's own, so that to uninstall
	// SyncSet from a cluster locks no other hub out of it.
	Namespace = "syncset-access"
	// DefaultRole is bound unless another is chosen, since a SyncSet may name any kind.
	DefaultRole = "cluster-admin"

	// labelAccount is on an account's bindings and tokens, and on the hub's Secret.
	labelAccount  = "syncset.dev/account"
	annotationHub = "syncset.dev/hub"
)

// account is the ServiceAccount of one SyncTarget of one hub.
type account struct {
	*Cluster
	name, hubID string
}

// accountName differs between hubs, and is short enough for a label.
func accountName(hubID, target string) string {
	sum := sha256.Sum256([]byte(hubID + "/" + target))
	return fmt.Sprintf("%s-%x", strings.TrimRight(target[:min(len(target), 40)], ".-"), sum[:8])
}

func (a account) String() string { return "ServiceAccount " + Namespace + "/" + a.name }

func (a account) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels: map[string]string{labelAccount: a.name}, Annotations: map[string]string{annotationHub: a.hubID},
	}
}

func (a account) serviceAccount() *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: a.meta(Namespace, a.name), AutomountServiceAccountToken: new(false)}
}

func (a account) exists(ctx context.Context) (bool, error) {
	err := a.endpoint.Client.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: a.name}, &corev1.ServiceAccount{})
	return err == nil, client.IgnoreNotFound(err)
}

func (a account) bindings(ctx context.Context) ([]rbacv1.ClusterRoleBinding, error) {
	var list rbacv1.ClusterRoleBindingList
	err := a.endpoint.Client.List(ctx, &list, client.MatchingLabels{labelAccount: a.name})
	return list.Items, err
}

// create makes what is missing, and returns the roles that it has bound: by default, those that were.
func (a account) create(ctx context.Context, roles []string) ([]string, error) {
	c := a.endpoint.Client
	for _, role := range roles {
		if role == DefaultRole {
			continue // a workspace has it, but does not show it
		}
		if err := c.Get(ctx, client.ObjectKey{Name: role}, &rbacv1.ClusterRole{}); apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("there is no ClusterRole %s on the target; create it there first", role)
		} else if err != nil {
			return nil, asAdministrator(err)
		}
	}
	if len(roles) == 0 {
		bound, err := a.bindings(ctx)
		if err != nil {
			return nil, asAdministrator(err)
		}
		for _, binding := range bound {
			roles = append(roles, binding.RoleRef.Name)
		}
	}
	if len(roles) == 0 {
		roles = []string{DefaultRole}
	}
	objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}, a.serviceAccount()}
	for _, role := range roles {
		objects = append(objects, &rbacv1.ClusterRoleBinding{
			ObjectMeta: a.meta("", "syncset:"+a.name+":"+role),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Namespace, Name: a.name}},
		})
	}
	for _, obj := range objects {
		if err := client.IgnoreAlreadyExists(c.Create(ctx, obj)); err != nil {
			return nil, asAdministrator(err)
		}
	}
	return roles, a.unbind(ctx, roles)
}

// unbind takes away all roles but those to keep.
func (a account) unbind(ctx context.Context, keep []string) error {
	bound, err := a.bindings(ctx)
	if err != nil {
		return asAdministrator(err)
	}
	for _, binding := range bound {
		if slices.Contains(keep, binding.RoleRef.Name) {
			continue
		}
		if err := a.discard(ctx, &binding); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes the ServiceAccount last, so that an attempt that fails can be made again.
func (a account) remove(ctx context.Context) error {
	tokens, err := a.tokens(ctx)
	if err == nil {
		err = a.revoke(ctx, tokens...)
	}
	if err == nil {
		err = a.unbind(ctx, nil)
	}
	if err == nil {
		err = a.discard(ctx, a.serviceAccount())
	}
	return err
}

func (a account) discard(ctx context.Context, obj client.Object) error {
	return asAdministrator(client.IgnoreNotFound(a.endpoint.Client.Delete(ctx, obj)))
}

func asAdministrator(err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		return fmt.Errorf("on the target: %w; use the context of one of its administrators", err)
	default:
		return fmt.Errorf("on the target: %w", err)
	}
}
