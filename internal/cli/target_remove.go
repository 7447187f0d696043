package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/enroll"
)

func newTargetRemove(c connection) *cobra.Command {
	var (
		access = targetAccess{hub: c}
		policy v1alpha1.DeletionPolicy
	)
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Unregister a target",
		Long: "Delete a SyncTarget, wait until its copies are released or deleted, and then delete its credentials.\n" +
			"The ServiceAccount on the target goes only with --target-context or --target-kubeconfig. An agent stays, but can no longer connect.",
		Example: `  syncset target remove eu-1 --target-context eu-1
  syncset target remove eu-1 --target-context eu-1 --copies delete`,
	}
	access.addFlags(cmd)
	cmd.Flags().Func("copies", "The `fate` of the copies, orphan or delete; by default the target's deletionPolicy", func(value string) error {
		for _, policy = range []v1alpha1.DeletionPolicy{v1alpha1.DeletionPolicyOrphan, v1alpha1.DeletionPolicyDelete} {
			if strings.EqualFold(value, string(policy)) {
				return nil
			}
		}
		return usagef("use orphan or delete")
	})
	_ = cmd.RegisterFlagCompletionFunc("copies", cobra.FixedCompletions([]string{"orphan", "delete"}, cobra.ShellCompDirectiveNoFileComp))
	return onTarget(c, cmd, 5*time.Minute, func(ctx context.Context, hub *enroll.Hub, name string) (err error) {
		var cluster *enroll.Cluster
		if access.given() {
			if cluster, err = access.connect(ctx); err != nil {
				return fmt.Errorf("%w, or for a cluster that is gone, leave out --target-context and --target-kubeconfig", err)
			}
		}
		return hub.Remove(ctx, name, cluster, policy)
	})
}
