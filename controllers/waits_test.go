package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestEachWaitHasItsOwnStart(t *testing.T) {
	g := NewWithT(t)
	at := func(seconds int64) time.Time { return time.Unix(1_000_000+seconds, 0) }
	var w waits

	w.lasted(toKnow, at(0))
	w.known(at(600))
	g.Expect(w.lasted(toDelete, at(600))).To(BeZero(), "after a long wait for the plans")

	w.lasted(toKnow, at(610))
	w.known(at(900))
	g.Expect(w.lasted(toDelete, at(905))).To(Equal(15*time.Second), "with another in between")
	g.Expect(w.lasted(toEmpty, at(905))).To(BeZero(), "after the wait for its turn")

	w.wanted(true)
	g.Expect(w.lasted(toDelete, at(2000))).To(BeZero(), "after it was wanted again")
	g.Expect(w.lasted(toEmpty, at(2000))).To(BeZero(), "after it was wanted again")
}
