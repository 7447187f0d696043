package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/config"
	"syncset.dev/syncset/controllers"
	"syncset.dev/syncset/internal/kube"
)

func newInstall(c connection) *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Put the CRDs on a hub, and wait until they are served",
		Long:    "Put the CRDs and the namespace " + controllers.SystemNamespace + " on a hub, and wait until they are served.\nRun it again to upgrade.",
		Example: "  syncset install --kubeconfig hub.kubeconfig",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hub, err := c.hub()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			return install(ctx, hub, cmd.OutOrStdout())
		},
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 2*time.Minute, "How long to wait")
	return cmd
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
	crds := make([]apiextensionsv1.CustomResourceDefinition, len(files))
	for i, file := range files {
		data, err := config.CRDs.ReadFile(file)
		manifest := &unstructured.Unstructured{}
		if err := errors.Join(err, yaml.Unmarshal(data, manifest), yaml.Unmarshal(data, &crds[i])); err != nil {
			return err
		}
		err = hub.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest), client.FieldOwner("syncset"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying CRD %s: %w", crds[i].Name, err)
		}
	}
	for _, crd := range crds {
		gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
		if err := waitUntilServed(ctx, hub, gvk); err != nil {
			return fmt.Errorf("CRD %[1]s is not served: %[2]w; `kubectl describe crd %[1]s` shows why", crd.Name, err)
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
