// Package leader elects one process by a Lease, and fences the writes of those that have lost it.
package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/internal/infra/kube"
)

const releaseTimeout = 5 * time.Second

// identity is the same in all of this process's Leases, and lets people find it.
var identity = sync.OnceValue(func() string {
	host, _ := os.Hostname() // the random part is what makes it unique
	return fmt.Sprintf("%s_%d_%s", host, os.Getpid(), rand.String(10))
})

// Options say which Lease to hold.
type Options struct {
	Namespace, Name string
	// Duration is how long the others wait for a silent leader. A Lease counts in whole seconds.
	Duration time.Duration
	// Label tells the election from the process's others in logs and metrics. The default is Name.
	Label string
}

// renewDeadline is how long a renewal lets the leader write. The rest of Duration is for writes under way.
func (o Options) renewDeadline() time.Duration { return o.Duration * 2 / 3 }

// Elector stands for one Lease. A nil Elector leads without an election.
type Elector struct{ lock *lock }

// NewElector returns an elector for a Lease at cfg, and sends no request.
func NewElector(cfg *rest.Config, options Options) (*Elector, error) {
	options.Duration, options.Label = options.Duration.Truncate(time.Second), cmp.Or(options.Label, options.Name)
	cfg = kube.ClientConfig(cfg)
	cfg.ContentType, cfg.Timeout = runtime.ContentTypeJSON, max(options.renewDeadline()/2, time.Second)
	client, err := coordinationv1client.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	return &Elector{&lock{options: options, begun: make(chan *term, 1), Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: options.Namespace, Name: options.Name},
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity()},
		Client:     client,
	}}}, nil
}

// Run calls work each time that this process comes to lead, with a context that is fenced, and
// that ends once another has led. When ctx ends, or work returns unasked, it gives up the Lease.
func (e *Elector) Run(ctx context.Context, work func(context.Context) error) error {
	if e == nil {
		return work(ctx)
	}
	resign, err := e.campaign(ctx)
	if err != nil {
		return err
	}
	defer resign()
	for {
		select {
		case <-ctx.Done():
			return nil
		case t := <-e.lock.begun:
			if err := t.serve(ctx, work); err != nil || !t.ended() {
				return err
			}
			log.FromContext(ctx).Info("Stopped leading", "election", e.lock.options.Label)
		}
	}
}

// campaign takes and renews the Lease until resign is called. It outlasts ctx, since the Lease must outlast the work.
func (e *Elector) campaign(ctx context.Context) (resign func(), err error) {
	options := e.lock.options
	logger := log.FromContext(ctx).WithValues("election", options.Label)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: options.Label, Lock: e.lock,
		LeaseDuration: options.Duration, RenewDeadline: options.renewDeadline(), RetryPeriod: options.renewDeadline() / 5,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) {},
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				if holder != "" && holder != identity() {
					logger.Info("Standing by", "leader", holder)
				}
			},
		},
	})
	if err != nil {
		return nil, err
	}
	ctx = log.IntoContext(context.WithoutCancel(ctx), logger)
	standing, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for standing.Err() == nil {
			elector.Run(standing)
		}
	})
	return func() {
		stop()
		running.Wait()
		ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
		defer cancel()
		if err := e.lock.release(ctx); err != nil {
			logger.Info("The Lease is left to lapse", "cause", kube.Describe(err))
		}
	}, nil
}

// Ready fails unless this process leads or stands by.
func (e *Elector) Ready(*http.Request) error {
	if e != nil && !e.lock.working.Load() {
		return errors.New("the leader's Lease cannot be read or written; the log says why")
	}
	return nil
}
