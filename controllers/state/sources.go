package state

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// Sources mirrors the objects of the hub and of its tenants, and what was seen of their going. The source stage writes it.
type Sources struct {
	*watch.Pool[plan.Key, *plan.Object]
	// In finds the objects of a kind, a namespace or a workspace.
	In table.Index[Scope, plan.Key]
	// ReturnedFor finds the objects that came back with a source, and OwnedBy those that it controls.
	ReturnedFor, OwnedBy table.Index[inventory.Source, plan.Key]
	// Watched has the kinds that the rules and the plans depend on.
	Watched table.Table[KindAt, bool]
	Tenants *tenant.Directory
	// Needed reports whether a plan may need an object's content. If not, a row that [plan.Object.Sheds] is bare. Nil keeps all.
	Needed func(*plan.Object) bool
	// Rewound is told when a watch finds the hub restored.
	Rewound func()

	// SeenDeleted has a row until the source comes back, or its last copy goes.
	SeenDeleted table.Table[inventory.Source, SeenDeleted]
	// SeenUnbound has a binding that was seen being deleted, until it comes back or its workspace's last copy goes.
	SeenUnbound table.Table[tenant.Key, bool]
	// CRDRemovedAt is when, in nanoseconds, a kind's CRD was last found to be going with its objects, and CRDCreatedAt when
	// the present one was made. Both go once the kind is neither watched nor has copies.
	CRDRemovedAt table.Table[schema.GroupKind, int64]
	CRDCreatedAt table.Table[schema.GroupKind, time.Time]

	hub     *kube.Endpoint
	boundOn table.Index[*kube.Endpoint, tenant.Key]
}

// SeenDeleted is how a source was when it was seen being deleted.
type SeenDeleted struct {
	// Keep is true if it was annotated against pruning, and Finished if it was a Job or Pod that had run to its end.
	Keep, Finished bool
	Created        time.Time
}

// KindAt is a kind in the tenants of an export, or on the hub itself if there is no export.
type KindAt struct {
	Export string
	schema.GroupVersionKind
}

// KindOf returns the kind at which an object is read.
func KindOf(key plan.Key) KindAt { return KindAt{key.Export, key.GroupVersionKind()} }

// KindOfQuery returns the kind that a watch covers.
func KindOfQuery(q watch.Query) KindAt { return KindAt{exportAt(q.At), q.GroupVersionKind} }

func exportAt(shard *kube.Endpoint) string {
	if shard == nil {
		return ""
	}
	return shard.Export
}

// OnHub reports whether a source is the hub's own, and not a tenant's.
func OnHub(source inventory.Source) bool { return source.Workspace == "" }

// NewSources returns empty tables, whose directory of tenants lasts until ctx ends.
func NewSources(ctx context.Context, hub *kube.Endpoint) *Sources {
	s := &Sources{
		hub: hub, Tenants: tenant.NewDirectory(ctx, hub),
		Watched:      table.New[KindAt](table.Same[bool]),
		SeenDeleted:  table.New[inventory.Source](table.Same[SeenDeleted]),
		SeenUnbound:  table.New[tenant.Key](table.Same[bool]),
		CRDRemovedAt: table.New[schema.GroupKind, int64](nil),
		CRDCreatedAt: table.New[schema.GroupKind, time.Time](nil),
	}
	s.Rewound = func() {}
	s.Pool = watch.NewPool(watch.Options[plan.Key, *plan.Object]{
		Key:     func(obj *unstructured.Unstructured, q watch.Query) plan.Key { return plan.KeyIn(exportAt(q.At), obj) },
		Value:   s.freeze,
		Deleted: s.sawDeleted,
		Rewound: func() { s.Rewound() },
	})
	s.In = table.NewIndex(s.Objects, func(key plan.Key, _ *plan.Object) []Scope {
		scopes := []Scope{{Kind: key.Source.GroupKind()}, {Workspace: key.Source.Workspace, Namespace: key.Source.Namespace}}
		return append(scopes, only(key.Export != "", Scope{Workspace: key.Source.Workspace, All: true})...)
	})
	s.ReturnedFor = table.NewIndex(s.Objects, func(_ plan.Key, obj *plan.Object) []inventory.Source {
		return only(obj.ReturnedFor() != inventory.Source{}, obj.ReturnedFor())
	})
	s.OwnedBy = table.NewIndex(s.Objects, func(_ plan.Key, obj *plan.Object) (owners []inventory.Source) {
		for _, owner := range obj.Owners {
			unscoped := owner.Source
			unscoped.Namespace = ""
			owners = append(owners, owner.Source, unscoped)
		}
		return slices.Compact(owners)
	})
	s.boundOn = table.NewIndex(s.Tenants.Tenants, func(_ tenant.Key, t *tenant.Tenant) []*kube.Endpoint { return only(t.Bound && !t.Leaving, t.Shard) })
	return s
}

func (s *Sources) sawDeleted(key plan.Key, obj *unstructured.Unstructured) {
	if key.Export == "" || s.SiteOf(key).Live { // a revoked claim sends the same event
		var builtIn *health.Rule
		s.SeenDeleted.Set(key.Source, SeenDeleted{
			Keep:     key.Export == "" && plan.Keeps(obj),
			Finished: RunsOnce(key.Source.ID) && builtIn.Judge(obj, true).Finished,
			Created:  obj.GetCreationTimestamp().Time,
		})
	}
}

// KeysOf returns the keys at which a source would be in the cache.
func (s *Sources) KeysOf(source inventory.Source) (keys []plan.Key) {
	for _, kind := range s.Watched.Keys() {
		if kind.GroupKind() == source.GroupKind() && (kind.Export == "") == OnHub(source) && source.Bundle == "" {
			keys = append(keys, plan.Key{Source: source, Version: kind.Version, Export: kind.Export})
		}
	}
	return keys
}

// Cached returns a source at any version, or nil.
func (s *Sources) Cached(source inventory.Source) *plan.Object {
	for _, key := range s.KeysOf(source) {
		if obj, ok := s.Objects.Get(key); ok {
			return obj
		}
	}
	return nil
}

// SawGo reports whether an object, or the binding through which it is read, was seen being deleted.
func (s *Sources) SawGo(key plan.Key) bool {
	_, deleted := s.SeenDeleted.Get(key.Source)
	_, unbound := s.SeenUnbound.Get(tenant.Key{Export: key.Export, Workspace: key.Source.Workspace})
	obj := s.Cached(key.Source)
	return deleted || unbound || obj != nil && obj.Terminating && key.Export != ""
}

// AnyVersion returns a live watch of the kind on the hub itself.
func (s *Sources) AnyVersion(kind schema.GroupKind) (watch.State, bool) {
	for _, query := range s.States.Keys() {
		if watched, _ := s.States.Get(query); watched.Live && query.At == nil && query.GroupKind() == kind {
			return watched, true
		}
	}
	return watch.State{}, false
}

// Unwatchable says why some objects of a kind cannot be seen, if so. A kind that is not served has none, unless that matters.
func (s *Sources) Unwatchable(kind KindAt, mustBeServed bool) error {
	if kind.Export == "" {
		return s.State(kind.GroupVersionKind).Err
	}
	shards, _ := s.Tenants.Shards.Get(kind.Export)
	for _, shard := range shards {
		watched, _ := s.States.Get(watch.Query{GroupVersionKind: kind.GroupVersionKind, At: shard})
		// A shard serves an exported kind only once one of its workspaces has bound that.
		if watched.Err != nil && (!Unserved(watched.Err) || mustBeServed && s.boundOn.Has(shard)) {
			return watched.Err
		}
	}
	return nil
}

// Unserved reports whether a watch fails only because there is no such kind.
func Unserved(err error) bool { return errors.Is(err, kube.ErrNotServed) || apierrors.IsNotFound(err) }
