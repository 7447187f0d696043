package repair

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// +kubebuilder:rbac:groups="",namespace=syncset-system,resources=secrets,verbs=create;update;patch;delete

const (
	// By labelContent and namePrefix, render.Generated keeps these Secrets from being sources.
	labelContent = "released.syncset.dev/content"
	namePrefix   = "syncset-released-"
	// annotationTargets names the targets that were last given the content.
	annotationTargets = "released.syncset.dev/targets"

	// gathering lets one write cover the targets of a batch.
	gathering = 100 * time.Millisecond
	pageSize  = 100
)

// Store keeps released content on the hub, in one Secret for each digest. Its name is random and the digest is among
// its data, since that is a plain hash of a Secret's values. A record goes with the last target that was given it.
type Store struct {
	Client client.Client
	// Queue has the names of the records whose Secrets are behind.
	Queue loop.Loop[string]

	mu       sync.Mutex
	loaded   bool
	byName   map[string]*record
	byDigest map[string]*record
	// byPlace has one record for each copy, or two after a crash. The later is the last.
	byPlace map[plan.Place][]*record
}

type record struct {
	name, digest string
	id           inventory.ID
	// entry is nil until it is needed, and packed from then on.
	entry  *inventory.Entry
	packed []byte
	// targets are as they are to be stored, and stored as they are. That is empty if there is no Secret.
	targets sets.Set[string]
	stored  string
}

// Load reads what is stored. Until it has succeeded, the store knows and keeps nothing.
func (s *Store) Load(ctx context.Context) error {
	var secrets []corev1.Secret
	for page := (&corev1.SecretList{}); ; {
		next := client.Continue(page.Continue)
		page = &corev1.SecretList{}
		if err := s.Client.List(ctx, page, client.InNamespace(v1alpha1.SystemNamespace), client.HasLabels{labelContent}, client.Limit(pageSize), next); err != nil {
			return err
		}
		if secrets = append(secrets, page.Items...); page.Continue == "" {
			break
		}
	}
	slices.SortFunc(secrets, func(a, b corev1.Secret) int {
		order, _ := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
		return order
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded, s.byName, s.byDigest, s.byPlace = true, map[string]*record{}, map[string]*record{}, map[plan.Place][]*record{}
	for _, secret := range secrets {
		object, err := inventory.ParseSource(string(secret.Data["object"]))
		if err != nil {
			continue
		}
		r := &record{name: secret.Name, digest: string(secret.Data["digest"]), id: object.ID, packed: secret.Data["entry"], stored: secret.Annotations[annotationTargets]}
		r.targets, s.byName[r.name], s.byDigest[r.digest] = sets.New(strings.Split(r.stored, ",")...), r, r
		for target := range r.targets {
			place := plan.Place{Target: target, ID: r.id}
			s.byPlace[place] = append(s.byPlace[place], r)
		}
	}
	return nil
}

// Get returns the content with a digest or, given none, what a copy was last given. It returns nil if that is not stored.
func (s *Store) Get(place plan.Place, digest string) *inventory.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.byDigest[digest]
	if records := s.byPlace[place]; digest == "" && len(records) > 0 {
		r = records[len(records)-1]
	}
	if r == nil || r.id != place.ID {
		return nil
	}
	if r.entry == nil {
		if entry, err := unpack(r.id, r.packed); err == nil && entry.Digest() == r.digest {
			r.entry, r.packed = entry, nil
		}
	}
	return r.entry
}

// Keep notes what a copy was last given.
func (s *Store) Keep(place plan.Place, entry *inventory.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.loaded {
		return
	}
	r := s.byDigest[entry.Digest()]
	if r == nil {
		r = &record{name: namePrefix + strings.ToLower(rand.Text()), digest: entry.Digest(), id: place.ID, targets: sets.New[string]()}
		s.byName[r.name], s.byDigest[r.digest] = r, r
	}
	if r.entry, r.packed = entry, nil; !slices.Equal(s.byPlace[place], []*record{r}) {
		s.forget(place)
		s.byPlace[place] = []*record{r}
		r.targets.Insert(place.Target)
		s.Queue.Postpone(r.name, gathering)
	}
}

// Forget is for a copy that needs no stored content.
func (s *Store) Forget(place plan.Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(place)
}

// ForgetTargets is Forget for all copies on the targets that are gone.
func (s *Store) ForgetTargets(gone func(name string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for place := range s.byPlace {
		if gone(place.Target) {
			s.forget(place)
		}
	}
}

func (s *Store) forget(place plan.Place) {
	for _, r := range s.byPlace[place] {
		r.targets.Delete(place.Target)
		s.Queue.Postpone(r.name, 2*gathering) // after what takes its place
	}
	delete(s.byPlace, place)
}

// Copies returns those on a target that have stored content.
func (s *Store) Copies(target string) (ids []inventory.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for place := range s.byPlace {
		if place.Target == target {
			ids = append(ids, place.ID)
		}
	}
	return ids
}

// Reconcile brings one Secret in line with its record.
func (s *Store) Reconcile(ctx context.Context, name string) error {
	s.mu.Lock()
	r, ok := s.byName[name]
	if !ok {
		s.mu.Unlock()
		return nil
	}
	was, targets := *r, strings.Join(sets.List(r.targets), ",")
	s.mu.Unlock()
	if err := s.write(ctx, was, targets); err != nil {
		return fmt.Errorf("storing the content of %s: %s", was.id, apply.Describe(err, inventory.ID{Kind: "Secret"}))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.stored = targets; targets == "" && len(r.targets) == 0 {
		if delete(s.byName, name); s.byDigest[r.digest] == r {
			delete(s.byDigest, r.digest)
		}
	}
	return nil
}

func (s *Store) write(ctx context.Context, r record, targets string) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: r.name}}
	if targets == "" { // a create whose answer was lost may have worked
		return client.IgnoreNotFound(s.Client.Delete(ctx, secret))
	}
	if targets == r.stored {
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationTargets, targets))
	if r.stored != "" {
		if err := s.Client.Patch(ctx, secret.DeepCopy(), patch); !apierrors.IsNotFound(err) {
			return err
		}
	}
	if r.entry != nil {
		r.packed = pack(r.entry)
	}
	secret.Labels, secret.Annotations = map[string]string{labelContent: "true"}, map[string]string{annotationTargets: targets}
	secret.Immutable, secret.Data = new(true), map[string][]byte{"object": []byte(inventory.Source{ID: r.id}.Ref()), "digest": []byte(r.digest), "entry": r.packed}
	if len(r.packed) == 0 || len(r.packed) > corev1.MaxSecretSize-1024 {
		return nil // it is repaired for as long as this process lives, and reported after that
	}
	if err := s.Client.Create(ctx, secret); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return s.Client.Patch(ctx, secret, patch)
}

// pack returns the entry's file, as git would have it but with its values, compressed. It is empty for an entry that can have no file.
func pack(entry *inventory.Entry) []byte {
	file, err := entry.File()
	if err != nil {
		return nil
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write(file) // a buffer does not fail
	_ = zip.Close()
	return packed.Bytes()
}

func unpack(id inventory.ID, packed []byte) (*inventory.Entry, error) {
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	file, err := io.ReadAll(io.LimitReader(zip, inventory.MaxFileSize))
	if err != nil {
		return nil, err
	}
	return inventory.ParseFile(id.Path(), file)
}
