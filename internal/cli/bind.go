package cli

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/internal/kcp/provider"
)

var workspacePath = regexp.MustCompile(`^[a-z0-9][-a-z0-9]*(:[a-z0-9][-a-z0-9]*)*$`)

func newBind(c connection) *cobra.Command {
	var (
		options = provider.BindOptions{Export: provider.Hubs}
		mounts  bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "bind PROVIDER_PATH",
		Short: "Make this workspace a hub of a provider, or with --mounts a consumer",
		Long: "Bind an export that `syncset install --export` has published, and wait until its kinds are served.\n" +
			"A hub lets the provider's controller read and write all that is in it. A consumer does not.",
		Example: `  syncset bind root:providers:syncset
  syncset bind root:providers:syncset --mounts`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.Provider = args[0]; !workspacePath.MatchString(options.Provider) {
				return usagef("%q is not a workspace's path, such as root:providers:syncset", options.Provider)
			}
			if mounts {
				options.Export = provider.Mounts
			}
			if mounts && options.User != "" {
				return usagef("--controller-user is for a hub; a consumer gives the controller no access")
			}
			workspace, err := c.hub()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			user, err := provider.Bind(ctx, workspace, options)
			if err != nil {
				return err
			}
			if user != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "user %s, the controller, may read and write this workspace\n", user)
			}
			return awaitKinds(ctx, workspace, options.Export, "apibinding "+string(options.Export), cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&mounts, "mounts", false, "Bind "+string(provider.Mounts)+", to mount clusters here")
	flags.StringVar(&options.User, "controller-user", "", "The user to let in, instead of the one that the provider names")
	flags.DurationVar(&timeout, "timeout", 2*time.Minute, "How long to wait")
	return cmd
}
