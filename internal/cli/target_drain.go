package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/internal/cli/enroll"
)

func newTargetCordon(c connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cordon NAME",
		Short:   "Keep new objects off a target",
		Example: "  syncset target cordon eu-1",
	}
	return onTarget(c, cmd, time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) error { return hub.Cordon(ctx, name) })
}

func newTargetUncordon(c connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uncordon NAME",
		Short:   "End a target's cordon or drain",
		Example: "  syncset target uncordon eu-1",
	}
	return onTarget(c, cmd, time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) error { return hub.Uncordon(ctx, name) })
}

func newTargetDrain(c connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drain NAME",
		Short: "Move everything off a target",
		Long: "Cordon a target, and wait until its copies have left, each once its group is healthy elsewhere.\n" +
			"What cannot leave is named, and the command ends once copies are held for `syncset prune --confirm`.\n" +
			"The drain goes on after a timeout or an interrupt, until `syncset target uncordon`.",
		Example: `  syncset target drain eu-1
  syncset target drain eu-1 --timeout 1h`,
	}
	wait := cmd.Flags().Bool("wait", true, "Wait until the target is empty")
	return onTarget(c, cmd, 10*time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) error {
		if err := hub.Drain(ctx, name); err != nil || !*wait {
			return err
		}
		return hub.AwaitDrained(ctx, name)
	})
}
