package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"

	"syncset.dev/syncset/internal/cli/overview"
	"syncset.dev/syncset/internal/infra/kube"
)

// connection is kubectl's flags, which say where the hub is.
type connection struct {
	*genericclioptions.ConfigFlags
}

func (c connection) hub() (*kube.Endpoint, error) {
	loader := c.ToRawKubeConfigLoader()
	if raw, err := loader.RawConfig(); err == nil && len(raw.Clusters) == 0 && *c.APIServer == "" && os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil, fmt.Errorf("there is no kubeconfig for the hub; pass --kubeconfig, or set %s", clientcmd.RecommendedConfigPathEnvVar)
	}
	cfg, err := loader.ClientConfig()
	if err != nil {
		return nil, err
	}
	return kube.NewEndpoint(cfg)
}

// reader reads sources in the namespace of -n.
func (c connection) reader(ctx context.Context) (*overview.Reader, error) {
	hub, err := c.hub()
	if err != nil {
		return nil, err
	}
	namespace, _, err := c.ToRawKubeConfigLoader().Namespace()
	return overview.NewReader(ctx, hub, namespace), err
}

func parseSource(arg string) (kind, name string, err error) {
	kind, name, _ = strings.Cut(arg, "/")
	if kind == "" || name == "" || strings.Contains(name, "/") {
		err = usagef("%q is not of the form KIND/NAME, such as deployment/web; -n gives the namespace", arg)
	}
	return kind, name, err
}

// followHub reads the hub, and follows it until ctx ends.
func (c connection) followHub(ctx context.Context) (*overview.Feed, error) {
	hub, err := c.hub()
	if err != nil {
		return nil, err
	}
	return overview.Follow(ctx, hub)
}

// nextChange waits for a change, and a moment longer for those that come with it. It is false once ctx has ended.
func nextChange(ctx context.Context, feed *overview.Feed) bool {
	select {
	case <-ctx.Done():
		return false
	case <-feed.Changed():
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(100 * time.Millisecond):
		return true
	}
}
