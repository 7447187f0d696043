package ship

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"syncset.dev/syncset/api/v1alpha1"
)

func TestASelectorMatchesWhatKubectlsWould(t *testing.T) {
	for _, text := range []string{"env=prod", "env==prod,canary", "env!=prod", "env in (prod,test)", "env notin (test)", "!canary", "env=prod,env=test", "env="} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			to, err := ParseSelector(text)
			g.Expect(err).NotTo(HaveOccurred())
			got, err := metav1.LabelSelectorAsSelector(&to.selector)
			g.Expect(err).NotTo(HaveOccurred())
			want, _ := labels.Parse(text)
			for _, target := range []labels.Set{{}, {"env": ""}, {"env": "prod"}, {"env": "test"}, {"env": "prod", "canary": "a"}} {
				g.Expect(got.Matches(target)).To(Equal(want.Matches(target)), "for %v", target)
			}
		})
	}
}

func TestOnlyAnUneditedSelectorIsOursToSet(t *testing.T) {
	to, _ := ParseSelector("env=prod")
	for want, edit := range map[string]func(*v1alpha1.SyncSet){
		"was not made by":          func(s *v1alpha1.SyncSet) { s.Annotations = nil },
		"does not name the Bundle": func(s *v1alpha1.SyncSet) { s.Spec.Bundles = nil },
		"is being deleted":         func(s *v1alpha1.SyncSet) { s.DeletionTimestamp = new(metav1.Now()) },
		"were edited by hand":      func(s *v1alpha1.SyncSet) { s.Spec.Placements[0].Count = 1 },
		"edited by hand; leave":    func(s *v1alpha1.SyncSet) { s.Spec.Placements[0].TargetSelector = metav1.LabelSelector{} },
	} {
		set := to.SyncSet("shop", nil)
		NewWithT(t).Expect(checkOwn(set)).To(Succeed())
		edit(set)
		NewWithT(t).Expect(checkOwn(set)).To(MatchError(ContainSubstring(want)))
	}
}

func TestContentIsSwitchedWithOnlyTheTargetsThatStay(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		version  int
		writes   []string
	}{
		"other targets":    {"env=test", "region=eu", 2, []string{"env=test,region=eu", "switch", "region=eu"}},
		"more targets":     {"env=test", "all", 2, []string{"switch", "all"}},
		"fewer targets":    {"all", "env=test", 2, []string{"env=test", "switch"}},
		"the same targets": {"env=test", "env=test", 2, []string{"switch"}},
		"the same content": {"env=test", "region=eu", 1, []string{"region=eu"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			ship := func(version int, text string) (Outcome, error) {
				to, err := ParseSelector(text)
				s.Expect(err).NotTo(HaveOccurred())
				return s.Ship(t.Context(), "shop", s.version(version), to)
			}
			s.Expect(ship(1, c.from)).To(Equal(Outcome{Revision: 1, Made: true, Placed: true}))
			var writes []string
			s.Client = interceptor.NewClient(s.Client.(client.WithWatch), interceptor.Funcs{
				Patch: func(ctx context.Context, hub client.WithWatch, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
					switch obj := obj.(type) {
					case *v1alpha1.SyncSet:
						writes = append(writes, obj.Annotations[annotationTo])
					case *v1alpha1.Bundle:
						writes = append(writes, "switch")
					}
					return hub.Patch(ctx, obj, patch, options...)
				},
			})

			s.Expect(ship(c.version, c.to)).To(HaveField("Placed", c.from != c.to))
			s.Expect(writes).To(Equal(c.writes))
		})
	}
}
