package batch

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"

	"syncset.dev/syncset/api/v1alpha1"
)

const timeout = 20 * time.Second

// cluster is a target as it really is. Content whose name begins with "bad" never turns healthy.
type cluster struct {
	name, has string
	// settles is when its content turns healthy or, unless it hangs, fails.
	settles     time.Time
	hangs, down bool
	// given is true if it has got the fleet's content since that last changed.
	given bool
}

// fleet plays the clusters, and the gate that lets a change through to those that are admitted.
type fleet struct {
	*testing.T
	Request
	dice     *rand.Rand
	clusters []*cluster
	wants    string
	stopped  bool
}

func forEachSeed(t *testing.T, test func(*fleet)) {
	for seed := range uint64(100) {
		f := &fleet{T: t, dice: rand.New(rand.NewPCG(seed, 0)), wants: "good"}
		f.Now, f.Limits = time.Unix(1e9, 0), Limits{Concurrent: 1 + f.dice.IntN(4), Failures: f.dice.IntN(3), Timeout: timeout}
		for i := range 1 + f.dice.IntN(12) {
			f.clusters = append(f.clusters, &cluster{name: fmt.Sprintf("t%02d", i), has: f.wants, hangs: f.dice.IntN(2) == 0})
		}
		if test(f); t.Failed() {
			t.Fatalf("seed %d, %+v, with %s: %+v", seed, f.Limits, f.wants, f.Last)
		}
	}
}

func (f *fleet) change(content string) {
	if content != f.wants {
		f.wants = content
		for _, c := range f.clusters {
			c.given = false
		}
	}
}

func (f *fleet) see(c *cluster) Target {
	t := Target{Name: c.name, Has: c.has, Wants: f.wants, Behind: c.has != f.wants}
	bad, settled := strings.HasPrefix(c.has, "bad"), !f.Now.Before(c.settles)
	if t.Behind || bad || !settled || c.down {
		t.Unhealthy = "web is not healthy"
	}
	if t.Failed = !t.Behind && bad && settled && !c.hangs && !c.down; c.down {
		t.Unable = "it does not answer"
	}
	return t
}

// step looks once, may restart, and lets some of the admitted targets take the change. It checks the bound.
func (f *fleet) step() {
	f.Now, f.Targets = f.Now.Add(time.Duration(f.dice.Int64N(int64(5*time.Second)))), nil
	for _, c := range f.clusters {
		f.Targets = append(f.Targets, f.see(c))
	}
	if f.Last, f.stopped = Advance(f.Request); f.dice.IntN(3) == 0 {
		f.restart()
	}
	unsettled, unhealthy := 0, 0
	for i, c := range f.clusters {
		s := f.Last[i]
		if s.Admitted && s.State != v1alpha1.TargetDone && c.has != f.wants && !c.down && f.dice.IntN(4) > 0 {
			c.has, c.given, c.settles = f.wants, true, f.Now.Add(time.Duration(f.dice.Int64N(int64(timeout/4))))
		}
		if c.given && (f.Now.Before(c.settles) || strings.HasPrefix(c.has, "bad")) {
			if unhealthy++; s.State != v1alpha1.TargetFailed {
				unsettled++
			}
		}
	}
	if unhealthy > f.Concurrent+f.Failures {
		f.Errorf("%d targets have the change, and are not healthy", unhealthy)
	}
	if unsettled > f.Concurrent {
		f.Errorf("%d targets have the change, and are neither healthy nor counted as failed", unsettled)
	}
}

func (f *fleet) restart() {
	stored, err := json.Marshal(f.Last)
	if f.Last = nil; err != nil || json.Unmarshal(stored, &f.Last) != nil {
		f.Fatalf("%s cannot be stored: %v", stored, err)
	}
}

// finish gives the slowest rollout the time to end.
func (f *fleet) finish() {
	for end := f.Now.Add(time.Duration(len(f.clusters)+1) * 2 * timeout); f.Now.Before(end); {
		f.step()
	}
}

// suffer has changes, outages and pauses come at random, and leaves the fleet whole and open.
func (f *fleet) suffer() {
	for range 150 {
		switch c := f.clusters[f.dice.IntN(len(f.clusters))]; f.dice.IntN(25) {
		case 0:
			f.change([]string{"good", "better", "bad", "bad too"}[f.dice.IntN(4)])
		case 1, 2:
			c.down = !c.down
		case 3:
			f.Closed = []string{"", "", "paused"}[f.dice.IntN(3)]
		}
		f.step()
	}
	f.Closed = ""
	for _, c := range f.clusters {
		c.down = false
	}
}

func (f *fleet) having(content string) (names []string) {
	for _, c := range f.clusters {
		if c.has == content {
			names = append(names, c.name)
		}
	}
	return names
}

func (f *fleet) expectComplete() {
	undone := slices.ContainsFunc(f.Last, func(s v1alpha1.RolloutTarget) bool { return s.State != v1alpha1.TargetDone })
	if undone || f.stopped || len(f.having(f.wants)) != len(f.clusters) {
		f.Errorf("the rollout has not ended")
	}
}

func TestAHealthyChangeEndsWithinTheBoundWhateverCameBefore(t *testing.T) {
	forEachSeed(t, func(f *fleet) {
		f.suffer()
		f.change([]string{"good", "best"}[f.dice.IntN(2)])
		f.finish()
		f.expectComplete()
	})
}

func TestABadChangeStopsAndItsCorrectionGoesFirstToThoseThatHaveIt(t *testing.T) {
	forEachSeed(t, func(f *fleet) {
		g := NewWithT(f.T)
		f.change("bad")
		f.finish()
		hit := f.having("bad")
		g.Expect(len(hit)).To(BeNumerically("<=", f.Concurrent+f.Failures))
		g.Expect(f.stopped).To(Equal(len(f.clusters) > f.Failures))

		slices.Reverse(f.clusters) // so that their names do not put them first
		f.change([]string{"good", "best"}[f.dice.IntN(2)])
		f.step()
		first := slices.DeleteFunc(slices.Clone(f.Last), func(s v1alpha1.RolloutTarget) bool { return !s.Admitted || !slices.Contains(hit, s.Name) })
		g.Expect(first).To(HaveLen(min(len(hit), f.Concurrent)))
		f.finish()
		f.expectComplete()
	})
}

func TestABadChangeThatComesBackGetsNoFurther(t *testing.T) {
	forEachSeed(t, func(f *fleet) {
		f.change("bad")
		f.finish()
		f.Closed = "soaking"
		f.change("good")
		f.step()
		f.Closed = ""
		f.change("bad")
		f.Failures, f.Concurrent = 0, 1
		hit := f.having("bad")
		f.finish()
		NewWithT(f.T).Expect(f.having("bad")).To(Equal(hit))
	})
}

func TestABadCorrectionStopsEvenAmongThoseThatHaveFailed(t *testing.T) {
	forEachSeed(t, func(f *fleet) {
		f.Concurrent, f.Failures = len(f.clusters), 0
		f.change("bad")
		f.finish()
		f.Concurrent = 1
		f.change("bad too")
		f.finish()
		NewWithT(f.T).Expect(f.having("bad too")).To(HaveLen(1))
		f.change("good")
		f.finish()
		f.expectComplete()
	})
}

func TestAnUnreachableTargetIsPassedOverAndCatchesUp(t *testing.T) {
	forEachSeed(t, func(f *fleet) {
		dead := f.clusters[f.dice.IntN(len(f.clusters))]
		dead.down = true
		f.change("best")
		f.finish()
		NewWithT(f.T).Expect(f.having("good")).To(ConsistOf(dead.name))
		dead.down = false
		f.finish()
		f.expectComplete()
	})
}

func TestATimeoutIsNeverShortAndDoesNotRunWhileTheChangeIsHeld(t *testing.T) {
	g := NewWithT(t)
	r := Request{Limits: Limits{Concurrent: 1, Timeout: timeout}, Now: time.Unix(1e9, 1), Targets: []Target{{Name: "eu", Wants: "red", Behind: true, Unhealthy: "web"}}}
	after := func(pause time.Duration, held bool) v1alpha1.RolloutState {
		r.Now, r.Targets[0].Held = r.Now.Add(pause), held
		r.Last, _ = Advance(r)
		return r.Last[0].State
	}
	g.Expect(after(0, false)).To(Equal(v1alpha1.TargetUpdating))
	g.Expect(after(time.Hour, true)).To(Equal(v1alpha1.TargetUpdating))
	g.Expect(after(time.Hour, false)).To(Equal(v1alpha1.TargetUpdating))
	g.Expect(after(timeout-time.Nanosecond, false)).To(Equal(v1alpha1.TargetUpdating))
	g.Expect(after(time.Second, false)).To(Equal(v1alpha1.TargetFailed))
}

func TestSharesAreRoundedDown(t *testing.T) {
	g := NewWithT(t)
	limits := func(concurrent, failures string) (Limits, error) {
		return LimitsOf(&v1alpha1.RolloutPolicy{MaxConcurrent: new(intstr.Parse(concurrent)), MaxFailures: new(intstr.Parse(failures))}, 19)
	}
	g.Expect(limits("20%", "10%")).To(Equal(Limits{Concurrent: 3, Failures: 1}))
	g.Expect(limits("1%", "1%")).To(Equal(Limits{Concurrent: 1}))
	g.Expect(limits("some", "0")).Error().To(MatchError(ContainSubstring("maxConcurrent")))
	g.Expect(limits("1", "-1")).Error().To(MatchError(ContainSubstring("maxFailures")))
}
