package ship

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/parts"
)

// shop is a hub with one Bundle.
type shop struct {
	Hub
	*WithT
	t *testing.T
}

func newShop(t *testing.T) shop {
	return shop{Hub{fake.NewClientBuilder().WithScheme(kube.Scheme).Build()}, NewWithT(t), t}
}

func (s shop) version(n int) Content {
	content := contentOf(s, fmt.Sprintf("%sdata: {version: v%d}", settings, n))
	content.Namespace = fmt.Sprint("namespace-", n)
	return content
}

func (s shop) apply(content Content) (Outcome, error) {
	return s.Switch(s.t.Context(), "shop", content, func() error { return nil })
}

func (s shop) live() *v1alpha1.Bundle {
	obj, err := s.Bundle(s.t.Context(), "shop")
	s.Expect(err).NotTo(HaveOccurred())
	return obj
}

func (s shop) lose(content Content) {
	s.Expect(s.Client.Delete(s.t.Context(), parts.Secret("shop", content.Parts[0], nil))).To(Succeed())
}

func TestTheSameContentOnlyRepairs(t *testing.T) {
	s := newShop(t)
	content := s.version(1)
	s.Expect(s.apply(content)).To(Equal(Outcome{Revision: 1, Made: true}))
	before := s.live()

	content.Reason = "again"
	s.Expect(s.apply(content)).To(Equal(Outcome{Revision: 1}))
	s.lose(content)
	s.Expect(s.apply(content)).To(Equal(Outcome{Revision: 1, Repaired: true}))

	s.Expect(s.live()).To(Equal(before))
	s.Expect(s.store().Release(t.Context(), before)).NotTo(BeNil())
}

func TestARevisionThatIsMadeMeanwhileIsKept(t *testing.T) {
	s := newShop(t)
	rivals := []Content{s.version(1), s.version(2)}
	outcome, err := s.Switch(t.Context(), "shop", s.version(3), func() (err error) {
		if len(rivals) > 0 {
			_, err = s.apply(rivals[0])
			rivals = rivals[1:]
		}
		return err
	})
	s.Expect(outcome, err).To(Equal(Outcome{Revision: 3, Made: true}))
	s.Expect(s.live().Spec.History).To(HaveLen(3))
}

func TestABundleThatIsBeingDeletedIsRefused(t *testing.T) {
	s := newShop(t)
	s.Expect(s.apply(s.version(1))).NotTo(BeZero())
	s.Expect(s.Client.Delete(t.Context(), s.live())).To(Succeed())
	s.Expect(s.apply(s.version(2))).Error().To(MatchError(ContainSubstring("is being deleted")))
}

func TestEarlierContentComesWithItsNamespace(t *testing.T) {
	s := newShop(t)
	earlier := func(revision int64) (Content, error) {
		content, _, err := s.Earlier(t.Context(), s.live(), revision)
		return content, err
	}
	s.Expect(s.apply(s.version(1))).NotTo(BeZero())
	s.Expect(earlier(0)).Error().To(MatchError(ContainSubstring("no revision before")))
	for n := 2; n <= 12; n++ {
		s.Expect(s.apply(s.version(n))).NotTo(BeZero())
	}
	s.lose(s.version(4))

	s.Expect(s.live().Annotations).To(HaveLen(bundle.KeptRevisions))
	s.Expect(NamespaceOf(s.live())).To(Equal("namespace-12"))
	s.Expect(earlier(0)).To(Equal(s.version(11)))
	s.Expect(earlier(2)).Error().To(MatchError(HaveSuffix("keeps: 3, 4, 5, 6, 7, 8, 9, 10, 11, 12")))
	s.Expect(earlier(4)).Error().To(MatchError(MatchRegexp("^revision 4 of Bundle shop cannot be read.*choose another")))
}
