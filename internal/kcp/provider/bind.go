package provider

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
)

// BindOptions say what to bind.
type BindOptions struct {
	// Provider is the path of the workspace that Install ran in.
	Provider string
	Export   Export
	// User overrides the controller's user that Install recorded.
	User string
}

// Bind binds an export, accepts its claims, and waits until kcp has applied both. For a hub it also
// lets the controller in, and returns its user.
func Bind(ctx context.Context, workspace *kube.Endpoint, options BindOptions) (user string, err error) {
	if err := requireWorkspace(ctx, workspace); err != nil {
		return "", err
	}
	c := workspace.Client
	if options.Export == Hubs {
		if user, err = options.controllerUser(ctx, workspace); err != nil {
			return "", err
		}
	}
	var binding *apisv1alpha1.APIBinding
	err = persist(ctx, cacheLag, func(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsConflict(err) }, func() (err error) {
		binding, err = options.putBinding(ctx, c)
		return err
	})
	if apierrors.IsForbidden(err) {
		return "", options.refused(err)
	} else if err != nil {
		return "", err
	}
	if options.Export == Hubs {
		if err := createNamespace(ctx, c); err != nil {
			return "", err
		}
		if err := grant(ctx, c, hubGrants(user, binding)); err != nil {
			return "", err
		}
	}
	return user, persist(ctx, math.MaxInt64, func(err error) bool { return !errors.Is(err, errNamesTaken) }, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(binding), binding); err != nil {
			return err
		}
		return pending(binding)
	})
}

func (o BindOptions) refused(err error) error {
	return fmt.Errorf("binding %s of %s: %w; check that `syncset install --export` has run there, and that you have its ClusterRole %s",
		o.Export, o.Provider, err, o.Export.BinderRole())
}

func (o BindOptions) controllerUser(ctx context.Context, workspace *kube.Endpoint) (string, error) {
	if o.User != "" {
		return o.User, checkUser(o.User)
	}
	provider, err := kube.NewEndpoint(Workspace(workspace.Config, o.Provider))
	if err != nil {
		return "", err
	}
	var user string
	err = persist(ctx, cacheLag, apierrors.IsForbidden, func() (err error) {
		user, err = recordedUser(ctx, provider.Client)
		return err
	})
	switch {
	case err != nil:
		return "", o.refused(err)
	case user == "":
		return "", fmt.Errorf("APIExport %s of %s does not name the controller's user; pass --controller-user", Hubs, o.Provider)
	}
	return user, checkUser(user)
}

// putBinding takes over a binding of any name, since kcp lets only one bind the kinds.
func (o BindOptions) putBinding(ctx context.Context, c client.Client) (*apisv1alpha1.APIBinding, error) {
	var bindings apisv1alpha1.APIBindingList
	if err := c.List(ctx, &bindings); err != nil {
		return nil, err
	}
	wanted := apisv1alpha1.ExportBindingReference{Path: o.Provider, Name: string(o.Export)}
	i := slices.IndexFunc(bindings.Items, func(b apisv1alpha1.APIBinding) bool {
		return b.Spec.Reference.Export != nil && b.Spec.Reference.Export.Name == wanted.Name
	})
	if i < 0 {
		binding := &apisv1alpha1.APIBinding{ObjectMeta: metav1.ObjectMeta{Name: wanted.Name}}
		binding.Spec.Reference.Export = &wanted
		o.Export.accept(binding)
		return binding, c.Create(ctx, binding)
	}
	live := &bindings.Items[i]
	switch binding := live.DeepCopy(); {
	case live.DeletionTimestamp != nil:
		return nil, fmt.Errorf("APIBinding %s is being deleted; bind again once it is gone", live.Name)
	case *live.Spec.Reference.Export != wanted:
		return nil, fmt.Errorf("APIBinding %s binds %s of %q already, and a workspace can have only one provider", live.Name, o.Export, live.Spec.Reference.Export.Path)
	case o.Export.accept(binding):
		return binding, c.Patch(ctx, binding, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	}
	return live, nil
}

// accept reports whether it changed the binding. It takes the claims that this program needs, and
// not whatever the export asks for.
func (e Export) accept(binding *apisv1alpha1.APIBinding) (changed bool) {
	claims := &binding.Spec.PermissionClaims
	for _, needed := range e.claims() {
		claim := apisv1alpha1.PermissionClaim{GroupResource: apisv1alpha1.GroupResource{Group: needed.Group, Resource: needed.Resource}, All: true}
		same := func(c apisv1alpha1.AcceptablePermissionClaim) bool { return c.EqualGRI(claim) }
		if i := slices.IndexFunc(*claims, same); i < 0 || (*claims)[i].State != apisv1alpha1.ClaimAccepted {
			*claims = append(slices.DeleteFunc(*claims, same), apisv1alpha1.AcceptablePermissionClaim{PermissionClaim: claim, State: apisv1alpha1.ClaimAccepted})
			changed = true
		}
	}
	return changed
}

var errNamesTaken = errors.New("the workspace has these kinds already; if `syncset install` put them there, it is a hub of its own")

// pending says what kcp has yet to do for a binding.
func pending(binding *apisv1alpha1.APIBinding) error {
	cause := "kcp has not bound it"
	for _, c := range binding.Status.Conditions {
		if c.Reason == apisv1alpha1.NamingConflictsReason {
			return fmt.Errorf("APIBinding %s: %s: %w", binding.Name, c.Message, errNamesTaken)
		}
		if c.Status == corev1.ConditionFalse && c.Message != "" {
			cause = c.Message
		}
	}
	if binding.Status.Phase != apisv1alpha1.APIBindingPhaseBound {
		return fmt.Errorf("APIBinding %s: %s", binding.Name, cause)
	}
	for _, claim := range binding.Spec.PermissionClaims {
		if claim.State == apisv1alpha1.ClaimAccepted && !slices.ContainsFunc(binding.Status.AppliedPermissionClaims, claim.EqualGRI) {
			return fmt.Errorf("APIBinding %s: kcp has not applied the claim for %s", binding.Name, claim.Resource)
		}
	}
	return nil
}
