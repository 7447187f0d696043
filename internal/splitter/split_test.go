package splitter

import (
	"context"
	"fmt"
	"maps"
	"math"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/coordinator"
)

const replicasPath = "/spec/replicas"

func fresh(name string, weight ...string) coordinator.View {
	view := coordinator.View{Target: name, State: v1alpha1.ViewPending, Health: v1alpha1.Progressing}
	for _, w := range weight {
		view.Labels = map[string]string{v1alpha1.LabelWeight: w}
	}
	return view
}

// running is a healthy copy that follows its share.
func running(view coordinator.View, share int64) coordinator.View {
	view.State, view.Health, view.Current = v1alpha1.ViewActive, v1alpha1.Healthy, true
	view.Last = &coordinator.Instruction{Patch: []coordinator.Operation{{Op: "add", Path: replicasPath, Value: share}}}
	return view
}

func starting(view coordinator.View) coordinator.View {
	view.Health = v1alpha1.Progressing
	return view
}

func leaving(view coordinator.View) coordinator.View {
	view.State = v1alpha1.ViewLeaving
	return view
}

func sharesOf(g Gomega, total int64, views []coordinator.View) map[string]int64 {
	instructions, err := split(total, replicasPath, views)
	g.Expect(err).NotTo(HaveOccurred())
	shares := map[string]int64{}
	for name, instruction := range instructions {
		shares[name] = lastShare(coordinator.View{Last: &instruction}, replicasPath)
	}
	return shares
}

func TestSplit(t *testing.T) {
	type views = []coordinator.View
	type shares = map[string]int64
	a, b, c, d := fresh("a"), fresh("b"), fresh("c"), fresh("d")
	for name, tt := range map[string]struct {
		total int64
		views views
		want  shares
	}{
		"11 over 4":                           {11, views{a, b, c, d}, shares{"a": 3, "b": 3, "c": 3, "d": 2}},
		"2 over 3":                            {2, views{a, b, c}, shares{"a": 1, "b": 1, "c": 0}},
		"none":                                {0, views{a, b}, shares{"a": 0, "b": 0}},
		"no target":                           {3, nil, shares{}},
		"by weight":                           {8, views{fresh("a", "3"), b, fresh("c", "0")}, shares{"a": 6, "b": 2, "c": 0}},
		"evenly if no target has any weight":  {4, views{fresh("a", "0"), fresh("b", "0")}, shares{"a": 2, "b": 2}},
		"a new share comes first":             {6, views{running(a, 6), b}, shares{"a": 6, "b": 3}},
		"the old one waits for its health":    {6, views{running(a, 6), starting(running(b, 3))}, shares{"a": 6, "b": 3}},
		"and then shrinks":                    {6, views{running(a, 6), running(b, 3)}, shares{"a": 3, "b": 3}},
		"also if a third cuts the new one":    {6, views{running(a, 6), starting(running(b, 3)), running(c, 2)}, shares{"a": 6, "b": 2, "c": 2}},
		"an old share that ails is relieved":  {6, views{starting(running(a, 6)), running(b, 3)}, shares{"a": 3, "b": 3}},
		"a leaving share waits for its heirs": {6, views{leaving(running(a, 3)), running(b, 3)}, shares{"a": 3, "b": 6}},
		"and then goes":                       {6, views{leaving(running(a, 3)), running(b, 6)}, shares{"b": 6}},
		"scaling down waits for nothing":      {2, views{starting(running(a, 3)), running(b, 3)}, shares{"a": 1, "b": 1}},
		"a leaving share with no heir stays":  {6, views{leaving(running(a, 6))}, shares{"a": 6}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(sharesOf(g, tt.total, tt.views)).To(Equal(tt.want))
		})
	}
}

func TestBadWeightsAreNamed(t *testing.T) {
	for _, weight := range []string{"", "heavy", "-1", "1.5", "1000001"} {
		_, err := split(1, replicasPath, []coordinator.View{fresh("eu", weight)})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("SyncTarget eu is no weight")), weight)
	}
}

func TestUnstatedReplicasAreOneInTotal(t *testing.T) {
	g := NewWithT(t)
	source := &unstructured.Unstructured{Object: map[string]any{"kind": "Deployment", "spec": map[string]any{}}}
	_, copies, err := coordinator.Try(t.Context(), func(ctx context.Context, r request) (coordinator.Instructions, error) {
		r.Resource.Group, r.Resource.Resource = "apps", "deployments"
		return splitter{}.decide(ctx, r)
	}, source, fresh("a"), fresh("b"))

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(copies["a"].Object["spec"]).To(HaveKeyWithValue("replicas", int64(1)))
	g.Expect(copies["b"].Object["spec"]).To(HaveKeyWithValue("replicas", int64(0)))
}

func drawViews(t *rapid.T) (views []coordinator.View, weights []float64) {
	for i, weight := range rapid.SliceOfN(rapid.IntRange(1, maxWeight), 1, 12).Draw(t, "weights") {
		views, weights = append(views, fresh(fmt.Sprint("t", i), strconv.Itoa(weight))), append(weights, float64(weight))
	}
	return views, weights
}

func sum[T int64 | float64](values ...T) (total T) {
	for _, v := range values {
		total += v
	}
	return total
}

func TestSharesSumToTheTotalAndFollowTheirWeights(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGomegaWithT(t)
		total := rapid.Int64Range(0, math.MaxInt32).Draw(t, "total")
		views, weights := drawViews(t)

		shares := sharesOf(g, total, views)

		var given int64
		for i, view := range views {
			g.Expect(math.Abs(float64(shares[view.Target]) - float64(total)*weights[i]/sum(weights...))).To(BeNumerically("<", 1))
			given, views[i] = given+shares[view.Target], running(view, shares[view.Target])
		}
		g.Expect(given).To(Equal(total))
		g.Expect(sharesOf(g, total, rapid.Permutation(views).Draw(t, "order"))).To(Equal(shares), "nothing has changed")
	})
}

func TestAHandoverNeverDipsAndEndsAsAFreshSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGomegaWithT(t)
		total := rapid.Int64Range(0, 100).Draw(t, "total")
		all, _ := drawViews(t)
		before, after := all[:rapid.IntRange(1, len(all)).Draw(t, "old")], all[rapid.IntRange(0, len(all)-1).Draw(t, "new"):]
		shares, want := sharesOf(g, total, before), sharesOf(g, total, after)

		for round := 0; !maps.Equal(shares, want); round++ {
			g.Expect(round).To(BeNumerically("<", 2), "one round grows, and one shrinks")
			var views []coordinator.View
			for _, view := range all {
				share, has := shares[view.Target]
				if has {
					view = running(view, share)
				}
				if _, stays := want[view.Target]; stays {
					views = append(views, view)
				} else if has {
					views = append(views, leaving(view))
				}
			}
			next := sharesOf(g, total, views)
			var ready int64
			for name, share := range next {
				ready += min(share, shares[name])
			}
			g.Expect(ready).To(BeNumerically(">=", total))
			shares = next
		}
	})
}
