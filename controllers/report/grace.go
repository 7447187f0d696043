package report

import (
	"slices"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

const gracePeriod = time.Second

// grace lets new sources that come in a burst wait for their copies' controllers to speak, instead of
// first saying that they have not. That halves the writes of status to the hub. A lone source never waits.
type grace struct {
	bursts loop.Throttle[string] // by workspace
	ends   table.Table[inventory.Source, time.Time]
}

func newGrace() *grace {
	return &grace{bursts: loop.Throttle[string]{Min: 250 * time.Millisecond, Max: time.Second}, ends: table.New[inventory.Source, time.Time](nil)}
}

// left returns how long the first report on a source is still to wait.
func (g *grace) left(p *plan.Plan, views []view, now time.Time) time.Duration {
	news := slices.ContainsFunc(views, func(v view) bool { return v.current || v.Health != v1alpha1.Progressing })
	// A coordinator starts from the view, and the view is the only record that a Job has run.
	if news || p.Coordinator() != "" || slices.ContainsFunc(p.Outputs, func(o plan.Output) bool { return state.RunsOnce(o.ID) }) {
		return 0
	}
	end, waiting := g.ends.Get(p.Source)
	if !waiting && g.bursts.Take(p.Source.Workspace, now) > 0 {
		end = now.Add(gracePeriod)
		g.ends.Set(p.Source, end)
	}
	return max(end.Sub(now), 0)
}

func (g *grace) forget(source inventory.Source) { g.ends.Delete(source) }
