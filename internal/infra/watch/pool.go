// Package watch mirrors the objects of an endpoint into a table.
//
// It differs from an informer cache in what pruning needs: each watch stops when nobody wants it,
// fails alone, says whether it is live, and tells a deletion that it saw from one that it inferred.
package watch

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
)

// Query is what one watch covers: a kind, or one object of it.
type Query struct {
	schema.GroupVersionKind
	Namespace, Name string
	// Label is a selector that stands in for the pool's.
	Label string
	// At is the shard to watch. The default is the pool's endpoint.
	At *kube.Endpoint
}

// From is where an object was read.
type From struct {
	kube.Resource
	At *kube.Endpoint
}

// ByName is the key of a cluster-scoped object.
func ByName(obj *unstructured.Unstructured, _ Query) string { return obj.GetName() }

// State is the condition of one watch.
type State struct {
	// Resource is known once the watch has been live.
	Resource kube.Resource
	// Live is true while the table is complete and follows the server.
	Live bool
	// Err says why it is not. Without either, the watch is starting.
	Err error
}

// Starting reports whether the watch has neither succeeded nor failed yet.
func (s State) Starting() bool { return !s.Live && s.Err == nil }

func (s State) equal(other State) bool {
	if s.Err != nil && other.Err != nil {
		return s.Err.Error() == other.Err.Error()
	}
	return s == other
}

// Options say what a pool keeps of an object.
type Options[K comparable, V any] struct {
	// Key and Value make the row. Value may change obj.
	Key   func(obj *unstructured.Unstructured, query Query) K
	Value func(obj *unstructured.Unstructured, from From) V
	// NamespaceOf, if set, lets a row stay when the pool moves to an endpoint that is confined otherwise.
	NamespaceOf func(K) string
	// Objects, if set, is the empty table to fill.
	Objects table.Table[K, V]
	// LabelSelector narrows every watch.
	LabelSelector string
	// AnyVersion reads a kind at another version when the one asked for is not served.
	AnyVersion bool
	// Turns, if set, bounds the lists of several pools together.
	Turns Turns
	// Deleted, if set, is told of an object that was seen being deleted, before its row goes.
	Deleted func(key K, obj *unstructured.Unstructured)
	// Rewound, if set, is told that a list shows the server's storage to have been restored, before any row changes.
	Rewound func()
}

// Pool runs the watches that its owners want, all into one table. Their queries must not overlap.
type Pool[K comparable, V any] struct {
	// Objects keeps its rows while a watch is broken.
	Objects table.Table[K, V]
	// States has a row for each query that is wanted.
	States table.Table[Query, State]
	Watches
}

// Watches steers those of a pool.
type Watches interface {
	// Connect moves every watch to endpoint until ctx ends. A nil endpoint pauses them.
	// A confined one is watched in each of its namespaces, and has no cluster-scoped objects.
	Connect(ctx context.Context, endpoint *kube.Endpoint)
	// Want replaces the queries of one owner.
	Want(owner string, queries ...Query)
	// State returns the state of the watch of a whole kind. One that nobody wants is starting.
	State(gvk schema.GroupVersionKind) State
	// StateIn is State for one namespace. On a confined endpoint, that may be live while the whole kind is not.
	StateIn(gvk schema.GroupVersionKind, namespace string) State
	// Started reports whether every watch has succeeded or failed.
	Started() bool
	// Retry cuts short the backoff of failing watches, for when their cause may have gone.
	Retry()
	// Observe takes in the server's answer to a write ahead of the watch of its kind, so that a
	// reconciler reads its own writes. It may change obj.
	Observe(obj *unstructured.Unstructured)
	// ObserveAt is Observe for an object of a shard.
	ObserveAt(shard *kube.Endpoint, obj *unstructured.Unstructured)
}

type pool[K comparable, V any] struct {
	*Pool[K, V]
	options Options[K, V]
	// changing serializes Want and Connect, which wait for watches to end.
	changing sync.Mutex
	wanted   map[string][]Query
	ctx      context.Context //nolint:containedctx // bounds the watches that later calls start
	endpoint *kube.Endpoint
	groups   table.Table[Query, *group[K, V]]
	// share is taken before one of the options' Turns.
	share Turns
}

// NewPool returns a pool that is not connected yet.
func NewPool[K comparable, V any](options Options[K, V]) *Pool[K, V] {
	p := &Pool[K, V]{Objects: options.Objects, States: table.New[Query](State.equal)}
	if p.Objects == nil {
		p.Objects = table.New[K, V](nil)
	}
	p.Watches = &pool[K, V]{Pool: p, options: options, wanted: map[string][]Query{}, groups: table.New[Query, *group[K, V]](nil), share: make(Turns, turnsPerPool)}
	return p
}

func (p *pool[K, V]) Connect(ctx context.Context, endpoint *kube.Endpoint) {
	p.changing.Lock()
	defer p.changing.Unlock()
	if p.endpoint == endpoint {
		return
	}
	p.ctx, p.endpoint = ctx, endpoint
	for _, g := range p.groups.Values() {
		g.stop()
		g.start(p.ctx, endpoint)
	}
}

func (p *pool[K, V]) Want(owner string, queries ...Query) {
	p.changing.Lock()
	defer p.changing.Unlock()
	previous := p.wanted[owner]
	p.wanted[owner] = queries
	if len(queries) == 0 {
		delete(p.wanted, owner)
	}
	for _, query := range previous {
		if g, ok := p.groups.Get(query); ok && !p.isWanted(query) {
			g.stop()
			p.groups.Delete(query)
			p.States.Delete(query)
			for _, w := range g.all() {
				w.replace(nil, "")
			}
		}
	}
	for _, query := range queries {
		if _, ok := p.groups.Get(query); !ok {
			g := &group[K, V]{pool: p, query: query}
			p.groups.Set(query, g)
			g.start(p.ctx, p.endpoint)
		}
	}
}

func (p *pool[K, V]) isWanted(query Query) bool {
	for _, queries := range p.wanted {
		if slices.Contains(queries, query) {
			return true
		}
	}
	return false
}

func (p *pool[K, V]) State(gvk schema.GroupVersionKind) State {
	state, _ := p.States.Get(Query{GroupVersionKind: gvk})
	return state
}

func (p *pool[K, V]) StateIn(gvk schema.GroupVersionKind, namespace string) State {
	if w := p.covering(Query{GroupVersionKind: gvk}, namespace); w != nil && w.confined() {
		return *w.state.Load()
	}
	return p.State(gvk)
}

func (p *pool[K, V]) Started() bool {
	return !slices.ContainsFunc(p.States.Values(), State.Starting)
}

func (p *pool[K, V]) Retry() {
	for _, g := range p.groups.Values() {
		for _, w := range g.all() {
			select {
			case w.retry <- struct{}{}:
			default:
			}
		}
	}
}

func (p *pool[K, V]) Observe(obj *unstructured.Unstructured) { p.ObserveAt(nil, obj) }

func (p *pool[K, V]) ObserveAt(shard *kube.Endpoint, obj *unstructured.Unstructured) {
	if w := p.covering(Query{GroupVersionKind: obj.GroupVersionKind(), At: shard}, obj.GetNamespace()); w != nil {
		w.observe(obj)
	}
}

func (p *pool[K, V]) covering(query Query, namespace string) *watch[K, V] {
	if g, ok := p.groups.Get(query); ok {
		return g.covering(namespace)
	}
	return nil
}
