package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestMoreWaitingClaimsAreEachPolledLessOften(t *testing.T) {
	g := NewWithT(t)
	g.Expect(consumerPoll(1)).To(Equal(15 * time.Second))
	g.Expect(consumerPoll(600)).To(Equal(10 * time.Minute))
}
