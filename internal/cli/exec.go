package cli

import (
	"github.com/spf13/cobra"

	"syncset.dev/syncset/internal/infra/target"
)

// addExecFlags adds the flags of a command that connects with the targets' stored kubeconfigs.
func addExecFlags(cmd *cobra.Command, policy *target.ExecPolicy) {
	cmd.Flags().StringArrayVar(&policy.Commands, "allow-exec", nil, "A command that a target's kubeconfig may run; repeat the flag for more")
	cmd.Flags().StringSliceVar(&policy.Env, "allow-exec-env", nil, "The environment variables that such a kubeconfig may set, by name")
}
