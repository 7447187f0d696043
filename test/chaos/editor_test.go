//go:build chaos

package chaos

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// editor plays the users. Their requests fail during faults, so what counts is what the hub has in the end.
type editor struct {
	*world
	edits atomic.Int64
	// away is held while a backup is out, which would bring back a source that was deleted meanwhile.
	away sync.Mutex
	// passing are the sources that come and go. No name and no version is used twice.
	passing []id
}

func (e *editor) edit(ctx context.Context, dice *rand.Rand) {
	if !e.away.TryLock() {
		return
	}
	defer e.away.Unlock()
	version, source := versionAt(e.edits.Add(1)), pick(dice, lasting...)
	switch roll := dice.IntN(20); {
	case roll < 11:
		_ = e.hub.Patch(ctx, source.at(version), client.Merge)
	case roll < 14:
		_ = pick(dice, e.targets...).client.Patch(ctx, source.at("drifted"), client.Merge)
	case roll < 17 && len(e.passing) < 7:
		source = id{configMap, "app", "passing-" + version}
		e.passing = append(e.passing, source)
		_ = e.hub.Create(ctx, source.at(version))
	case len(e.passing) > 0:
		i := dice.IntN(len(e.passing))
		e.account.delete(e.passing[i])
		if client.IgnoreNotFound(e.hub.Delete(ctx, e.passing[i].at(""))) == nil {
			e.passing = slices.Delete(e.passing, i, i+1)
		}
	}
}
