package review

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/table"
	"syncset.dev/syncset/inventory"
)

// Options configure a Manager.
type Options struct {
	// Hub keeps the digest key and the approved values of Secrets, in Namespace.
	Hub       client.Client
	Namespace string
	// AllowFile permits file:// URLs.
	AllowFile bool
}

// Manager keeps one clone per repository, and one writer per branch.
type Manager struct{}

// NewManager returns a manager whose work ends with ctx.
func NewManager(ctx context.Context, options Options) *Manager { return &Manager{} }

// Run works until ctx ends, and then removes the clones.
func (m *Manager) Run(ctx context.Context) {}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger {
	l := &Ledger{Wishes: table.New[inventory.ID, Wish](nil), Files: table.New[inventory.ID, File](nil), State: table.New[struct{}, State](nil)}
	l.Kinds = table.NewIndex(l.Files, func(inventory.ID, File) []schema.GroupVersionKind { return nil })
	return l
}

// Configure starts to keep a ledger in git, or takes in new settings. It does no I/O, and an equal
// config changes nothing. For a new location it deletes the state, and then the files, before it returns.
func (m *Manager) Configure(ledger *Ledger, config Config) {}

// Remove stops keeping a ledger in git, and deletes its state and files. It does nothing for an unknown one.
func (m *Manager) Remove(ledger *Ledger) {}
