package tunnel

import (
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

// An agent's backoff doubles up to soonestCap, or up to refusedCap while the hub turns it away. Half of each wait is random.
const firstRetry, soonestCap, refusedCap = 250 * time.Millisecond, 5 * time.Second, time.Minute

// Agent connects one cluster to a hub.
type Agent struct {
	// Join is read before each call, so that a new join file needs no restart.
	Join func() (Join, error)
	// Cluster reaches the API server, and Namespace there has the Secret with the agent's key.
	Cluster   *rest.Config
	Namespace string
	// AllowMounts lets the hub impersonate users, as far as the agent's own rights go.
	AllowMounts bool
	Version     string

	// key belongs to the join with the ID keyOf.
	key   ed25519.PrivateKey
	keyOf string
}

// Run keeps a tunnel open until ctx ends.
func (a *Agent) Run(ctx context.Context) error {
	forward, err := newForwarder(a.Cluster, a.AllowMounts)
	if err != nil {
		return fmt.Errorf("the kubeconfig: %w", err)
	}
	var said string
	for delay := firstRetry; ; {
		began := time.Now()
		connected, err := a.serve(ctx, forward)
		if ctx.Err() != nil {
			return nil
		}
		if connected || err.Error() != said {
			said = err.Error()
			log.FromContext(ctx).Info("Not connected, and trying again", "cause", said)
		}
		if refusal, refused := errors.AsType[verdict](err); connected && time.Since(began) > soonestCap {
			delay = firstRetry
		} else if refused && !refusal.Passing {
			delay = min(2*delay, refusedCap)
		} else {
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

// call returns a WebSocket on which the hub has admitted the agent.
func (a *Agent) call(ctx context.Context, join Join) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := a.loadKey(ctx, join); err != nil {
		return nil, err
	}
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
			Key: a.key.Public().(ed25519.PublicKey), Signature: ed25519.Sign(a.key, asked.signed(address)),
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

func (a *Agent) loadKey(ctx context.Context, join Join) error {
	if a.keyOf == join.ID() {
		return nil
	}
	core, err := corev1client.NewForConfig(a.Cluster)
	if err != nil {
		return err
	}
	key, err := keyStore{core.Secrets(a.Namespace), a.Namespace, join.KeySecret()}.key(ctx, join)
	if err == nil {
		a.key, a.keyOf = key, join.ID()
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
