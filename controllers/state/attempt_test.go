package state_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
)

func TestOnlyARemovalThatIsUnderWayKeepsTheStepsThatItHasPassed(t *testing.T) {
	for name, tc := range map[string]struct {
		health       v1alpha1.Health
		unsure, kept bool
	}{
		"its next turn is being worked out": {v1alpha1.Held, true, true},
		"it is tried again":                 {v1alpha1.Progressing, false, true},
		"it is held":                        {v1alpha1.Held, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			a, step := statetest.New(t, "eu").Attempt("eu", statetest.Web), state.RolloutStep{Leaving: "eu"}
			a.Result.Health, a.Unsure, a.Result.Passed = tc.health, tc.unsure, []state.RolloutStep{step}

			a.Record()

			NewWithT(t).Expect(a.Results.Past.Has(step)).To(Equal(tc.kept))
		})
	}
}
