package mount

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/proxy"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"

	"syncset.dev/syncset/internal/infra/target"
)

// cluster is one Mount's connections to its target.
type cluster struct {
	kubeconfig []byte
	location   *url.URL
	// plain and upgrades add the kubeconfig's credentials. The latter only returns the request.
	base, plain, upgrades http.RoundTripper

	dialer *connrotation.Dialer
	closed atomic.Bool
}

func newCluster(kubeconfig []byte) (*cluster, error) {
	cfg, err := target.ParseKubeconfig(kubeconfig, nil)
	if err != nil {
		return nil, err
	}
	cfg.Dial = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
	c, err := clusterAt(cfg)
	c.kubeconfig = kubeconfig
	return c, err
}

func clusterAt(cfg *rest.Config) (_ *cluster, err error) {
	c := &cluster{dialer: connrotation.NewDialer(cfg.Dial)}
	tlsConfig, tlsErr := rest.TLSConfigFor(cfg)
	tlsConfig = cmp.Or(tlsConfig, &tls.Config{MinVersion: tls.VersionTLS12}) // without one, an upgrade would verify nothing
	c.base = utilnet.SetTransportDefaults(&http.Transport{DialContext: c.dial, TLSClientConfig: tlsConfig, Proxy: cfg.Proxy, DisableCompression: true})
	var plainErr, upgradesErr error
	c.plain, plainErr = rest.HTTPWrappersForConfig(cfg, c.base)
	c.upgrades, upgradesErr = rest.HTTPWrappersForConfig(cfg, proxy.MirrorRequest)
	c.location, _, err = rest.DefaultServerUrlFor(cfg)
	return c, errors.Join(tlsErr, plainErr, upgradesErr, err)
}

func (c *cluster) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.dialer.DialContext(ctx, network, address)
	if err == nil && c.closed.Load() {
		return nil, errors.Join(net.ErrClosed, conn.Close())
	}
	return conn, err
}

// close ends every request, watches and terminals too, and lets none begin.
func (c *cluster) close() {
	if c != nil {
		c.closed.Store(true)
		c.dialer.CloseAll()
	}
}

// forward sends a request to a path of the cluster. The identity is added by the transport, where
// no header that the caller names in Connection can remove it.
func (c *cluster) forward(w http.ResponseWriter, req *http.Request, path string, as transport.ImpersonationConfig) {
	location := *c.location
	location.Path, location.RawPath, location.RawQuery = strings.TrimSuffix(location.Path, "/")+path, "", req.URL.RawQuery
	req.Header.Del("Authorization")
	if req.Header.Get("Upgrade") != "" {
		req.Header.Set("Connection", "Upgrade") // it is passed on, and a proxy before the cluster would obey it
	}
	handler := proxy.NewUpgradeAwareHandler(&location, transport.NewImpersonatingRoundTripper(as, c.plain), false, false, unanswered{})
	handler.UpgradeTransport = proxy.NewUpgradeRequestRoundTripper(c.base, transport.NewImpersonatingRoundTripper(as, c.upgrades))
	handler.UseLocationHost = true
	handler.RejectForwardingRedirects = true // kubectl would follow one anywhere, with its token for kcp
	handler.FlushInterval = 0                // which flushes each write of a stream
	handler.ServeHTTP(w, req)
}

type unanswered struct{}

// Error keeps the cause to itself, since that has the cluster's address.
func (unanswered) Error(w http.ResponseWriter, _ *http.Request, _ error) {
	refuse(w, apierrors.NewServiceUnavailable("the mounted cluster does not answer"))
}
