package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
)

const (
	probeInterval = 10 * time.Second
	// Probes are sent together at each probeTick, since waking up takes more CPU than one of them.
	probeTick    = time.Second
	probeTimeout = 10 * time.Second
	firstRetry   = 250 * time.Millisecond
	// The version is asked for in one of versionEvery probes. An upgrade mostly ends the session anyway.
	versionEvery = 30
)

// Probe is what a target last answered.
type Probe struct {
	// Endpoint is the same for as long as one cluster keeps answering, and nil while none does.
	Endpoint *kube.Endpoint
	// Cluster is the same until more is known of it. IsHub is true if its ID is not exact, and the hub has its namespaces.
	Cluster *kube.Fingerprint
	IsHub   bool
	Version string
	// Failure says why there is no endpoint.
	Failure string
}

// Connector is a way to one cluster: a kubeconfig, or an agent's tunnel.
type Connector interface {
	// Connect returns a config for the caller to keep, which has a Dial. lost, which may be nil, is closed once that leads nowhere.
	Connect(context.Context) (_ *rest.Config, lost <-chan struct{}, err error)
}

type direct struct{ config *rest.Config }

// Direct checks a kubeconfig. It may run only what exec allows.
func Direct(kubeconfig []byte, exec *ExecPolicy) (Connector, error) {
	cfg, err := ParseKubeconfig(kubeconfig, exec)
	if err != nil {
		return nil, err
	}
	cfg.Dial = (&net.Dialer{Timeout: probeTimeout, KeepAlive: 30 * time.Second}).DialContext
	if _, err := kube.NewEndpoint(cfg); err != nil {
		return nil, problem.New(reasonInvalid, "its server, certificates or key cannot be used").WithHint("`kubectl --kubeconfig FILE version` shows why")
	}
	return direct{cfg}, nil
}

func (d direct) Connect(context.Context) (*rest.Config, <-chan struct{}, error) {
	return rest.CopyConfig(d.config), nil, nil
}

// Prober keeps asking one target who it is.
type Prober struct {
	connector Connector
	subject   Subject
	now       chan struct{}
}

// Subject is what is known of a target before it is asked.
type Subject struct {
	// Namespaces confine its endpoint.
	Namespaces []string
	Pin        kube.Pin
	// Hub, if set, is the cluster that it must not be.
	Hub *kube.Endpoint
}

// NewProber returns one that has yet to run.
func NewProber(connector Connector, subject Subject) *Prober {
	return &Prober{connector: connector, subject: subject, now: make(chan struct{}, 1)}
}

var errLost = errors.New("the connection was lost")

// Run reports each probe until ctx ends.
func (p *Prober) Run(ctx context.Context, report func(Probe)) {
	for retry := firstRetry; ; retry = min(2*retry, probeInterval/2) {
		began := time.Now()
		connected, err := p.session(ctx, report)
		if ctx.Err() != nil {
			return
		}
		if connected {
			began, retry = time.Now(), firstRetry
		}
		report(Probe{Failure: kube.Describe(err)})
		select {
		case <-ctx.Done():
			return
		case <-time.After(retry - time.Since(began)):
		}
	}
}

// session connects, and then probes until that fails or another cluster answers.
func (p *Prober) session(ctx context.Context, report func(Probe)) (connected bool, err error) {
	cfg, lost, err := p.connector.Connect(ctx)
	if err != nil {
		return false, err
	}
	dialer := connrotation.NewDialer(cfg.Dial)
	defer dialer.CloseAll() // frees the workers that a stalled connection holds
	cfg.Dial = dialer.DialContext
	c, err := p.connect(ctx, cfg)
	if err != nil {
		return false, err
	}
	var version string
	for i := 0; ; i++ {
		if i%versionEvery == 0 {
			if version, err = patiently(ctx, &c.patience, c.endpoint.Version); err != nil {
				return connected, err
			}
		}
		connected = true
		report(Probe{Endpoint: c.endpoint, Cluster: c.cluster.Load(), IsHub: c.isHub, Version: version})
		select {
		case <-ctx.Done():
		case <-lost:
			return true, errLost
		case <-p.now:
		case <-time.After(time.Until(time.Now().Add(probeInterval).Truncate(probeTick))):
		}
		if err := c.refresh(ctx); err != nil {
			return true, err
		}
	}
}

func (p *Prober) connect(ctx context.Context, cfg *rest.Config) (*connection, error) {
	c := &connection{}
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return patientTransport{&c.patience, next} })
	endpoint, err := kube.NewEndpoint(cfg)
	if err != nil {
		return nil, err
	}
	endpoint.Namespaces = p.subject.Namespaces
	cluster, err := patiently(ctx, &c.patience, func(ctx context.Context) (*kube.Fingerprint, error) { return endpoint.Recognize(ctx, p.subject.Pin) })
	if err != nil {
		return nil, err
	}
	c.endpoint = endpoint
	c.cluster.Store(cluster)
	if hub := p.subject.Hub; hub != nil && !cluster.Exact() {
		if c.isHub, err = patiently(ctx, &c.patience, func(ctx context.Context) (bool, error) { return hub.HasAny(ctx, cluster.UIDs) }); err != nil {
			return nil, fmt.Errorf("it cannot be told from the hub: %w", err)
		}
	}
	// A watch that breaks is the first sign of an outage, and of another cluster at the same address.
	endpoint.Verify = func(ctx context.Context) error {
		err := c.verify(ctx)
		known := c.cluster.Load().UIDs // a namespace that has just come is not used before it is probed
		if err != nil || slices.ContainsFunc(endpoint.Namespaces, func(name string) bool { return known[name] == "" }) {
			select {
			case p.now <- struct{}{}:
			default:
			}
		}
		return err
	}
	return c, nil
}

// connection is an endpoint, and the cluster that first answered there.
type connection struct {
	endpoint *kube.Endpoint
	cluster  atomic.Pointer[kube.Fingerprint]
	isHub    bool
	patience patience
}

func (c *connection) verify(ctx context.Context) error {
	_, err := patiently(ctx, &c.patience, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, c.endpoint.Confirm(ctx, c.cluster.Load())
	})
	return err
}

func (c *connection) refresh(ctx context.Context) error {
	cluster, err := patiently(ctx, &c.patience, func(ctx context.Context) (*kube.Fingerprint, error) { return c.endpoint.Refresh(ctx, c.cluster.Load()) })
	c.cluster.Store(cluster)
	return err
}
