package controllers

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/prune"
	"syncset.dev/syncset/inventory"
)

// lose notes that a kind's objects went with its CRD. Once that is imported again they look deleted.
func (h *hub) lose(kind schema.GroupKind) { h.losses.Set(kind, time.Now().UnixNano()) }

// survive notes that a source exists, whatever losses its kind has had. A plan alone may be from before the loss.
func (v *visit) survive(source inventory.Source) {
	loss, _ := v.hub.losses.Get(source.GroupKind())
	if loss == v.memory.loss {
		return
	}
	obj := v.hub.cached(source)
	listed := obj != nil && !errors.Is(v.hub.siteOf(obj.Key).Err, kube.ErrNotServed) // its watch need not be live yet
	if _, live := v.hub.anyVersion(source.GroupKind()); listed || live {
		v.memory.loss = loss
	}
}

// vanished reports whether a missing source went with its CRD, or unseen and with most of the others.
// Once sources await confirmation they go on doing so, while the others come back.
func (v *visit) vanished(c *apply.Copy, record *v1alpha1.Inventory) (bool, error) {
	if loss, _ := v.hub.losses.Get(c.Source.GroupKind()); loss != v.memory.loss && onHub(c.Source) {
		return true, nil
	}
	if v.hub.sawGo(c.Source) {
		return false, nil
	}
	if !onHub(c.Source) && slices.ContainsFunc(c.SyncSets, v.hub.lacksShards) {
		return true, nil // kcp lists no shard for an export without tenants, nor for one whose slice is being rebuilt
	}
	stored, _ := v.hub.live.defined.Load(c.Source.GroupKind())
	if defined, ok := stored.(time.Time); ok && defined.After(c.Born) && !c.Born.IsZero() && onHub(c.Source) {
		return true, nil // a loss from before the last restart
	}
	if prune.Latched(record, v1alpha1.HoldSourcesVanished, "") || v.sawVanish.Load() {
		return true, nil
	}
	mass, err := v.census.get(v.countVanished)
	if mass {
		v.sawVanish.Store(true)
	}
	return mass, err
}

func (h *hub) lacksShards(name string) bool {
	set, ok := h.rules.Get(name)
	if !ok {
		return true
	}
	_, ok = h.tenants.Shards.Get(set.Export())
	return !ok
}

// census remembers whether most of a lane's sources are missing, until a watch breaks or starts.
type census struct {
	mass atomic.Pointer[func() (bool, error)]
}

// get counts once for all callers.
func (c *census) get(count func() (bool, error)) (bool, error) {
	once := sync.OnceValues(count)
	c.mass.CompareAndSwap(nil, &once)
	if shared := c.mass.Load(); shared != nil {
		return (*shared)()
	}
	return once()
}

func (c *census) forget() { c.mass.Store(nil) }

func (l *lane) countVanished() (mass bool, err error) {
	missing, unknown, total := 0, 0, 0
	for _, c := range l.copies.Objects.Values() {
		if !c.Marked || len(c.SyncSets) == 0 {
			continue
		}
		total++
		if unseen, sure := l.hub.wentUnseen(c.Source, c.SyncSets); unseen {
			missing++
		} else if !sure {
			unknown++
		}
	}
	if mass = prune.Mass(missing, total); !mass && prune.Mass(missing+unknown, total) {
		return false, errors.New("the other sources cannot be watched, and most may have vanished with it")
	}
	return mass, nil
}

// wentUnseen reports whether a source is absent from the caches, though nobody saw it deleted or let go of its kind.
func (h *hub) wentUnseen(source inventory.Source, sets []string) (unseen, sure bool) {
	if h.sawGo(source) {
		return false, true
	}
	if obj := h.cached(source); obj != nil {
		s := h.siteOf(obj.Key) // a claimed object outlives its binding, and stays in the watch
		unbound := errors.Is(s.Err, errNoTenant) && h.tenants.Fault(obj.Export) == nil
		return unbound, unbound || s.Live
	}
	_, known := h.rules.Get(sets[0])
	return len(h.keysOf(source)) > 0 || !known, true
}

// sawGo reports whether a source, or its tenant's binding, was seen being deleted.
func (h *hub) sawGo(source inventory.Source) bool {
	_, witnessed := h.witnessed.Get(source)
	_, unbound := h.unbound.Get(source.Workspace)
	obj := h.cached(source)
	return witnessed || unbound || obj != nil && obj.Terminating
}
