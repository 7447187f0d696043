package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/internal/cli/enroll"
)

func newTargetRotate(c connection) *cobra.Command {
	var (
		access = targetAccess{hub: c}
		join   joinFlags
	)
	cmd := &cobra.Command{
		Use:   "rotate NAME [--target-context CONTEXT]",
		Short: "Replace a target's token, or its agent's key",
		Long: "Have the target issue a new token, check it, store it on the hub, and only then revoke the old one.\n" +
			"For a target with an agent, print a Secret with a new join token. The old key works until that is used.",
		Example: `  syncset target rotate eu-1 --target-context eu-1
  syncset target rotate edge | kubectl --context edge apply -f -
  syncset target rotate edge --join-file join`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if access.given() {
				return refuseFlags(cmd, "is for a target with an agent, which needs no context", "join-file", "join-ttl")
			}
			return join.prepare(cmd)
		},
	}
	access.addFlags(cmd)
	join.addFlags(cmd)
	return onTarget(c, cmd, 2*time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) error {
		if !access.given() {
			err := hub.RotateAgent(ctx, name, join.JoinOptions)
			if errors.Is(err, enroll.ErrNeedsContext) {
				return usagef("%w", err)
			}
			return err
		}
		cluster, err := access.connect(ctx)
		if err != nil {
			return err
		}
		return hub.Rotate(ctx, name, cluster)
	})
}
