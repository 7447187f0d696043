package loop_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"syncset.dev/syncset/internal/infra/loop"
)

// job is the key of one flow's work.
type job struct {
	flow string
	n    int
}

func jobs(flow string, count int) []job {
	all := make([]job, count)
	for i := range all {
		all[i] = job{flow, i}
	}
	return all
}

func TestAFloodDelaysOtherFlowsOnlyByItsShare(t *testing.T) {
	const flood = 1000
	type adder func(loop.Loop[job], ...job)
	singly, inBulk := adder((loop.Loop[job]).Add), adder((loop.Loop[job]).AddBulk)
	for name, tc := range map[string]struct {
		flooder       string
		floods, adds  adder
		count, behind int
	}{
		"a lone key":             {"loud", singly, singly, 1, 16},
		"a bulk key":             {"loud", singly, inBulk, 1, 16},
		"behind a bulk":          {"loud", inBulk, singly, 1, 0},
		"a smaller flood":        {"loud", singly, singly, 100, 127},
		"keys that have no flow": {"", singly, singly, 1, flood},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var order []job
				options := loop.Options[job]{Name: "test", Flow: func(j job) string { return j.flow }}
				l := loop.New(t.Context(), options, func(_ context.Context, j job) error {
					order = append(order, j)
					return nil
				})
				tc.floods(l, jobs(tc.flooder, flood)...)
				tc.adds(l, jobs("quiet", tc.count)...)
				synctest.Wait()
				go l.Run(t.Context())
				synctest.Wait()

				behind := slices.Index(order, job{"quiet", tc.count - 1}) - (tc.count - 1)
				if behind != tc.behind || len(order) != flood+tc.count {
					t.Errorf("it waited for %d of %d keys, want %d", behind, len(order)-tc.count, tc.behind)
				}

				order = nil
				l.Add(job{tc.flooder, 0}, job{"quiet", 0})
				synctest.Wait()
				if len(order) != 2 || order[0].flow != tc.flooder {
					t.Errorf("after the flood the order is %v", order)
				}
			})
		})
	}
}

func TestAFlowIsIdleWhileOthersAreBusy(t *testing.T) {
	for _, flows := range [][2]string{{"quiet", "loud"}, {"", "loud"}, {"quiet", ""}} {
		synctest.Test(t, func(t *testing.T) {
			mine, other := flows[0], flows[1]
			end := make(chan struct{})
			options := loop.Options[job]{Name: "test", Flow: func(j job) string { return j.flow }}
			l := loop.New(t.Context(), options, func(context.Context, job) error {
				<-end
				return nil
			})
			expect := func(when string, idle bool) {
				synctest.Wait()
				if l.IdleFor(mine) != idle || l.IdleFor(other) {
					t.Errorf("%s, %q is idle: %t, and %q: %t", when, mine, l.IdleFor(mine), other, l.IdleFor(other))
				}
			}
			l.Postpone(job{other, 0}, time.Hour)
			expect("at first", true)
			l.Add(job{mine, 0})
			expect("while its key waits", false)
			go l.Run(t.Context())
			expect("during the reconcile", false)
			l.Add(job{mine, 0})
			end <- struct{}{}
			expect("after the key was added again", false)
			end <- struct{}{}
			expect("at last", true)
		})
	}
}

func TestASteadyFloodStarvesNoOlderKey(t *testing.T) {
	for _, flow := range []string{"", "loud", "large"} {
		synctest.Test(t, func(t *testing.T) {
			var l loop.Loop[job]
			var reconciles int
			var older loop.Revision
			options := loop.Options[job]{Name: "test", Flow: func(j job) string { return j.flow }}
			l = loop.New(t.Context(), options, func(_ context.Context, j job) error {
				<-time.After(time.Millisecond)
				if reconciles++; j.n < 0 && reconciles < 2000 && !l.Done(older) {
					l.Add(j)
				}
				return nil
			})
			l.AddBulk(jobs(flow, 100)...)
			older = loop.Now()
			l.Add(job{"loud", -1}, job{"loud", -2}, job{"loud", -3})
			go l.Run(t.Context())
			<-time.After(time.Minute)

			if synctest.Wait(); reconciles > 1000 || !l.Done(older) {
				t.Errorf("the keys of %q took %d reconciles, and are done: %t", flow, reconciles, l.Done(older))
			}
		})
	}
}
