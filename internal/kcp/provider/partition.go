package provider

import (
	"context"
	"fmt"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
)

var partitionKind = schema.GroupVersionKind{Group: "topology.kcp.io", Version: "v1alpha1", Kind: "Partition"}

// Slice returns the name of the APIExportEndpointSlice that has the export's shards in a Partition,
// and creates it if it is missing. Without a partition it is the slice of all shards.
func (e Export) Slice(ctx context.Context, provider *kube.Endpoint, partition string) (string, error) {
	if err := requireWorkspace(ctx, provider); err != nil {
		return "", err
	}
	var all apisv1alpha1.APIExportEndpointSlice
	if err := provider.Client.Get(ctx, client.ObjectKey{Name: string(e)}, &all); err != nil {
		return "", fmt.Errorf("%w; run `syncset install --export` in this workspace, with this user as --controller-user", err)
	}
	if partition == "" {
		return all.Name, nil
	}
	partitions := provider.Objects(kube.Resource{GroupVersionKind: partitionKind, Plural: "partitions"}, "")
	if _, err := partitions.Get(ctx, partition, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return "", fmt.Errorf("there is no Partition %s; create it in the provider's workspace, with a selector for its shards", partition)
	} else if err != nil {
		return "", fmt.Errorf("reading Partition %s: %w", partition, err)
	}
	slice := &apisv1alpha1.APIExportEndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Name: all.Name + "-" + partition},
		Spec:       apisv1alpha1.APIExportEndpointSliceSpec{APIExport: all.Spec.APIExport, Partition: partition},
	}
	if err := client.IgnoreAlreadyExists(provider.Client.Create(ctx, slice)); err != nil {
		return "", fmt.Errorf("creating APIExportEndpointSlice %s: %w", slice.Name, err)
	}
	return slice.Name, nil
}
