package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// ErrNotYet is a Finder's answer while the kind is still being listed.
var ErrNotYet = errors.New("its kind is being listed")

// Finder returns the hub's objects at a key, which has no name where there is a selector. It takes the
// namespace only for a kind that has one, and fails if objects may be missing from the answer.
type Finder func(key Key, selector string) ([]*Object, error)

// company gathers what travels with one claim: dependencies, related objects, and a tenant's namespace.
type company struct {
	*renderer
	main    Output
	target  *Target
	own     confines
	claims  []Output
	returns []Return
}

// gather fails if the source itself must not be applied.
func (c *company) gather(entry *unstructured.Unstructured) error {
	rule := c.member.Rule
	c.labelNamespace(c.main.ID.Namespace)
	if len(rule.related) > 0 {
		hub, target := side{c.vars(c.source, c.target), c.source.Source.Namespace}, side{c.vars(c.source, c.target), c.main.ID.Namespace}
		seen := maps.Clone(entry.Object)
		if status, ok := c.source.whole.Object["status"]; ok {
			seen["status"] = status
		}
		target.vars[expr.Object], target.vars[expr.FromSecret] = seen, hub.vars.Secret()
		for _, related := range rule.related {
			if err := c.relate(related, hub, target); err != nil {
				return err
			}
		}
	}
	return c.depend(entry, c.source.Source.Namespace)
}

func (c *company) relate(related *Related, hub, target side) error {
	pairs, err := related.pairs(c.source.Key, hub, target, c.own)
	if _, refused := errors.AsType[refusal](err); err != nil && (refused || related.Origin == v1alpha1.OriginHub) {
		return err
	}
	if related.Origin == v1alpha1.OriginHub {
		if err := screenNames(c.target, target.vars, related.targetNamespace, related.targetName); err != nil {
			return err
		}
	}
	back := Return{On: c.target.Name, Copy: c.main.ID, Set: c.member.Set, Related: related}
	if err != nil { // the name may be in a status that the copy has yet to write
		back.Fault = problemOf(err)
		c.returns = append(c.returns, back)
	}
	for _, back.Pair = range pairs {
		if related.Origin == v1alpha1.OriginTarget {
			c.plan.sought(back.Hub)
			c.returns = append(c.returns, back)
		} else if err := c.bring(back.Pair, related.Rule, related.SyncStatus); err != nil {
			return err
		}
	}
	return nil
}

// depend brings what obj refers to, from the namespace that it has on the hub.
func (c *company) depend(obj *unstructured.Unstructured, namespace string) error {
	wanted := c.member.Rule.Dependencies == nil || *c.member.Rule.Dependencies
	if !wanted && (c.own.workspace == "" || c.member.Set.Spec.Tenants.AllowPrivileged) {
		return nil
	}
	for _, id := range render.References(obj) {
		if err := c.own.check("a reference", id); err != nil {
			return err
		}
		if !wanted { // a pod reads what it refers to, whoever has put that there
			continue
		}
		pair := Pair{Hub: c.source.Key, Target: id, own: c.own}
		pair.Hub.Version, pair.Hub.Source.ID = "v1", inventory.ID{Kind: id.Kind, Namespace: namespace, Name: id.Name}
		if err := c.bring(pair, dependencyRules[id.Kind], false); err != nil {
			return err
		}
	}
	return nil
}

// bring claims the hub's objects of a pair. One that cannot be seen or rendered is held, lest it be pruned.
func (c *company) bring(pair Pair, rule *Rule, withStatus bool) error {
	c.plan.sought(pair.Hub)
	found, err := c.Find(pair.Hub, pair.Selector)
	if err = fromWorld(err); err != nil && pair.Target.Name == "" {
		return fmt.Errorf("related %s objects cannot be found: %w", pair.Hub.Source.Kind, err)
	}
	if err != nil {
		unseen := Output{ID: pair.Target, Rule: rule}
		unseen.holdFor(pair.Hub.Source.ID.String(), err)
		c.add(unseen)
	}
	for _, obj := range found {
		id := pair.Target
		if id.Name == "" {
			id.Name = obj.Source.Name
		}
		if obj.Source.Namespace == "" {
			id.Namespace = ""
		}
		if c.stays(obj) || c.has(id) {
			continue
		}
		if err := pair.own.check("related", id); err != nil {
			return err
		}
		if c.own.contain(inventory.ID{Namespace: id.Namespace}) {
			c.labelNamespace(id.Namespace)
		}
		claim, v := Output{ID: id, Rule: rule, Unscreened: unscreened(obj.Source.ID, c.target)}, c.decode(obj)
		rendered, err := c.instructed(v, rule)
		if err == nil {
			rendered = relocate(rendered, id, rule.TargetKind().Version)
			claim.Entry, err = c.freeze(v, rule, rendered)
		}
		if err != nil {
			claim.holdFor(obj.Source.ID.String(), err)
		}
		if withStatus {
			claim.Status = statusOf(v.whole)
		}
		if c.add(claim); err == nil {
			if err := c.depend(rendered, obj.Source.Namespace); err != nil {
				return err
			}
		}
	}
	return nil
}

// instructed transforms an object that comes along, as its coordinator says if it has one.
func (c *company) instructed(v *version, rule *Rule) (*unstructured.Unstructured, error) {
	if err := screenKind(rule, c.target); err != nil {
		return nil, err
	}
	orders, placed := c.ordersOf(v.Object, c.target)
	switch _, given := orders.instruction(c.target.Name); {
	case orders.coordinator != "" && !given && !placed:
		return nil, problem.New(reasonCoordinator, "coordinator %s instructs only the targets that it is placed on as a source", orders.coordinator).
			WithHint("place it on this one too")
	case orders.lacking != nil:
		return nil, orders.lacking
	}
	obj, err := c.transform(v, c.target, orders)
	if err != nil {
		return nil, err
	}
	return obj, c.screen(v, orders, obj, v.Source.ID)
}

// statusOf is never empty, so that a status which is cleared travels too.
func statusOf(obj *unstructured.Unstructured) string {
	status, ok := obj.Object["status"].(map[string]any)
	if !ok {
		return "{}"
	}
	encoded, _ := json.Marshal(status) // it was decoded from JSON
	return string(encoded)
}

func (c *company) has(id inventory.ID) bool {
	return id == c.main.ID || slices.ContainsFunc(c.claims, func(claim Output) bool { return claim.ID == id })
}

func (c *company) add(claim Output) {
	claim.Target, claim.Set, claim.Via = c.main.Target, c.main.Set, c.main.Via
	claim.Unscreened = claim.Unscreened || c.main.Unscreened
	if claim.Hold.IsZero() {
		claim.Hold = c.main.Hold
	}
	if claim.Entry != nil && c.main.Entry.Policy.Prune == inventory.PruneDisabled && claim.Entry.Policy.Prune == inventory.PruneAuto {
		kept := *claim.Entry // a copy that is released still needs it
		kept.Policy.Prune = inventory.PruneDisabled
		claim.Entry = &kept
	}
	if !c.has(claim.ID) {
		c.claims = append(c.claims, claim)
	}
}

// labelNamespace claims a namespace that a tenant has a copy in, if the set has labels for it.
func (c *company) labelNamespace(name string) {
	set := c.member.Set
	if len(set.Spec.Tenants.NamespaceLabels) == 0 || c.own.workspace == "" || name == "" {
		return
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(NamespaceKind)
	obj.SetName(name)
	obj.SetLabels(set.Spec.Tenants.NamespaceLabels)
	content, _ := inventory.NewContent(obj) // it holds only strings
	c.add(Output{ID: content.ID(), Rule: dependencyRules[NamespaceKind.Kind], Entry: &inventory.Entry{
		Content: content, Source: inventory.Source{ID: content.ID()}, SyncSets: []string{set.Name},
		Policy: inventory.Policy{Prune: inventory.PruneAuto, Adopt: set.Spec.Adopt},
	}})
}

// Main returns the source's own claim, with which one of the plan's claims came along.
func (p *Plan) Main(of Output) Output {
	return p.Outputs[slices.IndexFunc(p.Outputs, func(c Output) bool { return c.Target == of.Target && c.Set == of.Set && !c.Rule.Passive })]
}

// sought notes that the plan depends on what is at a key.
func (p *Plan) sought(key Key) { p.Sought = appendNew(p.Sought, key) }
