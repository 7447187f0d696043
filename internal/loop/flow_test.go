package loop_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"syncset.dev/syncset/internal/loop"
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
	type adder func(*loop.Loop[job], ...job)
	singly, inBulk := adder((*loop.Loop[job]).Add), adder((*loop.Loop[job]).AddBulk)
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
