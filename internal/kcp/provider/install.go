package provider

import (
	"context"
	"fmt"
	"strings"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/export"
)

// annotationUser records the controller's user on the export Hubs, for Bind to read.
const annotationUser = "syncset.dev/controller-user"

// InstallOptions say who uses the exports. What is empty stays as an earlier Install left it.
type InstallOptions struct {
	// User is the controller's. At first it defaults to the caller.
	User string
	// Binders has the groups that may bind each export.
	Binders map[Export][]string
}

// Install publishes or upgrades both exports in a workspace, and returns the controller's user.
func Install(ctx context.Context, provider *kube.Endpoint, options InstallOptions) (user string, err error) {
	if err := requireWorkspace(ctx, provider); err != nil {
		return "", err
	}
	c := provider.Client
	if user, err = controllerUser(ctx, c, options.User); err != nil {
		return "", err
	}
	if err := createNamespace(ctx, c); err != nil {
		return "", err
	}
	grants := controllerGrants(user)
	for _, e := range []Export{Hubs, Mounts} {
		// kcp writes to a new export too.
		if err := persist(ctx, cacheLag, apierrors.IsConflict, func() error { return e.publish(ctx, c) }); err != nil {
			return "", err
		}
		grants = append(grants, binderGrants(e, options.Binders[e])...)
	}
	if err := recordUser(ctx, c, user); err != nil {
		return "", err
	}
	return user, grant(ctx, c, grants)
}

func (e Export) publish(ctx context.Context, c client.Client) error {
	crds, err := e.CRDs()
	if err != nil {
		return err
	}
	if err := export.Ensure(ctx, c, string(e)); err != nil {
		return err
	}
	if err := export.Replace(ctx, c, string(e), crds...); err != nil {
		return err
	}
	for _, claim := range e.claims() {
		if err := export.AddClaim(ctx, c, string(e), claim); err != nil {
			return err
		}
	}
	return nil
}

// controllerUser returns the given user, or else the recorded one, or else the caller.
func controllerUser(ctx context.Context, c client.Client, user string) (_ string, err error) {
	if user == "" {
		if user, err = recordedUser(ctx, c); client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("reading APIExport %s: %w", Hubs, err)
		}
	}
	if user == "" {
		var review authenticationv1.SelfSubjectReview
		if err := c.Create(ctx, &review); err != nil {
			return "", fmt.Errorf("asking kcp who you are: %w; pass --controller-user", err)
		}
		user = review.Status.UserInfo.Username
	}
	return user, checkUser(user)
}

// checkUser refuses a name that in a hub would mean that hub's own ServiceAccount.
func checkUser(user string) error {
	if strings.HasPrefix(user, "system:serviceaccount:") {
		return fmt.Errorf("the controller cannot be %s, since that name counts only in its own workspace; "+
			"pass --controller-user with a user that all of kcp knows", user)
	}
	return nil
}

func recordedUser(ctx context.Context, c client.Client) (string, error) {
	var hubs apisv1alpha1.APIExport
	err := c.Get(ctx, client.ObjectKey{Name: string(Hubs)}, &hubs)
	return hubs.Annotations[annotationUser], err
}

func recordUser(ctx context.Context, c client.Client, user string) error {
	hubs := &apisv1alpha1.APIExport{ObjectMeta: metav1.ObjectMeta{Name: string(Hubs)}}
	patch := client.MergeFrom(hubs.DeepCopy())
	hubs.Annotations = map[string]string{annotationUser: user}
	if err := c.Patch(ctx, hubs, patch); err != nil {
		return fmt.Errorf("recording the controller's user on APIExport %s: %w", Hubs, err)
	}
	return nil
}
