package preview

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

var (
	jobKind = schema.GroupKind{Group: "batch", Kind: "Job"}
	podKind = schema.GroupKind{Kind: "Pod"}
)

// definitions returns the entries of the CRDs that the target is to have, by the kind that each defines.
func (c *comparison) definitions() map[schema.GroupKind]*inventory.Entry {
	crds := map[schema.GroupKind]*inventory.Entry{}
	for id := range c.after.outputs[c.target.Name] {
		if id.GroupKind() != kube.CRDKind.GroupKind() {
			continue
		}
		if item := c.after.item(c.target.Name, id); item != nil && item.Entry != nil {
			crds[bundle.DefinedBy(item.Entry.Object())] = item.Entry
		}
	}
	return crds
}

// precursor names what the target has yet to get, and would judge the entry by. Until then, its refusal says nothing.
func (c *comparison) precursor(entry *inventory.Entry) string {
	kind := entry.ID().GroupKind()
	if crd := c.crds()[kind]; crd != nil {
		if o := c.cluster.copies[crd.ID()]; o == nil || !apply.Hub(c.hub.HubID).Converged(crd, &o.Copy, apply.Memory{}) {
			return "CRD"
		}
	}
	coming := func(id inventory.ID) bool {
		return id.Kind == "ServiceAccount" && c.cluster.copies[id] == nil && c.after.item(c.target.Name, id) != nil
	}
	if kind == podKind && slices.ContainsFunc(render.References(entry.Object()), coming) {
		return "ServiceAccount"
	}
	return ""
}

// untried is the outcome of an entry that cannot be tried before something else is there.
func (c *comparison) untried(entry *inventory.Entry, precursor string) outcome {
	o := outcome{action: Create, reason: "not tried, since its " + precursor + " comes first", to: entry.Object()}
	if live := c.cluster.copies[entry.ID()]; live != nil {
		o.action, o.from = Change, live.object
	}
	return o
}

// hasRun reports whether an item is a Job or Pod that has finished and gone, and so is not created again.
func (c *comparison) hasRun(item *plan.Item) (bool, error) {
	if kind := item.ID.GroupKind(); kind != jobKind && kind != podKind || item.Entry == nil || c.cluster.copies[item.ID] != nil {
		return false, nil
	}
	views, err := c.after.views()
	view := cmp.Or(views[item.Plan.Source], &v1alpha1.SyncView{})
	describes := view.Status.SourceUID == item.Plan.UID || !view.CreationTimestamp.Time.Before(item.Plan.Created)
	return describes && slices.ContainsFunc(view.Status.Recorded(), func(v v1alpha1.TargetView) bool {
		return v.Name == c.target.Name && v.Finished && v.Digest == item.Entry.Digest() && !v.SeenElsewhere(c.target.Status.ExactClusterID())
	}), err
}
