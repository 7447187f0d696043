package window

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

const (
	nightly = `windows: [{schedule: "0 2 * * *", duration: 3h}]`
	invalid = `windows: [{schedule: "0 2 * * *", duration: 3h, timeZone: Mars/Olympus}]`
)

var opening = time.Date(2026, 1, 5, 2, 0, 0, 0, time.UTC)

func gateAt(sinceOpening time.Duration) *Gate {
	return &Gate{Now: func() time.Time { return opening.Add(sinceOpening) }}
}

type reminders struct {
	loop.Loop[inventory.ID]
	delays []time.Duration
}

func (r *reminders) Remind(_ inventory.ID, delay time.Duration) { r.delays = append(r.delays, delay) }

func TestOnlyAChangeWaitsForAWindow(t *testing.T) {
	for name, tc := range map[string]struct {
		target, has, want string
		at                time.Duration
	}{
		"no windows":      {"", "blue", "red", -time.Hour},
		"an open window":  {nightly, "blue", "red", 0},
		"a change":        {nightly, "blue", "red, held: OutsideWindows", -time.Hour},
		"a first copy":    {nightly, "", "red, held: OutsideWindows", 3 * time.Hour},
		"a repair":        {nightly, "red", "red", -time.Hour},
		"invalid windows": {invalid, "blue", "red, held: InvalidSpec", 0},
	} {
		t.Run(name, func(t *testing.T) {
			g, h, web := NewWithT(t), statetest.New(t, "eu"), statetest.Web
			h.SetSyncSet("app", statetest.App)
			if h.SetTarget("eu", tc.target); tc.has != "" {
				h.Edit(tc.has, web)
				h.Sync("eu", web)
			}
			h.Edit("red", web)

			item := h.Admit(gateAt(tc.at), h.Attempt("eu", web), h.On("eu").Rendered(web.ID))

			g.Expect(statetest.Describe(item)).To(Equal(tc.want))
			g.Expect(item.Waiting).To(Equal(!item.Hold.IsZero()), "the copy is repaired meanwhile")
		})
	}
}

func TestAChangeSaysUntilWhenItWaitsAndComesBack(t *testing.T) {
	g, h, web, queue := NewWithT(t), statetest.New(t, "eu"), statetest.Web, &reminders{}
	h.SetSyncSet("app", statetest.App)
	h.SetTarget("eu", nightly)
	h.Edit("red", web)
	h.On("eu").Queue = queue

	for _, at := range []time.Duration{-time.Hour, -time.Minute} {
		a := h.Attempt("eu", web)
		merged := h.Admit(gateAt(at), a, state.ItemOf(h.On("eu").Rendered(web.ID).Entry))
		g.Expect(merged.Hold.ForTenant()).To(HaveSuffix("until 2026-01-05T02:00:00Z"))
		g.Expect(a.Result.Until).To(BeTemporally("==", opening))
	}
	g.Expect(queue.delays).To(Equal([]time.Duration{10 * time.Minute, time.Minute}))
}

func TestARemovalWaitsForAWindow(t *testing.T) {
	for name, tc := range map[string]struct {
		target         string
		at             time.Duration
		evidence       prune.Case
		deleted, waits bool
		action         prune.Action
	}{
		"a deletion":           {target: nightly, at: -1, action: prune.Delete, waits: true},
		"a release":            {target: nightly, at: -1, action: prune.Release, waits: true},
		"a merged one":         {target: nightly, at: -1, action: prune.Delete, evidence: prune.Case{Withdrawn: true}, waits: true},
		"invalid windows":      {target: invalid, action: prune.Delete, waits: true},
		"an open window":       {target: nightly, action: prune.Delete},
		"a confirmation":       {target: nightly, at: -1, action: prune.NeedsConfirmation},
		"a proposal":           {target: nightly, at: -1, action: prune.Delete, evidence: prune.Case{Reviewed: true}},
		"orphaning":            {target: nightly, at: -1, action: prune.Release, evidence: prune.Case{Owners: []prune.Owner{{Orphaned: true}}}},
		"a deleted SyncTarget": {target: invalid, action: prune.Delete, deleted: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), statetest.New(t, "eu")
			if obj := h.SetTarget("eu", tc.target).DeepCopy(); tc.deleted {
				obj.DeletionTimestamp = new(metav1.Now())
				h.Rules.Targets.Set("eu", plan.NewTarget(obj))
			}

			d := gateAt(tc.at).AdmitRemoval(h.Attempt("eu", statetest.Web), nil, tc.evidence, prune.Decision{Action: tc.action})

			if g.Expect(d.Waiting).To(Equal(tc.waits)); tc.waits {
				tc.action = prune.Hold
			}
			g.Expect(d.Action).To(Equal(tc.action))
		})
	}
}
