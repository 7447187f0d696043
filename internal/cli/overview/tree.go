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
	// TravelsWith is set for an object that no SyncSet selects, and that sources take along.
	TravelsWith []Carrier `json:"travelsWith,omitempty"`
}

// Carrier is a source that takes an object along, with the copies of that object.
type Carrier struct {
	Source string `json:"source"`
	Copies []Copy `json:"copies"`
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
	// Current is true if the copy is known to have what the hub has now.
	Current bool `json:"current,omitempty"`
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
// reads has only the live reads and the workspace. viewed may be nil, and so may release unless the source is in it.
func TreeOf(source inventory.Source, release *bundle.Release, hub Hub, viewed *Source, reads plan.World, now time.Time) (Tree, error) {
	tree := Tree{Source: source.ID.String(), Tenant: source.Workspace, SyncSets: []Branch{}}
	world, judge := hub.worldAt(now, reads, release), newJudge(hub)
	if release != nil {
		world.ClusterScoped = judge.listsUnscoped
	}
	world.Read = func(key plan.Key) (*plan.Object, error) {
		obj, err := reads.Read(key)
		judge.saw(obj)
		return obj, err
	}
	world.Holds = func(target string, _ inventory.Source) bool {
		if viewed == nil {
			judge.guessed.Insert(target)
			return true
		}
		c, ok := viewed.On(target)
		return ok && !c.Leaving
	}
	world.Find = func(key plan.Key, selector string) ([]*plan.Object, error) {
		found, err := reads.Find(key, selector)
		judge.saw(found...)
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
		var along []plan.Output
		for _, output := range p.Outputs { // a source's own output follows those that come along
			switch {
			case output.Set != member.Set:
			case output.Rule.Passive:
				along = append(along, output)
			default:
				c := Copy{Target: output.Target, Node: judge.source(p, output, viewed)}
				for _, passenger := range along {
					onHub := passenger.ID
					if passenger.Entry != nil {
						onHub = passenger.Entry.Source.ID
					}
					c.Related = append(c.Related, Related{judge.along(p, passenger, c.Node), v1alpha1.OriginHub, onHub.String()})
				}
				for _, back := range returns(p, output, reads.Find) {
					back.Node = judge.vouched(output.Target, back.Node)
					c.Related = append(c.Related, back)
				}
				branch.Copies, along = append(branch.Copies, c), nil
			}
		}
		tree.SyncSets = append(tree.SyncSets, branch)
	}
	for _, c := range cmp.Or(viewed, &Source{}).Copies {
		if len(p.On(c.Target)) == 0 {
			tree.Leaving = append(tree.Leaving, Copy{Target: c.Target, Node: judge.vouched(c.Target, Node{Object: tree.Source, Health: c.Health, Message: c.Message})})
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

// returns lists what has come back with a copy, and what is yet to.
func returns(p *plan.Plan, main plan.Output, find plan.Finder) []Related {
	var all []Related
	for _, back := range p.Returns {
		if back.On != main.Target || back.Set != main.Set {
			continue
		}
		add := func(onTarget, onHub inventory.ID, health v1alpha1.Health, message string) {
			onTarget.Name, onHub.Name = cmp.Or(onTarget.Name, onHub.Name, "*"), cmp.Or(onHub.Name, "*")
			all = append(all, Related{Node{Object: onTarget.String(), Health: health, Message: message}, v1alpha1.OriginTarget, onHub.String()})
		}
		if !back.Fault.IsZero() {
			onTarget, onHub := back.Related.Rule.TargetKind(), plan.GVK(back.Related.Kind)
			add(inventory.ID{Group: onTarget.Group, Kind: onTarget.Kind}, inventory.ID{Group: onHub.Group, Kind: onHub.Kind}, Unknown, back.Fault.Error())
			continue
		}
		found, err := find(back.Hub, back.Selector)
		found = slices.DeleteFunc(slices.Clone(found), func(obj *plan.Object) bool { return obj.ReturnedFor() != p.Source })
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
