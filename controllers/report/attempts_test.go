package report

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/inventory"
)

// writesUndoneAfter counts the writes of one status in 20 rounds, if each is undone after a while.
func writesUndoneAfter(while time.Duration) (writes int) {
	a, now, in := newAttempts(), time.Now(), summary.Input{Source: &unstructured.Unstructured{}}
	for round := range 20 {
		in.Source.SetResourceVersion(strconv.Itoa(2 * round))
		if _, ok := a.worthwhile(inventory.Source{}, in, now); ok {
			a.note(inventory.Source{}, in, strconv.Itoa(2*round+1), now)
			writes++
		}
		now = now.Add(while)
	}
	return writes
}

func TestAStatusIsRepeatedUnlessItIsUndoneAtOnce(t *testing.T) {
	g := NewWithT(t)
	g.Expect(writesUndoneAfter(time.Second)).To(Equal(maxUndone))
	g.Expect(writesUndoneAfter(time.Minute)).To(Equal(20))
}

func TestRulesThatAreCompiledAgainAreTheSameInput(t *testing.T) {
	g := NewWithT(t)
	digest := func(expression string) any {
		rules, err := summary.Compile("summarize", []v1alpha1.SummaryRule{{Field: "status.targets", Expression: expression}})
		g.Expect(err).NotTo(HaveOccurred())
		return digestOfInput(summary.Input{Source: &unstructured.Unstructured{}, Rules: rules})
	}
	g.Expect(digest("size(views)")).To(Equal(digest("size(views)")))
	g.Expect(digest("size(views)")).NotTo(Equal(digest("size(views) + 1")))
}

func TestARefusedStatusIsOfferedAgainAfterAWhile(t *testing.T) {
	g := NewWithT(t)
	a, now, in := newAttempts(), time.Now(), summary.Input{Source: &unstructured.Unstructured{}}
	a.note(inventory.Source{}, in, "", now)
	_, ok := a.worthwhile(inventory.Source{}, in, now.Add(truce))
	g.Expect(ok).To(BeFalse(), "what the hub has pruned is not offered again")

	a.noteRefusal(inventory.Source{}, now)
	wait, ok := a.worthwhile(inventory.Source{}, in, now.Add(time.Minute))
	g.Expect(ok).To(BeFalse())
	g.Expect(wait).To(Equal(truce - time.Minute))
	g.Expect(a.contested(inventory.Source{})).To(BeFalse())
	_, ok = a.worthwhile(inventory.Source{}, in, now.Add(truce))
	g.Expect(ok).To(BeTrue())
}
