package tunnel

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/infra/fence"
)

const (
	// maxTunnels is how many replicas of one agent may be connected.
	maxTunnels = 8
	// streamBuffer is small, since each watch has two, and a stream reads from memory.
	streamBuffer = 1 << 10
	// patience covers the agents' backoff, so that a controller's restart is no news.
	patience = 3 * soonestCap
)

// ErrAway says that no agent is connected.
var ErrAway = errors.New("no agent is connected")

// Port is where one SyncTarget's agents connect.
type Port struct {
	ctx context.Context //nolint:containedctx // bounds the tunnels, which come later
	hub client.Writer

	mu sync.Mutex
	// changed is closed, and replaced, with each change of what follows.
	changed chan struct{}
	secret  *corev1.Secret
	// tunnels has the oldest first. active is the one that was last handed out, and approved is that once the right cluster has answered there.
	tunnels          []*tunnel
	active, approved *tunnel
	presence         Presence
	notify           func()
}

// Presence is what is known of a target's agent.
type Presence struct {
	// Joined is true if the hub has an agent's key, and Connected while it has a tunnel.
	Joined, Connected bool
	Version           string
	// LastSeen is zero unless it was seen to go. Why says how, or why it was turned away.
	LastSeen time.Time
	Why      string
}

type tunnel struct {
	session *yamux.Session
	key     ed25519.PublicKey
}

// Open takes calls for a target until ctx ends. hub stores the key of an agent that joins, and notify is told when Presence changes.
func (g *Gateway) Open(ctx context.Context, address Address, hub client.Writer, notify func()) *Port {
	p := &Port{ctx: ctx, hub: hub, changed: make(chan struct{}), notify: notify}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ports[address] = p
	context.AfterFunc(ctx, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.ports[address] == p {
			delete(g.ports, address)
		}
	})
	return p
}

func (p *Port) update(change func()) {
	p.mu.Lock()
	before := p.presence
	change()
	p.presence.Joined, p.presence.Connected = p.secret != nil && len(p.secret.Data[keyPublic]) > 0, len(p.tunnels) > 0
	news := p.presence != before
	close(p.changed)
	p.changed = make(chan struct{})
	p.mu.Unlock()
	if news {
		p.notify()
	}
}

// await returns once done, which is called under the lock, is true.
func (p *Port) await(ctx context.Context, done func() bool) error {
	for {
		p.mu.Lock()
		over, changed := done(), p.changed
		p.mu.Unlock()
		if over {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Follow takes in the target's AgentSecret, which is nil if there is none. Tunnels whose key it lacks are closed.
func (p *Port) Follow(secret *corev1.Secret) {
	p.update(func() {
		p.secret = secret
		p.tunnels = slices.DeleteFunc(p.tunnels, func(t *tunnel) bool {
			if knows(secret, t.key) {
				return false
			}
			go t.session.Close() // it waits for a write that may be stuck
			p.presence.LastSeen, p.presence.Why = time.Now(), "its key was revoked"
			return true
		})
	})
}

// Presence returns what is known now.
func (p *Port) Presence() Presence {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.presence
}

// admit fails unless the hub has the caller's key, or takes it now for the token.
func (p *Port) admit(ctx context.Context, caller hello) error {
	p.mu.Lock()
	secret, full := p.secret, len(p.tunnels) >= maxTunnels
	p.mu.Unlock()
	switch {
	case knows(secret, caller.Key) && full:
		return verdict{Refusal: "enough replicas of this agent are connected"}
	case knows(secret, caller.Key):
		return nil
	}
	joined, err := redeem(secret, caller.Token, caller.Key, time.Now())
	if errors.Is(err, errExpired) {
		p.update(func() { p.presence.Why = "its join token has expired" })
	}
	if err != nil {
		return err
	}
	// The resource version lets only one caller use the token.
	if err = p.hub.Update(fence.With(ctx, fence.Of(p.ctx)), joined); err == nil {
		err = p.await(ctx, func() bool { return knows(p.secret, caller.Key) })
	}
	if err != nil {
		return verdict{Refusal: "the hub could not store this agent's key", Passing: true}
	}
	return nil
}

// attach keeps a tunnel until it ends.
func (p *Port) attach(socket *websocket.Conn, caller hello) {
	t, l := &tunnel{key: caller.Key}, newLink(p.ctx, socket)
	l.onClose = func() { go p.detach(t, l) } // the session closes its link however it ends
	session, err := yamux.Client(l, muxConfig())
	if err != nil {
		_ = l.Close()
		return
	}
	_ = session.GoAway() // an agent opens no streams. This fails only if the session has
	admitted := false
	p.update(func() {
		if t.session, admitted = session, knows(p.secret, t.key) && !session.IsClosed(); admitted {
			p.tunnels, p.presence = append(p.tunnels, t), Presence{Version: text.Clip(text.Printable(caller.Version), 64)}
		}
	})
	if !admitted {
		_ = session.Close()
	}
}

func (p *Port) detach(t *tunnel, l *link) {
	p.update(func() {
		if i := slices.Index(p.tunnels, t); i >= 0 {
			if p.tunnels = slices.Delete(p.tunnels, i, i+1); len(p.tunnels) == 0 {
				p.presence.LastSeen, p.presence.Why = time.Unix(l.heard.Load(), 0), l.ending()
			}
		}
	})
}

// Connect is that of a target.Connector. A config leads through one tunnel only, since another replica
// of the agent may turn out to be on another cluster. Each call takes the next in turn.
func (p *Port) Connect(ctx context.Context) (_ *rest.Config, lost <-chan struct{}, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var chosen *tunnel
	err = p.await(ctx, func() bool {
		next := slices.Index(p.tunnels, p.active) + 1
		inTurn := slices.Concat(p.tunnels[next:], p.tunnels[:next])
		if i := slices.IndexFunc(inTurn, func(t *tunnel) bool { return !t.session.IsClosed() }); i >= 0 {
			chosen = inTurn[i]
			p.active, p.approved = chosen, nil
		}
		return chosen != nil
	})
	if err != nil {
		return nil, nil, ErrAway
	}
	return configFor(chosen.dial), chosen.session.CloseChan(), nil
}

// Judge says whether the right cluster has answered through the last config. If not, another tunnel gets its turn.
func (p *Port) Judge(right bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.approved = nil; right {
		p.approved = p.active
	} else if p.active != nil && len(p.tunnels) > 1 {
		go p.active.session.Close()
	}
}

// Withhold approves no tunnel, and keeps the one in use: its cluster may be the right one, but is not to be used for now.
func (p *Port) Withhold() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.approved = nil
}

// Config leads through whichever tunnel the controller has approved for a target, for as long as this process has that.
func (g *Gateway) Config(address Address) *rest.Config {
	return configFor(func(ctx context.Context, network, host string) (net.Conn, error) {
		p := g.port(address)
		if p == nil {
			return nil, ErrAway
		}
		p.mu.Lock()
		approved := p.approved
		p.mu.Unlock()
		if approved == nil {
			return nil, ErrAway
		}
		return approved.dial(ctx, network, host)
	})
}

// Serves reports whether a target's agents connect to this process.
func (g *Gateway) Serves(address Address) bool { return g.port(address) != nil }

func (t *tunnel) dial(context.Context, string, string) (net.Conn, error) {
	conn, err := t.session.Open()
	if err != nil {
		return nil, ErrAway
	}
	return stream{conn}, nil
}

func configFor(dial func(ctx context.Context, network, address string) (net.Conn, error)) *rest.Config {
	direct := func(*http.Request) (*url.URL, error) { return nil, nil } //nolint:nilnil // that is how a proxy is declined
	return &rest.Config{Host: "http://agent.invalid", Dial: dial, Proxy: direct, WrapTransport: func(next http.RoundTripper) http.RoundTripper {
		if own, ok := next.(*http.Transport); ok { // client-go shares none that has a Proxy
			own.ReadBufferSize, own.WriteBufferSize = streamBuffer, streamBuffer
		}
		return failures{briefReads{next}}
	}}
}

// briefReads gives up a stream after a read. A new one costs no round trip, while
// the one that the probes would keep open has two goroutines and their buffers.
type briefReads struct{ next http.RoundTripper }

func (b briefReads) WrappedRoundTripper() http.RoundTripper { return b.next }

func (b briefReads) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet && request.Header.Get("Upgrade") == "" {
		request = request.WithContext(request.Context()) // a copy
		request.Close = true
	}
	return b.next.RoundTrip(request)
}
