package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/config"
	"syncset.dev/syncset/controllers"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/provider"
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
		Long: "Put the CRDs and the namespace " + controllers.SystemNamespace + " on a hub, and wait until they are served.\n" +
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
				return install(ctx, hub, cmd.OutOrStdout())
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

func install(ctx context.Context, hub *kube.Endpoint, out io.Writer) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: controllers.SystemNamespace}}
	if err := client.IgnoreAlreadyExists(hub.Client.Create(ctx, namespace)); err != nil {
		return fmt.Errorf("creating namespace %s: %w", controllers.SystemNamespace, err)
	}
	files, err := fs.Glob(config.CRDs, "crd/*.yaml")
	if err != nil {
		return err
	}
	for _, file := range files {
		data, err := config.CRDs.ReadFile(file)
		manifest := &unstructured.Unstructured{}
		if err := errors.Join(err, yaml.Unmarshal(data, manifest)); err != nil {
			return err
		}
		err = hub.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner("syncset"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying CRD %s: %w", manifest.GetName(), err)
		}
	}
	return awaitKinds(ctx, hub, provider.Hubs, "crd", out)
}

// awaitKinds waits until the kinds of an export are served. Their origin is what kubectl describe is to be given.
func awaitKinds(ctx context.Context, hub *kube.Endpoint, kinds provider.Export, origin string, out io.Writer) error {
	crds, err := kinds.CRDs()
	if err != nil {
		return err
	}
	for _, crd := range crds {
		gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
		if err := waitUntilServed(ctx, hub, gvk); err != nil {
			return fmt.Errorf("%s is not served: %w; `kubectl describe %s` shows why", crd.Name, err, origin)
		}
		fmt.Fprintf(out, "%s is served\n", crd.Name)
	}
	return nil
}

func waitUntilServed(ctx context.Context, hub *kube.Endpoint, gvk schema.GroupVersionKind) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		resource, err := hub.Resolve(ctx, gvk)
		if err == nil {
			_, err = hub.Objects(resource, "").List(ctx, metav1.ListOptions{Limit: 1})
		}
		return err == nil, nil
	})
}
