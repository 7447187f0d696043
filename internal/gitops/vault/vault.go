// Package vault keeps the values of Secrets out of git. A file has keyed digests in their place,
// and the values behind the recent digests are Secrets on the hub.
package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/inventory"
)

const (
	// keptVersions is how many approved versions of a Secret are kept, and how many proposed ones.
	keptVersions = 5
	// keptRemoved is how many of a target's removed Secrets keep their values.
	keptRemoved = 100
)

// ErrUnknown is wrapped by errors whose cause is in the file, and not on the hub.
var ErrUnknown = errors.New("the hub has no such value")

// unknownError is a problem that counts as ErrUnknown.
type unknownError struct{ problem.Problem }

func (e unknownError) Unwrap() []error { return []error{e.Problem, ErrUnknown} }

// Vault is safe for concurrent use.
type Vault struct {
	store store

	keyMu sync.Mutex
	key   digestKey
	// keyUsed is true once a file with digests has been seen.
	keyUsed atomic.Bool

	shelvesMu sync.Mutex
	shelves   map[string]*shelf
}

// New returns the vault in a namespace of the hub, which is created when it is first needed.
// The client must not be cached.
func New(hub client.Client, namespace string) *Vault {
	return &Vault{store: store{hub: hub, namespace: namespace}, shelves: map[string]*shelf{}}
}

// Notice takes in a file from git. If that has digests, a missing key is no longer created: the hub may be
// in the middle of a restore, and a new key would keep out the one that they were made with.
func (v *Vault) Notice(filed *inventory.Entry) {
	if secret, err := secretOf(filed); err == nil && slices.ContainsFunc(secret.slots, func(s redact.Slot) bool { return sealedValue.MatchString(s.Text) }) {
		v.keyUsed.Store(true)
	}
}

// Seal returns the entry with a keyed digest in place of each value. It stores no value.
// An entry that has none, or is not covered, is returned as it is.
func (v *Vault) Seal(ctx context.Context, entry *inventory.Entry) (*inventory.Entry, error) {
	secret, key, err := v.read(ctx, entry)
	if err != nil {
		return nil, err
	}
	return secret.seal(key)
}

// Mask hides what [Vault.Seal] does, but needs no hub. Its digests mean nothing, since their key is random.
func Mask(entry *inventory.Entry) (*inventory.Entry, error) {
	secret, err := secretOf(entry)
	if err != nil {
		return nil, err
	}
	return secret.seal(digestKey(rand.Text()))
}

// Propose stores the values of an unsealed entry. Call it before the entry's file is pushed.
func (v *Vault) Propose(ctx context.Context, target string, entry *inventory.Entry) error {
	secret, key, err := v.read(ctx, entry)
	if err != nil || len(secret.slots) == 0 {
		return err
	}
	stored := values{}
	for _, slot := range secret.slots {
		stored[key.digest(slot, slot.Text)] = pack(slot.Text)
	}
	if stored.size() > corev1.MaxSecretSize {
		return problem.New("", "%s: its values exceed the 1 MiB that a Secret can hold", entry.ID()).WithHint("split it")
	}
	return v.withShelf(target, func(s *shelf) error { return s.propose(ctx, entry.ID(), stored) })
}

// Open returns the entry of an approved file with its values, and records them as the latest
// approved version. Its error wraps ErrUnknown unless the hub has failed.
func (v *Vault) Open(ctx context.Context, target string, sealed *inventory.Entry) (*inventory.Entry, error) {
	secret, key, err := v.read(ctx, sealed)
	if _, malformed := errors.AsType[shapeError](err); malformed {
		return nil, fmt.Errorf("%w: %w", err, ErrUnknown)
	} else if err != nil {
		return nil, err
	}
	if len(secret.slots) == 0 {
		return sealed, nil
	}
	digests, err := secret.digests()
	if err != nil {
		return nil, err
	}
	err = v.withShelf(target, func(s *shelf) error {
		return s.approve(ctx, sealed.ID(), digests, func(known values) (values, error) { return secret.fill(key, known) })
	})
	if err != nil {
		return nil, err
	}
	return secret.entry()
}

// Sweep deletes the target's values of Secrets that are not in use. The 100 most recently approved
// of those Secrets keep theirs, so that a removal can be reverted. inUse must not call the vault.
func (v *Vault) Sweep(ctx context.Context, target string, inUse func(inventory.ID) bool) error {
	return v.sweep(ctx, target, inUse, keptRemoved)
}

// Forget deletes all of a target's values.
func (v *Vault) Forget(ctx context.Context, target string) error {
	err := v.sweep(ctx, target, func(inventory.ID) bool { return false }, 0)
	v.shelvesMu.Lock()
	defer v.shelvesMu.Unlock()
	delete(v.shelves, target)
	return err
}

func (v *Vault) sweep(ctx context.Context, target string, inUse func(inventory.ID) bool, keep int) error {
	return v.withShelf(target, func(s *shelf) error {
		if err := s.reload(ctx); err != nil {
			return err
		}
		unused := map[inventory.ID]time.Time{}
		for id := range s.versions {
			if !inUse(id) {
				unused[id] = s.latest(id).approved
			}
		}
		newestFirst := slices.SortedFunc(maps.Keys(unused), func(a, b inventory.ID) int { return unused[b].Compare(unused[a]) })
		for i, id := range newestFirst {
			if i < keep && !unused[id].IsZero() {
				continue
			}
			if err := s.drop(ctx, slices.Collect(maps.Values(s.versions[id]))); err != nil {
				return err
			}
		}
		return nil
	})
}

// read finds the entry's values, and fetches the key if there are any.
func (v *Vault) read(ctx context.Context, entry *inventory.Entry) (*secret, digestKey, error) {
	secret, err := secretOf(entry)
	if err != nil || len(secret.slots) == 0 {
		return secret, nil, err
	}
	v.keyMu.Lock()
	defer v.keyMu.Unlock()
	if v.key == nil {
		v.key, err = v.store.key(ctx, v.keyUsed.Load())
	}
	return secret, v.key, err
}

// withShelf runs one operation at a time for each target.
func (v *Vault) withShelf(target string, operation func(*shelf) error) error {
	v.shelvesMu.Lock()
	s := v.shelves[target]
	if s == nil {
		s = &shelf{store: v.store, target: target}
		v.shelves[target] = s
	}
	v.shelvesMu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	err := operation(s)
	if err != nil && !errors.Is(err, ErrUnknown) {
		s.versions = nil // a failed write may have happened, or have met another writer's
	}
	return err
}
