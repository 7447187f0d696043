package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/expr"
	"syncset.dev/syncset/internal/kube"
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
	// workspace is the variable for the set at hand.
	workspace map[string]any
}

// version is an object as read at one version. It is decoded only once a set selects it.
type version struct {
	*Object
	whole, clean *unstructured.Unstructured
	annotations  map[string]string
}

func (v *version) decode() *version {
	if v.whole == nil {
		v.whole = v.Unstructured()
		v.annotations = v.whole.GetAnnotations()
	}
	return v
}

func (m *maker) read(set *Set, at string) (*version, error) {
	key := Key{Source: m.plan.Source, Version: at, Export: set.Export()}
	if v, ok := m.versions[key]; ok {
		return v, nil
	}
	binds, err := true, error(nil)
	if key.Export != "" {
		binds, err = m.Binds(key.Export, key.Source.Workspace)
	}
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
	if obj != nil && len(p.Members) == 0 {
		p.Key, p.UID, p.Generation, p.Created = obj.Key, obj.UID, obj.Generation, obj.Created
		p.Keep = obj.Keep
	}
	m.versions[key] = &version{Object: obj}
	return m.versions[key], nil
}

// leaves reports whether a tenant's object is only waiting for its copies to go. One that was deleted
// after api-syncagent stopped is not yet: its copy must be adopted before it can be pruned.
func (m *maker) leaves(obj *Object) bool {
	adopts := func(set *Set) bool { return set.Adopts(obj.Export) }
	return obj.Terminating && (!slices.Contains(obj.Finalizers, AgentFinalizer) || !slices.ContainsFunc(m.Sets, adopts))
}

// add adds the claims of the set's first rule that selects the source.
func (m *maker) add(set *Set) error {
	for _, rule := range set.rules {
		if rule.gvk.GroupKind() != m.plan.Source.GroupKind() {
			continue
		}
		v, err := m.read(set, rule.gvk.Version)
		if err != nil {
			return err
		}
		if v.Object == nil || v.generated || v.ReturnedFor != (inventory.Source{}) {
			continue
		}
		selected, err := rule.selection.selects(v.Object, m.Read)
		if err != nil {
			return err
		}
		if !selected {
			continue
		}
		doubt := m.enter(set)
		if v.decode(); rule.filter != nil && doubt == nil {
			selected, doubt = rule.filter.Bool(expr.Vars{expr.Object: v.whole.Object, expr.Workspace: m.workspace})
		}
		if selected || doubt != nil {
			m.claim(set, rule, v, doubt)
			return nil
		}
	}
	return nil
}

// enter sets the workspace variable. A tenant's path needs a claim, so it is read only where it is used.
func (m *maker) enter(set *Set) error {
	name := m.plan.Source.Workspace
	if m.workspace = m.Workspace; name == "" {
		return nil
	}
	if m.workspace = map[string]any{"name": name}; !set.readsPath {
		return nil
	}
	id := inventory.ID{Group: logicalCluster.Group, Kind: logicalCluster.Kind, Name: "cluster"}
	key := Key{Source: inventory.Source{Workspace: name, ID: id}, Version: logicalCluster.Version, Export: set.Export()}
	m.plan.sought(key)
	found, err := m.Find(key, "")
	if err == nil && len(found) == 0 {
		err = ErrNotYet
	}
	if err != nil {
		return fmt.Errorf("the workspace's path cannot be read: %w", err)
	}
	m.workspace["path"] = found[0].Unstructured().GetAnnotations()[kube.AnnotationPath]
	return nil
}
