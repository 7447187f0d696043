package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/internal/cli/ship"
	"syncset.dev/syncset/internal/core/text"
)

type rollbackOptions struct {
	revisionOptions
	// revision is 0 for the one before the present one.
	revision int64
}

func newRollback(c connection) *cobra.Command {
	var o rollbackOptions
	cmd := &cobra.Command{
		Use:   "rollback NAME [REVISION]",
		Short: "Give a Bundle the content of an earlier revision",
		Long: "Make a new revision with the content of an earlier one, by default the one before the present one.\n" +
			"Then wait as `syncset apply` does, with the same exit codes. The SyncSet stays as it is.",
		Example: `  syncset rollback cert-manager
  syncset rollback cert-manager 3 -m "the webhook times out"`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: firstArgument(c.completeBundles),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 1 {
				if o.revision, err = strconv.ParseInt(args[1], 10, 64); err != nil || o.revision < 1 {
					return usagef("%q is no revision; give a number that `syncset history %s` lists", args[1], args[0])
				}
			}
			if err := o.complete(args[0]); err != nil {
				return err
			}
			return o.run(cmd, c)
		},
	}
	o.register(cmd)
	return cmd
}

func (o *rollbackOptions) run(cmd *cobra.Command, c connection) error {
	endpoint, err := c.hub()
	if err != nil {
		return err
	}
	ctx, hub := cmd.Context(), ship.Hub{Client: endpoint.Client}
	live, err := hub.Bundle(ctx, o.name)
	if err != nil {
		return err
	} else if live == nil {
		return noBundle(o.name)
	}
	content, revision, err := hub.Earlier(ctx, live, o.revision)
	if err != nil {
		return err
	}
	content.Reason = text.Clip(strings.TrimSuffix(fmt.Sprintf("rollback to revision %d: %s", revision, o.reason), ": "), maxReason)
	outcome, err := hub.Ship(ctx, o.name, content, nil)
	if err != nil {
		return err
	}
	teller(cmd)(fmt.Sprintf("Bundle %s: back to the content of revision %d", o.name, revision))
	o.tell(cmd, content, outcome)
	return o.await(cmd, c, content)
}
