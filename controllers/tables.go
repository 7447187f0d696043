package controllers

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// scope is a kind, a namespace, or all of a workspace.
type scope struct {
	kind                 schema.GroupKind
	workspace, namespace string
	all                  bool
}

// lodging is a namespace on a target.
type lodging struct{ target, namespace string }

func (h *hub) makeTables() {
	h.syncSets.init("SyncSet")
	h.syncTargets.init("SyncTarget")
	h.inventories.init("Inventory")
	h.views.init("SyncView")
	h.viewed = table.NewIndex(h.views.Objects, func(_ string, v *v1alpha1.SyncView) []inventory.Source {
		return []inventory.Source{plan.ViewKey(v).Source}
	})
	h.choices.init("SyncChoice")
	h.choicesOn = table.NewIndex(h.choices.Objects, func(_ string, c *v1alpha1.SyncChoice) []string { return c.Status.Targets })
	h.deletedTargets = table.New[string](table.Same[bool])
	h.clearances = table.New[barrier](table.Same[*clearance])
	h.secrets = watch.NewPool(watch.Options[types.NamespacedName, *corev1.Secret]{
		Key: func(obj *unstructured.Unstructured, _ watch.Query) types.NamespacedName {
			return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
		},
		Value: watch.Decode[corev1.Secret],
	})
	h.witnessed = table.New[inventory.Source](table.Same[deletion])
	h.losses = table.New[schema.GroupKind, int64](nil)
	h.sources = watch.NewPool(watch.Options[plan.Key, *plan.Object]{
		Key: func(obj *unstructured.Unstructured, q watch.Query) plan.Key { return plan.KeyIn(exportAt(q.At), obj) },
		Value: func(obj *unstructured.Unstructured, from watch.From) *plan.Object {
			return plan.NewObjectIn(exportAt(from.At), obj)
		},
		Deleted: h.witness,
	})
	h.sourcesIn = table.NewIndex(h.sources.Objects, func(key plan.Key, _ *plan.Object) []scope {
		scopes := []scope{{kind: key.Source.GroupKind()}, {workspace: key.Source.Workspace, namespace: key.Source.Namespace}}
		if key.Export != "" {
			scopes = append(scopes, scope{workspace: key.Source.Workspace, all: true})
		}
		return scopes
	})
	h.returnedFor = table.NewIndex(h.sources.Objects, func(_ plan.Key, obj *plan.Object) []inventory.Source {
		return only(obj.ReturnedFor != inventory.Source{}, obj.ReturnedFor)
	})
	h.boundOn = table.NewIndex(h.tenants.Tenants, func(_ tenant.Key, t *tenant.Tenant) []*kube.Endpoint { return only(t.Bound && !t.Leaving, t.Shard) })
	h.unbound = table.New[tenant.Key](table.Same[bool])
	h.watched = table.New[kindAt](table.Same[bool])
	h.troubles = table.New[inventory.Source](maps.Equal[map[string]trouble, map[string]trouble])
	h.warnings = table.New[inventory.Source, []string](nil)

	h.rules = table.New[string](table.Same[*plan.Set])
	h.targets = table.New[string]((*plan.Target).Equal)
	h.lanes = table.New[string](table.Same[*lane])
	h.imports = table.New[kindAt](table.Same[importState])
	h.selections = table.New[string](table.Same[*plan.Set])
	h.rendered = table.New[inventory.Source]((*plan.Plan).Equal)
	h.inputs = table.New[inventory.Source, plan.Inputs](nil)
	h.claimsOn = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []inventory.ID {
		return distinct(p.Outputs, func(c plan.Output) inventory.ID { return c.ID })
	})
	h.lodgers = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []lodging {
		lodgings := make([]lodging, len(p.Outputs))
		for i, c := range p.Outputs {
			lodgings[i] = lodging{c.Target, c.ID.Namespace}
		}
		return lodgings
	})
	h.sourcesOf = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []*plan.Set {
		return distinct(p.Members, func(m plan.Member) *plan.Set { return m.Set })
	})
	h.members = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []plan.Group { return p.Groups(false) })
	h.seekers = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []plan.Key { return p.Sought })
	h.soughtKinds = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []kindAt { return distinct(p.Sought, kindOf) })
	h.awaiters = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []objectOn {
		return distinct(p.Returns, func(back plan.Return) objectOn { return objectOn{back.On, back.Target} })
	})
	h.returnedKinds = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) []kindOn { return returnedKinds(p) })
	h.misplaced = table.NewIndex(h.rendered, func(_ inventory.Source, p *plan.Plan) (sets []*plan.Set) {
		for _, m := range p.Members {
			if m.Note != "" {
				sets = append(sets, m.Set)
			}
		}
		return sets
	})
}

func distinct[T any, K comparable](items []T, key func(T) K) []K {
	var keys []K
	for _, item := range items {
		if k := key(item); !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// only returns an index's one term, if it applies.
func only[T any](applies bool, term T) []T {
	if !applies {
		return nil
	}
	return []T{term}
}
