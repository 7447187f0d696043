package provider

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/config"
	"syncset.dev/syncset/internal/infra/kube"
)

// CRDs returns the export's kinds.
func (e Export) CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	return decodeCRDs[apiextensionsv1.CustomResourceDefinition](e)
}

func decodeCRDs[T any](e Export) ([]*T, error) {
	manifests := [][]byte{config.MountCRD}
	if e == Hubs {
		names, _ := fs.Glob(config.CRDs, "crd/*") // the pattern is valid
		manifests = make([][]byte, len(names))
		for i, name := range names {
			manifests[i], _ = config.CRDs.ReadFile(name) // it was just listed
		}
	}
	crds := make([]*T, len(manifests))
	for i, manifest := range manifests {
		crds[i] = new(T)
		if err := yaml.Unmarshal(manifest, crds[i]); err != nil {
			return nil, err
		}
	}
	return crds, nil
}

// InstallCRDs makes a workspace or a cluster a hub of its own, or upgrades one.
func InstallCRDs(ctx context.Context, c client.Client) error {
	if err := createNamespace(ctx, c); err != nil {
		return err
	}
	crds, err := decodeCRDs[unstructured.Unstructured](Hubs) // the Go type would add fields to what is applied
	if err != nil {
		return err
	}
	for _, crd := range crds {
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(crd), client.FieldOwner("syncset"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying CRD %s: %w", crd.GetName(), err)
		}
	}
	return nil
}

func createNamespace(ctx context.Context, c client.Client) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.SystemNamespace}}
	if err := client.IgnoreAlreadyExists(c.Create(ctx, namespace)); err != nil {
		return fmt.Errorf("creating namespace %s: %w", namespace.Name, err)
	}
	return nil
}

// AwaitServed waits until a CRD's kind can be listed, whether it was installed or bound.
func AwaitServed(ctx context.Context, at *kube.Endpoint, crd *apiextensionsv1.CustomResourceDefinition) error {
	gvk := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		resource, err := at.Resolve(ctx, gvk)
		if err == nil {
			_, err = at.Objects(resource, "").List(ctx, metav1.ListOptions{Limit: 1})
		}
		return err == nil, nil
	})
}
