package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// Inputs are the objects that a plan was made from: its source, and what travels with that.
type Inputs []*Object

// Recording returns a world that adds to inputs what the plan of a source reads.
func (w World) Recording(source inventory.Source, inputs *Inputs) World {
	read, find := w.Read, w.Find
	note := func(objects ...*Object) {
		for _, obj := range objects {
			// A Namespace's labels select other objects, so its edits are never just its own.
			if obj != nil && obj.Source.GroupKind() != NamespaceKind.GroupKind() && !slices.ContainsFunc(*inputs, obj.same) {
				*inputs = append(*inputs, obj)
			}
		}
	}
	w.Read = func(key Key) (*Object, error) {
		obj, err := read(key)
		if key.Source == source {
			note(obj)
		}
		return obj, err
	}
	w.Find = func(key Key, selector string) ([]*Object, error) {
		found, err := find(key, selector)
		note(found...)
		return found, err
	}
	if load := w.Load; load != nil {
		w.Load = func(bare *Object) (*Object, error) {
			obj, err := load(bare)
			if i := slices.Index(*inputs, bare); i >= 0 && err == nil {
				(*inputs)[i] = obj // the hub will not have this state when an edit is to be undone
			}
			return obj, err
		}
	}
	return w
}

// Undoing returns a world in which some objects are as they were before.
func (w World) Undoing(before Inputs) World {
	w.Renderings = nil // they are of the present
	read, find := w.Read, w.Find
	w.Read = func(key Key) (*Object, error) {
		if i := slices.IndexFunc(before, func(obj *Object) bool { return obj.Key == key }); i >= 0 {
			return before[i], nil
		}
		return read(key)
	}
	w.Find = func(key Key, selector string) ([]*Object, error) {
		found, err := find(key, selector)
		for _, obj := range before {
			found = slices.DeleteFunc(found, func(now *Object) bool { return now.Key == obj.Key })
			if obj.answers(key, selector) {
				found = append(found, obj)
			}
		}
		return found, err
	}
	return w
}

// same reports whether another is this object, or what was loaded for it.
func (o *Object) same(other *Object) bool {
	return o == other || o.bare && o.Key == other.Key && o.ResourceVersion == other.ResourceVersion
}

// answers reports whether a Finder would return the object.
func (o *Object) answers(key Key, selector string) bool {
	matching, err := labels.Parse(selector)
	key.Source.Name = cmp.Or(key.Source.Name, o.Source.Name)
	if o.Source.Namespace == "" {
		key.Source.Namespace = ""
	}
	return o.Key == key && err == nil && matching.Matches(o.Labels)
}

// Drop is an output that a source's plan has lost, and why.
type Drop struct {
	Output
	Cause prune.Cause
	// To has the places of what replaces it.
	To []Place
}

// Place is where an output puts a copy.
type Place struct {
	Target string
	ID     inventory.ID
}

func (o Output) place() Place { return Place{o.Target, o.ID} }

// PlacesOf returns where the accepted outputs put the source's own copies.
func PlacesOf(outputs []Output, accept func(Output) bool) (places []Place) {
	for _, output := range outputs {
		if !output.Rule.Passive && accept(output) {
			places = append(places, output.place())
		}
	}
	return places
}

// Has reports whether the plan has an output at one of the places.
func (p *Plan) Has(places []Place) bool {
	return slices.ContainsFunc(p.Outputs, func(o Output) bool { return slices.Contains(places, o.place()) })
}

func (p *Plan) places() sets.Set[Place] {
	places := sets.New[Place]()
	for _, output := range p.Outputs {
		places.Insert(output.place())
	}
	return places
}

// Origin returns the object on the hub that one of the plan's outputs is rendered from, as far as that is known.
func (p *Plan) Origin(output Output) inventory.Source {
	switch {
	case output.Entry != nil:
		return output.Entry.Source
	case output.Rule.Passive:
		return inventory.Source{}
	}
	return p.Source
}

// Changes returns the outputs that a source's plan has gained, and those that it has lost. undone makes the new plan
// as it would be had the source, and what travels with it, not been edited or deleted. What that keeps was dropped
// on request. Only an output that is gained replaces another: a copy that some target had anyway does not.
func Changes(old, now *Plan, undone func() *Plan) (gained []Output, lost []Drop) {
	if len(old.Outputs) == 0 {
		return now.Outputs, nil
	}
	if slices.EqualFunc(old.Outputs, now.Outputs, func(a, b Output) bool { return a.place() == b.place() }) {
		return nil, nil
	}
	had, has, arrived := old.places(), now.places(), map[inventory.Source][]Place{}
	for _, output := range now.Outputs {
		if !had.Has(output.place()) {
			gained = append(gained, output)
			arrived[now.Origin(output)] = append(arrived[now.Origin(output)], output.place())
		}
	}
	delete(arrived, inventory.Source{})
	var kept sets.Set[Place]
	for _, output := range old.Outputs {
		if has.Has(output.place()) {
			continue
		}
		drop := Drop{Output: output, Cause: prune.Replaced, To: arrived[old.Origin(output)]}
		if output.Shared() { // a tenant's namespace goes where its contents go
			drop.To = arrived[now.Source]
		}
		if len(drop.To) == 0 {
			if kept == nil {
				kept = undone().places()
			}
			if drop.Cause = prune.Deselected; kept.Has(output.place()) {
				drop.Cause = prune.Requested
			}
		}
		lost = append(lost, drop)
	}
	return gained, lost
}

// Unplaced reports whether some placement still looks for a target for the source.
func (p *Plan) Unplaced() bool {
	return slices.ContainsFunc(p.Members, func(m Member) bool { return m.Undecided || m.Short })
}

// Renames returns the other IDs that the named sets give the source's own copy on a target.
func (p *Plan) Renames(target string, id inventory.ID, sets []string) []Place {
	return PlacesOf(p.Outputs, func(o Output) bool { return o.Target == target && o.ID != id && slices.Contains(sets, o.Set.Name) })
}
