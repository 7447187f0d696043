package apply

import (
	"context"
	"encoding/json"

	"github.com/fluxcd/pkg/ssa"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/kube"
)

// Target writes one hub's copies of one kind to one target.
type Target struct {
	Hub      Hub
	Endpoint *kube.Endpoint
	Resource kube.Resource
}

func (t Target) objects(namespace string) dynamic.ResourceInterface {
	return t.Endpoint.Objects(t.Resource, namespace)
}

// guard is the client under Flux's manager for one write. The manager checks no ownership and sends
// no preconditions, so guard adds them. It also answers the requests whose answer is known already.
type guard struct {
	client.Client
	objects dynamic.ResourceInterface
	manager string

	// live answers the manager's GET.
	live *unstructured.Unstructured
	// uid and version are the preconditions. Without a uid, the apply is not forced.
	uid     types.UID
	version string
	// rehearse sends the manager's dry run. Otherwise the manager is led to write in any case.
	rehearse bool

	applied *unstructured.Unstructured
	// failure is the server's own error, which the manager would wrap in words of its own.
	failure error
}

func (t Target) manage(namespace string, g *guard) *ssa.ResourceManager {
	g.Client, g.objects, g.manager = t.Endpoint.Client, t.objects(namespace), t.Hub.manager()
	return ssa.NewResourceManager(g, nil, t.Hub.owner())
}

// apply sends obj through Flux's manager, and returns what the server made of it.
func (t Target) apply(ctx context.Context, obj *unstructured.Unstructured, g *guard, options ssa.ApplyOptions) (*unstructured.Unstructured, error) {
	_, err := t.manage(obj.GetNamespace(), g).Apply(ctx, obj, options)
	return g.applied, g.cause(err)
}

func (g *guard) cause(err error) error {
	if g.failure != nil {
		return g.failure
	}
	return err
}

func (g *guard) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if into, ok := obj.(*unstructured.Unstructured); ok && g.live != nil {
		g.live.DeepCopyInto(into)
	}
	return nil
}

func (g *guard) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	if patch.Type() == types.JSONPatchType {
		g.failure = g.foldManagers(ctx, obj, patch)
		return g.failure
	}
	// An apply refuses unknown fields in any case. Validation would parse it again to warn of repeated keys, which maps cannot have.
	options := metav1.PatchOptions{FieldManager: g.manager, Force: ptr.To(g.uid != ""), FieldValidation: metav1.FieldValidationIgnore}
	// The answer to a dry run is never handed back: one without a resourceVersion counts as a change.
	if options.DryRun = (&client.PatchOptions{}).ApplyOptions(opts).DryRun; len(options.DryRun) > 0 && !g.rehearse {
		return nil
	}
	body := obj.(*unstructured.Unstructured).DeepCopy()
	body.SetUID(g.uid)
	body.SetResourceVersion(g.version)
	data, err := json.Marshal(body.Object)
	if err != nil {
		return err
	}
	g.applied, g.failure = g.objects.Patch(ctx, obj.GetName(), types.ApplyPatchType, data, options)
	return g.failure
}

// foldManagers sends the manager's rewrite of managedFields, unless the object has changed since it was read.
func (g *guard) foldManagers(ctx context.Context, obj client.Object, patch client.Patch) error {
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	var operations []json.RawMessage
	if err := json.Unmarshal(data, &operations); err != nil {
		return err
	}
	precondition, _ := json.Marshal(map[string]string{"op": "replace", "path": "/metadata/resourceVersion", "value": g.version})
	data, _ = json.Marshal(append(operations, precondition))
	folded, err := g.objects.Patch(ctx, obj.GetName(), types.JSONPatchType, data, metav1.PatchOptions{FieldManager: g.manager})
	if err == nil {
		g.version = folded.GetResourceVersion()
	}
	return err
}

func (g *guard) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	options := (&client.DeleteOptions{}).ApplyOptions(opts).AsDeleteOptions()
	options.Preconditions = &metav1.Preconditions{UID: &g.uid, ResourceVersion: &g.version}
	g.failure = g.objects.Delete(ctx, obj.GetName(), *options)
	return g.failure
}
