package overview_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
	"syncset.dev/syncset/internal/cli/overview/overviewtest"
	"syncset.dev/syncset/internal/core/bundle"
)

// awaitedShop is a hub whose Bundle shop is healthy on eu.
type awaitedShop struct {
	*overviewtest.Hub
	set    *v1alpha1.SyncSet
	bundle *v1alpha1.Bundle
}

func newAwaitedShop() awaitedShop {
	h := overviewtest.New("eu", "us").Place("shop", 3, "eu")
	s := awaitedShop{h, h.SyncSets["shop"], &v1alpha1.Bundle{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}}
	s.set.Spec = v1alpha1.SyncSetSpec{Bundles: []v1alpha1.BundleRef{{Name: "shop"}}, Placements: []v1alpha1.Placement{{}}}
	s.bundle.Spec.Digest = "a"
	s.bundle.Status = v1alpha1.BundleStatus{Conditions: overviewtest.Ready("Healthy", ""), Targets: s.set.Status.DeepCopy().Targets}
	return s
}

func (s awaitedShop) reached(digest string) (overview.Readiness, []overview.Readiness, error) {
	hub := s.Hub.Hub()
	hub.Bundles = []*v1alpha1.Bundle{s.bundle}
	return overview.Revision{Bundle: "shop", Digest: digest}.Reached(hub)
}

func (s awaitedShop) reports(reason, hint string) {
	s.set.Status.Conditions, s.set.Status.Hints = overviewtest.Ready(reason, ""), map[string]string{v1alpha1.ConditionReady: hint}
}

func (s awaitedShop) mix() { s.set.Spec.Resources = []v1alpha1.Resource{{}} }

func TestABundlesStatusCountsOnlyWhereItsSyncSetsBearItOut(t *testing.T) {
	for name, c := range map[string]struct {
		edit   func(awaitedShop)
		reason string
		stuck  bool
	}{
		"all is current":               {func(awaitedShop) {}, "Healthy", false},
		"new content":                  {func(s awaitedShop) { s.bundle.Generation++ }, "Pending", false},
		"a new selector":               {func(s awaitedShop) { s.set.Generation++ }, "Pending", false},
		"a new selector under way":     {func(s awaitedShop) { s.reports("Progressing", "") }, "Progressing", false},
		"a target that it lacks":       {func(s awaitedShop) { s.Place("shop", 3, "us") }, "Pending", false},
		"another source has failed":    {func(s awaitedShop) { s.mix(); s.reports("Failed", "") }, "Healthy", false},
		"that, and a new target":       {func(s awaitedShop) { s.mix(); s.Place("shop", 3, "us"); s.reports("Failed", "") }, "Pending", false},
		"it was unused until now":      {func(s awaitedShop) { s.bundle.Status.Conditions = overviewtest.Ready("Unused", "") }, "Pending", false},
		"its parts were just repaired": {func(s awaitedShop) { s.reports("InvalidSpec", bundle.Corrupt("shop", "").Hint) }, "Pending", false},
		"another Bundle is corrupt":    {func(s awaitedShop) { s.reports("InvalidSpec", bundle.Corrupt("other", "").Hint) }, "InvalidSpec", true},
		"no SyncSet names it":          {func(s awaitedShop) { s.set.Spec.Bundles = nil }, "Unused", true},
		"no target matches": {func(s awaitedShop) {
			s.set.Spec.Placements[0].TargetSelector.MatchLabels = map[string]string{"env": "prdo"}
		}, "NoTarget", true},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newAwaitedShop()
			c.edit(s)
			state, _, err := s.reached("a")
			g.Expect(state, err).To(SatisfyAll(HaveField("Reason", c.reason), HaveField("Ready", c.reason == "Healthy"), HaveField("Stuck()", c.stuck)))
		})
	}
}

func TestARevisionTellsOfTargetsHoldsAndRivals(t *testing.T) {
	g, s := NewWithT(t), newAwaitedShop()
	s.Hold("shop", "eu", "ConfigMap shop/old")

	_, details, err := s.reached("")
	g.Expect(details, err).To(HaveExactElements(HaveField("Name", "bundle/shop on eu"), HaveField("Message", ContainSubstring("syncset prune eu --syncset shop"))))
	_, _, err = s.reached("b")
	g.Expect(err).To(MatchError(ContainSubstring("other content meanwhile")))
}
