package watch

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/infra/kube"
)

func TestAKindIsLiveOrUnservedOnlyIfItIsInEachNamespace(t *testing.T) {
	g := NewWithT(t)
	live, denied, unserved := State{Live: true}, State{Err: errors.New("denied")}, State{Err: kube.ErrNotServed}

	g.Expect(sum([]State{live, live})).To(Equal(live))
	g.Expect(sum([]State{live, denied})).To(Equal(denied))
	g.Expect(sum([]State{unserved, denied})).To(Equal(denied))
	g.Expect(sum([]State{unserved, unserved})).To(Equal(unserved))
	g.Expect(sum([]State{live, unserved}).Starting()).To(BeTrue())
	g.Expect(sum([]State{denied, {}}).Starting()).To(BeTrue())
	g.Expect(sum([]State{denied, denied}).equal(sum([]State{live, denied}))).To(BeFalse(), "a recovery must wake its readers")
}
