package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kcp-dev/sdk/apis/core"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/inventory"
)

// logicalCluster has a workspace's path.
var logicalCluster = schema.GroupVersionKind{Group: "core.kcp.io", Version: "v1alpha1", Kind: "LogicalCluster"}

// AgentFinalizer is api-syncagent's. Nobody else would lift it once that is gone.
const AgentFinalizer = "syncagent.kcp.io/cleanup"

type maker struct {
	World
	plan     *Plan
	versions map[Key]*version
	// workspace is the variable for the set whose outputs are being made.
	workspace map[string]any
	// quota is that set's among quotas. Both are nil unless the world is Quick.
	quota  *expr.Quota
	quotas map[*Set]*expr.Quota
	// credentials is filled by namedSecrets.
	credentials sets.Set[inventory.ID]
	// loaded has the bare objects with their content, and unread says why one of them could not be had.
	loaded map[*Object]*Object
	unread error
	// coordinated has the kinds that ordersOf has been asked about.
	coordinated map[schema.GroupKind]bool
}

// version is an object as read at one version. It is decoded only once a set selects it.
type version struct {
	*Object
	whole, clean *unstructured.Unstructured
	annotations  map[string]string
	// steady is whole without what we have written, once an expression has needed it.
	steady map[string]any
	// decoy is a Secret with other values, once a target with git has needed it.
	decoy *version
}

func (v *version) decode() *version {
	if v.whole == nil {
		v.whole = v.Unstructured()
		v.annotations = v.whole.GetAnnotations()
	}
	return v
}

// match is a set's first rule that selects an object.
type match struct {
	*version
	set  *Set
	rule *Rule
	// workspace is the variable for the set's expressions.
	workspace map[string]any
	quota     *expr.Quota
	// doubt says why it is not known whether the rule selects the object.
	doubt error
}

func (f match) deferred() bool { return errors.Is(f.doubt, expr.ErrDeferred) }

func (m *maker) quotaOf(set *Set) *expr.Quota {
	if m.Quick && m.quotas[set] == nil {
		m.quotas[set] = expr.NewQuota()
	}
	return m.quotas[set]
}

// read reads the plan's own source. The version has no Object if that is absent.
func (m *maker) read(key Key) (*version, error) {
	if v, ok := m.versions[key]; ok {
		return v, nil
	}
	binds, err := m.binds(key)
	var obj *Object
	if binds && err == nil {
		obj, err = m.Read(key)
	}
	if err != nil {
		return nil, err
	}
	p := m.plan
	if obj != nil && key.Export != "" && m.leaves(obj) {
		p.Keep, obj = obj.Keep, nil
	}
	p.Gone = obj == nil && p.UID == ""
	if obj != nil {
		m.identify(obj)
	}
	m.versions[key] = &version{Object: obj}
	return m.versions[key], nil
}

func (m *maker) identify(obj *Object) {
	p := m.plan
	p.Key, p.UID, p.Generation, p.Created, p.Keep = obj.Key, obj.UID, obj.Generation, obj.Created, obj.Keep
}

// peek is like read, for another object on which the plan depends.
func (m *maker) peek(key Key) (*version, error) {
	m.plan.sought(key)
	found, err := m.Find(key, "")
	if err != nil || len(found) == 0 {
		return &version{}, fromWorld(err)
	}
	return &version{Object: found[0]}, nil
}

func (m *maker) binds(key Key) (bool, error) {
	if key.Export == "" {
		return true, nil
	}
	return m.Binds(key.Export, key.Source.Workspace)
}

// leaves reports whether a tenant's object is only waiting for its copies to go. One that was deleted
// after api-syncagent stopped is not yet: its copy must be adopted before it can be pruned.
func (m *maker) leaves(obj *Object) bool {
	adopts := func(set *Set) bool { return set.Adopts(obj.Export) }
	return obj.Terminating && (!slices.Contains(obj.Finalizers, AgentFinalizer) || !slices.ContainsFunc(m.Sets, adopts))
}

// match returns a match for each of the sets that selects an object, or may.
func (m *maker) match(sets []*Set, source inventory.Source, read func(Key) (*version, error)) ([]match, error) {
	if source.Bundle != "" {
		return m.matchBundled(source), nil
	}
	var matches []match
	var last Key // most sets read it alike, and there may be thousands
	var v *version
	for _, set := range sets {
		if !set.readsIn(source.Workspace) {
			continue
		}
		for _, rule := range set.rules {
			if rule.gvk.GroupKind() != source.GroupKind() {
				continue
			}
			if v == nil || last.Version != rule.gvk.Version || last.Export != set.Export() {
				var err error
				last = Key{Source: source, Version: rule.gvk.Version, Export: set.Export()}
				if v, err = read(last); err != nil {
					return nil, err
				}
			}
			if v.Object == nil || !rule.selection.mayReach(v.Source.Namespace) {
				continue
			}
			found := match{version: v, set: set, rule: rule}
			if selected, err := m.selects(&found); err != nil {
				return nil, err
			} else if selected {
				matches = append(matches, found)
				break
			}
		}
	}
	return matches, nil
}

// selects completes a match. It says yes when in doubt.
func (m *maker) selects(found *match) (bool, error) {
	if m.stays(found.Object) {
		return false, nil
	}
	rule := found.rule
	selected, err := rule.selection.selects(found.Object, m.Read)
	if err != nil || !selected {
		return false, fromWorld(err)
	}
	whole, err := m.whole(found.Object)
	if err != nil {
		return false, err
	}
	found.Object, found.quota = whole, m.quotaOf(found.set)
	found.decode()
	found.workspace, found.doubt = m.enter(found.set)
	switch {
	case found.doubt != nil:
	case rule.filter != nil:
		selected, found.doubt = found.passes(rule.filter, expr.Vars{expr.Workspace: found.workspace, expr.Within: found.quota})
	case found.Source.Namespace == "": // only the object tells that a custom kind is cluster-scoped
		found.doubt = rule.checkNarrowed()
	}
	return selected || found.doubt != nil, nil
}

// enter returns the workspace variable. A tenant's path needs a permission claim, so it is read only where it is used.
func (m *maker) enter(set *Set) (map[string]any, error) {
	name := m.plan.Source.Workspace
	if name == "" {
		return m.Workspace, nil
	}
	workspace := map[string]any{"name": name}
	if !set.readsPath {
		return workspace, nil
	}
	id := inventory.ID{Group: logicalCluster.Group, Kind: logicalCluster.Kind, Name: "cluster"}
	cluster, err := m.peek(Key{Source: inventory.Source{Workspace: name, ID: id}, Version: logicalCluster.Version, Export: set.Export()})
	if err == nil && cluster.Object == nil {
		err = ErrNotYet
	}
	if err != nil {
		return workspace, fmt.Errorf("the workspace's path cannot be read: %w", err)
	}
	workspace["path"] = cluster.decode().annotations[core.LogicalClusterPathAnnotationKey]
	return workspace, nil
}

// setsFor returns the sets that read the kind of another object in the source's workspace.
func (m *maker) setsFor(source inventory.Source) ([]*Set, error) {
	var sets []*Set
	for _, set := range m.Sets {
		if !set.readsIn(source.Workspace) || !set.Names(source.GroupKind()) {
			continue
		}
		if binds, err := m.binds(Key{Source: source, Export: set.Export()}); err != nil {
			return nil, fromWorld(err)
		} else if binds {
			sets = append(sets, set)
		}
	}
	return sets, nil
}
