package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/internal/cli/enroll"
)

// joinFlags say how an agent gets its invitation.
type joinFlags struct{ enroll.JoinOptions }

func (j *joinFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&j.File, "join-file", "", "Write the agent's join file here, and print no manifests")
	cmd.Flags().DurationVar(&j.TTL, "join-ttl", time.Hour, "How long the agent's join token can be used")
}

// prepare keeps the standard output for manifests, and sends all words to the standard error.
func (j *joinFlags) prepare(cmd *cobra.Command) error {
	if j.TTL <= 0 {
		return usagef("--join-ttl must be positive, such as 1h")
	}
	if j.File == "" && cmd.Flags().Changed("join-file") {
		return usagef("--join-file needs the name of a file")
	}
	j.Out = cmd.OutOrStdout()
	cmd.SetOut(cmd.ErrOrStderr())
	return nil
}

// refuseFlags fails if one of some flags was given.
func refuseFlags(cmd *cobra.Command, why string, names ...string) error {
	if i := slices.IndexFunc(names, cmd.Flags().Changed); i >= 0 {
		return usagef("--%s %s", names[i], why)
	}
	return nil
}
