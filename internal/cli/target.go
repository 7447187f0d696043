package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"syncset.dev/syncset/internal/cli/enroll"
)

func newTarget(c connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "target",
		Short:   "Add, list, drain and remove the clusters that are synced to",
		Example: "  syncset target add eu-1 --target-context eu-1 --label region=eu",
		Args:    cobra.NoArgs, // cobra reports a misspelt subcommand only of a command that runs
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTargetAdd(c), newTargetList(c), newTargetRotate(c), newTargetCordon(c), newTargetUncordon(c), newTargetDrain(c), newTargetRemove(c))
	return cmd
}

// onTarget completes a command whose one argument is a target's name.
func onTarget(c connection, cmd *cobra.Command, timeout time.Duration, run func(ctx context.Context, hub *enroll.Hub, name string) error) *cobra.Command {
	cmd.Flags().DurationVar(&timeout, "timeout", timeout, "How long to wait")
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
		if len(args[0]) > validation.DNS1123LabelMaxLength || len(validation.IsDNS1123Subdomain(args[0])) > 0 {
			return usagef("%q cannot name a target; use at most 63 lower-case letters, digits, hyphens and dots", args[0])
		}
		if timeout <= 0 {
			return usagef("--timeout must be positive, such as 5m")
		}
		return nil
	})
	cmd.ValidArgsFunction = firstArgument(c.completeTargets)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		endpoint, err := c.hub()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		hub, err := enroll.NewHub(ctx, endpoint, teller(cmd))
		if err != nil {
			return err
		}
		return run(ctx, hub, args[0])
	}
	return cmd
}

// teller prints the steps that a command takes.
func teller(cmd *cobra.Command) func(step string) {
	return func(step string) { fmt.Fprintln(cmd.OutOrStdout(), harmless(step)) }
}

// targetAccess is the flags that say how the user reaches a target.
type targetAccess struct {
	hub                 connection
	kubeconfig, context string
}

func (a *targetAccess) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.context, "target-context", "", "The context of an administrator of the target")
	cmd.Flags().StringVar(&a.kubeconfig, "target-kubeconfig", "", "The file with that context, if not the hub's; alone, it means its current context")
	_ = cmd.RegisterFlagCompletionFunc("target-context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, err := enroll.LoadKubeconfig(a.file())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}

func (a *targetAccess) given() bool { return a.kubeconfig != "" || a.context != "" }

func (a *targetAccess) file() string { return cmp.Or(a.kubeconfig, *a.hub.KubeConfig) }

func (a *targetAccess) connect(ctx context.Context) (*enroll.Cluster, error) {
	return enroll.Connect(ctx, a.file(), a.context)
}
