package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/tunnel"
)

// agentOptions are the flags of run that concern agents.
type agentOptions struct{ tunnel.Options }

func (o *agentOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.BindAddress, "agent-bind-address", "0", "The address that agents call, or 0 for none")
	flags.StringVar(&o.URL, "agent-url", "", "How agents reach that address, such as https://hub.example.com:8444")
	flags.StringVar(&o.CertDir, "agent-cert-dir", "", "The directory of its tls.crt, tls.key and perhaps ca.crt; without it, the controller makes its own")
}

func (o *agentOptions) validate() error {
	if o.BindAddress == "0" {
		if o.URL+o.CertDir != "" {
			return errors.New("the --agent flags need --agent-bind-address")
		}
		return nil
	}
	if err := tunnel.CheckURL(o.URL); err != nil {
		return fmt.Errorf("--agent-url: %w", err)
	}
	return nil
}

// add has every replica listen, so that an agent which reaches the wrong one is told to try again.
func (o *agentOptions) add(mgr manager.Manager, home *kube.Endpoint) (*tunnel.Gateway, error) {
	if o.BindAddress == "0" {
		return nil, nil //nolint:nilnil // agents are optional
	}
	gateway, err := tunnel.NewGateway(o.Options, home.Client)
	if err != nil {
		return nil, err
	}
	return gateway, mgr.Add(gateway)
}
