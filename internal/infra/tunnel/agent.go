package tunnel

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/hashicorp/yamux"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// An agent's backoff doubles up to a cap, and half of each wait is random.
const (
	firstRetry = 250 * time.Millisecond
	// searchCap holds for the first searchFor without a tunnel, while it only has to find the replica that leads.
	searchCap, searchFor = time.Second, time.Minute
	soonestCap           = 5 * time.Second
	refusedCap           = time.Minute
	// rereadJoin is how often a connected agent looks for a new join.
	rereadJoin = 5 * time.Second
)

// Agent connects one cluster to a hub.
type Agent struct {
	// Join is read again and again, so that a new join file needs no restart.
	Join func() (Join, error)
	// Cluster reaches the API server, and Namespace there has the Secret with the agent's key.
	Cluster   *rest.Config
	Namespace string
	// KeySecret names that, in place of the join's default.
	KeySecret string
	// AllowMounts lets the hub impersonate users, as far as the agent's own rights go.
	AllowMounts bool
	Version     string

	// keys begins with that of the join with the ID keysOf. refusals counts the times that the hub has refused that.
	keys     []ed25519.PrivateKey
	keysOf   string
	refusals int
}

// Run keeps a tunnel open until ctx ends.
func (a *Agent) Run(ctx context.Context) error {
	forward, err := newForwarder(a.Cluster, a.AllowMounts)
	if err != nil {
		return fmt.Errorf("the kubeconfig: %w", err)
	}
	var said string
	for delay, lost := firstRetry, time.Now(); ; {
		began := time.Now()
		connected, err := a.serve(ctx, forward)
		if ctx.Err() != nil {
			return nil
		}
		if connected || err.Error() != said {
			said = err.Error()
			log.FromContext(ctx).Info("Not connected, and trying again", "cause", said)
		}
		switch refusal, refused := errors.AsType[verdict](err); {
		case connected && time.Since(began) > soonestCap:
			delay, lost = firstRetry, time.Now()
		case refused && !refusal.Passing:
			delay = min(2*delay, refusedCap)
		case refused && time.Since(lost) < searchFor:
			delay = min(2*delay, searchCap)
		default:
			delay = min(2*delay, soonestCap)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait.Jitter(delay/2, 1)):
		}
	}
}

// serve always returns an error: why there is no tunnel, or none any more.
func (a *Agent) serve(ctx context.Context, forward http.Handler) (connected bool, err error) {
	join, err := a.Join()
	if err != nil {
		return false, err
	}
	socket, err := a.call(ctx, join)
	if err != nil {
		return false, err
	}
	l := newLink(ctx, socket)
	defer l.Close()
	session, err := yamux.Server(l, muxConfig())
	if err != nil {
		return false, err
	}
	defer session.Close()
	log.FromContext(ctx).Info("Connected", "url", join.URL, "target", join.Target)
	server := &http.Server{Handler: forward, ErrorLog: stdlog.New(io.Discard, "", 0)} // a request that the hub gives up is routine
	defer server.Close()
	polling, stop := context.WithCancel(ctx)
	defer stop()
	go wait.UntilWithContext(polling, func(context.Context) {
		if now, err := a.Join(); err == nil && now != join {
			_ = session.Close()
		}
	}, rereadJoin)
	_ = server.Serve(streams{session}) // it ends with the session
	return true, errors.New(l.ending())
}

type streams struct{ *yamux.Session }

func (s streams) Accept() (net.Conn, error) {
	conn, err := s.Session.Accept()
	if err != nil {
		return nil, net.ErrClosed // yamux's timeouts claim to be temporary
	}
	return stream{conn}, nil
}

// call returns a WebSocket on which the hub has admitted the agent. A join that stays refused, as
// one that came too late does, leaves the agent with the key that it had.
func (a *Agent) call(ctx context.Context, join Join) (*websocket.Conn, error) {
	const patience = 3
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := a.loadKeys(ctx, join); err != nil {
		return nil, err
	}
	socket, err := a.greet(ctx, join, a.keys[0])
	if refusal, refused := errors.AsType[verdict](err); !refused || refusal.Passing {
		return socket, err
	}
	if a.refusals++; a.refusals >= patience {
		join.Token = ""
		for _, key := range a.keys[1:] {
			if socket, refused := a.greet(ctx, join, key); refused == nil {
				log.FromContext(ctx).Info("Using an earlier key, since the join is refused", "cause", err.Error())
				return socket, nil
			}
		}
	}
	return nil, err
}

func (a *Agent) greet(ctx context.Context, join Join, key ed25519.PrivateKey) (*websocket.Conn, error) {
	socket, err := dial(ctx, join.Entrance)
	if err != nil {
		return nil, err
	}
	var asked challenge
	var answer verdict
	if err = wsjson.Read(ctx, socket, &asked); err == nil {
		address := Address{Hub: join.Hub, Target: join.Target}
		err = wsjson.Write(ctx, socket, hello{
			Address: address, Protocol: protocol, Version: a.Version, Token: join.Token,
			Key: key.Public().(ed25519.PublicKey), Signature: ed25519.Sign(key, asked.signed(address)),
		})
	}
	if err == nil {
		err = wsjson.Read(ctx, socket, &answer)
	}
	if err == nil && answer.Refusal != "" {
		err = answer
	}
	if err != nil {
		_ = socket.CloseNow()
		return nil, err
	}
	return socket, nil
}

func (a *Agent) loadKeys(ctx context.Context, join Join) error {
	if a.keysOf == join.ID() {
		return nil
	}
	core, err := corev1client.NewForConfig(a.Cluster)
	if err != nil {
		return err
	}
	keys, err := keyStore{core.Secrets(a.Namespace), a.Namespace, cmp.Or(a.KeySecret, join.KeySecret())}.keys(ctx, join)
	if err == nil {
		a.keys, a.keysOf, a.refusals = keys, join.ID(), 0
	}
	return err
}

func dial(ctx context.Context, entrance Entrance) (*websocket.Conn, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if entrance.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(entrance.CA)) {
			return nil, errors.New("the join file's ca holds no certificate; `syncset target rotate` writes a new one")
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}
	defer transport.CloseIdleConnections()
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	socket, _, err := websocket.Dial(ctx, entrance.URL, &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport, CheckRedirect: stay}}) //nolint:bodyclose // Dial does that
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%w; if the controller's certificate has changed, `syncset target rotate` writes a new join file", err)
	}
	return socket, err
}
