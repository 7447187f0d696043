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

// keys returns the join's key, and then the earlier ones. A new key is stored first: the hub may take it although its answer is lost.
func (s keyStore) keys(ctx context.Context, join Join) (keys []ed25519.PrivateKey, err error) {
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		secret, err := s.secrets.Get(ctx, s.name, metav1.GetOptions{})
		missing := apierrors.IsNotFound(err)
		if missing {
			secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
		} else if err != nil {
			return err
		}
		keys = []ed25519.PrivateKey{nil}
		for id, seed := range secret.Data {
			if len(seed) == ed25519.SeedSize && id == join.ID() {
				keys[0] = ed25519.NewKeyFromSeed(seed)
			} else if len(seed) == ed25519.SeedSize {
				keys = append(keys, ed25519.NewKeyFromSeed(seed))
			}
		}
		if keys[0] != nil {
			return nil
		}
		if _, keys[0], err = ed25519.GenerateKey(rand.Reader); err != nil {
			return err
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		if secret.Data[join.ID()] = keys[0].Seed(); missing {
			_, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{})
		} else {
			_, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("keeping the agent's key in Secret %s/%s: %w; create that empty, and let the agent get and update it, or choose another with --namespace and --key-secret", s.namespace, s.name, err)
	}
	return keys, nil
}
