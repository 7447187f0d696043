package controllers

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

func TestOnlyAnEditOfWhatACrowdSharesIsPutOff(t *testing.T) {
	own, needed := &plan.Rule{}, &plan.Rule{Passive: true}
	output := func(name string, rule *plan.Rule) plan.Output {
		return plan.Output{Target: "eu", Manifest: &plan.Manifest{ID: statetest.Source(name).ID, Rule: rule}}
	}
	reader := func(name string) *plan.Plan {
		return &plan.Plan{Outputs: []plan.Output{output("shared", needed), output(name+"-settings", needed), output(name, own)}}
	}
	edit := func(outputs ...int) func(*plan.Plan) {
		return func(p *plan.Plan) {
			for _, i := range outputs {
				p.Outputs[i].Entry = &inventory.Entry{}
			}
		}
	}
	for name, tc := range map[string]struct {
		readers int
		change  func(*plan.Plan)
		putOff  bool
	}{
		"the shared object":           {state.Crowd, edit(0), true},
		"one that a few share":        {state.Crowd - 1, edit(0), false},
		"and one that it needs alone": {state.Crowd, edit(0, 1), false},
		"and its own copy":            {state.Crowd, edit(0, 2), false},
		"and its generation":          {state.Crowd, func(p *plan.Plan) { edit(0)(p); p.Generation++ }, false},
		"another target":              {state.Crowd, func(p *plan.Plan) { p.Outputs[0].Target = "us" }, false},
		"a lost output":               {state.Crowd, func(p *plan.Plan) { p.Outputs = p.Outputs[1:] }, false},
		"no output":                   {state.Crowd, edit(), false},
	} {
		h := &hub{plans: state.NewPlans()}
		for i := range tc.readers {
			h.plans.Set(statetest.Source(fmt.Sprint("web-", i)), reader(fmt.Sprint("web-", i)))
		}
		now := reader("web-0")
		tc.change(now)
		putOff := h.sharingDelay(reader("web-0"), now) > 0
		NewWithT(t).Expect(putOff).To(Equal(tc.putOff), name)
	}
}
