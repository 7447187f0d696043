package enroll

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/target"
)

// patience is how long a cluster may take to honour a new token and its bindings.
const patience = 15 * time.Second

func tokenIn(secret corev1.Secret) string { return string(secret.Data[corev1.ServiceAccountTokenKey]) }

func (a account) tokens(ctx context.Context) ([]corev1.Secret, error) {
	var list corev1.SecretList
	err := a.endpoint.Client.List(ctx, &list, client.InNamespace(Namespace), client.MatchingLabels{labelAccount: a.name})
	return list.Items, asAdministrator(err)
}

// issue has the cluster put a token into a Secret. One from a TokenRequest would expire, on some clusters within a day.
func (a account) issue(ctx context.Context) (corev1.Secret, error) {
	secret := corev1.Secret{ObjectMeta: a.meta(Namespace, ""), Type: corev1.SecretTypeServiceAccountToken}
	secret.GenerateName = a.name + "-"
	secret.Annotations[corev1.ServiceAccountNameKey] = a.name
	if err := a.endpoint.Client.Create(ctx, &secret); err != nil {
		return secret, asAdministrator(err)
	}
	err := wait.PollUntilContextCancel(ctx, interval, true, func(ctx context.Context) (bool, error) {
		err := a.endpoint.Client.Get(ctx, client.ObjectKeyFromObject(&secret), &secret)
		return tokenIn(secret) != "", err
	})
	if err == nil {
		return secret, nil
	}
	if ctx.Err() != nil {
		err = errors.New("it was not filled in time")
	}
	err = fmt.Errorf("the target put no token into Secret %s/%s: %w; see that its token controller runs, or store a kubeconfig of your own and create the SyncTarget with kubectl",
		Namespace, secret.Name, err)
	return secret, errors.Join(err, a.abandon(ctx, secret))
}

func (a account) revoke(ctx context.Context, tokens ...corev1.Secret) error {
	for _, token := range tokens {
		if err := a.discard(ctx, &token); err != nil {
			return err
		}
	}
	return nil
}

// abandon revokes a token that was not stored, also after a timeout or an interrupt.
func (a account) abandon(ctx context.Context, token corev1.Secret) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return a.revoke(ctx, token)
}

// verify makes the controller's probe with a token. One address has to do: the user's may be a proxy
// that knows no ServiceAccounts, and the controller's may not be reachable from here.
func (a account) verify(ctx context.Context, token string, stored *clientcmdapi.Cluster) error {
	var refusal error
	addresses := slices.CompactFunc([]*clientcmdapi.Cluster{a.address, stored}, func(a, b *clientcmdapi.Cluster) bool { return a.Server == b.Server })
	err := wait.PollUntilContextTimeout(ctx, interval, patience, true, func(ctx context.Context) (bool, error) {
		for _, address := range addresses {
			err := a.probe(ctx, address, token)
			if err == nil {
				return true, nil
			}
			if refusal == nil || ctx.Err() == nil && !apierrors.IsForbidden(refusal) {
				refusal = err
			}
		}
		return false, nil
	})
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(refusal) && len(a.namespaces) > 0:
		return fmt.Errorf("%s has too few rights: %w; its --cluster-role must allow get on namespaces, and get, list, watch, create, patch and delete on each kind that is synced", a, refusal)
	case apierrors.IsForbidden(refusal):
		return fmt.Errorf("%s has too few rights: %w; its --cluster-role must allow get, list, watch, create, patch and delete on namespaces and on each kind that is synced", a, refusal)
	default:
		return fmt.Errorf("the target does not take the token of %s: %s; if a proxy or kcp-front-proxy is in the way, let it accept ServiceAccounts, or pass the server's own address as --target-server",
			a, kube.Describe(refusal))
	}
}

func (a account) probe(ctx context.Context, address *clientcmdapi.Cluster, token string) error {
	ctx, cancel := context.WithTimeout(ctx, patience/3)
	defer cancel()
	kubeconfig, err := kubeconfigFor(address, token)
	if err != nil {
		return err
	}
	cfg, err := target.ParseKubeconfig(kubeconfig, nil)
	if err != nil {
		return err
	}
	endpoint, err := kube.NewEndpoint(cfg)
	if err != nil {
		return err
	}
	if len(a.namespaces) > 0 {
		return a.probeNamespaces(ctx, endpoint)
	}
	who, err := endpoint.Identify(ctx)
	if err == nil && who != a.who {
		return errOtherCluster
	}
	return err
}

var errOtherCluster = errors.New("another cluster answers")

// probeNamespaces needs no cluster-wide right: a RoleBinding can let its own namespace be read.
func (a account) probeNamespaces(ctx context.Context, endpoint *kube.Endpoint) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range a.namespaces {
		group.Go(func() error {
			var theirs, ours corev1.Namespace
			if err := endpoint.GetJSON(ctx, "/api/v1/namespaces/"+name, &theirs); err != nil {
				return err
			}
			err := a.endpoint.GetJSON(ctx, "/api/v1/namespaces/"+name, &ours)
			if err == nil && theirs.UID != ours.UID {
				return errOtherCluster
			}
			return err
		})
	}
	return group.Wait()
}
