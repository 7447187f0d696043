package gc

import (
	"context"
	"slices"
	"time"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// remainsGoWithin is how long a namespace waits for what its deleted copies left behind.
const remainsGoWithin = 2 * time.Minute

// vacate lets a namespace's deletion stand only if we created it and it is empty.
func (r *removal) vacate(ctx context.Context, d prune.Decision) prune.Decision {
	const reason = "NotEmpty"
	name := r.ID.Name
	patient := func() bool { return r.Memory.Waits.Lasted(state.ToEmpty, time.Now()) < remainsGoWithin }
	switch contents := r.CopiesIn.Keys(state.Scope{Namespace: name}); {
	case !r.Result.Copy.Created:
		return decision(prune.Release, "NotOurs", "we did not create it")
	case slices.ContainsFunc(contents, r.leaving), slices.ContainsFunc(contents, r.mayFollow) && patient():
		return decision(prune.Wait, reason, "its contents go first")
	case r.Inhabited(name) && len(r.Result.SyncSets) > 0:
		return decision(prune.Release, reason, "other copies are in it")
	}
	switch occupant, err := r.writer.Occupant(ctx, name, render.Generated); {
	case err != nil && patient():
		return decision(prune.Retry, reason, "not pruned: %v", err)
	case err != nil:
		return decision(prune.Release, reason, "it cannot be shown to be empty: %v", err)
	case occupant == nil:
		// From here on no copy is created in it, so one more look is enough.
		if r.Vacating.Set(name, true); r.Inhabited(name) {
			return decision(prune.Wait, reason, "it is wanted again")
		}
		return d
	case occupant.Lingering && patient():
		return decision(prune.Wait, reason, "its contents go first")
	default:
		return decision(prune.Release, reason, "it holds %s", occupant.ID)
	}
}

// mayFollow reports whether another copy of the same owner is unwanted, and not yet judged for good. What a workload
// has mounted stays held for a moment after that has gone.
func (r *removal) mayFollow(id inventory.ID) bool {
	result, ok := r.Results.Get(id)
	c := r.Copy(id)
	return ok && result.Unwanted && result.Undecided && c != nil && sameOwner(r.Result.Copy, c)
}
