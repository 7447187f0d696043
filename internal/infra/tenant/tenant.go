package tenant

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"
	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
)

// Key identifies a tenant: a workspace, by its logical cluster name, as one export sees it.
type Key struct{ Export, Workspace string }

// Binding identifies an APIBinding.
type Binding struct {
	Key
	Name string
}

// Tenant is a workspace that binds an export. It never changes.
type Tenant struct {
	Key
	// Shard reaches all tenants of its shard, for reading.
	Shard *kube.Endpoint
	// Bound is true once the export's kinds are served there, and Leaving while the binding is being deleted.
	Bound, Leaving bool

	binding                  string
	bound, claimed, narrowed []schema.GroupResource
	endpoint                 func() (*kube.Endpoint, error)
}

func keyOf(binding *unstructured.Unstructured, shard *kube.Endpoint) Key {
	return Key{Export: shard.Export, Workspace: binding.GetAnnotations()[logicalcluster.AnnotationKey]}
}

func newTenant(obj *unstructured.Unstructured, shard *kube.Endpoint) *Tenant {
	var binding apisv1alpha1.APIBinding
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &binding) // what is left out grants nothing
	t := &Tenant{
		Key: keyOf(obj, shard), Shard: shard, binding: obj.GetName(),
		Bound: binding.Status.Phase == apisv1alpha1.APIBindingPhaseBound, Leaving: obj.GetDeletionTimestamp() != nil,
	}
	for _, r := range binding.Status.BoundResources {
		t.bound = append(t.bound, schema.GroupResource{Group: r.Group, Resource: r.Resource})
	}
	t.claimed, t.narrowed = claimsOf(&binding)
	t.endpoint = sync.OnceValues(func() (*kube.Endpoint, error) {
		cfg := rest.CopyConfig(shard.Config)
		cfg.Host = strings.TrimSuffix(cfg.Host, "*") + t.Workspace
		return kube.NewEndpoint(cfg)
	})
	return t
}

// Endpoint reaches this workspace alone, through the export.
func (t *Tenant) Endpoint() (*kube.Endpoint, error) { return t.endpoint() }

// Reread returns the tenant as its binding is now.
func (t *Tenant) Reread(ctx context.Context) (*Tenant, error) {
	endpoint, err := t.Endpoint()
	if err != nil {
		return nil, err
	}
	obj, err := endpoint.Objects(bindings, "").Get(ctx, t.binding, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return newTenant(obj, t.Shard), nil
}

// Binds reports whether the resource is the export's own, and not a claimed one.
func (t *Tenant) Binds(resource schema.GroupResource) bool { return slices.Contains(t.bound, resource) }

// Shows fails unless the export sees all of the workspace's objects of a resource. kcp answers for an
// object that a claim does not cover just as it does for a deleted one.
func (t *Tenant) Shows(resource schema.GroupResource) error {
	if t.Binds(resource) || slices.Contains(t.claimed, resource) {
		return nil
	}
	return ClaimError{Resource: resource, Binding: t.binding, Narrowed: slices.Contains(t.narrowed, resource)}
}

// Equal reports whether both grant the same.
func (t *Tenant) Equal(other *Tenant) bool {
	return t.Shard == other.Shard && t.binding == other.binding && t.Bound == other.Bound && t.Leaving == other.Leaving &&
		slices.Equal(t.bound, other.bound) && slices.Equal(t.claimed, other.claimed) && slices.Equal(t.narrowed, other.narrowed)
}
