package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// comparison is between one target and what it should have.
type comparison struct {
	hub           *hub
	cluster       *cluster
	target        *plan.Target
	before, after *snapshot
	// given are the files' objects.
	given   sets.Set[inventory.ID]
	secrecy *secrecy

	// ids are the objects that the files concern.
	ids      []inventory.ID
	outcomes map[inventory.ID]outcome
	// namespaces says which of those that were looked for exist.
	namespaces map[string]bool
}

// outcome is what would become of one object. It has no action if that is nothing.
type outcome struct {
	action   Action
	reason   string
	from, to *unstructured.Unstructured
}

func (c *comparison) isGiven(kind, name string) bool { return c.given.Has(ours(kind, name)) }

// survey finds what the files concern, and decides about the copies that nothing wants.
func (c *comparison) survey() {
	name := c.target.Name
	all := sets.KeySet(c.before.outputs[name]).Union(sets.KeySet(c.after.outputs[name])).Union(sets.KeySet(c.cluster.copies))
	c.ids = slices.DeleteFunc(slices.SortedFunc(maps.Keys(all), inventory.ID.Compare), func(id inventory.ID) bool { return !c.concerned(id) })
	c.outcomes, c.namespaces = map[inventory.ID]outcome{}, map[string]bool{}
	if c.cluster.err == nil {
		c.decideRemovals()
	}
}

// concerned leaves out what would be the same without the files, unless they name it.
func (c *comparison) concerned(id inventory.ID) bool {
	was, will := c.before.item(c.target.Name, id), c.after.item(c.target.Name, id)
	var sets []string
	var sources []inventory.Source
	switch o := c.cluster.copies[id]; {
	case (was == nil) != (will == nil), will != nil && (!will.Entry.Equal(was.Entry) || will.Hold != was.Hold):
		return true
	case will != nil:
		sets, sources = will.SyncSets, will.Sources
		if will.Entry != nil {
			sources = append(sources, will.Entry.Source)
		}
	case o != nil:
		sets, sources = o.SyncSets, []inventory.Source{o.Source}
	}
	return c.isGiven("SyncTarget", c.target.Name) ||
		slices.ContainsFunc(sets, func(name string) bool { return c.isGiven("SyncSet", name) }) ||
		slices.ContainsFunc(sources, func(s inventory.Source) bool { return s.Workspace == "" && c.given.Has(s.ID) })
}

func (c *comparison) run(ctx context.Context) TargetReport {
	git := c.target.Spec.Git
	report := TargetReport{Name: c.target.Name, Review: git != nil && git.Mode == v1alpha1.GitReview}
	for _, id := range c.ids {
		if item := c.after.item(c.target.Name, id); item != nil && c.cluster.err == nil {
			c.outcomes[id] = c.converge(ctx, item)
		}
	}
	if c.cluster.err != nil {
		report.Error = c.cluster.err.Error()
		return report
	}
	for _, id := range slices.SortedFunc(maps.Keys(c.outcomes), inventory.ID.Compare) {
		o := c.outcomes[id]
		d := Difference{Action: o.action, Object: c.secrecy.id(id).String(), Reason: o.reason}
		var err error
		if d.Diff, err = c.secrecy.unified(c.target.Name, id, c.secret(id, o.from), o.from, o.to); err != nil {
			d.Action, d.Reason = Fail, err.Error()
		}
		if d.Action == "" || d.Action == Change && d.Diff == "" {
			continue
		}
		if hold := c.suspension(id); hold != "" && !slices.Contains([]Action{Fail, Conflict, Hold}, d.Action) {
			d.Action, d.Reason = Hold, hold
		}
		d.Reason = c.secrecy.text(d.Reason)
		report.Differences = append(report.Differences, d)
	}
	return report
}

// secret reports whether an object is a Secret, is to be rendered from one, or was. live may be nil.
func (c *comparison) secret(id inventory.ID, live *unstructured.Unstructured) bool {
	item := c.after.item(c.target.Name, id)
	return redact.Covers(id) || item != nil && item.Entry != nil && redact.Covers(item.Entry.Source.ID) ||
		live != nil && redact.Covers(apply.Hub(c.hub.HubID).Observe(live).Source.ID)
}

func (c *comparison) suspension(id inventory.ID) string {
	if c.target.Spec.Suspend {
		return fmt.Sprintf("SyncTarget %s is suspended", c.target.Name)
	}
	if item := c.after.item(c.target.Name, id); item != nil {
		return item.Hold.Error()
	}
	return ""
}

func (c *comparison) converge(ctx context.Context, item *plan.Item) outcome {
	switch {
	case item.Entry == nil && (item.Awaited || item.Unsure):
		return outcome{action: Hold, reason: item.Hold.Error()}
	case item.Entry == nil:
		return outcome{action: Fail, reason: item.Hold.Error()}
	case c.cluster.unregistered:
		return outcome{action: Create, reason: "not tried, since its SyncTarget is not on the hub yet", to: item.Entry.Object()}
	}
	o, err := c.try(ctx, item.Entry)
	if _, lost := errors.AsType[*url.Error](err); lost {
		c.cluster.err = fmt.Errorf("it has stopped answering: %s", kube.Describe(err))
	}
	if err != nil {
		return outcome{action: Fail, reason: apply.Describe(err, item.ID)}
	}
	if !item.Dispute.IsZero() && o.action != Fail {
		o.action, o.reason = Conflict, item.Dispute.Error()
	}
	return o
}

// try runs the controller's write as a dry run.
func (c *comparison) try(ctx context.Context, entry *inventory.Entry) (outcome, error) {
	id, hub := entry.ID(), apply.Hub(c.hub.HubID)
	var known *apply.Copy
	if o := c.cluster.copies[id]; o != nil {
		if known = &o.Copy; hub.Converged(entry, known, apply.Memory{}) {
			return outcome{}, nil
		}
	}
	resource, err := c.cluster.resolve(ctx, entry.GroupVersionKind())
	if errors.Is(err, kube.ErrNotServed) {
		if c.bringsCRD(id) {
			return outcome{action: Create, reason: "not tried, since its CRD comes first", to: entry.Object()}, nil
		}
		return outcome{}, fmt.Errorf("the target does not serve %s %s; install its CRD there", entry.GroupVersionKind().GroupVersion(), id.Kind)
	}
	if err != nil {
		return outcome{}, err
	}
	if housed, err := c.housed(ctx, id.Namespace); err != nil || !housed {
		return outcome{action: Create, reason: "not tried, since its namespace comes first", to: entry.Object()}, err
	}
	live, err := c.cluster.Get(ctx, resource, id.Namespace, id.Name)
	if err != nil {
		return outcome{}, err
	}

	var deleted bool
	ctx = context.WithValue(ctx, deletedKey{}, &deleted)
	result := apply.Target{Hub: hub, Endpoint: c.cluster.Endpoint, Resource: resource, Preview: true}.Converge(ctx, entry, known, apply.Memory{})
	switch {
	case deleted:
		return outcome{Replace, "an immutable field changes, so it is deleted and created again", live, entry.Object()}, nil
	case result.Health == v1alpha1.Conflict:
		return outcome{action: Conflict, reason: result.Problem.Error()}, nil
	case result.Health == v1alpha1.Degraded, result.Health == v1alpha1.Progressing:
		return outcome{action: Hold, reason: result.Problem.Error()}, nil
	case result.Health != "" && !redact.Covers(id) && c.secret(id, live): // a server quotes every other kind freely
		return outcome{action: Fail, reason: "the target refuses it; " + withheldCause}, nil
	case result.Health != "":
		return outcome{action: Fail, reason: result.Problem.Error()}, nil
	case live == nil:
		return outcome{action: Create, to: result.Object}, nil
	case known != nil:
		return outcome{Change, cmp.Or(result.Repaired, result.Left.Error()), live, cmp.Or(result.Object, live)}, nil
	}
	return outcome{action: Adopt, from: live, to: result.Object}, nil
}

func (c *comparison) bringsCRD(of inventory.ID) bool {
	for id := range c.after.outputs[c.target.Name] {
		if id.GroupKind() != kube.CRDKind.GroupKind() {
			continue
		}
		if item := c.after.item(c.target.Name, id); item != nil && item.Entry != nil && defines(item.Entry.Object(), of.GroupKind()) {
			return true
		}
	}
	return false
}

// housed reports whether a namespace exists, and notes its creation if not.
func (c *comparison) housed(ctx context.Context, name string) (bool, error) {
	if exists, asked := c.namespaces[name]; asked || name == "" {
		return exists || name == "", nil
	}
	live, err := c.cluster.Get(ctx, kube.Resource{GroupVersionKind: apply.NamespaceKind, Plural: "namespaces"}, "", name)
	if err != nil {
		return false, err
	}
	id := apply.NamespaceID(name)
	if c.namespaces[name] = live != nil; live == nil && c.after.item(c.target.Name, id) == nil {
		created := &unstructured.Unstructured{}
		created.SetGroupVersionKind(apply.NamespaceKind)
		created.SetName(name)
		c.outcomes[id] = outcome{action: Create, reason: "for the copies in it", to: created}
	}
	return live != nil, nil
}
