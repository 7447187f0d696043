package overview

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// BundleTree is a release's objects on each target.
type BundleTree struct {
	Bundle
	// SyncSets are those that name it.
	SyncSets []string `json:"syncSets"`
	// Copies are sorted by target. There are none if Unread says why the content is not known.
	Copies []Copy `json:"copies"`
	Unread string `json:"unread,omitempty"`
}

// BundleTreeOf plans each object of a release, which may be nil, and adds what the hub says of its copies.
// views has those that some of the objects have, and reads only the workspace.
func BundleTreeOf(obj *v1alpha1.Bundle, release *bundle.Release, hub Hub, views map[inventory.Source]*Source, reads plan.World, now time.Time) (BundleTree, error) {
	tree := BundleTree{Bundle: bundleOf(obj, nil), SyncSets: []string{}, Copies: []Copy{}}
	for _, set := range sorted(hub.SyncSets) {
		if plan.NamesBundle(set, obj.Name) {
			tree.SyncSets = append(tree.SyncSets, set.Name)
		}
	}
	if release == nil {
		return tree, nil
	}
	world := hub.worldAt(now, reads, release)
	world.ClusterScoped = hub.listsUnscoped
	world.Holds = func(target string, _ inventory.Source) bool {
		cell, _ := tree.On(target)
		return cell.Total > 0
	}
	for _, id := range slices.SortedFunc(maps.Keys(release.Members), inventory.ID.Compare) {
		source := inventory.Source{Bundle: release.Name, ID: id}
		p, err := plan.Make(source, world)
		if err != nil {
			return tree, err
		}
		seen := map[plan.Place]bool{} // SyncSets may share a copy
		for _, output := range p.Outputs {
			place := plan.Place{Target: output.Target, ID: output.ID}
			if seen[place] {
				continue
			}
			node := Node{output.ID.String(), Unknown, "the controller has not reported on this revision"}
			if seen[place] = true; tree.Reason != Pending {
				counts, _ := tree.On(output.Target)
				node = hub.judge(output, views[source], counts)
			}
			tree.Copies = append(tree.Copies, Copy{Target: output.Target, Node: node})
		}
	}
	slices.SortStableFunc(tree.Copies, func(a, b Copy) int { return strings.Compare(a.Target, b.Target) })
	return tree, nil
}

// listsUnscoped reports whether a target's problems show that a kind has no namespaces there. The target itself is
// not asked, and under a name with a namespace such a problem would be overlooked.
func (h Hub) listsUnscoped(target string, kind schema.GroupKind) bool {
	record, prefix := named(h.Inventories, target), inventory.ID{Group: kind.Group, Kind: kind.Kind}.String()
	return record != nil && slices.ContainsFunc(record.Status.Problems, func(p v1alpha1.Problem) bool {
		return strings.HasPrefix(p.Object, prefix) && !strings.Contains(p.Object, "/")
	})
}
