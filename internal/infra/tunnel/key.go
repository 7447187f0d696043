package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// keyStore keeps an agent's keys in a Secret on its cluster, one for each join. A join that turns out
// to be bad so destroys no key that works, and replicas with the same join share one.
type keyStore struct {
	secrets         corev1client.SecretInterface
	namespace, name string
}

// key stores a new key before it returns it: the hub may take it although its answer is lost.
func (s keyStore) key(ctx context.Context, join Join) (key ed25519.PrivateKey, err error) {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		secret, err := s.secrets.Get(ctx, s.name, metav1.GetOptions{})
		missing := apierrors.IsNotFound(err)
		if missing {
			secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
		} else if err != nil {
			return err
		}
		seed := secret.Data[join.ID()]
		if len(seed) == ed25519.SeedSize {
			key = ed25519.NewKeyFromSeed(seed)
			return nil
		}
		if _, key, err = ed25519.GenerateKey(rand.Reader); err != nil {
			return err
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		if secret.Data[join.ID()] = key.Seed(); missing {
			_, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{})
		} else {
			_, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("keeping the agent's key in Secret %s/%s: %w; let the agent get, create and update that, or choose another with --namespace", s.namespace, s.name, err)
	}
	return key, nil
}
