package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/inventory"
)

// attribute says who changed the source of an object, or of the file that is to go.
func (r *Targets) attribute(c *state.Cluster, id inventory.ID) (by review.Attribution) {
	item := c.Rendered(id)
	file, _ := c.Git.Files.Get(id)
	entry := cmp.Or(cmp.Or(item, &plan.Item{}).Entry, file.Entry)
	if entry == nil {
		return by
	}
	if bundle := r.API.Bundles.Get(entry.Source.Bundle); bundle != nil {
		by.Cause = bundle.Spec.Reason
	} else if item != nil {
		keys := append([]plan.Key{item.Plan.Key}, item.Plan.Sought...)
		i := slices.IndexFunc(keys, func(key plan.Key) bool { return key.Source == entry.Source })
		if obj, ok := r.Sources.Objects.Get(keys[max(i, 0)]); ok {
			by.Manager, by.Cause = obj.Attribution()
		}
	}
	return by
}

// approvedHealth judges a target by the approved branch, whatever else awaits review.
func approvedHealth(c *state.Cluster) (v1alpha1.CheckResult, string) {
	branch := c.Git.Current()
	switch {
	case branch == nil || !c.Warm():
		return v1alpha1.CheckPending, ""
	case !branch.Read:
		return v1alpha1.CheckFailed, branch.Problem.Message
	}
	ids := slices.SortedFunc(slices.Values(c.Git.Files.Keys()), inventory.ID.Compare)
	settled := branch.Whole && c.SeesAll()
	for _, id := range ids {
		switch found := approvedFinding(c, id); found.Health {
		case v1alpha1.Healthy:
		case v1alpha1.Failed, v1alpha1.Degraded, v1alpha1.Conflict:
			return v1alpha1.CheckFailed, fmt.Sprintf("%s: %s: %s", id, found.Health, found.Problem.Message)
		default:
			settled = false
		}
	}
	for _, id := range c.Copies.Objects.Keys() {
		if result, ok := c.Results.Get(id); ok && branch.Removed(id) {
			if settled = false; result.Unwanted && result.Health == v1alpha1.Failed {
				return v1alpha1.CheckFailed, fmt.Sprintf("%s: %s", id, result.Problem.Message)
			}
		}
	}
	if !settled {
		return v1alpha1.CheckPending, ""
	}
	return v1alpha1.CheckPassed, fmt.Sprintf("%d of %[1]d healthy", len(ids))
}

// approvedFinding has no health until the object's present file has been looked at.
func approvedFinding(c *state.Cluster, id inventory.ID) state.Finding {
	file, _ := c.Git.Files.Get(id)
	if file.Entry == nil {
		return state.Finding{Health: v1alpha1.Failed, Problem: file.Problem}
	}
	result, ok := c.Results.Get(id)
	if !ok {
		return state.Finding{}
	}
	found := cmp.Or(result.Approved, &state.Approved{Digest: result.Digest, Finding: result.Finding})
	if found.Digest != file.Entry.Digest() || found.Health == v1alpha1.Healthy && result.Copy != nil && result.Copy.Digest != found.Digest {
		return state.Finding{}
	}
	return found.Finding
}
