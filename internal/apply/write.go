package apply

import (
	"context"
	"fmt"

	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/inventory"
)

// noVersion is a resourceVersion that no stored object has. The server disregards it when an apply
// creates, and answers Conflict otherwise, so one request can create and never overwrite.
const noVersion = "1"

// predecessors are the managers whose fields become ours on adoption: those that wrote the whole
// object, as we will. Controllers and one-off edits keep their fields.
var predecessors = []ssa.FieldManager{
	{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply, ExactMatch: true},
	{Name: "kubectl-last-applied", OperationType: metav1.ManagedFieldsOperationApply},
	{Name: "kubectl-client-side-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
	{Name: "kubectl-create", OperationType: metav1.ManagedFieldsOperationUpdate},
	{Name: "kubectl-replace", OperationType: metav1.ManagedFieldsOperationUpdate},
	{Name: "api-syncagent", OperationType: metav1.ManagedFieldsOperationUpdate},
	{Name: "api-syncagent", OperationType: metav1.ManagedFieldsOperationApply},
	{Name: "helm", OperationType: metav1.ManagedFieldsOperationUpdate, ExactMatch: true},
	{Name: "helm", OperationType: metav1.ManagedFieldsOperationApply, ExactMatch: true},
	{Name: managerPrefix, OperationType: metav1.ManagedFieldsOperationApply},
	{Name: "kustomize-controller", OperationType: metav1.ManagedFieldsOperationApply, ExactMatch: true},
}

func (h Hub) desired(entry *inventory.Entry, created bool) *unstructured.Unstructured {
	obj := entry.Object()
	ssautils.RemoveCABundleFromCRD(obj)
	return h.mark(obj, entry, created)
}

// create fails with a Conflict if the name is taken.
func (t Target) create(ctx context.Context, entry *inventory.Entry) (*unstructured.Unstructured, error) {
	obj := t.Hub.desired(entry, true)
	created, err := t.apply(ctx, obj, &guard{version: noVersion}, ssa.ApplyOptions{})
	if !kube.IsGone(err, namespaces.Plural, obj.GetNamespace()) {
		return created, err
	}
	if err := t.createNamespace(ctx, obj.GetNamespace()); err != nil {
		return nil, fmt.Errorf("creating namespace %s: %w", obj.GetNamespace(), err)
	}
	return t.apply(ctx, obj, &guard{version: noVersion}, ssa.ApplyOptions{})
}

// update writes to the copy that the watch showed, without reading it.
func (t Target) update(ctx context.Context, entry *inventory.Entry, c *Copy) (*unstructured.Unstructured, error) {
	return t.apply(ctx, c.keepShared(t.Hub.desired(entry, c.Created)), &guard{uid: c.UID}, ssa.ApplyOptions{})
}

// overwrite writes to an object that was just read.
func (t Target) overwrite(ctx context.Context, entry *inventory.Entry, live *unstructured.Unstructured, c *Copy, adopting bool) (*unstructured.Unstructured, error) {
	created := c.Created && !adopting
	obj := c.keepShared(t.Hub.desired(entry, created))
	leave(obj, live, c.ownFields(), entry.Policy.Ignore)
	obj.SetName(live.GetName()) // ignore may reach as far as the metadata
	obj.SetNamespace(live.GetNamespace())
	t.Hub.mark(obj, entry, created)

	g := &guard{live: live, uid: c.UID, rehearse: adopting}
	if !c.Marked || len(entry.Policy.Ignore) > 0 {
		g.version = c.ResourceVersion // the write rests on what was read
	}
	var options ssa.ApplyOptions
	if adopting {
		options.Cleanup.FieldManagers = predecessors
	}
	return t.apply(ctx, obj, g, options)
}

// replaceable reports whether the server would take the entry if its name were free.
func (t Target) replaceable(ctx context.Context, entry *inventory.Entry) error {
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: t.Hub.manager()}
	_, err := t.objects(entry.ID().Namespace).Create(ctx, t.Hub.desired(entry, false), options)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// SetStatus replaces a copy's status, unless the copy has changed since it was observed.
func (t Target) SetStatus(ctx context.Context, id inventory.ID, c *Copy, status string) (*unstructured.Unstructured, error) {
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`, c.ResourceVersion, status)
	return t.objects(id.Namespace).Patch(ctx, id.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: t.Hub.manager()}, "status")
}
