package order

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/watch"
)

const elsewhere = `bundles: [{name: addon}], placements: [{name: us, targetSelector: {matchLabels: {region: us}}}]`

var web = statetest.Web

// dependent has the SyncSet shop, whose source web is not synced yet, after app, whose operator is healthy.
func dependent(t *testing.T) *fixture {
	f := setUp(t)
	f.revise(member{kind: "operator"})
	f.steps()
	f.SetSyncSet("shop", statetest.App+"dependsOn: [{name: app}]")
	f.Edit("blue", web)
	return f
}

func TestAChangeWaitsUntilItsDependencyIsKnownToBeHealthy(t *testing.T) {
	for want, change := range map[string]func(*fixture){
		"operator is Degraded": func(f *fixture) {
			statetest.Change(f.eu.Results.Table, f.sources["operator"].ID, func(r *state.Result) { r.Health = v1alpha1.Degraded })
		},
		"operator is Progressing":       func(f *fixture) { f.revise(member{kind: "operator"}) },
		"it has nothing on this target": func(f *fixture) { f.Release("app", elsewhere) },
		"it is not Ready":               func(f *fixture) { f.Release("app", statetest.Invalid) },
		"it is being planned":           func(f *fixture) { f.Plans.Deferred.Set(web, state.Deferral{Sets: []string{"app"}}) },
	} {
		t.Run(want, func(t *testing.T) {
			f := dependent(t)
			change(f)
			a := f.Attempt("eu", web)
			f.Expect(statetest.Describe(f.Admit(f.gate, a, f.eu.Rendered(web.ID)))).To(Equal("blue, held: AwaitingTurn"))
			a.Say(v1alpha1.Held, unanswered)
			a.Record()
			f.answer()

			hold := f.Admit(f.gate, f.Attempt("eu", web), f.eu.Rendered(web.ID)).Hold
			f.Expect(hold.Message).To(SatisfyAll(HavePrefix("waiting for SyncSet app"), HaveSuffix(want)))
			f.Expect(hold.ForTenant()).NotTo(ContainSubstring("operator"))
		})
	}
}

func TestADependencyLeavesAfterItsDependentsButIsUpgradedUnderThem(t *testing.T) {
	f := dependent(t)
	f.Expect(f.step()).To(ConsistOf("web"))
	operator := f.sources["operator"]
	f.revise(member{kind: "service"})
	f.Expect(f.removal(operator).Action).To(Equal(prune.Delete))

	f.Release("app", elsewhere)
	f.Expect(f.removal(operator)).To(SatisfyAll(HaveField("Action", prune.Hold), HaveField("Why.Reason", "AwaitingDependent")))

	f.eu.Copies.Objects.Delete(web.ID)
	statetest.SetWatches(f.eu.Copies.States, watch.State{Err: statetest.ErrDown})
	f.Expect(f.removal(operator).Action).To(Equal(prune.Hold), "while the dependent's copies cannot be seen")

	statetest.Watch(f.eu.Copies.States, statetest.ConfigMap)
	f.Expect(f.removal(operator).Action).To(Equal(prune.Delete))
}

func TestAChangeDoesNotWaitForWhatIsOutsideTheTargetsNamespaces(t *testing.T) {
	f := dependent(t)
	operator := f.sources["operator"].ID
	statetest.Change(f.eu.Results.Table, operator, func(r *state.Result) { r.Health = v1alpha1.Held })
	l := &look{Judge: &Judge{Cluster: f.eu, Rules: f.Rules, Plans: f.Plans}}
	f.Expect(l.unhealthy("app")).To(ContainSubstring("operator is Held"))

	obj := f.eu.Target().DeepCopy()
	obj.Spec.Namespaces = []string{"elsewhere"}
	f.Rules.Targets.Set("eu", plan.NewTarget(obj))
	f.Expect(l.unhealthy("app")).To(BeEmpty())
}
