package preview

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/target"
	"syncset.dev/syncset/inventory"
)

// cluster is what a target has of the hub's.
type cluster struct {
	*api
	// err says why that is not known.
	err error
	// unregistered is true if only the files have its SyncTarget. It is then taken to be empty, and has no api.
	unregistered bool
	record       *v1alpha1.Inventory
	copies       map[inventory.ID]*observed
	// of has the copies of each source that are marked, and not on their way out.
	of map[inventory.Source][]inventory.ID
	// served has the kinds that were listed, and unscoped those of them that have no namespaces.
	served, unscoped sets.Set[schema.GroupKind]
	// denied has the lists that were refused, under IDs without a name.
	denied map[inventory.ID]error
}

type observed struct {
	apply.Copy
	object *unstructured.Unstructured
}

// observe lists the copies of the kinds that the Inventory records, and of those that the sets name.
// Only the hub says where a target is: a server that the files chose would get the hub's Secrets as dry runs.
func (h *hub) observe(ctx context.Context, t *plan.Target, record *v1alpha1.Inventory, before, after *snapshot) *cluster {
	c := &cluster{record: record, copies: map[inventory.ID]*observed{}, of: map[inventory.Source][]inventory.ID{}, denied: map[inventory.ID]error{}}
	c.served, c.unscoped = sets.New[schema.GroupKind](), sets.New[schema.GroupKind]()
	stored := before.targetNamed(t.Name)
	if c.unregistered = stored == nil; c.unregistered {
		return c
	}
	if c.api, c.err = h.connect(ctx, stored, t.Spec.Namespaces); c.err != nil {
		return c
	}
	kinds := []schema.GroupVersionKind{apply.NamespaceKind}
	for _, set := range after.Sets {
		if set.Matches(t) {
			kinds = append(kinds, set.TargetKinds()...)
		}
	}
	for _, kind := range record.Status.Kinds {
		kinds = append(kinds, plan.GVK(kind))
	}
	for _, gvk := range kinds {
		if c.served.Has(gvk.GroupKind()) {
			continue
		}
		resource, err := c.ResolveAny(ctx, gvk)
		if err == nil {
			if c.served.Insert(gvk.GroupKind()); !resource.Namespaced {
				c.unscoped.Insert(gvk.GroupKind())
			}
			err = c.list(ctx, apply.Hub(h.HubID), resource)
		}
		if err != nil && !errors.Is(err, kube.ErrNotServed) {
			c.err = fmt.Errorf("%s cannot be listed: %s", gvk.GroupKind(), kube.Describe(err))
			break
		}
	}
	return c
}

// list reads the copies of one kind. A listed namespace that is denied stops nothing in the others.
func (c *cluster) list(ctx context.Context, hub apply.Hub, resource kube.Resource) error {
	if c.Confined() && !resource.Namespaced {
		return nil
	}
	for _, namespace := range c.Scopes() {
		err := eachObject(ctx, c.Endpoint, resource, namespace, hub.Selector(), func(obj *unstructured.Unstructured) {
			if o, id := (&observed{hub.Observe(obj), obj}), inventory.IDOf(obj); o.Managed {
				if c.copies[id] = o; o.Marked && !o.Terminating && len(o.SyncSets) > 0 {
					c.of[o.Source] = append(c.of[o.Source], id)
				}
			}
		})
		if c.Confined() && apierrors.IsForbidden(err) {
			c.denied[inventory.ID{Group: resource.Group, Kind: resource.Kind, Namespace: namespace}] = engine.DeniedIn(namespace, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// denial says why an object's kind could not be listed in its namespace, if so.
func (c *cluster) denial(id inventory.ID) error {
	id.Name = ""
	return c.denied[id]
}

func secretID(ref v1alpha1.KubeconfigSecretRef) inventory.ID {
	return inventory.ID{Kind: "Secret", Namespace: ref.Namespace, Name: ref.Name}
}

func (h *hub) connect(ctx context.Context, t *plan.Target, namespaces []string) (*api, error) {
	if t.Spec.Agent != nil {
		return nil, errors.New("it is reached through an agent, which only the controller can use; `syncset render` shows what it would get")
	}
	ref := t.Spec.Kubeconfig.SecretRef
	id := secretID(ref)
	var secret corev1.Secret
	if err := h.Client.Get(ctx, types.NamespacedName(ref.SecretRef), &secret); err != nil {
		return nil, fmt.Errorf("its kubeconfig, %s, cannot be read: %s", id, kube.Describe(err))
	}
	cfg, err := target.ParseKubeconfig(secret.Data[ref.Key], &h.Exec)
	if err != nil {
		return nil, fmt.Errorf("key %s of %s: %w", ref.Key, id, err)
	}
	cfg.Timeout = 3 * h.Patience // for one that stalls after its first answer
	pin := kube.PinOf(t.Status)
	a, err := dial(ctx, cfg, h.Patience, target.Subject{Namespaces: namespaces, Pin: pin})
	switch {
	case err != nil:
		return nil, fmt.Errorf("it does not answer: %s", kube.Describe(err))
	case !pin.Admits(a.Fingerprint, namespaces):
		return nil, fmt.Errorf("cluster %s answers instead of %s; restore spec.kubeconfig", a.ID, pin.ID)
	case a.ID == h.ID, !a.Exact() && h.owns(ctx, a):
		return nil, errors.New("spec.kubeconfig reaches the hub itself; point it at another cluster or workspace")
	}
	return a, nil
}

// owns reports whether the hub is seen to have a target's namespaces. Whoever runs a preview may not be allowed to look.
func (h *hub) owns(ctx context.Context, a *api) bool {
	same, _ := h.HasAny(ctx, a.UIDs)
	return same
}

func (c *cluster) has(source inventory.Source) bool { return c != nil && len(c.of[source]) > 0 }

// unable says why the target cannot take objects of these kinds now. Without a cluster, it serves all.
func (c *cluster) unable(t *plan.Target, kinds sets.Set[schema.GroupKind]) (reason string) {
	switch {
	case t.Spec.Suspend:
		return "is suspended"
	case t.WindowsErr != nil:
		return "has invalid windows"
	case c != nil && c.err != nil:
		return "is not Ready"
	case c == nil, c.unregistered, kinds.Has(kube.CRDKind.GroupKind()): // the group may bring the kinds itself
		return ""
	}
	for kind := range kinds.Difference(c.served) {
		reason = max(reason, fmt.Sprintf("does not serve %s", kind))
	}
	return reason
}
