package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/internal/infra/table"
)

// Options configure a Gateway.
type Options struct {
	// BindAddress is where it listens, and URL how agents reach it.
	BindAddress, URL string
	// CertDir has tls.crt, tls.key and perhaps ca.crt. Without it, the gateway makes its own.
	CertDir string
}

// Gateway takes agents' calls for all the hubs that a process leads.
type Gateway struct {
	options      Options
	certificates certificates
	lobby        *lobby
	// replacements is written each time that the authority is replaced.
	replacements table.Table[struct{}, struct{}]

	mu    sync.Mutex
	ports map[Address]*Port
}

// NewGateway listens. Unless it is given a certificate, it keeps its authority in a Secret that home reaches.
func NewGateway(options Options, home client.Client) (g *Gateway, err error) {
	public, err := url.Parse(options.URL)
	if err != nil {
		return nil, err
	}
	g = &Gateway{options: options, ports: map[Address]*Port{}, replacements: table.New[struct{}, struct{}](nil)}
	g.certificates = &issuer{client: home, host: public.Hostname(), now: time.Now, replaced: func() { g.replacements.Set(struct{}{}, struct{}{}) }}
	if options.CertDir != "" {
		if g.certificates, err = watchDirectory(options.CertDir); err != nil {
			return nil, fmt.Errorf("the certificate for agents: %w", err)
		}
	}
	listener, err := net.Listen("tcp", options.BindAddress)
	if err != nil {
		return nil, fmt.Errorf("listening for agents: %w", err)
	}
	g.lobby = &lobby{Listener: listener, timeout: handshakeTimeout}
	return g, nil
}

type strangerKey struct{}

// Start serves until ctx ends.
func (g *Gateway) Start(ctx context.Context) error {
	server := &http.Server{
		Handler: http.HandlerFunc(g.serve), MaxHeaderBytes: maxHandshakeSize, ReadHeaderTimeout: handshakeTimeout,
		ErrorLog: slog.NewLogLogger(logr.ToSlogHandler(log.FromContext(ctx)), slog.LevelDebug),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, strangerKey{}, conn.(*tls.Conn).NetConn())
		},
	}
	server.SetKeepAlivesEnabled(false)
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	group.Go(func() error { return g.certificates.Start(ctx) })
	group.Go(func() error {
		return server.Serve(tls.NewListener(g.lobby, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: g.certificates.GetCertificate}))
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// OnChange calls notify, which must not block, when there is something new to Publish, until ctx ends.
func (g *Gateway) OnChange(ctx context.Context, notify func()) {
	g.replacements.Subscribe(ctx, func(table.Change[struct{}, struct{}]) { notify() })
}

// Publish tells a hub how its agents get in.
func (g *Gateway) Publish(ctx context.Context, hub client.Client, id string) error {
	ca, err := g.certificates.authority(ctx)
	if err != nil {
		return err
	}
	secret := ownSecret(EntranceSecret)
	_, err = controllerutil.CreateOrUpdate(ctx, hub, secret, func() error {
		if entrance := (Entrance{URL: g.options.URL, CA: ca, Hub: id}); EntranceIn(secret) != entrance {
			secret.Data = entrance.data()
		}
		return nil
	})
	return err
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // it has answered
	}
	socket.SetReadLimit(maxHandshakeSize)
	ctx, cancel := context.WithTimeout(r.Context(), handshakeTimeout)
	defer cancel()
	port, caller, err := g.authenticate(ctx, socket)
	refusal, refused := errors.AsType[verdict](err)
	if err == nil || refused {
		err = wsjson.Write(ctx, socket, refusal)
	}
	if err != nil || refused {
		_ = socket.CloseNow()
		return
	}
	r.Context().Value(strangerKey{}).(*stranger).admit()
	port.attach(socket, caller)
}

func (g *Gateway) authenticate(ctx context.Context, socket *websocket.Conn) (port *Port, caller hello, err error) {
	asked := challenge{Nonce: rand.Text()}
	if err := wsjson.Write(ctx, socket, asked); err != nil {
		return nil, caller, err
	}
	if err := wsjson.Read(ctx, socket, &caller); err != nil {
		return nil, caller, err
	}
	if caller.Protocol != protocol {
		return nil, caller, verdict{Refusal: fmt.Sprintf("the agent speaks protocol %d, and the controller %d; run the same release of both", caller.Protocol, protocol)}
	}
	if len(caller.Key) != ed25519.PublicKeySize || !ed25519.Verify(caller.Key, asked.signed(caller.Address), caller.Signature) {
		return nil, caller, errStranger
	}
	if port = g.port(caller.Address); port == nil {
		return nil, caller, verdict{Refusal: "this replica stands by, or the hub has no such SyncTarget with an agent", Passing: true}
	}
	return port, caller, port.admit(ctx, caller)
}

func (g *Gateway) port(address Address) *Port {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ports[address]
}
