package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unique"

	"syncset.dev/syncset/internal/infra/kube"
)

// group serves one query: with one watch, or with one in each namespace of a confined endpoint.
type group[K comparable, V any] struct {
	pool    *pool[K, V]
	query   Query
	watches atomic.Pointer[[]*watch[K, V]]
	// publishing keeps an older sum of the watches' states from overwriting a newer one.
	publishing sync.Mutex
}

func (g *group[K, V]) all() []*watch[K, V] {
	if watches := g.watches.Load(); watches != nil {
		return *watches
	}
	return nil
}

// covering returns the watch that sees a namespace, or nil.
func (g *group[K, V]) covering(namespace string) *watch[K, V] {
	for _, w := range g.all() {
		if !w.confined() || w.namespace == namespace {
			return w
		}
	}
	return nil
}

// start is for a group that is new or stopped. A nil endpoint leaves it paused, with its rows.
func (g *group[K, V]) start(ctx context.Context, endpoint *kube.Endpoint) {
	earlier, namespaces := g.all(), []string{g.query.Namespace}
	if g.query.Namespace == "" && g.query.At == nil {
		namespaces = endpoint.Scopes()
	}
	same := slices.EqualFunc(earlier, namespaces, func(w *watch[K, V], namespace string) bool { return w.namespace == namespace })
	if earlier == nil || endpoint != nil && !same {
		g.divide(namespaces)
	}
	for _, w := range earlier {
		w.state.Store(&State{})
	}
	g.publish()
	for _, w := range earlier {
		if !slices.Contains(g.all(), w) {
			g.inherit(w)
		}
	}
	for _, w := range g.all() {
		w.start(ctx, endpoint)
	}
}

func (g *group[K, V]) divide(namespaces []string) {
	watches := make([]*watch[K, V], len(namespaces))
	for i, namespace := range namespaces {
		watches[i] = &watch[K, V]{group: g, namespace: namespace, retry: make(chan struct{}, 1), versions: map[unique.Handle[K]]string{}}
		watches[i].state.Store(&State{})
	}
	g.watches.Store(&watches)
}

// inherit passes on the rows that are still covered, so that none of them seems to go. The others are dropped.
func (g *group[K, V]) inherit(from *watch[K, V]) {
	from.mu.Lock()
	defer from.mu.Unlock()
	for key, version := range from.versions {
		namespace := ""
		if of := g.pool.options.NamespaceOf; of != nil {
			namespace = of(key.Value())
		}
		if heir := g.covering(namespace); heir != nil {
			heir.versions[key] = version // it is not live, so nothing else touches these
		} else {
			from.drop(key.Value())
		}
	}
}

func (g *group[K, V]) stop() {
	for _, w := range g.all() {
		w.stop()
	}
}

func (g *group[K, V]) publish() {
	g.publishing.Lock()
	defer g.publishing.Unlock()
	var states []State
	for _, w := range g.all() {
		states = append(states, *w.state.Load())
	}
	g.pool.States.Set(g.query, sum(states))
}

// sum is live if all are. It has every failure, so that it changes when one of them ends.
// A kind is not served only once all have found that, since it then has no rows.
func sum(states []State) (total State) {
	live, unserved := 0, 0
	for _, s := range states {
		if s.Resource.Plural != "" {
			total.Resource = s.Resource
		}
		switch {
		case s.Live:
			live++
		case errors.Is(s.Err, kube.ErrNotServed):
			unserved++
		case s.Err != nil && total.Err != nil:
			total.Err = fmt.Errorf("%w; %w", total.Err, s.Err)
		case s.Err != nil:
			total.Err = s.Err
		}
	}
	if unserved == len(states) {
		total.Err = states[0].Err
	} else if slices.ContainsFunc(states, State.Starting) {
		total.Err = nil
	}
	total.Live = live == len(states)
	return total
}
