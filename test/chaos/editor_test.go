//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// editor plays the users. Their requests fail during faults, so what counts is what the hub has in the end.
type editor struct {
	*world
	dice  *rand.Rand
	edits int
	// passing are the sources that come and go. No name and no version is used twice.
	passing []string
}

func newEditor(w *world, dice *rand.Rand) *editor { return &editor{world: w, dice: dice} }

func (e *editor) run(ctx context.Context) {
	for pace := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-pace {
		e.edit(context.WithoutCancel(ctx))
	}
}

func (e *editor) edit(ctx context.Context) {
	e.edits++
	version, name := fmt.Sprintf("v%dx", e.edits), fmt.Sprint("lasting-", e.dice.IntN(lasting))
	set := func(on client.Client, name, version string) error {
		return on.Patch(ctx, source(name, ""), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"data": {"version": %q}}`, version)))
	}
	switch roll := e.dice.IntN(20); {
	case roll < 10:
		_ = set(e.hub, name, version)
	case roll < 13:
		_ = set(e.targets[e.dice.IntN(len(e.targets))].client, name, "drifted")
	case roll < 14:
		_ = e.hub.Update(ctx, secret(version))
	case roll < 17 && len(e.passing) < lasting/4:
		e.passing = append(e.passing, fmt.Sprint("passing-", e.edits))
		_ = e.hub.Create(ctx, source(e.passing[len(e.passing)-1], version))
	case len(e.passing) > 0:
		i := e.dice.IntN(len(e.passing))
		if client.IgnoreNotFound(e.hub.Delete(ctx, source(e.passing[i], ""))) == nil {
			e.passing = slices.Delete(e.passing, i, i+1)
		}
	}
}
