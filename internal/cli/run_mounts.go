package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tunnel"
	"syncset.dev/syncset/internal/kcp/mount"
	"syncset.dev/syncset/internal/kcp/provider"
)

// mountOptions are the flags of run that concern the mount proxy.
type mountOptions struct {
	mount.Options
	insecure bool
}

func (o *mountOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.BindAddress, "mount-bind-address", "0", "The address of the mount proxy, or 0 for none")
	flags.StringVar(&o.URL, "mount-url", "", "How kcp reaches the mount proxy, such as https://mounts.example.com")
	flags.StringVar(&o.CertDir, "mount-cert-dir", "", "The directory of the proxy's tls.crt and tls.key; without it, it signs its own")
	flags.StringVar(&o.FrontProxyCA, "mount-front-proxy-ca", "", "The CA of kcp-front-proxy's client certificate; without it, identity headers are refused")
	flags.StringSliceVar(&o.FrontProxyNames, "mount-front-proxy-name", nil, "The common name of that certificate")
	flags.BoolVar(&o.insecure, "mount-insecure", false, "For development: serve off loopback without a front-proxy, so that callers' tokens cross an unverified link")
}

func (o *mountOptions) enabled() bool { return o.BindAddress != "0" }

func (o *mountOptions) validate() error {
	if !o.enabled() {
		if o.URL+o.CertDir+o.FrontProxyCA != "" || len(o.FrontProxyNames) > 0 || o.insecure {
			return errors.New("the --mount flags need --mount-bind-address")
		}
		return nil
	}
	u, err := url.Parse(o.URL)
	if err != nil || u.Host == "" || strings.TrimSuffix(o.URL, "/") != "https://"+u.Host {
		return fmt.Errorf("--mount-url: %q is not a URL without a path, such as https://mounts.example.com", o.URL)
	}
	if (o.FrontProxyCA == "") != (len(o.FrontProxyNames) == 0) {
		return errors.New("--mount-front-proxy-ca and --mount-front-proxy-name go together, since the CA may sign other clients too")
	}
	return o.checkLink(u)
}

// checkLink refuses to have callers' tokens cross a network to a proxy that nobody verifies, as plain kcp would send them.
func (o *mountOptions) checkLink(public *url.URL) error {
	host, _, err := net.SplitHostPort(o.BindAddress)
	switch {
	case err != nil:
		return fmt.Errorf("--mount-bind-address: %q is not an address such as 127.0.0.1:8443", o.BindAddress)
	case o.insecure, isLoopback(host) && (isLoopback(public.Hostname()) || o.FrontProxyCA != ""):
		return nil
	case o.FrontProxyCA == "":
		return errors.New("off loopback, kcp would send callers' tokens to the mount proxy without verifying it; " +
			"put it behind kcp-front-proxy with --mount-front-proxy-ca, or for development pass --mount-insecure")
	case o.CertDir == "":
		return errors.New("kcp-front-proxy cannot verify a certificate that the mount proxy signs itself; " +
			"pass --mount-cert-dir, or for development --mount-insecure")
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// add has every replica serve the Mounts of all shards. It returns the leader's part, which reports on those of its partition.
func (o *mountOptions) add(ctx context.Context, mgr manager.Manager, endpoint *kube.Endpoint, partition string, agents *tunnel.Gateway) (report func(context.Context), err error) {
	if !o.enabled() {
		return func(context.Context) {}, nil
	}
	slice, err := provider.Mounts.Slice(ctx, endpoint, partition)
	if err != nil {
		return nil, err
	}
	router := mount.NewRouter(ctx, endpoint, slice, agents)
	proxy, err := mount.NewProxy(router, o.Options)
	if err != nil {
		return nil, err
	}
	go router.Run(ctx)
	return proxy.Report, errors.Join(mgr.Add(proxy), mgr.AddReadyzCheck("mounts", proxy.Ready))
}
