package controllers

import (
	"context"
	"fmt"
	"time"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/core/render"
)

func (v *visit) isNamespace() bool { return v.id == apply.NamespaceID(v.id.Name) }

// housing reports whether c is a namespace that exists only for the copies in it, and still has some.
func (v *visit) housing(c *observed) bool {
	return v.isNamespace() && len(c.SyncSets) == 0 && (c.Terminating || v.inhabited(v.id.Name) && !v.targetLeaving())
}

func (l *lane) claimsIn(namespace string) bool { return l.hub.lodgers.Has(lodging{l.name, namespace}) }

// inhabited reports whether a namespace has copies, or is about to.
func (l *lane) inhabited(namespace string) bool {
	return l.claimsIn(namespace) || l.copiesIn.Has(scope{namespace: namespace})
}

func (l *lane) targetLeaving() bool {
	t, ok := l.hub.targets.Get(l.name)
	return ok && t.Deleting()
}

// remainsGoWithin is how long a namespace waits for what its deleted copies left behind.
const remainsGoWithin = 2 * time.Minute

// vacate lets a namespace's deletion stand only if we created it and it is empty.
func (v *visit) vacate(ctx context.Context, target apply.Target, decision prune.Decision) prune.Decision {
	if !v.result.copy.Created {
		return prune.Decision{Action: prune.Release, Reason: "we did not create it"}
	}
	for _, id := range v.copiesIn.Keys(scope{namespace: v.id.Name}) {
		if v.leaving(id) {
			return prune.Decision{Action: prune.Wait, Reason: "its contents go first"}
		}
	}
	if v.inhabited(v.id.Name) && len(v.result.syncSets) > 0 {
		return prune.Decision{Action: prune.Release, Reason: "other copies are in it"}
	}
	occupant, err := target.Occupant(ctx, v.id.Name, render.Generated)
	switch {
	case err != nil && v.memory.waits.lasted(toEmpty, time.Now()) < remainsGoWithin:
		return prune.Decision{Action: prune.Retry, Reason: "not pruned: " + err.Error()}
	case err != nil:
		return prune.Decision{Action: prune.Release, Reason: "it cannot be shown to be empty: " + err.Error()}
	case occupant == nil:
		// From here on no copy is created in it, so one more look is enough.
		if v.vacating.Set(v.id.Name, true); v.inhabited(v.id.Name) {
			return prune.Decision{Action: prune.Wait, Reason: "it is wanted again"}
		}
		return decision
	case occupant.Lingering && v.memory.waits.lasted(toEmpty, time.Now()) < remainsGoWithin:
		return prune.Decision{Action: prune.Wait, Reason: "its contents go first"}
	default:
		return prune.Decision{Action: prune.Release, Reason: fmt.Sprintf("it holds %s", occupant.ID)}
	}
}
