package controllers

import (
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

func TestWorkersShareOneCensusUntilItIsForgotten(t *testing.T) {
	g := NewWithT(t)
	var (
		c              census
		counts, masses atomic.Int32
		workers        sync.WaitGroup
	)
	count := func() (bool, error) { return counts.Add(1) == 1, nil }
	for range 16 {
		workers.Go(func() {
			if mass, _ := c.get(count); mass {
				masses.Add(1)
			}
		})
	}
	workers.Wait()
	g.Expect([]int32{counts.Load(), masses.Load()}).To(Equal([]int32{1, 16}))

	c.forget()
	g.Expect(c.get(count)).To(BeFalse())
}
