package mount

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	maxHeaderBytes = 64 << 10
	headerTimeout  = 10 * time.Second
	drainTimeout   = time.Second
	idleTimeout    = 90 * time.Second
)

// Options configure the proxy.
type Options struct {
	// BindAddress is where it listens, and URL how kcp reaches it.
	BindAddress, URL string
	// CertDir holds tls.crt and tls.key. Without it, the certificate is self-signed.
	CertDir string
	// FrontProxyCA is the file that verifies the clients whose identity headers count, and
	// FrontProxyNames has their common names.
	FrontProxyCA    string
	FrontProxyNames []string
}

// Proxy serves the Mounts of a Router.
type Proxy struct {
	options Options
	router  *Router
	guard   *guard

	listening, ready atomic.Bool
}

// NewProxy returns a proxy that does not listen yet.
func NewProxy(router *Router, options Options) (*Proxy, error) {
	guard, err := newGuard(router.provider.Config, options)
	return &Proxy{options: options, router: router, guard: guard}, err
}

// Ready fails until the proxy listens, and the router has seen every Mount once.
func (p *Proxy) Ready(*http.Request) error {
	if !p.ready.Load() && (!p.listening.Load() || !p.router.started()) {
		return errors.New("the mount proxy is starting")
	}
	p.ready.Store(true)
	return nil
}

// Start serves until ctx ends.
func (p *Proxy) Start(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler: p, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12},
		ErrorLog:  slog.NewLogLogger(logr.ToSlogHandler(log.FromContext(ctx)), slog.LevelDebug),
	}
	if p.options.FrontProxyCA != "" {
		server.TLSConfig.ClientAuth = tls.RequestClientCert
	}
	if dir := p.options.CertDir; dir != "" {
		watcher, err := certwatcher.New(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
		if err != nil {
			return fmt.Errorf("--mount-cert-dir needs tls.crt and tls.key: %w", err)
		}
		server.TLSConfig.GetCertificate = watcher.GetCertificate
		group.Go(func() error { return watcher.Start(ctx) })
	} else if err := selfSign(server.TLSConfig, p.options.URL); err != nil {
		return err
	}
	group.Go(func() error {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", p.options.BindAddress)
		if err != nil {
			return fmt.Errorf("--mount-bind-address: %w", err)
		}
		p.listening.Store(true)
		context.AfterFunc(ctx, func() { _ = server.Close() }) // watches never end by themselves
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}

func selfSign(config *tls.Config, address string) error {
	public, err := url.Parse(address)
	if err != nil {
		return err
	}
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(public.Hostname(), nil, nil)
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	config.Certificates = []tls.Certificate{pair}
	return err
}
