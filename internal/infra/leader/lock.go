package leader

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

// lock derives terms from what client-go's elector reads and writes. Its callbacks would not do:
// they tell neither when the Lease was last renewed, nor whether another has had it meanwhile.
type lock struct {
	resourcelock.Interface
	options Options
	// begun has the newest term, until it is served.
	begun chan *term
	// working is true while the Lease is known to be ours or another's.
	working atomic.Bool

	term *term
	// rival is the last other holder, who still held the Lease at rivalSeen.
	rival     string
	rivalSeen time.Time
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if apierrors.IsNotFound(err) {
		l.endTerm()
		if time.Since(l.rivalSeen) < l.options.Duration {
			return nil, nil, fmt.Errorf("the Lease is gone, but %s may not know that yet", l.rival)
		}
		return nil, nil, err
	}
	if err != nil {
		return nil, nil, l.failed(err)
	}
	if deposed(ctx, record.HolderIdentity) {
		record.HolderIdentity = ""
	}
	if holder := record.HolderIdentity; holder != l.Identity() {
		l.endTerm()
		if holder != "" {
			l.rival, l.rivalSeen = holder, time.Now()
			l.working.Store(true)
		}
	}
	// The elector knows a renewal by a change of these bytes, whose times are in whole seconds.
	return record, fmt.Append(raw, record.RenewTime.UnixMicro()), nil
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.hold(ctx, record, l.Interface.Create)
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.hold(ctx, record, l.Interface.Update)
}

func (l *lock) hold(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	sent := time.Now() // no rival starts to count before this, however late the answer comes
	if err := write(ctx, record); err != nil {
		return l.failed(err)
	}
	l.working.Store(true)
	if l.term == nil {
		l.term = newTerm(l.rival)
		l.begun <- l.term
	}
	l.rivalSeen = time.Time{}
	l.term.extend(sent.Add(l.options.renewDeadline()))
	return nil
}

func (l *lock) failed(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return err // a lost race
	}
	l.working.Store(false)
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w; create the namespace, as `syncset install` does", err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; nothing is synced without get, create and update on this Lease", err)
	}
	return err
}

func (l *lock) endTerm() {
	if l.term == nil {
		return
	}
	l.term.end()
	l.term = nil
	select {
	case <-l.begun:
	default:
	}
}

// release lets a successor in at once. The elector would do so after a failed renewal too, and so end a term that can go on.
func (l *lock) release(ctx context.Context) error {
	if l.term == nil {
		return nil
	}
	l.endTerm()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := l.Interface.Get(ctx)
		if err != nil || record.HolderIdentity != l.Identity() {
			return err
		}
		record.HolderIdentity, record.RenewTime = "", metav1.Now()
		return l.Interface.Update(ctx, *record)
	})
	if apierrors.IsNotFound(err) || errors.Is(err, errDeposed) {
		return nil
	}
	return err
}
