package state

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// Gate stands between what is rendered and what is desired. It may hold an item or put another in its place,
// and holds when it is unsure. It must not change the item that it is given.
type Gate interface {
	// Admit returns what the next gate gets in place of next. Either may be nil.
	Admit(a *Attempt, next *plan.Item) *plan.Item
}

// Finisher is a gate that has something to add once the copy has been dealt with.
type Finisher interface {
	Finish(ctx context.Context, a *Attempt) error
}

// Witness is a gate that adds what it knows to the evidence about an unwanted copy.
type Witness interface {
	Weigh(a *Attempt, c *apply.Copy, evidence prune.Case) prune.Case
}

// RemovalGate may delay a removal that the evidence allows. It never causes one.
type RemovalGate interface {
	AdmitRemoval(a *Attempt, c *apply.Copy, evidence prune.Case, d prune.Decision) prune.Decision
}

// Writer writes the copies of one kind to one target. It is an apply.Target, or a fake.
type Writer interface {
	Converge(context.Context, *inventory.Entry, *apply.Copy, apply.Memory) apply.Outcome
	Prepare(ctx context.Context, namespace string)
	SetStatus(ctx context.Context, id inventory.ID, c *apply.Copy, status string) (*unstructured.Unstructured, error)
	Delete(context.Context, inventory.ID, *apply.Copy) error
	Release(context.Context, inventory.ID, *apply.Copy) error
	AgentCopy(context.Context, inventory.Source) (id inventory.ID, found bool, err error)
	Occupant(ctx context.Context, namespace string, generated func(*unstructured.Unstructured) bool) (*apply.Occupant, error)
	Mounts(ctx context.Context, owned kube.Resource, namespace string) (map[inventory.ID][]types.UID, error)
}

// Reader reads the hub live, for evidence. It hides whether a source is the hub's or a tenant's.
type Reader interface {
	// World returns the inputs of planning, with sources read live.
	World(context.Context) plan.World
	// Confirm fails unless the hub's SyncSets, and the named SyncTarget, are those of the world. owners are the SyncSets of the copy.
	Confirm(ctx context.Context, world plan.World, target string, owners []string) error
	// ReadUnwatched reads a source whose kind no SyncSet names. It returns nil if that, or its kind, is gone.
	ReadUnwatched(context.Context, plan.Key) (*plan.Object, kube.Resource, error)
}

// Teardown finds out why a SyncSet or a SyncTarget is being deleted.
type Teardown interface {
	// Explain records the cause in known, and returns it. It is to be asked again after AskAgainAfter.
	Explain(ctx context.Context, known table.Table[string, Deletion], plural string, obj metav1.Object) Deletion
}

// AskAgainAfter is how soon the cause of a deletion is asked again, since one that drags on may be overtaken by a teardown.
// The answer may then be a second old, so none stands for more than five.
const AskAgainAfter = 4 * time.Second

// Events tells people what has happened. The problem's reason is the event's.
type Events interface {
	// OnSource is for a source, and OnInventory for a copy whose source may be gone.
	OnSource(p *plan.Plan, severity string, what problem.Problem)
	OnInventory(target, severity string, what problem.Problem)
	OnSyncSet(set *plan.Set, severity string, what problem.Problem)
	// WarnOnce is for what will not pass by itself. A tenant reads it, so it quotes no error.
	WarnOnce(p *plan.Plan, what problem.Problem)
}
