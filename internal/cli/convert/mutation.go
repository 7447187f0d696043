package convert

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
)

const otherHash = "hash() gives other digits than the agent's hashes, so the value changes for existing objects too; check what relies on it"

// workspacePath is where the agent told operators a copy's workspace.
var workspacePath = path{"metadata", "annotations", "syncagent.kcp.io/remote-object-workspace-path"}

// transforms translates the mutations. Transforms run before naming, so they match the hub's kind.
func (t *translator) transforms(kind schema.GroupKind) []v1alpha1.Transform {
	var set []v1alpha1.Assignment
	var written []path
	for i, m := range t.spec.Mutation.Spec {
		field := fmt.Sprintf("spec.mutation.spec[%d]", i)
		c, err := m.change()
		if err == nil {
			err = c.check(written)
		}
		if err != nil {
			t.note(field, "left out: %v", err)
			continue
		}
		if c.hashed {
			t.note(field, otherHash)
		}
		t.reads = append(t.reads, c.reads...)
		set, written = append(set, v1alpha1.Assignment{Path: c.path.pointer(), Value: c.value}), append(written, c.path)
	}
	if t.spec.EnableWorkspacePaths {
		set = append(set, v1alpha1.Assignment{Path: workspacePath.pointer(), Value: "workspace.path"})
	}
	if len(set) == 0 {
		return nil
	}
	return []v1alpha1.Transform{{Match: matching(kind), Set: set}}
}

func matching(kind schema.GroupKind) *v1alpha1.Match {
	match := &v1alpha1.Match{Group: regexp.QuoteMeta(kind.Group), Kind: kind.Kind}
	if kind.Group == "" {
		match.Group = "^$" // an empty pattern matches any group
	}
	return match
}

// change is a mutation in CEL.
type change struct {
	path   path
	value  string
	reads  []path
	hashed bool
}

// parts returns the path that a mutation writes, and what translates the rest. That is nil if it is empty.
func (m mutation) parts() (text string, fill func(*change) error) {
	switch {
	case m.Delete != nil:
		return m.Delete.Path, (*change).remove
	case m.Regex != nil:
		return m.Regex.Path, func(c *change) error { return c.substitute(m.Regex.substitution) }
	case m.Template != nil:
		return m.Template.Path, func(c *change) error { return c.template(m.Template.Template) }
	case m.CEL != nil:
		return m.CEL.Path, func(c *change) error { return c.rebind(m.CEL.Expression) }
	}
	return "", nil
}

func (m mutation) change() (change, error) {
	text, fill := m.parts()
	if fill == nil {
		return change{}, errors.New("it has none of delete, regex, template and cel")
	}
	p, err := parsePath(text)
	if err != nil {
		return change{}, err
	}
	c := change{path: p}
	err = fill(&c)
	return c, err
}

func (c *change) remove() error {
	if slices.ContainsFunc(c.path, func(key string) bool { return number.MatchString(key) || key == "-1" }) {
		return errors.New("set fails on a list that lacks the item, which the agent let pass; assign the whole list instead")
	}
	c.value = "null"
	return nil
}

func (c *change) substitute(s substitution) error {
	result, err := s.apply(c.path.text(true))
	if c.value = result.String(); !result.isConstant() {
		c.reads = []path{c.path}
	}
	return err
}

// template knows that in a mutation the agent calls the source LocalObject, and its copy RemoteObject.
func (c *change) template(text string) error {
	s := &scope{object: "LocalObject", lenient: true, aliases: map[string]path{"Value": c.path, "Value.Str": c.path}}
	result, err := s.template(text)
	c.value, c.reads, c.hashed = result.String(), s.reads, s.hashed
	return err
}

// check is given the fields that earlier mutations wrote.
func (c *change) check(written []path) error {
	switch {
	case slices.Contains(c.path, each):
		return errors.New("set writes one field, and not one in every item; assign the whole list instead")
	case slices.ContainsFunc([]path{{"metadata", "name"}, {"metadata", "namespace"}, {"kind"}, {"apiVersion"}}, c.path.overlaps):
		return errors.New("a transform cannot change what an object is called; use naming or as")
	case slices.ContainsFunc(c.reads, path{"status"}.overlaps):
		return errors.New("it may read the status, which a transform does not see")
	case slices.ContainsFunc(c.reads, func(read path) bool { return slices.ContainsFunc(written, read.overlaps) }):
		return errors.New("it reads what an earlier mutation wrote, while set reads the source; join the two in one expression")
	}
	_, err := expr.Compile("its translation", c.value, expr.Any, expr.Object)
	return err
}
