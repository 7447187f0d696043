package preview

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/engine"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/inventory"
)

// kindAt is a kind on the hub, or in the tenants of an export.
type kindAt struct {
	export string
	schema.GroupVersionKind
}

// listing is all objects of a kind.
type listing map[inventory.Source]*plan.Object

// lister fails if objects may be missing from its answer.
type lister func(kindAt) (listing, error)

// remembered asks for each kind once.
func (list lister) remembered() lister {
	listings, failures := map[kindAt]listing{}, map[kindAt]error{}
	return func(kind kindAt) (listing, error) {
		if _, asked := listings[kind]; !asked {
			listings[kind], failures[kind] = list(kind)
		}
		return listings[kind], failures[kind]
	}
}

// under lays the documents that belong at a kind over the objects that list has there.
func (list lister) under(documents []*document, place func(kindAt, *document) *plan.Object) lister {
	return lister(func(kind kindAt) (listing, error) {
		below, err := list(kind)
		if err != nil {
			return nil, err
		}
		objects := listing{}
		maps.Copy(objects, below)
		for _, d := range documents {
			if d.GroupVersionKind().GroupKind() != kind.GroupKind() {
				continue
			}
			if obj := place(kind, d); obj != nil && obj.Version != kind.Version {
				return nil, fmt.Errorf("%s: a SyncSet reads %s as %s, and a preview converts nothing; write it in that version", d.At("apiVersion"), obj.Source, kind.GroupVersion())
			} else if obj != nil {
				objects[obj.Source] = obj
			}
		}
		return objects, nil
	}).remembered()
}

// snapshot is one state of a hub.
type snapshot struct {
	plan.World
	list     lister
	shelf    shelf
	releases memo[string, *bundle.Release]
	// views lists the SyncViews when they are first needed.
	views func() (map[inventory.Source]*v1alpha1.SyncView, error)
	// clusters has what is known of the targets themselves, which offline is nothing.
	clusters map[string]*cluster

	plans map[inventory.Source]*plan.Plan
	// outputs has the plans that render an ID, by target, and selecting the sets that have any output.
	outputs   map[string]map[inventory.ID][]*plan.Plan
	selecting map[*plan.Set]bool
}

func newSnapshot(list lister, shelf shelf, workspace map[string]any) (*snapshot, error) {
	syncSets, setsErr := listOurs[v1alpha1.SyncSet](list, "SyncSet")
	targets, targetsErr := listOurs[v1alpha1.SyncTarget](list, "SyncTarget")
	choices, choicesErr := listOurs[v1alpha1.SyncChoice](list, "SyncChoice")
	s := &snapshot{list: list, shelf: shelf}
	s.views = sync.OnceValues(s.listViews)
	binds := func(string, string) (bool, error) { return true, nil } // or its objects would not be listed
	hub := engine.Hub{SyncSets: syncSets, SyncTargets: targets, Choices: choices, Release: s.release}
	s.World = engine.WorldAt(time.Now(), plan.World{Workspace: workspace, Read: s.read, Find: s.find, Binds: binds}, hub)
	return s, cmp.Or(setsErr, targetsErr, choicesErr)
}

func (s *snapshot) listViews() (map[inventory.Source]*v1alpha1.SyncView, error) {
	views, err := listOurs[v1alpha1.SyncView](s.list, "SyncView")
	bySource := map[inventory.Source]*v1alpha1.SyncView{}
	for _, view := range views {
		bySource[plan.ViewKey(view).Source] = view
	}
	return bySource, err
}

// listOurs returns the objects of one of our own kinds, by name.
func listOurs[T any](list lister, kind string) ([]*T, error) {
	objects, err := list(kindAt{GroupVersionKind: v1alpha1.GroupVersion.WithKind(kind)})
	var all []*T
	for _, source := range slices.SortedFunc(maps.Keys(objects), compareSources) {
		typed := new(T)
		if err := kube.Decode(objects[source].Unstructured().Object, typed); err != nil {
			return nil, fmt.Errorf("%s: %w", source.ID, err)
		}
		all = append(all, typed)
	}
	return all, err
}

func compareSources(a, b inventory.Source) int {
	return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(a.Bundle, b.Bundle), a.Compare(b.ID))
}

func (s *snapshot) read(key plan.Key) (*plan.Object, error) {
	objects, err := s.list(kindAt{key.Export, key.GroupVersionKind()})
	return objects[key.Source], err
}

func (s *snapshot) find(key plan.Key, selector string) ([]*plan.Object, error) {
	objects, err := s.list(kindAt{key.Export, key.GroupVersionKind()})
	if err != nil {
		return nil, err
	}
	unscoped := key.Source
	unscoped.Namespace = ""
	if key.Source.Name != "" {
		if obj := cmp.Or(objects[key.Source], objects[unscoped]); obj != nil {
			return []*plan.Object{obj}, nil
		}
		return nil, nil
	}
	matching, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	var found []*plan.Object
	for source, obj := range objects {
		if source.Name = ""; (source == key.Source || source == unscoped) && matching.Matches(obj.Labels) {
			found = append(found, obj)
		}
	}
	slices.SortFunc(found, func(a, b *plan.Object) int { return compareSources(a.Source, b.Source) })
	return found, nil
}

func (s *snapshot) set(name string) (*plan.Set, bool) {
	if i := slices.IndexFunc(s.Sets, func(set *plan.Set) bool { return set.Name == name }); i >= 0 {
		return s.Sets[i], true
	}
	return nil, false
}

func (s *snapshot) targetNamed(name string) *plan.Target {
	if i := slices.IndexFunc(s.Targets, func(t *plan.Target) bool { return t.Name == name }); i >= 0 {
		return s.Targets[i]
	}
	return nil
}

// checkSets fails for the invalid SyncSets and SyncTargets, and the unreadable Bundles, among the documents.
func (s *snapshot) checkSets(documents []*document) error {
	var faults []error
	for _, d := range documents {
		if d.GroupVersionKind() == bundleKind {
			if _, err := s.release(d.GetName()); err != nil {
				return fmt.Errorf("%s: %w", d.Position(), err) // its SyncSets would only repeat that
			}
		}
	}
	for _, d := range documents {
		if set, ok := s.set(d.GetName()); ok && d.GroupVersionKind() == v1alpha1.GroupVersion.WithKind("SyncSet") && set.Err != nil {
			faults = append(faults, fmt.Errorf("%s: SyncSet %s: %w", d.At(set.Err.Error()), set.Name, set.Err))
		}
		for _, t := range s.Targets {
			if err := cmp.Or(unreadable.Err(t), t.WindowsErr); err != nil && d.GroupVersionKind() == t.GroupVersionKind() && d.GetName() == t.Name {
				faults = append(faults, fmt.Errorf("%s: SyncTarget %s: %w", d.At(err.Error()), t.Name, err))
			}
		}
	}
	return errors.Join(faults...)
}

// plan plans every source as a controller does that starts: first without the copies' names, and again once the
// placements with a count have chosen from those plans.
func (s *snapshot) plan() (err error) {
	first := s.World
	first.Existing, s.plans = nil, map[inventory.Source]*plan.Plan{}
	for _, set := range s.Sets {
		for _, gvk := range set.Kinds {
			objects, err := s.list(kindAt{set.Export(), gvk})
			if err != nil {
				return err
			}
			for source := range objects {
				if s.plans[source] != nil {
					continue
				}
				if s.plans[source], err = plan.Make(source, first); err != nil {
					return err
				}
			}
		}
	}
	s.planBundled(first)
	s.index()
	s.choose()
	for source, p := range s.plans {
		if len(p.Groups(true)) > 0 || s.Existing != nil && len(p.Outputs) > 0 && source.Bundle == "" {
			if s.plans[source], err = plan.Make(source, s.World); err != nil {
				return err
			}
		}
	}
	s.index()
	return nil
}

// planBundled plans the sources in Bundles. They read nothing on the hub, so they cannot fail, and need no turns.
func (s *snapshot) planBundled(world plan.World) {
	sources := sets.New[inventory.Source]()
	for _, set := range s.Sets {
		if set.Err == nil && !set.Deleting() {
			sources.Insert(set.BundledSources()...)
		}
	}
	for _, p := range inParallel(objectsAtOnce, sources.UnsortedList(), func(source inventory.Source) *plan.Plan {
		p, _ := plan.Make(source, world)
		return p
	}) {
		s.plans[p.Source] = p
	}
}

func (s *snapshot) index() {
	s.outputs, s.selecting = map[string]map[inventory.ID][]*plan.Plan{}, map[*plan.Set]bool{}
	for _, p := range s.sortedPlans() {
		for _, output := range p.Outputs {
			if s.selecting[output.Set] = true; s.outputs[output.Target] == nil {
				s.outputs[output.Target] = map[inventory.ID][]*plan.Plan{}
			}
			// Resolve takes all of a plan's outputs at once.
			if plans := s.outputs[output.Target][output.ID]; len(plans) == 0 || plans[len(plans)-1] != p {
				s.outputs[output.Target][output.ID] = append(plans, p)
			}
		}
	}
}

func (s *snapshot) sortedPlans() []*plan.Plan {
	return slices.SortedFunc(maps.Values(s.plans), func(a, b *plan.Plan) int { return compareSources(a.Source, b.Source) })
}

// item returns what a target should have under an ID, or nil. A tenant keeps the name that its copy has.
func (s *snapshot) item(target string, id inventory.ID) *plan.Item {
	plans := s.outputs[target][id]
	if c := s.clusters[target]; c != nil && c.copies[id] != nil && c.copies[id].Marked && id.GroupKind() != plan.NamespaceKind.GroupKind() {
		plans = slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool { return p.Source.Workspace != c.copies[id].Source.Workspace })
	}
	return plan.Resolve(plans, target, id)
}
