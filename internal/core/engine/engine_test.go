package engine_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

func configMap(namespace, name string) inventory.ID {
	return inventory.ID{Kind: "ConfigMap", Namespace: namespace, Name: name}
}

func syncSet(name string) *v1alpha1.SyncSet {
	return &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.SyncSetSpec{
		Resources:  []v1alpha1.Resource{{Kind: v1alpha1.Kind{APIVersion: "v1", Kind: "ConfigMap"}}},
		Placements: []v1alpha1.Placement{{Name: "all"}},
	}}
}

func TestWorldAt(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1e9, 0)
	older := syncSet("b")
	younger := syncSet("a")
	younger.CreationTimestamp = metav1.NewTime(now)
	us := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "us"}, Spec: v1alpha1.SyncTargetSpec{EvictAfter: new(metav1.NewTime(now))}}
	eu := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "eu"}}
	eu.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, LastTransitionTime: metav1.NewTime(now.Add(-time.Minute))}}
	choice := &v1alpha1.SyncChoice{Spec: v1alpha1.SyncChoiceSpec{SyncSet: "a", Placement: "all"}, Status: v1alpha1.SyncChoiceStatus{Targets: []string{"us"}}}

	w := engine.WorldAt(now, plan.World{}, engine.Hub{
		SyncSets: []*v1alpha1.SyncSet{younger, older}, SyncTargets: []*v1alpha1.SyncTarget{us, eu}, Choices: []*v1alpha1.SyncChoice{choice},
	})

	g.Expect(w.Sets).To(HaveExactElements(HaveField("Name", "b"), HaveField("Name", "a")))
	g.Expect(w.Targets).To(HaveExactElements(HaveField("Down", time.Minute), HaveField("Draining", true)))
	g.Expect(w.Chosen(plan.Group{Set: "a", Placement: "all"})).To(Equal(&choice.Status))
	g.Expect(w.Chosen(plan.Group{Set: "b", Placement: "all"})).To(BeNil())
}

func TestWorldAtFailsOverOnlyWhereTheControllerDoes(t *testing.T) {
	for reason, agent := range map[string]*v1alpha1.Agent{"InvalidSpec": nil, plan.ReasonAgentsOff: nil, plan.ReasonUnverified: nil, "Unreachable": {}} {
		eu := &v1alpha1.SyncTarget{Spec: v1alpha1.SyncTargetSpec{Agent: agent}}
		eu.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason}}

		w := engine.WorldAt(time.Now(), plan.World{}, engine.Hub{SyncTargets: []*v1alpha1.SyncTarget{eu}})

		NewWithT(t).Expect(w.Targets[0].Down).To(BeZero(), reason)
	}
}

func TestWorldAtResolvesNames(t *testing.T) {
	g := NewWithT(t)
	readable, unreadable, dependent, orphan := syncSet("a"), syncSet("b"), syncSet("c"), syncSet("d")
	readable.Spec.Bundles, unreadable.Spec.Bundles = []v1alpha1.BundleRef{{Name: "addon"}}, []v1alpha1.BundleRef{{Name: "lost"}}
	dependent.Spec.DependsOn, orphan.Spec.DependsOn = []v1alpha1.SyncSetRef{{Name: "b"}}, []v1alpha1.SyncSetRef{{Name: "z"}}
	addon := &bundle.Release{Name: "addon"}

	w := engine.WorldAt(time.Now(), plan.World{}, engine.Hub{
		SyncSets: []*v1alpha1.SyncSet{readable, unreadable, dependent, orphan},
		Release: func(name string) (*bundle.Release, error) {
			if name != addon.Name {
				return nil, bundle.Missing(name)
			}
			return addon, nil
		},
	})

	g.Expect(w.Sets[0].Release("addon"), w.Sets[0].Err).To(BeIdenticalTo(addon))
	g.Expect(w.Sets[1].Err).To(MatchError(ContainSubstring("there is no Bundle lost")))
	g.Expect(w.Sets[2].Err).NotTo(HaveOccurred())
	g.Expect(w.Sets[3].Err).To(MatchError(ContainSubstring("there is no SyncSet z")))
}

func TestExisting(t *testing.T) {
	wanted, early, related, elsewhere := configMap("shop", "new"), configMap("shop", "early"), configMap("shop", "brought"), configMap("other", "early")
	rendered := func(id inventory.ID) *plan.Item {
		if id != related {
			return nil
		}
		return &plan.Item{Manifest: plan.Manifest{Rule: &plan.Rule{Passive: true}}}
	}
	for name, c := range map[string]struct {
		copies       []inventory.ID
		anyNamespace bool
		want         inventory.ID
		found        bool
	}{
		"no copy":                         {want: wanted},
		"one has the wanted name":         {copies: []inventory.ID{early, wanted}, want: wanted, found: true},
		"the first of the earlier names":  {copies: []inventory.ID{configMap("shop", "late"), related, early}, want: early, found: true},
		"another source's related object": {copies: []inventory.ID{related}, want: wanted},
		"another kind":                    {copies: []inventory.ID{{Kind: "Secret", Namespace: "shop", Name: "early"}}, want: wanted},
		"another namespace":               {copies: []inventory.ID{elsewhere}, want: wanted},
		"a namespace that is kept":        {copies: []inventory.ID{elsewhere}, anyNamespace: true, want: elsewhere, found: true},
	} {
		t.Run(name, func(t *testing.T) {
			id, found := engine.Existing(c.copies, wanted, c.anyNamespace, rendered)
			NewWithT(t).Expect([]any{id, found}).To(Equal([]any{c.want, c.found}))
		})
	}
}

// unwanted is a copy of SyncSet shop, and of one that is missing.
func unwanted(shop *v1alpha1.SyncSet, workspace string, leaving bool) engine.Unwanted {
	id := configMap("shop", "settings")
	return engine.Unwanted{
		Place: plan.Place{Target: "eu", ID: id}, Source: inventory.Source{Workspace: workspace, ID: id}, SyncSets: []string{"lost", "shop"},
		Set:     func(name string) (*plan.Set, bool) { return plan.Compile(shop), name == shop.Name },
		Leaving: func() bool { return leaving },
	}
}

func TestOwners(t *testing.T) {
	shop := syncSet("shop")
	shop.Generation = 2
	owners := unwanted(shop, "", false).Owners(func(*plan.Set) bool { return false }, func(*plan.Set) problem.Problem { return problem.Problem{} })
	NewWithT(t).Expect(owners).To(Equal([]prune.Owner{{Name: "lost", Missing: true}, {Name: "shop", Emptied: true}}))
}

func TestAnswer(t *testing.T) {
	invalid := []*plan.Set{{SyncSet: syncSet("broken"), Err: errors.New("a typo")}}
	wantedAgain := plan.Output{Target: "eu", Manifest: &plan.Manifest{ID: configMap("shop", "settings"), Entry: &inventory.Entry{}}}
	for name, c := range map[string]struct {
		plan                      plan.Plan
		sets                      []*plan.Set
		tenant                    string
		allowAnnotations, leaving bool
		unwatched                 *plan.Object
		unreadable                error
		want                      prune.Answer
		doubt                     string
	}{
		"the source is gone":                   {plan: plan.Plan{Gone: true}, want: prune.Answer{Gone: true}},
		"it is wanted again":                   {plan: plan.Plan{UID: "1", Outputs: []plan.Output{wantedAgain}}, doubt: prune.ErrBehind.Error()},
		"it is annotated":                      {plan: plan.Plan{UID: "1", Keep: true}, want: prune.Answer{Keep: true}},
		"a tenant has annotated it":            {plan: plan.Plan{UID: "1", Keep: true}, tenant: "alice"},
		"a tenant may annotate it":             {plan: plan.Plan{UID: "1", Keep: true}, tenant: "alice", allowAnnotations: true, want: prune.Answer{Keep: true}},
		"its kind is not selected":             {unwatched: &plan.Object{Keep: true}, want: prune.Answer{Keep: true}},
		"its kind cannot be read":              {unreadable: errors.New("no answer"), doubt: "no answer"},
		"an invalid set may want it":           {plan: plan.Plan{UID: "1"}, sets: invalid, doubt: "SyncSet broken is invalid"},
		"an invalid set cannot want the gone":  {sets: invalid},
		"an invalid set keeps no target alive": {plan: plan.Plan{UID: "1"}, sets: invalid, leaving: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, shop := NewWithT(t), syncSet("shop")
			shop.Spec.AllowAnnotations = c.allowAnnotations
			answer, err := unwanted(shop, c.tenant, c.leaving).Answer(&c.plan, c.sets, func() (*plan.Object, error) { return c.unwatched, c.unreadable })
			if c.doubt != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.doubt)))
				return
			}
			g.Expect(answer, err).To(Equal(c.want))
		})
	}
}
