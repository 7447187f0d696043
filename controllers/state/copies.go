package state

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/inventory"
)

// Copy returns the object under an ID, or nil.
func (c *Cluster) Copy(id inventory.ID) *Copy {
	o, _ := c.Copies.Objects.Get(id)
	return o
}

// Rendered returns what the hub asks for under an ID, before any gate, or nil.
func (c *Cluster) Rendered(id inventory.ID) *plan.Item {
	// A tenant keeps the name that its copy has, whichever other tenant asks for it.
	q := question{Place: plan.Place{Target: c.Name, ID: id}}
	if o := c.Copy(id); o != nil && o.Marked && !IsNamespace(id) {
		q.taken, q.workspace = true, o.Source.Workspace
	}
	return c.plans.resolve(q)
}

// DigestOf is empty where there is no entry.
func DigestOf(item *plan.Item) string {
	if item == nil || item.Entry == nil {
		return ""
	}
	return item.Entry.Digest()
}

// IsNamespace reports whether an ID is that of a Namespace.
func IsNamespace(id inventory.ID) bool { return id == apply.NamespaceID(id.Name) }

// Flow names the tenant whose work an ID is.
func (c *Cluster) Flow(id inventory.ID) string {
	if o := c.Copy(id); o != nil {
		return o.Source.Workspace
	}
	source, _ := c.plans.ByID.Any(id)
	return source.Workspace
}

// HasCopyOf reports whether a source has a copy here that is not on its way out.
func (c *Cluster) HasCopyOf(source inventory.Source) bool {
	return slices.ContainsFunc(c.CopiesOf.Keys(source), func(id inventory.ID) bool {
		o := c.Copy(id)
		return o != nil && o.Marked && !o.Terminating && len(o.SyncSets) > 0
	})
}

// Has reports whether the target has a source. Where its copies cannot be seen, the records answer.
func (c *Cluster) Has(source inventory.Source) bool {
	if file, _ := c.Git.Files.Get(source.ID); c.HasCopyOf(source) || file.Entry != nil && c.GitMode() == v1alpha1.GitReview {
		return true
	}
	if c.Warm() && c.Sees(source.GroupKind()) && !c.placedOutside(source) {
		return false
	}
	view := ViewOn(c.api.View(source), c.Name)
	return view != nil && view.State == v1alpha1.ViewActive
}

func (c *Cluster) placedOutside(source inventory.Source) bool {
	p, ok := c.plans.Get(source)
	return ok && slices.ContainsFunc(p.On(c.Name), func(o plan.Output) bool { return !o.Rule.Passive && c.Outside(o.ID) })
}

// MayHaveCopies reports whether a set has copies here, or that cannot be ruled out.
func (c *Cluster) MayHaveCopies(set *plan.Set) bool {
	stored, t := c.Inventory().Status, c.Target()
	hidden := set.Orphans() && c.Narrowed() // a set that deletes its copies cannot wait for those
	return c.Results.CountsOf(set.Name).Total > 0 || hidden || stored.ClusterID != "" && (!c.IsOpen() || c.Blind(set.Brings) != "") &&
		(CountsNamed(stored.SyncSets, set.Name).Total > 0 || t != nil && set.Matches(t))
}

// Inhabited reports whether a namespace has copies, or is about to.
func (c *Cluster) Inhabited(namespace string) bool {
	return c.plans.ByNamespace.Has(NamespaceOn{c.Name, namespace}) || c.CopiesIn.Has(Scope{Namespace: namespace})
}

// ReferrersOf returns, in order, the copies that need an object.
func (c *Cluster) ReferrersOf(id inventory.ID) []inventory.ID {
	anonymous := id
	anonymous.Name = ""
	return slices.SortedFunc(slices.Values(slices.Concat(c.referrers.Keys(id), c.referrers.Keys(anonymous))), inventory.ID.Compare)
}

// BehindReferrer fails while a copy that is kept on earlier content refers to an object.
func (c *Cluster) BehindReferrer(needed inventory.ID) error {
	for _, id := range c.ReferrersOf(needed) {
		if referrer := c.Copy(id); referrer != nil && referrer.Marked && id != needed {
			if item := c.Rendered(id); item != nil && DigestOf(item) != referrer.Digest && !c.restartsWithout(item, needed) {
				return fmt.Errorf("%s still refers to it", id)
			}
		}
	}
	return nil
}

// restartsWithout reports whether a workload's change waits only on the target, and its new Pods would still read an object. That goes first.
func (c *Cluster) restartsWithout(item *plan.Item, needed inventory.ID) bool {
	if r, ok := c.Results.Get(item.ID); !ok || r.Ticket == nil || !item.Restarts || item.Entry == nil {
		return false
	}
	_, reads := render.Configuration(item.Entry.Object())[needed]
	return reads
}

// Existing is the plan.World's, for this target.
func (c *Cluster) Existing(set string, source inventory.Source, wanted inventory.ID, anyNamespace bool) inventory.ID {
	ids := slices.DeleteFunc(c.CopiesOf.Keys(source), func(id inventory.ID) bool {
		o := c.Copy(id)
		return o == nil || !o.Marked || o.Terminating || !slices.Contains(o.SyncSets, set)
	})
	kept, found := engine.Existing(ids, wanted, anyNamespace, c.Rendered)
	if id, ok := c.Inherited.Get(source); ok && !found && id.GroupKind() == wanted.GroupKind() {
		return id
	}
	return kept
}

// WakeKind enqueues all that is known of a kind.
func (c *Cluster) WakeKind(kind schema.GroupKind) {
	c.Sweeps.Add(1)
	c.Queue.AddBulk(c.Results.OfKind.Keys(kind)...)
	c.Queue.AddBulk(c.CopiesIn.Keys(Scope{Kind: kind})...)
}

// WakeAll enqueues all that is known.
func (c *Cluster) WakeAll() {
	c.Sweeps.Add(1)
	c.Queue.AddBulk(c.Results.Keys()...)
	c.Queue.AddBulk(c.Copies.Objects.Keys()...)
	c.Queue.AddBulk(c.Git.Files.Keys()...)
}

// WakeUnwanted enqueues the copies that have no item.
func (c *Cluster) WakeUnwanted() {
	c.Sweeps.Add(1)
	c.Queue.AddBulk(c.Results.Flagged.Keys(Unwanted)...)
}
