package controllers

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tenant"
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

// lostSince reports whether a source's kind has been lost since the last loss that the source outlived.
func (h *hub) lostSince(source inventory.Source, outlived int64) bool {
	loss, _ := h.losses.Get(source.GroupKind())
	return loss != outlived && onHub(source)
}

// kindLost reports whether a missing source may have gone with its CRD before this process began, or with its export's shards.
func (v *visit) kindLost(c *apply.Copy) bool {
	if v.hub.sawGoFor(c) {
		return false
	}
	if !onHub(c.Source) {
		// kcp lists no shard for an export without tenants, nor for one whose slice is being rebuilt.
		return slices.ContainsFunc(c.SyncSets, v.hub.lacksShards)
	}
	stored, _ := v.hub.live.defined.Load(c.Source.GroupKind())
	defined, ok := stored.(time.Time)
	return ok && defined.Unix() > c.Born && c.Born > 0 // a loss from before the last restart
}

func (h *hub) lacksShards(name string) bool {
	set, ok := h.rules.Get(name)
	if !ok {
		return true
	}
	_, ok = h.tenants.Shards.Get(set.Export())
	return !ok
}

// wentUnseen reports whether a copy's source is absent from the caches, though nobody saw it deleted or let go of its kind.
func (h *hub) wentUnseen(c *apply.Copy) (unseen, sure bool) {
	if obj := h.cached(c.Source); obj != nil {
		s := h.siteOf(obj.Key) // a claimed object outlives its binding, and stays in the watch
		unbound := errors.Is(s.Err, errNoTenant) && h.tenants.Fault(obj.Export) == nil
		return unbound && !h.sawGo(obj.Key), unbound || s.Live || obj.Terminating
	}
	_, known := h.rules.Get(c.SyncSets[0])
	return (len(h.keysOf(c.Source)) > 0 || !known) && !h.sawGoFor(c), true
}

// sawGo reports whether an object, or the binding through which it is read, was seen being deleted.
func (h *hub) sawGo(key plan.Key) bool {
	_, witnessed := h.witnessed.Get(key.Source)
	_, unbound := h.unbound.Get(tenant.Key{Export: key.Export, Workspace: key.Source.Workspace})
	obj := h.cached(key.Source)
	return witnessed || unbound || obj != nil && obj.Terminating && key.Export != ""
}

// sawGoFor reports whether a copy's source was seen to go for each of its SyncSets. They may read it through different exports.
func (h *hub) sawGoFor(c *apply.Copy) bool {
	return !slices.ContainsFunc(c.SyncSets, func(name string) bool {
		key := plan.Key{Source: c.Source}
		if set, ok := h.rules.Get(name); ok {
			key.Export = set.Export()
		}
		return !h.sawGo(key)
	})
}
