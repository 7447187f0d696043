package planner

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/watch"
)

// secrets creates a Secret in the table, as if its watch had no lag.
type secrets struct {
	client.Client
	api *state.API
	err error
}

func (s *secrets) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	if s.err == nil {
		s.api.Secrets.Objects.Set(client.ObjectKeyFromObject(obj), obj.(*corev1.Secret))
	}
	return s.err
}

func TestTheRestartKeyIsMadeOnlyOnceItIsKnownToBeMissing(t *testing.T) {
	g, h, changes := NewWithT(t), statetest.New(t), 0
	hub := &secrets{api: h.API}
	r := &RestartKey{Client: hub, API: h.API, Queue: statetest.Queue[struct{}](t), Changed: func() { changes++ }}
	look := func() ([]byte, error) {
		for range 2 {
			_ = r.Reconcile(t.Context(), struct{}{}) // Get tells of a failure
		}
		return r.Get()
	}
	fails := func(want OmegaMatcher) {
		t.Helper()
		_, err := look()
		g.Expect(err).To(want)
	}
	g.Expect(r.Settled()).To(BeTrue(), "nothing has asked")

	fails(MatchError(plan.ErrNotYet))
	g.Expect(r.Settled()).To(BeFalse())
	statetest.SetWatches(h.API.Secrets.States, watch.State{Err: statetest.ErrDown})
	fails(MatchError(HavePrefix("cannot read Secret")))
	g.Expect(h.API.Secrets.Objects.Len()).To(BeZero())
	statetest.SetWatches(h.API.Secrets.States, watch.State{Live: true})
	hub.err = statetest.ErrDown
	fails(MatchError(HavePrefix("cannot create Secret")))

	hub.err = nil
	key, err := look()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(key).NotTo(BeEmpty())
	h.API.Secrets.Objects.Delete(engine.RestartKey)
	g.Expect(look()).To(Equal(key), "it is put back")
	g.Expect(h.API.Secrets.Objects.Len()).To(Equal(1))
	g.Expect(changes).To(Equal(3))

	h.API.Secrets.Objects.Set(engine.RestartKey, engine.RestartKeySecret([]byte("guessable")))
	fails(MatchError(ContainSubstring("lacks 16 bytes")))
}
