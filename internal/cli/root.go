// Package cli is the syncset command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/tools/clientcmd"

	"syncset.dev/syncset/internal/kube"
)

// Main runs the command in os.Args, and returns its exit code.
func Main(ctx context.Context) int {
	err := newRoot().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit := exitError{code: 1, err: err}
	if errors.As(err, &exit); exit.err != nil {
		fmt.Fprintln(os.Stderr, "Error:", printers.EscapeTerminal(err.Error()))
	}
	return exit.code
}

// exitError lets a command choose its exit code. With a nil err, nothing is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "syncset",
		Short:         "Keep objects on a kcp workspace or a cluster in sync with many clusters",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	c := connection{genericclioptions.NewConfigFlags(true)}
	c.AddFlags(root.PersistentFlags())
	root.AddCommand(newInstall(c), newBind(c), newMount(c), newRun(c), newPrune(c), newMove(c), newConvert())
	root.AddCommand(newRender(c), newDiff(c))
	root.AddCommand(newStatus(c), newTree(c), newWait(c), newUI(c))
	return root
}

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
