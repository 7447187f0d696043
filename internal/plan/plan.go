package plan

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/expr"
	"syncset.dev/syncset/internal/render"
	"syncset.dev/syncset/inventory"
)

// World is all that a plan depends on.
type World struct {
	// Sets is sorted with the oldest first, and Targets by name.
	Sets    []*Set
	Targets []*Target
	Read    Reader
	// Workspace is the hub's name and path, for expressions.
	Workspace map[string]any
}

// Plan is what becomes of one source. It never changes.
type Plan struct {
	// Key is where the source was read, by the oldest set that selects it if there is one.
	Key
	UID        types.UID
	Generation int64
	Created    time.Time
	// Gone is true if the source was looked for, and does not exist.
	Gone bool
	// Keep is true if the source is annotated against pruning.
	Keep bool
	// Claims is in the order of the sets, and then of the targets.
	Claims []Claim
}

// Claim is one set's wish for one object on one target.
type Claim struct {
	Target string
	ID     inventory.ID
	// Entry is nil if it could not be rendered. ID is then a guess.
	Entry *inventory.Entry
	Set   *Set
	Rule  *Rule
	// Hold says why the copy is to be left as it is.
	Hold string
}

// Equal reports whether both ask for the same.
func (c Claim) Equal(other Claim) bool {
	a, b := c.Entry, other.Entry
	c.Entry, other.Entry = nil, nil
	return c == other && (a == b || a != nil && b != nil && a.Digest() == b.Digest() &&
		a.Policy.Prune == b.Policy.Prune && a.Policy.Recreate == b.Policy.Recreate)
}

// Equal reports whether both say the same.
func (p *Plan) Equal(other *Plan) bool {
	return p.Key == other.Key && p.UID == other.UID && p.Generation == other.Generation &&
		slices.EqualFunc(p.Claims, other.Claims, Claim.Equal)
}

// Make plans one source. It fails only if the reader does.
func Make(source inventory.Source, w World) (*Plan, error) {
	m := &maker{World: w, plan: &Plan{Key: Key{Source: source}}, versions: map[string]*version{}}
	for _, set := range w.Sets {
		if set.Deleting() {
			continue
		}
		if err := m.add(set); err != nil {
			return nil, err
		}
	}
	return m.plan, nil
}

type maker struct {
	World
	plan     *Plan
	versions map[string]*version
}

// version is the source as read at one version. It is decoded only once a set selects it.
type version struct {
	*Object
	whole, clean *unstructured.Unstructured
}

func (m *maker) read(at string) (*version, error) {
	if v, ok := m.versions[at]; ok {
		return v, nil
	}
	obj, err := m.Read(Key{Source: m.plan.Source, Version: at})
	if err != nil {
		return nil, err
	}
	m.plan.Gone = obj == nil && m.plan.UID == ""
	if obj != nil && len(m.plan.Claims) == 0 {
		p := m.plan
		p.Key, p.UID, p.Generation, p.Created, p.Keep = obj.Key, obj.UID, obj.Generation, obj.Created, obj.Keep
	}
	m.versions[at] = &version{Object: obj}
	return m.versions[at], nil
}

// add adds the claims of the set's first rule that selects the source.
func (m *maker) add(set *Set) error {
	for _, rule := range set.rules {
		if rule.gvk.GroupKind() != m.plan.Source.GroupKind() {
			continue
		}
		v, err := m.read(rule.gvk.Version)
		if err != nil {
			return err
		}
		if v.Object == nil || v.generated {
			continue
		}
		selected, err := rule.selection.selects(v.Object, m.Read)
		if err != nil {
			return err
		}
		if !selected {
			continue
		}
		if v.whole == nil {
			v.whole = v.Unstructured()
		}
		var doubt error
		if rule.filter != nil {
			selected, doubt = rule.filter.Bool(expr.Vars{expr.Object: v.whole.Object, expr.Workspace: m.Workspace})
		}
		if selected || doubt != nil {
			m.claim(set, rule, v, doubt)
			return nil
		}
	}
	return nil
}

func (m *maker) claim(set *Set, rule *Rule, v *version, doubt error) {
	type rendering struct {
		entry *inventory.Entry
		err   error
	}
	shared := map[string]rendering{}
	for _, target := range m.Targets {
		if !set.Places(target) {
			continue
		}
		pipeline := set.transforms.For(target.SyncTarget)
		r, ok := shared[pipeline.Key()]
		if !ok {
			if r.err = doubt; doubt == nil {
				r.entry, r.err = v.render(set, rule, pipeline)
			}
			shared[pipeline.Key()] = r
		}
		claim := Claim{Target: target.Name, ID: v.Source.ID, Entry: r.entry, Set: set, Rule: rule}
		if r.entry != nil {
			claim.ID = r.entry.ID()
		}
		switch {
		case r.err != nil:
			claim.Hold = fmt.Sprintf("SyncSet %s: %v", set.Name, r.err)
		case set.Spec.Suspend:
			claim.Hold = fmt.Sprintf("SyncSet %s is suspended", set.Name)
		}
		m.plan.Claims = append(m.plan.Claims, claim)
	}
}

func (v *version) render(set *Set, rule *Rule, pipeline render.Pipeline) (*inventory.Entry, error) {
	policy, err := policyOf(set, rule, v.whole)
	if err != nil {
		return nil, err
	}
	if v.clean == nil {
		v.clean = render.Clean(v.whole)
	}
	obj, err := pipeline.Apply(v.clean)
	if err != nil {
		return nil, err
	}
	content, err := inventory.NewContent(obj)
	if err != nil {
		return nil, err
	}
	return &inventory.Entry{Content: content, Source: v.Source, SyncSets: []string{set.Name}, Policy: policy}, nil
}
