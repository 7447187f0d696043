package preview

import (
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
)

// newDryEndpoint returns an endpoint through which nothing can be changed, so that the controller's
// own code can be run against it.
func newDryEndpoint(cfg *rest.Config) (*kube.Endpoint, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(kube.DryRunTransport)
	return kube.NewEndpoint(cfg)
}
