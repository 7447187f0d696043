package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/printers"

	mountsv1alpha1 "syncset.dev/syncset/api/mounts/v1alpha1"
	"syncset.dev/syncset/internal/kcp/mount"
)

func newMount(c connection) *cobra.Command {
	var (
		name    string
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "mount WORKSPACE_PATH:TARGET",
		Short: "Make a cluster appear as a workspace inside this one",
		Long: "Create a Mount and its Workspace, and wait until the cluster answers there.\n" +
			"This workspace must have run `syncset bind --mounts`, and the SyncTarget must list it in spec.mounts.",
		Example: `  syncset mount root:operators:eu-1
  syncset mount root:operators:eu-1 --name production`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			i := strings.LastIndex(args[0], ":")
			target := mountsv1alpha1.TargetRef{Workspace: args[0][:max(i, 0)], Name: args[0][i+1:]}
			if !workspacePath.MatchString(target.Workspace) || target.Name == "" {
				return usagef("%q is not a hub's path and a SyncTarget's name, such as root:operators:eu-1", args[0])
			}
			name = cmp.Or(name, target.Name)
			if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
				return usagef("%q cannot name a workspace; pass another as --name: %s", name, strings.Join(problems, "; "))
			}
			parent, err := c.hub()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			mounted, err := mount.Create(ctx, parent, name, target)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "workspace %s answers, and the cluster knows you as %s\n\n  kubectl --server %s get pods\n",
				name, printers.EscapeTerminal(mounted.User), printers.EscapeTerminal(mounted.Server))
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "The name of the Mount and of its workspace, if not the target's")
	cmd.Flags().DurationVar(&timeout, "timeout", time.Minute, "How long to wait")
	return cmd
}
