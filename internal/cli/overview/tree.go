package overview

import (
	"cmp"
	"slices"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// Unknown is the health of a copy that the hub's objects do not tell.
const Unknown v1alpha1.Health = "Unknown"

// Tree is a source, its copies, and what travels with each.
type Tree struct {
	Source   string   `json:"source"`
	Tenant   string   `json:"tenant,omitempty"`
	SyncSets []Branch `json:"syncSets"`
	// Leaving are the copies on targets that the source is no longer placed on.
	Leaving []Copy `json:"leaving,omitempty"`
	// Missing is what the source refers to, and the hub lacks.
	Missing []string `json:"missing,omitempty"`
}

// Branch is what one SyncSet makes of a source.
type Branch struct {
	Name string `json:"name"`
	// Message says why the source is not where the placements ask.
	Message string `json:"message,omitempty"`
	Copies  []Copy `json:"copies"`
}

// Node is an object on a target.
type Node struct {
	Object  string          `json:"object"`
	Health  v1alpha1.Health `json:"health"`
	Message string          `json:"message,omitempty"`
}

// Copy is the source's own copy on one target.
type Copy struct {
	Target string `json:"target"`
	Node
	Related []Related `json:"related,omitempty"`
}

// Related is an object that travels with a copy.
type Related struct {
	Node
	Origin v1alpha1.Origin `json:"origin"`
	// OnHub is what it is called on the hub.
	OnHub string `json:"onHub"`
}

// TreeOf plans a source as the controller does, and adds what the hub says of each copy.
// reads has only the live reads and the workspace. viewed may be nil.
func TreeOf(source inventory.Source, hub Hub, viewed *Source, reads plan.World, now time.Time) (Tree, error) {
	tree := Tree{Source: source.ID.String(), Tenant: source.Workspace, SyncSets: []Branch{}}
	world := hub.worldAt(now, reads, nil)
	world.Holds = func(target string, _ inventory.Source) bool {
		c, ok := viewed.On(target)
		return ok && !c.Leaving || viewed == nil
	}
	world.Find = func(key plan.Key, selector string) ([]*plan.Object, error) {
		found, err := reads.Find(key, selector)
		if name := key.Source.ID.String(); err == nil && len(found) == 0 && key.Source.Name != "" && !slices.Contains(tree.Missing, name) {
			tree.Missing = append(tree.Missing, name)
		}
		return found, err
	}
	p, err := plan.Make(source, world)
	if err != nil {
		return tree, err
	}
	for _, member := range p.Members {
		branch := Branch{Name: member.Set.Name, Message: member.Note.Error(), Copies: []Copy{}}
		var related []Related
		for _, output := range p.Outputs { // a source's own output follows those that come along
			switch {
			case output.Set != member.Set:
			case output.Rule.Passive:
				onHub := output.ID
				if output.Entry != nil {
					onHub = output.Entry.Source.ID
				}
				related = append(related, Related{hub.judge(output, viewed, Cell{}), v1alpha1.OriginHub, onHub.String()})
			default:
				related = append(related, returns(p, output, reads.Find)...)
				branch.Copies, related = append(branch.Copies, Copy{output.Target, hub.judge(output, viewed, Cell{}), related}), nil
			}
		}
		tree.SyncSets = append(tree.SyncSets, branch)
	}
	for _, c := range cmp.Or(viewed, &Source{}).Copies {
		if !slices.ContainsFunc(p.Outputs, func(output plan.Output) bool { return output.Target == c.Target }) {
			tree.Leaving = append(tree.Leaving, Copy{Target: c.Target, Node: Node{tree.Source, c.Health, c.Message}})
		}
	}
	return tree, nil
}

// worldAt takes every Bundle for empty but that of release, which may be nil. Their objects have no part in the
// plan of another source, and whoever asks need not be allowed to read them.
func (h Hub) worldAt(now time.Time, reads plan.World, release *bundle.Release) plan.World {
	content := func(name string) (*bundle.Release, error) {
		if release != nil && release.Name == name {
			return release, nil
		}
		return &bundle.Release{Name: name}, nil
	}
	return engine.WorldAt(now, reads, engine.Hub{SyncSets: h.SyncSets, SyncTargets: h.SyncTargets, Choices: h.Choices, Release: content})
}

// judge finds a copy's health in its source's view or among its target's problems, or else infers it from the counts.
// bundled has those of its Bundle, if any. They leave out the SyncSet's other copies, and may be ahead of the Inventory.
func (h Hub) judge(output plan.Output, viewed *Source, bundled Cell) Node {
	node := Node{Object: output.ID.String(), Health: Unknown}
	own, isViewed := viewed.On(output.Target)
	if isViewed && !output.Rule.Passive {
		return Node{node.Object, own.Health, own.Message}
	}
	status := cmp.Or(named(h.Inventories, output.Target), &v1alpha1.Inventory{}).Status
	if i := slices.IndexFunc(status.Problems, func(p v1alpha1.Problem) bool { return p.Object == node.Object }); i >= 0 {
		return Node{node.Object, status.Problems[i].Health, status.Problems[i].Message}
	}
	cell, _ := SyncSet{Targets: cells(status.SyncSets, nil)}.On(output.Set.Name)
	listed := slices.DeleteFunc(slices.Clone(status.Problems), func(p v1alpha1.Problem) bool { return p.Health == v1alpha1.Progressing })
	allListed := cell.Progressing == 0 && int32(len(listed)) == status.Counts.Total-status.Counts.Healthy-status.Counts.Progressing
	switch {
	case cell.Total > 0 && cell.Unreachable == cell.Total:
		node.Health = v1alpha1.Unreachable
	case output.Entry == nil:
		node.Message = output.Hold.Error()
	case !isViewed && named(h.SyncTargets, output.Target).Spec.Unschedulable:
		node.Message = "the target is cordoned, and has a copy only if it had one before"
	case cell.Total > 0 && (cell.Healthy == cell.Total || allListed), bundled.Total > 0 && bundled.Healthy == bundled.Total,
		isViewed && own.Health == v1alpha1.Healthy:
		node.Health = v1alpha1.Healthy
	default:
		node.Message = "the Inventory only counts it"
	}
	return node
}

// returns lists what has come back with a copy, and what is yet to.
func returns(p *plan.Plan, main plan.Output, find plan.Finder) []Related {
	var all []Related
	for _, back := range p.Returns {
		if back.On != main.Target || back.Set != main.Set {
			continue
		}
		add := func(onTarget, onHub inventory.ID, health v1alpha1.Health, message string) {
			onTarget.Name, onHub.Name = cmp.Or(onTarget.Name, onHub.Name, "*"), cmp.Or(onHub.Name, "*")
			all = append(all, Related{Node{onTarget.String(), health, message}, v1alpha1.OriginTarget, onHub.String()})
		}
		if !back.Fault.IsZero() {
			onTarget, onHub := back.Related.Rule.TargetKind(), plan.GVK(back.Related.Kind)
			add(inventory.ID{Group: onTarget.Group, Kind: onTarget.Kind}, inventory.ID{Group: onHub.Group, Kind: onHub.Kind}, Unknown, back.Fault.Error())
			continue
		}
		found, err := find(back.Hub, back.Selector)
		found = slices.DeleteFunc(slices.Clone(found), func(obj *plan.Object) bool { return obj.ReturnedFor != p.Source })
		switch {
		case err != nil:
			add(back.Target, back.Hub.Source.ID, Unknown, err.Error())
		case len(found) == 0:
			add(back.Target, back.Hub.Source.ID, v1alpha1.Progressing, "it has not been returned")
		}
		for _, obj := range found {
			add(back.Target, obj.Source.ID, v1alpha1.Healthy, "")
		}
	}
	return all
}
