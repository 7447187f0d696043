package problem_test

import (
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/problem"
)

var taken = problem.New("NameTaken", "%s exists", "web").WithHint("delete %s", "it")

func TestTheTextEndsInTheHint(t *testing.T) {
	g := NewWithT(t)
	g.Expect(taken.Error()).To(Equal("web exists; delete it"))
	g.Expect(problem.New("Slow", "it is slow").Error()).To(Equal("it is slow"))
	g.Expect(problem.Recall("NameTaken", taken.Error(), taken.Hint)).To(Equal(taken))
	g.Expect(problem.Recall("Slow", "slow; use less", "")).To(Equal(problem.New("Slow", "slow; use less")))
}

func TestOf(t *testing.T) {
	for name, tc := range map[string]struct {
		err  error
		want problem.Problem
	}{
		"no error":                    {},
		"a plain error":               {errors.New("slow; use less"), problem.New("Other", "slow; use less")},
		"a problem":                   {taken.Public(), taken.Public()},
		"a wrapped one":               {fmt.Errorf("eu: %w", taken.Summarized("ask")), taken.Summarized("ask").Within("eu: ")},
		"one without a reason":        {problem.New("", "slow"), problem.New("Other", "slow")},
		"one that other words follow": {fmt.Errorf("%w at 10.0.0.1", taken.Public()), problem.New("Other", "web exists; delete it at 10.0.0.1")},
	} {
		t.Run(name, func(t *testing.T) {
			got := problem.Of("Other", tc.err)
			NewWithT(t).Expect(got).To(And(Equal(tc.want), WithTransform(problem.Problem.IsZero, Equal(tc.err == nil))))
		})
	}
}

func TestATenantReadsOnlyWhatIsMeantForIt(t *testing.T) {
	g := NewWithT(t)
	g.Expect(taken.Within("eu: ").ForTenant()).To(BeEmpty())
	g.Expect(taken.Public().Within("eu: ").ForTenant()).To(Equal("eu: web exists; delete it"))
	g.Expect(taken.Public().Summarized("ask the provider").Within("eu: ").ForTenant()).To(Equal("eu: ask the provider"))
}
