package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/provider"
)

func newInstall(c connection) *cobra.Command {
	var (
		export               bool
		user                 string
		operators, consumers []string
		timeout              time.Duration
	)
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Put the CRDs on a hub, or with --export publish them for many hubs",
		Long: "Put the CRDs and the namespace " + v1alpha1.SystemNamespace + " on a hub, and wait until they are served.\n" +
			"With --export, publish them as APIExports instead, for other workspaces to bind.\nRun it again to upgrade.",
		Example: `  syncset install --kubeconfig hub.kubeconfig
  syncset install --export --controller-user syncset --operators platform-team --consumers system:authenticated`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := needExport(cmd, export, "controller-user", "operators", "consumers"); err != nil {
				return err
			}
			hub, err := c.hub()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			if !export {
				if err := provider.InstallCRDs(ctx, hub.Client); err != nil {
					return err
				}
				return awaitKinds(ctx, hub, provider.Hubs, "crd", cmd.OutOrStdout())
			}
			binders := map[provider.Export][]string{provider.Hubs: operators, provider.Mounts: consumers}
			if user, err = provider.Install(ctx, hub, provider.InstallOptions{User: user, Binders: binders}); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s and %s are published\nuser %s may serve them, with `syncset run --export`\n", provider.Hubs, provider.Mounts, user)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&export, "export", false, "Publish the APIExports "+string(provider.Hubs)+" and "+string(provider.Mounts)+" in this workspace")
	flags.StringVar(&user, "controller-user", "", "The user that the controller runs as; by default the one of the last install, or else you")
	flags.StringSliceVar(&operators, "operators", nil, "The groups that may make their workspaces hubs")
	flags.StringSliceVar(&consumers, "consumers", nil, "The groups that may bind Mounts")
	flags.DurationVar(&timeout, "timeout", 2*time.Minute, "How long to wait")
	return cmd
}

// needExport refuses flags that mean nothing without --export.
func needExport(cmd *cobra.Command, export bool, flags ...string) error {
	if i := slices.IndexFunc(flags, cmd.Flags().Changed); i >= 0 && !export {
		return usagef("--%s needs --export", flags[i])
	}
	return nil
}

// awaitKinds waits until the kinds of an export are served. Their origin is what kubectl describe is to be given.
func awaitKinds(ctx context.Context, hub *kube.Endpoint, kinds provider.Export, origin string, out io.Writer) error {
	crds, err := kinds.CRDs()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if err := provider.AwaitServed(ctx, hub, crd); err != nil {
			return fmt.Errorf("%s is not served: %w; `kubectl describe %s` shows why", crd.Name, err, origin)
		}
		fmt.Fprintf(out, "%s is served\n", crd.Name)
	}
	return nil
}
