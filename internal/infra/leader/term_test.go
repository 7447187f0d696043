package leader

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/infra/fence"
)

// write asks a fence, and returns once it has answered or waits.
func write(ctx context.Context, f fence.Fence) chan error {
	answer := make(chan error, 1)
	go func() { answer <- f(ctx) }()
	synctest.Wait()
	return answer
}

func TestAWritePastTheDeadlineWaitsForTheNextRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, term := NewWithT(t), newTerm("")
		f := term.fence(fence.Of(t.Context()))
		term.extend(time.Now().Add(time.Second))
		g.Expect(write(t.Context(), f)).To(Receive(Succeed()))

		term.extend(time.Now())
		late := write(t.Context(), f)
		g.Expect(late).NotTo(Receive())

		term.extend(time.Now().Add(time.Second))
		g.Expect(<-late).To(Succeed())
	})
}

func TestNoWritePassesOnceAnotherHasLed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, outer, inner := NewWithT(t), newTerm(""), newTerm("")
		f := inner.fence(outer.fence(fence.Of(t.Context())))
		inner.extend(time.Now().Add(time.Second))
		late := write(t.Context(), f)
		g.Expect(late).NotTo(Receive())

		outer.end()

		g.Expect(<-late).To(MatchError(errDeposed))
	})
}
