package provider

import (
	"context"
	"fmt"
	"time"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"syncset.dev/syncset/internal/infra/kube"
)

var (
	crdResource     = kube.Resource{GroupVersionKind: kube.CRDKind, Plural: "customresourcedefinitions"}
	bindingResource = kube.Resource{GroupVersionKind: apisv1alpha1.SchemeGroupVersion.WithKind("APIBinding"), Plural: "apibindings"}
	exportResource  = kube.Resource{GroupVersionKind: apisv1alpha1.SchemeGroupVersion.WithKind("APIExport"), Plural: "apiexports"}
)

// Part is one of the objects by which a hub serves our kinds: a CRD, or the binding of a provider's export.
type Part struct {
	resource kube.Resource
	name     string
	uid      types.UID
}

func (p Part) String() string { return p.resource.Kind + " " + p.name }

// Installed returns what InstallCRDs or Bind has left to make a hub.
func Installed(ctx context.Context, hub *kube.Endpoint) ([]Part, error) {
	crds, err := Hubs.CRDs()
	if err != nil {
		return nil, err
	}
	var parts []Part
	for _, crd := range crds {
		live, err := hub.Get(ctx, crdResource, "", crd.Name)
		if err != nil {
			return nil, fmt.Errorf("reading CRD %s: %w", crd.Name, err)
		}
		if live != nil {
			parts = append(parts, Part{crdResource, crd.Name, live.GetUID()})
		}
	}
	if workspace, err := hub.IsWorkspace(ctx); err != nil || !workspace {
		return parts, err
	}
	var bindings apisv1alpha1.APIBindingList
	if err := hub.Client.List(ctx, &bindings); err != nil {
		return nil, fmt.Errorf("listing APIBindings: %w", err)
	}
	for _, binding := range bindings.Items {
		if export := binding.Spec.Reference.Export; export != nil && export.Name == string(Hubs) {
			parts = append(parts, Part{bindingResource, binding.Name, binding.UID})
		}
	}
	return parts, nil
}

// Publishes reports whether Install has made a workspace a provider.
func Publishes(ctx context.Context, at *kube.Endpoint) (bool, error) {
	if workspace, err := at.IsWorkspace(ctx); err != nil || !workspace {
		return false, err
	}
	export, err := at.Get(ctx, exportResource, "", string(Hubs))
	return export != nil, err
}

// CheckRemovable fails if the hub would refuse Remove.
func (p Part) CheckRemovable(ctx context.Context, hub *kube.Endpoint) error {
	return p.delete(ctx, hub, metav1.DryRunAll)
}

// Remove deletes the part with all objects of its kinds, and waits until it is gone.
func (p Part) Remove(ctx context.Context, hub *kube.Endpoint) error {
	if err := p.delete(ctx, hub); err != nil {
		return err
	}
	err := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		live, err := hub.Get(ctx, p.resource, "", p.name)
		return err == nil && (live == nil || live.GetUID() != p.uid), err
	})
	if err != nil {
		return fmt.Errorf("%s is still being deleted: %s; `kubectl describe %s %s` shows what it waits for", p, kube.Describe(err), p.resource.Plural, p.name)
	}
	return nil
}

func (p Part) delete(ctx context.Context, hub *kube.Endpoint, dryRun ...string) error {
	err := hub.Objects(p.resource, "").Delete(ctx, p.name, metav1.DeleteOptions{DryRun: dryRun, Preconditions: &metav1.Preconditions{UID: &p.uid}})
	if err != nil && !kube.IsGone(err, p.resource.Plural, p.name) {
		return fmt.Errorf("deleting %s, which takes an administrator of the hub: %w", p, err)
	}
	return nil
}
