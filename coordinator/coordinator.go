// Package coordinator is for writing coordination controllers: programs that decide what each target
// gets of a source, and when a copy may go.
//
// Write one [Func], and give it to [Run], which claims the kind, watches, stamps, writes only what has
// changed, and retries. A SyncSet hands its sources over by naming the coordinator. [Try] is for unit tests.
package coordinator

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
)

// Func decides about one source. It is called again whenever the source, a view or a target's labels
// change, so it should depend on nothing else. After an error or a panic the copies stay as they are.
type Func[T any] func(ctx context.Context, request Request[T]) (Instructions, error)

// Request is all that is known about one source.
type Request[T any] struct {
	// Source is a type such as appsv1.Deployment, a struct with the fields that matter, or unstructured.Unstructured.
	Source *T
	// Resource is what the source is served as, and APIExport the export of its tenant, if any.
	Resource  schema.GroupVersionResource
	APIExport string
	// Views has one view per target, by name.
	Views []View
}

// View is what one target says about a source.
type View struct {
	Target string
	// Labels are the SyncTarget's.
	Labels map[string]string
	// State is Pending until there is a copy, and Leaving once the source is placed elsewhere.
	State  v1alpha1.ViewState
	Health v1alpha1.Health
	// Status is the copy's own.
	Status map[string]any
	// Last is the target's present instruction, or nil.
	Last *Instruction
	// Current is true if the copy follows Last and this generation of the source, and its own controller has seen that.
	Current bool
}

// Instructions are the decision about one source.
type Instructions struct {
	// Targets has an instruction for each view. A target that is left out gets no copy, and one that is
	// Leaving then loses it.
	Targets map[string]Instruction
	// Summarize comes after the SyncSet's rules and the source's.
	Summarize []v1alpha1.SummaryRule
}

// Instruction is the decision about one target.
type Instruction struct {
	// Patch is applied after all transforms.
	Patch []Operation
	// HoldRemoval keeps the copy when the source moves away. Set it ahead of the move, or it may come too late.
	HoldRemoval bool
}

// Operation is one step of a JSON Patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value"`
}

// Options say who a coordinator is, and what it claims.
type Options struct {
	// Name is what SyncSets call it.
	Name string
	// Kind is the one to claim, on the hub or in the tenants of APIExport. Without a kind, it claims
	// all that SyncSets give it, wherever their sources are.
	Kind      schema.GroupVersionKind
	APIExport string
	// Identity tells this process from the coordinator's others. The default is new at each start. Give a
	// lasting one only if no two processes can have it at once: a restart then needs no new claim.
	Identity string
	// LeaseDuration is how long a claim lasts without renewal. The default is 15 seconds.
	LeaseDuration time.Duration
}
