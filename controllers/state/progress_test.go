package state_test

import (
	"cmp"
	"context"
	"flag"
	"strconv"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 to try other inputs.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// job is a plan or a choice that has yet to be made.
type job struct {
	// since is when its cause was said. That of an edit is before every decision.
	since int
	// then is what follows from it, in turn: "p" for a plan and "c" for a choice.
	then string
	// chosen is true for a choice, and for the plan that follows from one.
	chosen bool
}

// flow runs the two queues, one job at a time.
type flow struct {
	*state.Progress
	open        map[string]job
	clock       int
	plan, place chan struct{}
}

func newFlow(ctx context.Context) *flow {
	f := &flow{open: map[string]job{}, plan: make(chan struct{}), place: make(chan struct{})}
	do := func(turn chan struct{}, name string) error {
		select {
		case <-ctx.Done():
			return nil
		case <-turn:
		}
		j := f.open[name]
		if delete(f.open, name); j.then != "" {
			f.add("", j.then[0] == 'c', job{j.since, j.then[1:], j.chosen || j.then[0] == 'c'})
		}
		return nil
	}
	byWorkspace := loop.Options[inventory.Source]{Name: "plan", Flow: func(s inventory.Source) string { return s.Workspace }}
	f.Progress = &state.Progress{
		Compiled: func() bool { return true },
		Planning: loop.New(ctx, byWorkspace, func(_ context.Context, s inventory.Source) error { return do(f.plan, s.Name) }),
		Placing:  loop.New(ctx, loop.Options[plan.Group]{Name: "place"}, func(_ context.Context, g plan.Group) error { return do(f.place, g.Key) }),
	}
	go f.Planning.Run(ctx)
	go f.Placing.Run(ctx)
	return f
}

// add enqueues the hub's own plans as bulk, which a tenant's can overtake.
func (f *flow) add(workspace string, choice bool, j job) {
	f.clock++
	source := inventory.Source{Workspace: workspace, ID: inventory.ID{Name: strconv.Itoa(f.clock)}}
	switch f.open[source.Name] = j; {
	case choice:
		f.Placing.Add(plan.Group{Key: source.Name})
	case workspace == "":
		f.Planning.AddBulk(source)
	default:
		f.Planning.Add(source)
	}
}

func (f *flow) finish(turn chan struct{}) {
	synctest.Wait()
	select {
	case turn <- struct{}{}:
	default:
	}
	synctest.Wait()
}

// decision asks Planned or Placed, and notes a pass that comes too early.
type decision struct {
	*flow
	placed     bool
	checkpoint state.Checkpoint
	began      int
	early      []job
}

func (d *decision) passes() bool {
	d.began = cmp.Or(d.began, d.clock+1)
	if d.placed && !d.Placed(&d.checkpoint) || !d.placed && !d.Planned(&d.checkpoint) {
		return false
	}
	for _, j := range d.open {
		if j.since < d.began && (d.placed || !j.chosen) {
			d.early = append(d.early, j)
		}
	}
	d.began, d.checkpoint = 0, state.Checkpoint{}
	return true
}

func TestADecisionWaitsForAllOlderWorkAndWhatFollowsFromIt(t *testing.T) {
	type event struct{ What, Then string }
	events := rapid.Custom(func(t *rapid.T) event {
		return event{
			rapid.SampledFrom([]string{"ask", "plan", "source", "choose", "tenant", "edit"}).Draw(t, "what"),
			rapid.SampledFrom([]string{"pcp", "cp", "p", ""}).Draw(t, "then"),
		}
	})
	rapid.Check(t, func(rt *rapid.T) {
		script, d := rapid.SliceOfN(events, 5, 20).Draw(rt, "events"), &decision{placed: rapid.Bool().Draw(rt, "placed")}
		var passed bool
		synctest.Test(t, func(t *testing.T) {
			d.flow = newFlow(t.Context())
			for _, e := range script {
				switch e.What {
				case "ask":
					d.passes()
				case "plan":
					d.finish(d.plan)
				case "choose":
					d.finish(d.place)
				case "source":
					d.add("", false, job{since: d.clock + 1, then: e.Then})
				case "tenant":
					d.add("alice", false, job{since: d.clock + 1, then: e.Then})
				case "edit":
					done := d.Edit()
					d.passes()
					d.add("", false, job{then: e.Then})
					done()
				}
			}
			for range 4*len(script) + 1 {
				if passed = d.passes(); passed {
					break
				}
				d.finish(d.plan)
				d.finish(d.place)
			}
		})
		if !passed || len(d.early) > 0 {
			rt.Fatalf("it passed in the end: %t, and before %+v", passed, d.early)
		}
	})
}

func TestADecisionPassesThoughAFloodOutrunsThePlanner(t *testing.T) {
	for _, placed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			g, d := NewWithT(t), &decision{flow: newFlow(t.Context()), placed: placed}
			d.add("", false, job{then: "pcp"})
			for plans := 0; !d.passes(); plans++ {
				g.Expect(plans).To(BeNumerically("<", 1000), "it never passes")
				for range 2 {
					d.add("loud", false, job{since: d.clock + 1})
				}
				d.finish(d.plan)
				d.finish(d.place)
			}
			g.Expect(d.early).To(BeEmpty())
			g.Expect(d.Planning.Idle()).To(BeFalse())
		})
	}
}

func TestNoDecisionPassesWhileTheRulesChange(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t)
	var waiting state.Checkpoints[string]
	done := h.Progress.Edit()
	g.Expect(waiting.Reached("a", h.Progress.Planned)).To(BeFalse())
	done()
	h.Compiling = true
	g.Expect(waiting.Reached("a", h.Progress.Planned)).To(BeFalse())
	h.Compiling = false
	g.Expect(waiting.Reached("a", h.Progress.Planned)).To(BeTrue())

	h.Progress.Planning.Add(web)
	g.Expect(waiting.Reached("a", h.Progress.Planned)).To(BeFalse(), "the next decision has its own older work")
}
