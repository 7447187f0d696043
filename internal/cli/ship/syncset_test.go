package ship

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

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
