package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// tallyDelay lets one look at the counts cover the many results of a burst.
const tallyDelay = 25 * time.Millisecond

func (l *lane) wire(ctx context.Context) {
	h := l.hub
	l.copies.Objects.Subscribe(ctx, func(c table.Change[inventory.ID, *observed]) {
		if c.Had {
			l.loop.Add(c.Key)
		} else {
			l.loop.AddBulk(c.Key)
		}
		if !c.Has && c.Key.Namespace != "" && !l.copiesIn.Has(scope{namespace: c.Key.Namespace}) {
			l.loop.AddBulk(apply.NamespaceID(c.Key.Namespace))
		}
		if c.Key.GroupKind() == kube.CRDKind.GroupKind() {
			l.copies.Retry()
		}
		if c.Had && (!c.Has || c.Old.Digest != c.New.Digest) {
			l.loop.AddBulk(slices.DeleteFunc(slices.Clone(c.Old.needs), func(id inventory.ID) bool { return id.Name == "" || l.want(id) != nil })...)
		}
		if c.Had && c.Has && c.Old.verdict.Health != c.New.verdict.Health && podOwners[c.Key.GroupKind()] != nil {
			l.wakeLeftoversIn(c.Key.Namespace) // its rollout may have ended
		}
		l.wakeWaitingClaims(cmp.Or(c.New, c.Old).needs)
		if source := cmp.Or(c.New, c.Old).Source; !c.Had || !c.Has || c.Old.Source != source {
			h.wakeFinalizer(source)
			if p, ok := h.rendered.Get(source); ok && len(p.Returns) > 0 {
				h.loops.returns.AddBulk(source)
			}
		}
	})
	l.origins.Objects.Subscribe(ctx, func(c table.Change[inventory.ID, candidate]) {
		anonymous := c.Key
		if anonymous.Name = ""; c.Key.Namespace == "" { // a plan does not know that the kind has no namespaces
			l.wakeReturns(c.Key.GroupKind())
		} else {
			h.loops.returns.Add(slices.Concat(h.awaiters.Keys(objectOn{l.name, c.Key}), h.awaiters.Keys(objectOn{l.name, anonymous}))...)
		}
	})
	l.origins.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) { l.wakeReturns(c.Key.GroupKind()) })
	l.copies.States.Subscribe(ctx, func(c table.Change[watch.Query, watch.State]) {
		l.batching.retry()
		l.wakeKind(c.Key.GroupKind())
		h.loops.inventory.Add(l.name)
		h.loops.imports.Add(slices.DeleteFunc(h.watched.Keys(), func(kind kindAt) bool { return h.onTargets(kind) != c.Key.GroupVersionKind })...)
		h.wakeChoices(false)
	})
	l.kinds.Subscribe(ctx, func(c table.Change[schema.GroupKind, schema.GroupVersionKind]) { l.wakeKind(c.Key) })
	l.schemas.Objects.Subscribe(ctx, func(table.Change[string, int64]) { h.loops.imports.Add(h.imports.Keys()...) })
	l.rows.Subscribe(ctx, l.resultChanged)
}

func (l *lane) resultChanged(c table.Change[inventory.ID, *result]) {
	h := l.hub
	for _, r := range []*result{c.Old, c.New} {
		if r == nil {
			continue
		}
		for _, source := range r.sources {
			if r.copy != nil && r.copy.status != "" || !h.mute(source) {
				h.loops.status.Add(source)
			}
		}
		for _, set := range r.syncSets {
			h.loops.syncSetStatus.Postpone(set, tallyDelay)
		}
	}
	if c.Has && c.New.awaits != nil && (!c.Had || !ptr.Equal(c.Old.awaits, c.New.awaits)) {
		h.loops.barrier.Add(*c.New.awaits)
	}
	h.loops.inventory.Postpone(l.name, tallyDelay)
}

func (l *lane) wakeKind(kind schema.GroupKind) {
	l.sweeps.Add(1)
	l.loop.AddBulk(l.resultsOf.Keys(kind)...)
	l.loop.AddBulk(l.copiesIn.Keys(scope{kind: kind})...)
}

func (l *lane) wakeAll() {
	l.sweeps.Add(1)
	l.loop.AddBulk(l.rows.Keys()...)
	l.loop.AddBulk(l.copies.Objects.Keys()...)
	l.loop.AddBulk(l.ledger.Files.Keys()...)
}

func (l *lane) wakeReturns(kind schema.GroupKind) {
	for _, returned := range l.hub.returnedKinds.Terms() {
		if returned.target == l.name && returned.GroupKind() == kind {
			l.hub.loops.returns.AddBulk(l.hub.returnedKinds.Keys(returned)...)
		}
	}
}

func (l *lane) wakeLeftovers() {
	l.sweeps.Add(1)
	l.batching.retry()
	l.loop.AddBulk(l.flagged.Keys(leftover)...)
}

func (l *lane) wakeLeftoversIn(namespace string) {
	l.loop.AddBulk(slices.DeleteFunc(l.flagged.Keys(leftover), func(id inventory.ID) bool {
		return id.Namespace != namespace || !render.Mountable(id.GroupKind())
	})...)
}
