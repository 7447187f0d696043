package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/expr"
	"syncset.dev/syncset/inventory"
)

// World is all that a plan depends on.
type World struct {
	// Sets is sorted with the oldest first, and Targets by name.
	Sets    []*Set
	Targets []*Target
	Read    Reader
	// Chosen returns a group's recorded choice, or nil.
	Chosen func(Group) *v1alpha1.SyncChoiceStatus
	// Holds reports whether a target has a source already, which a cordoned one then keeps. It may be nil.
	Holds func(target string, source inventory.Source) bool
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
	// Members has one item for each set that selects it, the oldest first.
	Members []Member
	// Claims is in the order of the sets, and then of the targets.
	Claims []Claim
}

// Member is a source's part in one set.
type Member struct {
	Set  *Set
	Rule *Rule
	// Misfits are those of the placements that have a count.
	Misfits []Misfit
	// Note says why it is not where the placements ask. Short is true if one has too few targets for it,
	// and Undecided if one has yet to choose.
	Note             string
	Short, Undecided bool
}

// Equal reports whether both say the same.
func (m Member) Equal(other Member) bool {
	return m.Rule == other.Rule && m.Note == other.Note && m.Short == other.Short && slices.Equal(m.Misfits, other.Misfits)
}

// MemberOf returns nil unless this generation of the set selects the source.
func (p *Plan) MemberOf(set *Set) *Member {
	if i := slices.IndexFunc(p.Members, func(m Member) bool { return m.Set == set }); i >= 0 {
		return &p.Members[i]
	}
	return nil
}

// Undecided reports whether some placement has yet to choose for the source.
func (p *Plan) Undecided() bool {
	return slices.ContainsFunc(p.Members, func(m Member) bool { return m.Undecided })
}

// Groups returns the groups that the source is in: all, or those for which targets are chosen.
func (p *Plan) Groups(chosenOnly bool) []Group {
	var groups []Group
	for _, m := range p.Members {
		for _, placement := range m.Set.Placements {
			if placement.Count > 0 || !chosenOnly {
				groups = append(groups, placement.GroupOf(p.Source))
			}
		}
	}
	return groups
}

// Claim is one set's wish for one object on one target.
type Claim struct {
	Target string
	ID     inventory.ID
	// Entry is nil if it could not be rendered. ID is then a guess.
	Entry *inventory.Entry
	Set   *Set
	Rule  *Rule
	// Via has the bits of the placements that put it there.
	Via uint32
	// Hold says why the copy is to be left as it is.
	Hold string
}

// Kind returns the kind of the copy.
func (c Claim) Kind() schema.GroupVersionKind {
	if c.Entry != nil {
		return c.Entry.GroupVersionKind()
	}
	return c.Rule.TargetKind()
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
		slices.EqualFunc(p.Members, other.Members, Member.Equal) && slices.EqualFunc(p.Claims, other.Claims, Claim.Equal)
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
	annotations  map[string]string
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
	if obj != nil && len(m.plan.Members) == 0 {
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
			v.annotations = v.whole.GetAnnotations()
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
