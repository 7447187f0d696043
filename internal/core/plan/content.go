package plan

import (
	"errors"
	"fmt"
	"slices"
)

// ErrNoContent is why no plan is made from an object of which only the metadata can be had.
var ErrNoContent = errors.New("its content cannot be read")

// Loader returns a bare object with its content, in the very same state.
type Loader func(*Object) (*Object, error)

// Bare reports whether only the object's metadata is kept.
func (o *Object) Bare() bool { return o.bare }

// Sheds reports whether the object's content is kept only while it may be needed: that of a Secret or a large ConfigMap
// of the hub itself. These have no status to write, and a tenant's would let its shard hold up the planner.
func (o *Object) Sheds() bool {
	s := o.Source
	return !o.bare && o.Export == "" && s.Bundle == "" && s.Group == "" && o.ReturnedFor().Name == "" &&
		(s.Kind == "Secret" || s.Kind == "ConfigMap" && o.json.size() >= large)
}

// WithoutContent returns the object as a bare one. The annotations go too, since kubectl's has the values.
func (o *Object) WithoutContent() *Object {
	bare := *o
	bare.bare, bare.json = true, frozen{rest: []byte("{}")}
	return &bare
}

// whole returns an object with its content. If that fails, so does the plan, whatever the caller makes of the error.
func (m *maker) whole(obj *Object) (*Object, error) {
	switch {
	case !obj.bare:
		return obj, nil
	case m.loaded[obj] != nil:
		return m.loaded[obj], nil
	case m.unread != nil:
		return nil, m.unread
	case m.Load == nil:
		m.unread = fmt.Errorf("%s: %w", obj.Source, ErrNoContent)
		return nil, m.unread
	}
	loaded, err := m.Load(obj)
	if err != nil {
		m.unread = fmt.Errorf("%s: %w: %w", obj.Source, ErrNoContent, err)
		return nil, m.unread
	}
	if m.loaded == nil {
		m.loaded = map[*Object]*Object{}
	}
	m.loaded[obj] = loaded
	return loaded, nil
}

// MaySelect reports whether the set may select an object, as far as its metadata tells. A Namespace that read lacks may match.
func (s *Set) MaySelect(obj *Object, read Reader) bool {
	if s.Err != nil {
		return s.mayReach(obj.Source)
	}
	return s.readsIn(obj.Source.Workspace) && slices.ContainsFunc(s.rules, func(r *Rule) bool {
		if r.gvk.GroupKind() != obj.Source.GroupKind() {
			return false
		}
		unknown := false
		selected, _ := r.selection.selects(obj, func(key Key) (*Object, error) {
			namespace, err := read(key)
			unknown = namespace == nil
			return namespace, err
		})
		return selected || unknown
	})
}

// Namespaces returns those that all of the set's sources with a namespace are in, unless they may be in any.
func (s *Set) Namespaces() (names []string, only bool) {
	for _, rule := range s.rules {
		if len(rule.selection.namespaces) == 0 {
			return nil, false
		}
		names = append(names, rule.selection.namespaces...)
	}
	slices.Sort(names)
	return slices.Compact(names), s.Err == nil
}
