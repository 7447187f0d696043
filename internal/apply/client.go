package apply

import (
	"context"

	"github.com/fluxcd/pkg/ssa"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
)

// Target writes one hub's copies of one kind to one target.
type Target struct {
	Hub      Hub
	Endpoint *kube.Endpoint
	Resource kube.Resource

	// trying says that nothing is stored, so that a write which takes two requests must be rehearsed in one.
	trying bool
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

	applied *unstructured.Unstructured
	// failure is the server's own error, which the manager would wrap in words of its own.
	failure error
}

func (t Target) manage(namespace string, g *guard) *ssa.ResourceManager {
	g.Client, g.objects, g.manager = t.Endpoint.Client, t.objects(namespace), t.Hub.manager()
	return ssa.NewResourceManager(g, nil, t.Hub.owner())
}

// apply sends obj through Flux's manager, and returns what the server made of it.
func (t Target) apply(ctx context.Context, obj *unstructured.Unstructured, g *guard) (*unstructured.Unstructured, error) {
	_, err := t.manage(obj.GetNamespace(), g).Apply(ctx, obj, ssa.ApplyOptions{})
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

func (g *guard) Patch(ctx context.Context, obj client.Object, _ client.Patch, opts ...client.PatchOption) error {
	// The manager's dry run is not sent. An answer without a resourceVersion counts as a change, so it goes on to write.
	if len((&client.PatchOptions{}).ApplyOptions(opts).DryRun) > 0 {
		return nil
	}
	body := obj.(*unstructured.Unstructured) // the manager has copied it for this request
	body.SetUID(g.uid)
	body.SetResourceVersion(g.version)
	data, err := kube.ApplyBody(body)
	if err != nil {
		return err
	}
	// An apply refuses unknown fields in any case. Validation would parse it again to warn of repeated keys, which maps cannot have.
	options := metav1.PatchOptions{FieldManager: g.manager, Force: ptr.To(g.uid != ""), FieldValidation: metav1.FieldValidationIgnore}
	g.applied, g.failure = g.objects.Patch(ctx, obj.GetName(), types.ApplyPatchType, data, options)
	return g.failure
}

func (g *guard) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	options := (&client.DeleteOptions{}).ApplyOptions(opts).AsDeleteOptions()
	options.Preconditions = &metav1.Preconditions{UID: &g.uid, ResourceVersion: &g.version}
	g.failure = g.objects.Delete(ctx, obj.GetName(), *options)
	return g.failure
}
