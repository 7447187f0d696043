// Package agent is the command that runs an agent, in either program.
package agent

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"syncset.dev/syncset/internal/cli/process"
	"syncset.dev/syncset/internal/infra/tunnel"
)

// Command returns it. kubeconfig is called once the flags have been parsed.
func Command(kubeconfig func() clientcmd.ClientConfig) *cobra.Command {
	var file string
	agent := tunnel.Agent{Version: process.ThisBuild().Version}
	cmd := &cobra.Command{
		Use:   "agent --join-file FILE",
		Short: "Connect a cluster to a hub that cannot reach it",
		Long: "Dial the hub's controller, and forward its requests to this cluster's API server with the credentials of the kubeconfig,\n" +
			"which it never sends to the hub. The connection flags say where the cluster is. The agent's key is kept in a Secret in the namespace of -n.",
		Example: "  syncset agent --join-file join --kubeconfig edge.kubeconfig",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return process.LimitMemory() },
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			agent.Join = func() (tunnel.Join, error) { return readJoin(file) }
			if _, err := agent.Join(); err != nil {
				return err
			}
			loader := kubeconfig()
			if agent.Cluster, err = loader.ClientConfig(); err != nil {
				return fmt.Errorf("the cluster's kubeconfig: %w", err)
			}
			if agent.Namespace, _, err = loader.Namespace(); err != nil {
				return err
			}
			process.LogTo(cmd.ErrOrStderr(), 0)
			return agent.Run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&file, "join-file", "", "The file that syncset target add --agent wrote")
	cmd.Flags().StringVar(&agent.KeySecret, "key-secret", "", "The Secret for the agent's key, by default one named after the target and its hub")
	cmd.Flags().BoolVar(&agent.AllowMounts, "allow-mounts", false, "Let the hub impersonate users, which mounts need")
	_ = cmd.MarkFlagRequired("join-file")
	return cmd
}

func readJoin(file string) (tunnel.Join, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return tunnel.Join{}, fmt.Errorf("--join-file: %w", err)
	}
	join, err := tunnel.ParseJoin(data)
	if err != nil {
		return join, fmt.Errorf("%s: %w", file, err)
	}
	return join, nil
}
