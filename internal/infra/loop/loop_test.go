package loop_test

import (
	"context"
	"errors"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/internal/infra/loop"
)

// stepped is a loop on a fake clock, whose reconciles end when the test says. A key's class is its length.
type stepped struct {
	loop.Loop[string]
	t       *testing.T
	run     func()
	began   chan string
	results chan error
	logged  []string
}

func step(t *testing.T, test func(*stepped)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stepped{t: t, began: make(chan string), results: make(chan error)}
		ctx := log.IntoContext(t.Context(), funcr.New(func(_, line string) { s.logged = append(s.logged, line) }, funcr.Options{}))
		s.Loop = loop.New(ctx, loop.Options[string]{Name: "test", Class: func(key string) int { return len(key) }}, func(_ context.Context, key string) error {
			s.began <- key
			return <-s.results
		})
		s.run = func() { go s.Run(ctx) }
		test(s)
	})
}

func (s *stepped) begin(want string) {
	s.t.Helper()
	select {
	case key := <-s.began:
		if key != want {
			s.t.Errorf("reconciling %q, want %q", key, want)
		}
	case <-time.After(time.Hour):
		s.t.Fatalf("%q is not reconciled", want)
	}
}

func (s *stepped) end(err error) {
	s.results <- err
	synctest.Wait()
}

func (s *stepped) expectBusy(classes ...int) {
	s.t.Helper()
	busy := slices.DeleteFunc([]int{1, 2}, func(class int) bool { return !s.Busy("", class) })
	if !slices.Equal(busy, classes) || s.Idle() != (len(classes) == 0) {
		s.t.Errorf("busy with %v and idle %v, want busy with %v", busy, s.Idle(), classes)
	}
}

func TestLoneKeysOvertakeBulk(t *testing.T) {
	step(t, func(s *stepped) {
		s.AddBulk("a", "b", "a")
		s.Add("cc")
		s.expectBusy(1, 2)
		s.run()
		for _, key := range []string{"cc", "a", "b"} {
			s.begin(key)
			s.end(nil)
			if key != "b" {
				s.expectBusy(1)
			}
		}
		s.expectBusy()
	})
}

func TestADelayedKeyOvertakesBulkOnceItIsDue(t *testing.T) {
	step(t, func(s *stepped) {
		s.AddBulk("a", "b")
		s.AddAfter("cc", time.Second)
		s.expectBusy(1, 2)
		s.run()
		s.begin("a")
		time.Sleep(time.Second) // on synctest's clock
		synctest.Wait()
		for _, key := range []string{"cc", "b"} {
			s.end(nil)
			s.begin(key)
		}
		s.end(nil)
		s.expectBusy()
	})
}

func TestKeyAddedDuringItsReconcileIsReconciledAgain(t *testing.T) {
	step(t, func(s *stepped) {
		s.run()
		s.Add("a")
		s.begin("a")
		s.expectBusy(1)
		s.Add("a")
		s.end(nil)
		s.expectBusy(1)
		s.begin("a")
		s.end(nil)
		s.expectBusy()
	})
}

func TestPostponedKeysAreBusyAndRemindersAreNot(t *testing.T) {
	step(t, func(s *stepped) {
		s.run()
		s.Postpone("a", time.Second)
		s.Remind("bb", time.Minute)
		s.expectBusy(1)
		for _, key := range []string{"a", "bb"} {
			s.begin(key)
			s.end(nil)
			s.expectBusy()
		}
	})
}

func TestPollingSlowsDownWithTheNumberOfKeys(t *testing.T) {
	for keys, want := range map[int]int64{1: 100, 5: 500, 1000: 1000} {
		synctest.Test(t, func(t *testing.T) {
			var looks atomic.Int64
			var l loop.Loop[int]
			l = loop.New(t.Context(), loop.Options[int]{Name: "test"}, func(_ context.Context, key int) error {
				looks.Add(1)
				l.Poll(key, 10*time.Millisecond)
				return nil
			})
			for key := range keys {
				l.Add(key + 1)
			}
			go l.Run(t.Context())
			time.Sleep(time.Minute)

			before := looks.Load()
			time.Sleep(10 * time.Second)

			if got := looks.Load() - before; got < want*9/10 || got > want*11/10 {
				t.Errorf("%d keys were looked at %d times in ten seconds, want %d", keys, got, want)
			}
		})
	}
}

func TestAPollIsNotSlowedByOtherFlowsOrByReminders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var after atomic.Int64
		began := time.Now()
		l := loop.New(t.Context(), loop.Options[int]{Name: "test", Flow: func(key int) string { return strconv.Itoa(key % 2) }}, func(_ context.Context, key int) error {
			if key == 1 {
				after.Store(int64(time.Since(began)))
			}
			return nil
		})
		go l.Run(t.Context())
		for i := 1; i < 100; i++ {
			l.Poll(2*i, 10*time.Millisecond)
			l.Remind(2*i+1, time.Hour)
		}

		l.Poll(1, 10*time.Millisecond)
		time.Sleep(time.Minute)

		if got := time.Duration(after.Load()); got != loop.PollInterval {
			t.Errorf("looked after %v, want %v", got, loop.PollInterval)
		}
	})
}

func TestFailuresAreRetriedAndOnlySurprisesLogged(t *testing.T) {
	for name, tc := range map[string]struct {
		err    error
		logged int
	}{
		"reported already": {loop.ErrRetry, 0},
		"a conflict":       {apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("stale")), 0},
		"a lost race":      {apierrors.NewAlreadyExists(schema.GroupResource{}, "a"), 0},
		"a surprise":       {errors.New("broken"), 30},
	} {
		t.Run(name, func(t *testing.T) {
			step(t, func(s *stepped) {
				s.run()
				s.Add("a")
				for range 30 { // an unbounded backoff would outlast begin
					s.begin("a")
					s.end(tc.err)
					s.expectBusy()
				}
				if len(s.logged) != tc.logged {
					s.t.Errorf("logged %q, want %d lines", s.logged, tc.logged)
				}
			})
		})
	}
}

func TestAddingAgainCanOnlyHastenAKey(t *testing.T) {
	step(t, func(s *stepped) {
		start := time.Now()
		s.Postpone("a", time.Minute)
		s.Postpone("a", time.Second)
		s.Postpone("a", time.Hour)
		s.AddBulk("b", "c")
		s.Postpone("b", time.Minute)
		s.Add("c")
		s.Postpone("d", time.Minute)
		s.AddBulk("d")
		s.run()
		for _, key := range []string{"c", "b", "d", "a"} {
			s.begin(key)
			s.end(nil)
		}
		if s.expectBusy(); time.Since(start) != time.Second {
			s.t.Errorf("the last key waited for %v, want a second", time.Since(start))
		}
	})
}

func TestABusyLoopEndsWithItsContext(t *testing.T) {
	for range 500 {
		ctx, stop := context.WithCancel(t.Context())
		var l loop.Loop[int]
		var done atomic.Int32
		l = loop.New(ctx, loop.Options[int]{Name: "busy", Workers: 8}, func(_ context.Context, key int) error {
			if l.Add(key); done.Add(1) == 50 {
				stop()
			}
			return nil
		})
		l.Add(1, 2, 3, 4)
		ended := make(chan struct{})
		go func() { l.Run(ctx); close(ended) }()
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Fatal("a worker is stuck")
		}
		stop()
	}
}

func TestLoopsShareAPoolAndKeepOneWorkerEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, stalled := loop.NewPool(t.Context(), 3), make(chan struct{})
		var running atomic.Int64
		for _, want := range []int64{4, 5, 6} {
			l := loop.New(t.Context(), loop.Options[int]{Name: "test", Workers: 8, Pool: pool}, func(context.Context, int) error {
				running.Add(1)
				<-stalled
				return nil
			})
			l.Add(1, 2, 3, 4, 5, 6, 7, 8)
			go l.Run(t.Context())
			if synctest.Wait(); running.Load() != want {
				t.Errorf("%d run at once, want %d", running.Load(), want)
			}
		}
		close(stalled)
		if synctest.Wait(); running.Load() != 24 {
			t.Errorf("%d of 24 have run", running.Load())
		}
	})
}

func TestALoopTakesOnlyItsShareOfAPoolAndLeavesItWhenItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := loop.NewPool(t.Context(), 3)
		for range 3 {
			ctx, stop := context.WithCancel(t.Context())
			var running atomic.Int64
			l := loop.New(ctx, loop.Options[int]{Name: "test", Workers: 3, Pool: pool}, func(ctx context.Context, _ int) error {
				running.Add(1)
				defer running.Add(-1)
				<-ctx.Done()
				time.Sleep(time.Second)
				return nil
			})
			l.Add(1, 2, 3, 4, 5)
			var run sync.WaitGroup
			run.Go(func() { l.Run(ctx) })
			if synctest.Wait(); running.Load() != 3 {
				t.Errorf("%d run at once, want 3", running.Load())
			}

			stopped := time.Now()
			stop()
			run.Wait()

			if running.Load() != 0 || time.Since(stopped) != time.Second {
				t.Errorf("it ended after %v with %d running, want a second and none", time.Since(stopped), running.Load())
			}
		}
	})
}

func TestIdleLoopLosesNoLaterWork(t *testing.T) {
	step(t, func(s *stepped) {
		s.run()
		s.Remind("bb", 30*time.Minute)
		for range 3 {
			s.Add("a")
			s.begin("a")
			s.end(nil)
			time.Sleep(time.Minute)
		}
		s.begin("bb")
		s.end(nil)
		time.Sleep(time.Minute)
		s.Postpone("a", time.Minute)
		s.begin("a")
		time.Sleep(time.Minute)
		s.end(loop.ErrRetry)
		s.begin("a")
		s.end(nil)
		s.expectBusy()
	})
}

func TestIdleLoopKeepsOnlyItsWorkers(t *testing.T) {
	step(t, func(s *stepped) {
		s.run()
		s.Add("a")
		s.begin("a")
		s.end(nil)
		stacks := func() string {
			var all strings.Builder
			if err := pprof.Lookup("goroutine").WriteTo(&all, 1); err != nil {
				t.Fatal(err)
			}
			return all.String()
		}
		const ticker = "updateUnfinishedWorkLoop"
		if !strings.Contains(stacks(), ticker) {
			t.Fatalf("a busy queue has no %s, so this test proves nothing", ticker)
		}

		time.Sleep(time.Minute)
		synctest.Wait()

		if strings.Contains(stacks(), ticker) {
			t.Errorf("an idle queue still runs %s", ticker)
		}
	})
}

func TestPanicOnAStackOfItsOwnIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		l := loop.New(log.IntoContext(t.Context(), logr.Discard()), loop.Options[string]{Name: "test", Pool: loop.NewPool(t.Context(), 0)}, func(context.Context, string) error {
			if tries++; tries < 4 {
				panic("broken")
			}
			return nil
		})
		go l.Run(t.Context())

		l.Add("a")
		time.Sleep(time.Minute)
		synctest.Wait()

		if tries != 4 {
			t.Errorf("tried %d times, want 4", tries)
		}
	})
}
