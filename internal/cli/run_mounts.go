package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/mount"
	"syncset.dev/syncset/internal/provider"
)

// mountOptions are the flags of run that concern the mount proxy.
type mountOptions struct{ mount.Options }

func (o *mountOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.BindAddress, "mount-bind-address", "0", "The address of the mount proxy, or 0 for none")
	flags.StringVar(&o.URL, "mount-url", "", "How kcp reaches the mount proxy, such as https://mounts.example.com")
	flags.StringVar(&o.CertDir, "mount-cert-dir", "", "The directory of the proxy's tls.crt and tls.key; without it, it signs its own")
	flags.StringVar(&o.FrontProxyCA, "mount-front-proxy-ca", "", "The CA of kcp-front-proxy's client certificate; without it, identity headers are refused")
	flags.StringSliceVar(&o.FrontProxyNames, "mount-front-proxy-name", nil, "The common name of that certificate")
}

func (o *mountOptions) enabled() bool { return o.BindAddress != "0" }

func (o *mountOptions) validate() error {
	if !o.enabled() {
		if o.URL+o.CertDir+o.FrontProxyCA != "" || len(o.FrontProxyNames) > 0 {
			return errors.New("the --mount flags need --mount-bind-address")
		}
		return nil
	}
	if u, err := url.Parse(o.URL); err != nil || u.Host == "" || strings.TrimSuffix(o.URL, "/") != "https://"+u.Host {
		return fmt.Errorf("--mount-url: %q is not a URL without a path, such as https://mounts.example.com", o.URL)
	}
	if (o.FrontProxyCA == "") != (len(o.FrontProxyNames) == 0) {
		return errors.New("--mount-front-proxy-ca and --mount-front-proxy-name go together, since the CA may sign other clients too")
	}
	return nil
}

// add has every replica serve the Mounts of all shards, and the leader report on those of its partition.
func (o *mountOptions) add(ctx context.Context, mgr manager.Manager, endpoint *kube.Endpoint, partition string) error {
	if !o.enabled() {
		return nil
	}
	slice, err := provider.Mounts.Slice(ctx, endpoint, partition)
	if err != nil {
		return err
	}
	router := mount.NewRouter(ctx, endpoint, slice)
	proxy, err := mount.NewProxy(router, o.Options)
	if err != nil {
		return err
	}
	go router.Run(ctx)
	return errors.Join(mgr.Add(proxy), mgr.AddReadyzCheck("mounts", proxy.Ready), mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		proxy.Report(ctx)
		return nil
	})))
}
