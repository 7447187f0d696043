package repair

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// secrets is a hub that has nothing else.
type secrets struct {
	client.Client
	byName map[string]corev1.Secret
	writes int
	// lossy loses the answer to a create.
	lossy bool
}

func (s *secrets) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.(*corev1.SecretList).Items = slices.Collect(maps.Values(s.byName))
	return nil
}

func (s *secrets) put(secret *corev1.Secret) {
	s.writes++
	secret.ResourceVersion = strconv.Itoa(s.writes)
	s.byName[secret.Name] = *secret
}

func (s *secrets) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	if _, ok := s.byName[obj.GetName()]; ok {
		return apierrors.NewAlreadyExists(corev1.Resource("secrets"), obj.GetName())
	}
	if s.put(obj.(*corev1.Secret).DeepCopy()); s.lossy {
		return statetest.ErrDown
	}
	return nil
}

func (s *secrets) Patch(_ context.Context, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
	secret, ok := s.byName[obj.GetName()]
	if !ok {
		return apierrors.NewNotFound(corev1.Resource("secrets"), obj.GetName())
	}
	defer s.put(&secret)
	data, _ := patch.Data(obj)
	return json.Unmarshal(data, &secret)
}

func (s *secrets) Delete(_ context.Context, obj client.Object, _ ...client.DeleteOption) error {
	s.writes++
	delete(s.byName, obj.GetName())
	return nil
}

func (s *secrets) open(t *testing.T) *Store {
	store := &Store{Client: s, Queue: statetest.Queue[string](t)}
	NewWithT(t).Expect(store.Load(t.Context())).To(Succeed())
	return store
}

// flush writes what the store's queue would, and returns the targets of each Secret.
func (s *secrets) flush(t *testing.T, store *Store) (targets []string) {
	for _, name := range slices.Collect(maps.Keys(store.byName)) {
		if store.Queue.Has(name) {
			NewWithT(t).Expect(store.Reconcile(t.Context(), name) != nil).To(Equal(s.lossy))
		}
	}
	for _, secret := range s.byName {
		targets = append(targets, secret.Annotations[annotationTargets])
	}
	return targets
}

var eu, us = plan.Place{Target: "eu", ID: web.ID}, plan.Place{Target: "us", ID: web.ID}

func newHubAndEntries(t *testing.T) (hub *secrets, blue, red *inventory.Entry) {
	f := setUp(t, statetest.App)
	blue = f.On("eu").Rendered(web.ID).Entry
	f.Edit("red", web)
	return &secrets{byName: map[string]corev1.Secret{}}, blue, f.On("eu").Rendered(web.ID).Entry
}

func TestContentIsStoredOnceAndGoesWithItsLastTarget(t *testing.T) {
	g := NewWithT(t)
	hub, blue, red := newHubAndEntries(t)
	store := hub.open(t)
	store.Keep(eu, blue)
	store.Keep(us, blue)
	g.Expect(hub.flush(t, store)).To(ConsistOf("eu,us"))
	for _, secret := range hub.byName {
		g.Expect(json.Marshal(secret.ObjectMeta)).NotTo(ContainSubstring(blue.Digest()[:8]), "a digest would let a value be guessed")
	}

	store, hub.writes = hub.open(t), 0
	g.Expect(store.Get(us, "").Equal(blue)).To(BeTrue())
	g.Expect(store.Get(us, red.Digest())).To(BeNil())
	store.Keep(us, blue)
	hub.flush(t, store)
	g.Expect(hub.writes).To(BeZero(), "after a restart")

	store.Keep(eu, red)
	g.Expect(hub.flush(t, store)).To(ConsistOf("eu", "us"))
	store.Forget(eu)
	store.ForgetTargets(func(name string) bool { return name == "us" })
	g.Expect(hub.flush(t, store)).To(BeEmpty())
	g.Expect(store.byDigest).To(BeEmpty())
}

func TestAfterACrashBetweenTwoWritesTheLaterContentCounts(t *testing.T) {
	g := NewWithT(t)
	hub, blue, red := newHubAndEntries(t)
	store := hub.open(t)
	store.Keep(eu, blue)
	hub.flush(t, store)
	store.Keep(eu, red)
	g.Expect(store.Reconcile(t.Context(), store.byDigest[red.Digest()].name)).To(Succeed())

	store = hub.open(t)
	g.Expect(store.Get(eu, "").Equal(red)).To(BeTrue())
	store.Keep(eu, red)
	g.Expect(hub.flush(t, store)).To(ConsistOf("eu"))
}

func TestACreateWhoseAnswerIsLostLeavesOneSecret(t *testing.T) {
	hub, blue, _ := newHubAndEntries(t)
	store := hub.open(t)
	store.Keep(eu, blue)
	hub.lossy = true
	hub.flush(t, store)
	hub.lossy = false
	store.Keep(us, blue)
	NewWithT(t).Expect(hub.flush(t, store)).To(ConsistOf("eu,us"))
}

func TestContentThatDoesNotMatchItsDigestIsNotUsed(t *testing.T) {
	hub, blue, red := newHubAndEntries(t)
	store := hub.open(t)
	store.Keep(eu, blue)
	hub.flush(t, store)
	for _, secret := range hub.byName {
		secret.Data["entry"] = pack(red)
	}
	NewWithT(t).Expect(hub.open(t).Get(eu, "")).To(BeNil())
}
