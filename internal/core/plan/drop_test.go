package plan_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
)

func TestWhyAPlanLosesOutputs(t *testing.T) {
	const (
		selected = configMaps + `source: {selector: {matchLabels: {sync: "on"}}}, `
		inEU     = `placements: [{name: eu, targetSelector: {matchLabels: {region: eu}}}], `
		inUS     = `placements: [{name: us, targetSelector: {matchLabels: {region: us}}}], `
		on, off  = `labels: {sync: "on"}`, `labels: {sync: "off"}`
	)
	type causes = map[string]prune.Cause
	for name, tc := range map[string]struct {
		before, after, source string
		want                  causes
	}{
		"nothing changes":           {selected + inUS, selected + inUS, on, causes{}},
		"the source is edited":      {selected + inUS, selected + inUS, off, causes{"us-1": prune.Requested}},
		"the SyncSet is edited":     {selected + inUS, configMaps + inUS + `source: {namespaces: [blog]}`, on, causes{"us-1": prune.Deselected}},
		"both are":                  {selected + inUS, configMaps + inUS + `source: {namespaces: [blog]}`, off, causes{"us-1": prune.Deselected}},
		"others had it anyway":      {selected + everywhere, selected + inEU, on, causes{"us-1": prune.Deselected}},
		"others get it instead":     {selected + inUS, selected + inEU, on, causes{"us-1": prune.Replaced}},
		"it gets another namespace": {selected + inUS, selected + inUS + `transforms: [{namespace: other}]`, on, causes{"us-1": prune.Replaced}},
	} {
		t.Run(name, func(t *testing.T) {
			before, after, source := newHub(t, tc.before), newHub(t, tc.after), web(t, on)
			var inputs plan.Inputs
			before.World = before.Recording(plan.KeyOf(source).Source, &inputs)
			old, now := before.plan(source), after.plan(web(t, tc.source))

			_, lost := plan.Changes(old, now, func() *plan.Plan {
				after.World = after.Undoing(inputs)
				return after.plan(web(t, tc.source))
			})

			got := causes{}
			for _, drop := range lost {
				got[drop.Target] = drop.Cause
			}
			NewWithT(t).Expect(got).To(Equal(tc.want))
		})
	}
}
