package controllers

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
