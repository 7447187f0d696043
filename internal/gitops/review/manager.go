package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/vault"
)

// Options configure a Manager.
type Options struct {
	// Hub keeps the digest key and the approved values of Secrets, in Namespace.
	Hub       client.Client
	Namespace string
	// HubID tells our proposals from those of other hubs.
	HubID string
	// AllowFile permits file:// URLs.
	AllowFile bool
	// Webhooks, unless it is nil, asks for fetches while the manager runs.
	Webhooks *Webhooks
}

// Manager keeps one clone, and one writer, per repository.
type Manager struct {
	options Options
	vault   *vault.Vault
	ctx     context.Context //nolint:containedctx // bounds the writers, which are started later
	// begun is closed by Run.
	begun   chan struct{}
	running sync.WaitGroup

	mu           sync.Mutex
	directories  map[*GitState]*directory
	repositories map[access]*repository
}

// access is a repository and the way in. Targets with different credentials share no clone.
type access struct {
	url    string
	secret v1alpha1.SecretRef
}

func accessOf(target *v1alpha1.SyncTarget) access {
	return access{target.Spec.Git.URL, ptr.Deref(target.Spec.Git.SecretRef, v1alpha1.SecretRef{})}
}

// NewManager returns a manager whose work ends with ctx.
func NewManager(ctx context.Context, options Options) *Manager {
	return &Manager{
		options: options, vault: vault.New(options.Hub, options.Namespace), ctx: ctx, begun: make(chan struct{}),
		directories: map[*GitState]*directory{}, repositories: map[access]*repository{},
	}
}

// Run works until ctx, which is that of NewManager, ends, and then removes the clones.
func (m *Manager) Run(ctx context.Context) {
	close(m.begun)
	if hooks := m.options.Webhooks; hooks != nil {
		hooks.managers.Store(m, nil)
		defer hooks.managers.Delete(m)
	}
	<-ctx.Done()
	m.mu.Lock()
	clear(m.repositories) // Configure starts no more from here on
	m.mu.Unlock()
	m.running.Wait()
}

// Configure starts to keep a GitState in git, or takes in new settings. It does no I/O, and an equal
// config changes nothing. For a new location it deletes the state, and then the files, before it returns.
func (m *Manager) Configure(gitState *GitState, config Config) {
	m.mu.Lock()
	defer m.mu.Unlock()
	d := m.directories[gitState]
	if m.ctx.Err() != nil || d != nil && d.config.Load().equal(config) {
		return
	}
	if d != nil && (d.location != locationOf(config.Target) || d.access != accessOf(config.Target)) {
		m.remove(d)
		d = nil
	}
	if d == nil {
		key := accessOf(config.Target)
		if m.repositories[key] == nil {
			m.repositories[key] = startRepository(m, key)
		}
		d = newDirectory(m.ctx, gitState, config, m.repositories[key])
		m.directories[gitState] = d
	}
	d.config.Store(&config)
	d.poked.Store(true)
	m.wakeRivals(d)
}

func (c *Config) equal(other Config) bool {
	return reflect.DeepEqual(c.Target.Spec.Git, other.Target.Spec.Git) && reflect.DeepEqual(c.Credentials, other.Credentials) &&
		c.Target.Annotations[v1alpha1.AnnotationFetch] == other.Target.Annotations[v1alpha1.AnnotationFetch] &&
		fmt.Sprint(c.CredentialsErr) == fmt.Sprint(other.CredentialsErr) && slices.Equal(c.Reopened, other.Reopened)
}

// Remove stops keeping a GitState in git, and deletes its state and files. It does nothing for an unknown one.
func (m *Manager) Remove(gitState *GitState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if d := m.directories[gitState]; d != nil {
		m.remove(d)
	}
}

// Forget deletes the Secret values that were kept for a target.
func (m *Manager) Forget(ctx context.Context, target string) error {
	return m.vault.Forget(ctx, target)
}

func (m *Manager) remove(d *directory) {
	delete(m.directories, d.gitState)
	d.close()
	d.wake()
	m.wakeRivals(d)
	if !slices.ContainsFunc(slices.Collect(maps.Values(m.directories)), func(other *directory) bool { return other.repository == d.repository }) {
		d.stop()
		delete(m.repositories, d.access)
	}
}

// wakeRivals wakes d, and those that it may overlap or have overlapped.
func (m *Manager) wakeRivals(d *directory) {
	for _, other := range m.directories {
		if other.overlaps(d.location) {
			other.wake()
		}
	}
}

// all returns every directory, the oldest target's first.
func (m *Manager) all() []*directory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.directories), func(a, b *directory) int {
		return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.target, b.target))
	})
}
