package state

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestEachWaitHasItsOwnStart(t *testing.T) {
	g := NewWithT(t)
	at := func(seconds int64) time.Time { return time.Unix(1_000_000+seconds, 0) }
	var w Waits

	w.Lasted(ToKnow, at(0))
	w.Known(at(600))
	g.Expect(w.Lasted(ToDelete, at(600))).To(BeZero(), "after a long wait for the plans")

	w.Lasted(ToKnow, at(610))
	w.Known(at(900))
	g.Expect(w.Lasted(ToDelete, at(905))).To(Equal(15*time.Second), "with another in between")
	g.Expect(w.Lasted(ToEmpty, at(905))).To(BeZero(), "after the wait for its turn")

	w.Wanted(true)
	g.Expect(w.Lasted(ToDelete, at(2000))).To(BeZero(), "after it was wanted again")
	g.Expect(w.Lasted(ToEmpty, at(2000))).To(BeZero(), "after it was wanted again")
}
