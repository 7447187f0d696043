package overview_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
	"syncset.dev/syncset/internal/cli/overview/overviewtest"
	"syncset.dev/syncset/internal/core/plan"
)

func TestTreeOfASourceWithoutAView(t *testing.T) {
	source := plan.NewObject(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": "a", "name": "b"},
	}})
	reads := plan.World{Read: func(plan.Key) (*plan.Object, error) { return source, nil }}
	spoil := func(object string, health v1alpha1.Health) func(*overviewtest.Hub) {
		return func(h *overviewtest.Hub) { h.Spoil("shop", "eu", object, health, "why") }
	}
	for name, c := range map[string]struct {
		change func(*overviewtest.Hub)
		want   v1alpha1.Health
	}{
		"all are healthy":           {func(*overviewtest.Hub) {}, v1alpha1.Healthy},
		"it is a problem":           {spoil("ConfigMap a/b-copy", v1alpha1.Conflict), v1alpha1.Conflict},
		"another is the problem":    {spoil("ConfigMap a/other", v1alpha1.Failed), v1alpha1.Healthy},
		"some copy is on its way":   {spoil("", v1alpha1.Progressing), overview.Unknown},
		"it may be new to a cordon": {func(h *overviewtest.Hub) { h.SyncTargets["eu"].Spec.Unschedulable = true }, overview.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), overviewtest.New("eu").Place("shop", 2, "eu")
			h.SyncSets["shop"].Spec = v1alpha1.SyncSetSpec{
				Resources:  []v1alpha1.Resource{{Kind: v1alpha1.Kind{APIVersion: "v1", Kind: "ConfigMap"}, Naming: v1alpha1.Naming{Name: `object.metadata.name + "-copy"`}}},
				Placements: []v1alpha1.Placement{{Name: "all"}},
			}
			c.change(h)
			tree, err := overview.TreeOf(source.Source, h.Hub(), nil, reads, time.Now())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(tree.SyncSets).To(ConsistOf(HaveField("Copies", ConsistOf(SatisfyAll(
				HaveField("Object", "ConfigMap a/b-copy"), HaveField("Health", c.want),
			)))))
		})
	}
}
