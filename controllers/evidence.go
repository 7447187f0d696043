package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/prune"
	"syncset.dev/syncset/inventory"
)

// orphanedAll, among an Inventory's orphaned SyncSets, stands for every copy.
const orphanedAll = "*"

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// evidence gathers what is known about a copy that has no entry.
func (v *visit) evidence(ctx context.Context, c *apply.Copy) prune.Case {
	record := v.hub.inventories.get(v.name)
	if record == nil {
		record = &v1alpha1.Inventory{}
	}
	e := prune.Case{
		Marked:         c.Marked,
		Prune:          c.Prune,
		TargetOrphaned: slices.Contains(record.Status.Orphaned, orphanedAll),
		Confirmed:      slices.Contains(record.Spec.Confirmed, c.UID),
		Ask:            func() (prune.Answer, error) { return v.ask(ctx, c) },
	}
	if t, ok := v.hub.targets.Get(v.name); ok && t.Deleting() {
		e.TargetDeleted, e.TargetOrphaned = true, t.Spec.DeletionPolicy != v1alpha1.DeletionPolicyDelete
	}
	keep, witnessed := v.hub.witnessed.Get(c.Source)
	e.Keep = keep
	e.Vanished = func() bool {
		loss, _ := v.hub.losses.Get(c.Source.GroupKind())
		return loss != v.memory.loss || !witnessed && v.vanished(record)
	}
	for _, name := range c.SyncSets {
		owner := v.hub.owner(name, c.Source.GroupKind())
		owner.Orphaned = owner.Orphaned || slices.Contains(record.Status.Orphaned, name)
		e.Owners = append(e.Owners, owner)
	}
	return e
}

func (h *hub) owner(name string, kind schema.GroupKind) prune.Owner {
	set, ok := h.rules.Get(name)
	if !ok {
		return prune.Owner{Name: name, Missing: true}
	}
	owner := prune.Owner{
		Name:     name,
		Deleted:  set.Deleting(),
		Orphaned: orphans(set),
		Keeps:    !set.Prunes(),
		Emptied:  set.Generation > 1 && !h.hasSelected(set),
	}
	switch {
	case set.Spec.Suspend:
		owner.Hold = fmt.Sprintf("SyncSet %s is suspended", name)
	case set.Err != nil && !set.Deleting():
		owner.Hold = fmt.Sprintf("SyncSet %s is invalid: %v", name, set.Err)
	case !set.Names(kind):
		owner.Blind = h.unavailable(set) // a misspelt kind looks just like one that has left
	}
	return owner
}

// ask plans the copy's source again from live reads, and fails unless that leaves the copy unwanted.
func (v *visit) ask(ctx context.Context, c *apply.Copy) (prune.Answer, error) {
	if len(c.SyncSets) == 0 {
		return prune.Answer{}, nil // a namespace that was made for its contents has no source
	}
	world := v.hub.world(func(key plan.Key) (*plan.Object, error) { return v.hub.readLive(ctx, key) })
	p, err := plan.Make(c.Source, world)
	if err != nil {
		return prune.Answer{}, err
	}
	for _, claim := range p.Claims {
		if claim.Target == v.name && claim.Entry == nil {
			return prune.Answer{}, errors.New(claim.Hold)
		}
		if claim.Target == v.name && claim.ID == v.id {
			return prune.Answer{}, prune.ErrBehind
		}
	}
	return prune.Answer{Gone: p.Gone, Keep: p.Keep}, v.hub.confirm(ctx, world, v.name)
}

// liveReads are shared by the workers that prune at the same time.
type liveReads struct {
	syncSets kube.Fresh[[]metav1.PartialObjectMetadata]
	targets  sync.Map // of name to *kube.Fresh[*plan.Target]
	kinds    sync.Map // of schema.GroupVersionKind to *kube.Fresh[struct{}]
}

func freshIn[V any](reads *sync.Map, key any) *kube.Fresh[V] {
	value, _ := reads.LoadOrStore(key, &kube.Fresh[V]{})
	fresh, _ := value.(*kube.Fresh[V])
	return fresh
}

// confirm fails unless the hub's SyncSets, and the named SyncTarget, are those of the world.
func (h *hub) confirm(ctx context.Context, world plan.World, target string) error {
	sets, err := h.live.syncSets.Get(func() ([]metav1.PartialObjectMetadata, error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SyncSetList"))
		err := h.endpoint.Client.List(ctx, list)
		return list.Items, err
	})
	if err != nil {
		return fmt.Errorf("the SyncSets cannot be read: %s", kube.Describe(err))
	}
	live, err := freshIn[*plan.Target](&h.live.targets, target).Get(func() (*plan.Target, error) {
		obj := &v1alpha1.SyncTarget{}
		err := h.endpoint.Client.Get(ctx, client.ObjectKey{Name: target}, obj)
		return plan.NewTarget(obj), err
	})
	if err != nil {
		return fmt.Errorf("the SyncTarget cannot be read: %s", kube.Describe(err))
	}
	unknown := func(obj metav1.PartialObjectMetadata) bool {
		return !slices.ContainsFunc(world.Sets, func(set *plan.Set) bool { return set.Is(&obj) })
	}
	if len(sets) != len(world.Sets) || slices.ContainsFunc(sets, unknown) || !slices.ContainsFunc(world.Targets, live.Equal) {
		return prune.ErrBehind
	}
	return nil
}

// readLive is the plan.Reader for evidence.
func (h *hub) readLive(ctx context.Context, key plan.Key) (*plan.Object, error) {
	state := h.sources.State(key.GroupVersionKind())
	if state.Starting() {
		return nil, prune.ErrBehind
	}
	if !state.Live {
		return nil, fmt.Errorf("%s cannot be watched on the hub: %s", key.Source.GroupKind(), kube.Describe(state.Err))
	}
	obj, err := h.endpoint.Get(ctx, state.Resource, key.Source.Namespace, key.Source.Name)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read on the hub: %s", key.Source, kube.Describe(err))
	}
	if obj != nil {
		return plan.NewObject(obj), nil
	}
	_, err = freshIn[struct{}](&h.live.kinds, state.Resource.GroupVersionKind).Get(func() (struct{}, error) {
		return struct{}{}, h.stillServed(ctx, state.Resource)
	})
	return nil, err
}

// stillServed fails if objects may be missing because their CRD is being deleted, which takes them with it.
func (h *hub) stillServed(ctx context.Context, resource kube.Resource) error {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(crdKind)
	err := h.endpoint.Client.Get(ctx, client.ObjectKey{Name: crdName(resource)}, crd)
	going := err == nil && crd.DeletionTimestamp != nil
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		var now kube.Resource
		now, err = h.endpoint.Resolve(ctx, resource.GroupVersionKind)
		going = errors.Is(err, kube.ErrNotServed) || err == nil && !now.Creatable
	}
	if going {
		h.lose(resource.GroupKind())
		return fmt.Errorf("the CRD of %s is being deleted from the hub, or is gone", resource.GroupKind())
	}
	return err
}

// lose notes that a kind's objects went with its CRD. Once that is imported again they look deleted.
func (h *hub) lose(kind schema.GroupKind) { h.losses.Set(kind, time.Now().UnixNano()) }

// census remembers whether most of a lane's sources are missing, until a watch breaks or starts.
type census struct {
	mass atomic.Pointer[func() bool]
}

func (c *census) forget() { c.mass.Store(nil) }

// vanished reports whether sources that went unseen await confirmation. Once they do, they go on doing
// so while the others come back.
func (l *lane) vanished(record *v1alpha1.Inventory) bool {
	isVanished := func(h v1alpha1.Hold) bool { return h.Reason == v1alpha1.HoldSourcesVanished }
	if slices.ContainsFunc(record.Status.Holds, isVanished) || l.sawVanish.Load() {
		return true
	}
	count := sync.OnceValue(func() bool {
		missing, total := 0, 0
		for _, c := range l.copies.Objects.Values() {
			if c.Marked && len(c.SyncSets) > 0 {
				total++
				if l.hub.wentUnseen(c.Source, c.SyncSets) {
					missing++
				}
			}
		}
		return prune.Mass(missing, total)
	})
	l.census.mass.CompareAndSwap(nil, &count)
	if shared := l.census.mass.Load(); shared != nil {
		count = *shared
	}
	mass := count()
	if mass {
		l.sawVanish.Store(true)
	}
	return mass
}

// wentUnseen reports whether a source is absent from the caches, though nobody saw it deleted or let go of its kind.
func (h *hub) wentUnseen(source inventory.Source, sets []string) bool {
	if _, seen := h.witnessed.Get(source); seen {
		return false
	}
	watched := false
	for _, query := range h.sources.States.Keys() {
		if query.GroupKind() == source.GroupKind() {
			if _, ok := h.sources.Objects.Get(plan.Key{Source: source, Version: query.Version}); ok {
				return false
			}
			watched = true
		}
	}
	_, known := h.rules.Get(sets[0])
	return watched || !known
}
