package lab

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Gate is an HTTPS proxy in front of an endpoint. It records every request, and can deny or block
// some. The caller's own token goes through, so the server still authenticates and authorizes.
type Gate struct {
	// Endpoint reaches the server through the gate.
	Endpoint

	server *httptest.Server
	proxy  *httputil.ReverseProxy

	mu       sync.Mutex
	requests []Request
	rules    []*rule
	watches  map[*Request]context.CancelFunc
}

// rule denies or blocks the requests that pass all of its filters.
type rule struct {
	filters []Filter
	// refusal is nil for a rule that blocks.
	refusal func(Request) *apierrors.StatusError
	lifted  chan struct{}
	lift    func()
}

// NewGate starts an open gate to an endpoint.
func NewGate(to Endpoint) (*Gate, error) {
	cfg := rest.AnonymousClientConfig(to.Config())
	transport, err := rest.TransportFor(cfg)
	cfg.NextProtos = []string{"http/1.1"}
	upgrades, upgradesErr := rest.TransportFor(cfg)
	if err := errors.Join(err, upgradesErr); err != nil {
		return nil, err
	}
	g := &Gate{watches: map[*Request]context.CancelFunc{}}
	g.server = httptest.NewUnstartedServer(http.HandlerFunc(g.serve))
	e, origin, err := to.at(g.server.Listener.Addr().String())
	if err != nil {
		g.server.Close()
		return nil, err
	}

	// Clients that hang up are routine here.
	quiet := log.New(io.Discard, "", 0)
	g.proxy = &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(origin) },
		Transport: upgradable{transport, upgrades},
		ErrorLog:  quiet,
	}
	g.server.Config.ErrorLog = quiet
	g.server.EnableHTTP2 = true
	g.server.StartTLS()
	e.CA = caOf(g.server)
	g.Endpoint = e
	return g, nil
}

// upgradable sends upgrades over HTTP/1.1, since HTTP/2 has none.
type upgradable struct{ plain, upgrades http.RoundTripper }

func (u upgradable) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("Upgrade") != "" {
		return u.upgrades.RoundTrip(req)
	}
	return u.plain.RoundTrip(req)
}

// Requests returns those since the last Reset that pass all filters, denied and blocked ones too.
func (g *Gate) Requests(filters ...Filter) []Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	var chosen []Request
	for _, r := range g.requests {
		if r.passes(filters) {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// Reset forgets the requests so far.
func (g *Gate) Reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.requests = nil
}

// Deny answers 403 to new requests that pass all filters, until allow is called.
func (g *Gate) Deny(filters ...Filter) (allow func()) {
	return g.add(&rule{filters: filters, refusal: func(r Request) *apierrors.StatusError {
		return apierrors.NewForbidden(schema.GroupResource{Group: r.Group, Resource: r.Resource}, r.Name, errors.New("denied by the gate"))
	}})
}

// Throttle is like Deny, but answers 429 with a Retry-After of so many seconds.
func (g *Gate) Throttle(seconds int, filters ...Filter) (allow func()) {
	return g.add(&rule{filters: filters, refusal: func(Request) *apierrors.StatusError {
		return apierrors.NewTooManyRequests("throttled by the gate", seconds)
	}})
}

// Block holds new requests that pass all filters, and forwards them when release is called. A
// request whose client gives up before that never reaches the server.
func (g *Gate) Block(filters ...Filter) (release func()) {
	return g.add(&rule{filters: filters})
}

// Open lifts every Deny and Block.
func (g *Gate) Open() {
	g.mu.Lock()
	rules := slices.Clone(g.rules)
	g.mu.Unlock()
	for _, r := range rules {
		r.lift()
	}
}

// Watching returns the open watches that pass all filters.
func (g *Gate) Watching(filters ...Filter) []Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	var open []Request
	for r := range g.watches {
		if r.passes(filters) {
			open = append(open, *r)
		}
	}
	return open
}

// EndWatches breaks the open watches that pass all filters, so that their clients must ask again.
func (g *Gate) EndWatches(filters ...Filter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for r, cancel := range g.watches {
		if r.passes(filters) {
			cancel()
		}
	}
}

// Close ends the gate and its connections.
func (g *Gate) Close() {
	// httptest's own Close would wait for the watches to end.
	_ = g.server.Config.Close()
}

func (g *Gate) add(r *rule) (lift func()) {
	r.lifted = make(chan struct{})
	r.lift = sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.rules = slices.DeleteFunc(g.rules, func(other *rule) bool { return other == r })
		close(r.lifted)
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	g.rules = append(g.rules, r)
	return r.lift
}

func (g *Gate) serve(w http.ResponseWriter, req *http.Request) {
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	r := parseRequest(req)

	g.mu.Lock()
	g.requests = append(g.requests, r)
	if Watches(r) {
		g.watches[&r] = cancel
	}
	rules := slices.Clone(g.rules)
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.watches, &r)
	}()

	for _, rule := range rules {
		if !r.passes(rule.filters) {
			continue
		}
		if rule.refusal != nil {
			refuse(w, rule.refusal(r).Status())
			return
		}
		select {
		case <-rule.lifted:
		case <-ctx.Done():
			return
		}
	}
	g.proxy.ServeHTTP(w, req.WithContext(ctx))
}

func refuse(w http.ResponseWriter, status metav1.Status) {
	if seconds := status.Details.RetryAfterSeconds; seconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(seconds)))
	}
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // fails only if the client has gone
}
