package state_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
)

func TestTargetsShareOnlyWhatTheyHaveAlike(t *testing.T) {
	g, web := NewWithT(t), statetest.Web
	h := statetest.New(t, "ap", "eu", "us")
	h.SetSyncSet("app", statetest.App)
	h.Edit("blue", web)
	desired := map[string]*plan.Item{}
	for _, name := range []string{"ap", "eu", "us"} {
		a := h.Attempt(name, web)
		item := a.Rendered(web.ID)
		if a.Memory.UID = types.UID(name); name == "us" {
			item, a.Memory.Warned = state.Held(item, problem.New("Closed", "closed")), "closed"
		}
		a.Desire(item)
		a.LeaveOpen()
		a.Record()
		desired[name], _ = a.Desired.Get(web.ID)
	}

	g.Expect(desired["eu"]).To(BeIdenticalTo(desired["ap"]))
	g.Expect(desired["eu"].Hold).To(BeZero())
	g.Expect(desired["us"].Hold.Reason).To(Equal("Closed"))
	for name, warned := range map[string]string{"ap": "", "eu": "", "us": "closed"} {
		g.Expect(h.Attempt(name, web).Memory).To(And(HaveField("UID", types.UID(name)), HaveField("Warned", warned)))
	}
}
