package planner

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
)

// +kubebuilder:rbac:groups="",namespace=syncset-system,resources=secrets,verbs=create

// RestartKey follows the key for restartOnChange, and makes it, from when a plan or a rollout first asks. It is not the vault's:
// a new one in the middle of a restore only rolls Pods, while that would shut out the approved files.
type RestartKey struct {
	Client client.Client
	API    *state.API
	Queue  loop.Loop[struct{}]
	// Changed is told when Get has another answer.
	Changed func()

	wanted atomic.Bool
	answer atomic.Pointer[keyAnswer]
}

type keyAnswer struct {
	key []byte
	why problem.Problem
}

// Get is the plan.World's RestartKey.
func (r *RestartKey) Get() ([]byte, error) {
	if !r.wanted.Swap(true) {
		r.Queue.Add(struct{}{})
	}
	switch answer := r.answer.Load(); {
	case answer == nil:
		return nil, plan.ErrKeyUnread
	case !answer.why.IsZero():
		return nil, answer.why
	default:
		return answer.key, nil
	}
}

// Settled reports whether no plan waits for an answer.
func (r *RestartKey) Settled() bool {
	return (!r.wanted.Load() || r.answer.Load() != nil) && r.Queue.Idle()
}

// SecretChanged is for a change of any watched Secret, or of its watch.
func (r *RestartKey) SecretChanged(name types.NamespacedName) {
	if name == engine.RestartKey && r.wanted.Load() {
		r.Queue.Add(struct{}{})
	}
}

// Reconcile reads the key. One that is deleted is put back, lest the next start roll every Pod.
func (r *RestartKey) Reconcile(ctx context.Context, _ struct{}) error {
	query := state.SecretQuery(engine.RestartKey)
	r.API.Secrets.Want("restart key", query) // no SyncTarget has that name
	watched, _ := r.API.Secrets.States.Get(query)
	var key []byte
	if last := r.answer.Load(); last != nil {
		key = last.key
	}
	switch secret, exists := r.API.Secrets.Objects.Get(engine.RestartKey); {
	case exists:
		r.publish(engine.RestartKeyIn(secret))
	case watched.Live:
		return r.create(ctx, key)
	case watched.Err != nil && key == nil:
		r.publish(nil, fmt.Errorf("cannot read Secret %s: %s", engine.RestartKey, kube.Describe(watched.Err)))
	}
	return nil
}

// create leaves the answer to the watch, since another key may have come first.
func (r *RestartKey) create(ctx context.Context, known []byte) error {
	key := known
	if key == nil {
		key = []byte(rand.Text())
	}
	err := r.Client.Create(ctx, engine.RestartKeySecret(key))
	if err == nil || apierrors.IsAlreadyExists(err) {
		return nil
	}
	if err = fmt.Errorf("cannot create Secret %s: %s", engine.RestartKey, kube.Describe(err)); known == nil {
		r.publish(nil, err)
	}
	return err
}

func (r *RestartKey) publish(key []byte, err error) {
	next := &keyAnswer{key, problem.Of("NoRestartKey", err)}
	if last := r.answer.Swap(next); last == nil || last.why != next.why || !bytes.Equal(last.key, key) {
		r.Changed()
	}
}
