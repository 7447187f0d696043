package leader

import (
	"context"
	"errors"
	"sync"
	"time"

	"syncset.dev/syncset/internal/infra/fence"
)

var errDeposed = errors.New("this process no longer holds the leader's Lease")

// term lasts for as long as nobody else has had the Lease. It outlasts a deadline that passes: if
// the next renewal finds the Lease untouched, nothing was written meanwhile, and the work goes on.
type term struct {
	// predecessor held the Lease before, and so can write no more.
	predecessor string
	lasting     context.Context //nolint:containedctx // it is the term's lifetime, and no request's
	end         context.CancelFunc

	mu       sync.Mutex
	deadline time.Time
	// extended is closed and replaced at each renewal.
	extended chan struct{}
}

func newTerm(predecessor string) *term {
	lasting, end := context.WithCancel(context.Background())
	return &term{predecessor: predecessor, lasting: lasting, end: end, extended: make(chan struct{})}
}

func (t *term) extend(deadline time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.extended)
	t.deadline, t.extended = deadline, make(chan struct{})
}

func (t *term) ended() bool { return t.lasting.Err() != nil }

// fence is open while the outer one is, and the deadline has not passed.
func (t *term) fence(outer fence.Fence) fence.Fence {
	return func(ctx context.Context) error {
		for {
			if err := outer(ctx); err != nil {
				return err
			}
			if t.ended() {
				return errDeposed
			}
			t.mu.Lock()
			deadline, extended := t.deadline, t.extended
			t.mu.Unlock()
			// The monotonic clock stands still while a machine is suspended, and the wall clock can be set back.
			if now := time.Now(); now.Before(deadline) && now.Round(0).Before(deadline) {
				return nil
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-t.lasting.Done():
			case <-extended:
			}
		}
	}
}

type termKey struct{}

// serve runs work behind the term's fence, and cancels it when the term is over.
func (t *term) serve(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.WithValue(fence.With(ctx, t.fence(fence.Of(ctx))), termKey{}, t))
	defer cancel()
	defer context.AfterFunc(t.lasting, cancel)()
	return work(ctx)
}

// deposed reports whether the holder has lost to us a Lease under which ctx works. All of its
// fences have closed with that one, so its inner Leases need not be waited out as well.
func deposed(ctx context.Context, holder string) bool {
	outer, ok := ctx.Value(termKey{}).(*term)
	return ok && outer.predecessor == holder
}
