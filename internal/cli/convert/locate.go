package convert

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// locate returns CEL for a related object's name or namespace. onTarget is empty if onHub serves for both.
func (t *translator) locate(field string, l locator, refer func(*reference) (string, error)) (onHub, onTarget string, err error) {
	switch {
	case l.Reference != nil:
		if p, err := parsePath(l.Reference.Path); err == nil {
			t.reads = append(t.reads, p)
		}
		onHub, err = refer(l.Reference)
		return onHub, "", err
	case l.Selector != nil:
		return "", "", errors.New("a namespace cannot be found by its labels; name it in CEL")
	case l.Template == nil:
		return "", "", errors.New("it has none of reference, selector and template; add one")
	}
	var sides [2]term
	for i, side := range []string{sideKCP, sideService} {
		s := newScope("Object")
		s.terms["Side"] = constant(side)
		if sides[i], err = t.relatedTemplate(field+".template", s, l.Template.Template); err != nil {
			return "", "", err
		}
	}
	if sides[0] == sides[1] {
		return sides[0].String(), "", nil
	}
	return sides[0].String(), sides[1].String(), nil
}

func (t *translator) relatedTemplate(field string, s *scope, text string) (term, error) {
	result, err := s.template(text)
	if err == nil && s.hashed {
		t.note(field, otherHash)
	}
	t.reads = append(t.reads, s.reads...)
	return result, err
}

// one is CEL for the single value that the reference leads to.
func (r *reference) one() (string, error) {
	p, err := parsePath(r.Path)
	if err != nil {
		return "", err
	}
	if slices.Contains(p, each) {
		return "", errors.New("related objects are in one namespace; name it in CEL")
	}
	value := term{cel: p.required("object")}
	if r.Regex != nil {
		value, err = r.Regex.apply(value)
	}
	return value.String(), err
}

// all is CEL for the names that the reference leads to. As in the agent, a missing or empty field names nothing.
func (r *reference) all() (string, error) {
	p, err := parsePath(r.Path)
	if err != nil {
		return "", err
	}
	var names string
	switch i := slices.Index(p, each); {
	case i < 0:
		names = p.optional("object") + ".orValue([])"
	case i == 0 || i == len(p)-1 || slices.Contains(p[i+1:], each):
		return "", fmt.Errorf("the path %q does not lead to a field in the items of one list; write it in CEL", r.Path)
	default:
		names = fmt.Sprintf("%s.orValue([]).map(item, %s.hasValue(), %s)", p[:i].optional("object"), p[i+1:].optional("item"), p[i+1:].required("item"))
	}
	if r.Regex == nil {
		return fmt.Sprintf("[%s].flatten().filter(name, name != '')", names), nil
	}
	replaced, err := r.Regex.apply(celf("name"))
	return fmt.Sprintf("[%s].flatten().map(name, name != '', %s)", names, replaced), err
}

// selector splits a selector into its constant part and the labels whose values are CEL.
func (t *translator) selector(field string, from *relatedSelector, origin string) (*metav1.LabelSelector, map[string]string, error) {
	object := "LocalObject"
	if origin == sideKCP {
		object = "RemoteObject"
	}
	selector, labels := from.DeepCopy(), map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(from.MatchLabels)) {
		if strings.Contains(key, "{{") {
			return nil, nil, fmt.Errorf("the key %q is a template, and only values can be computed; write the key out", key)
		}
		if text := from.MatchLabels[key]; strings.Contains(text, "{{") {
			value, err := t.relatedTemplate(field, newScope(object), text)
			if err != nil {
				return nil, nil, err
			}
			labels[key] = value.String()
			delete(selector.MatchLabels, key)
		}
	}
	if from.renames() {
		t.note(field+".rewrite", "left out: objects that a selector finds keep their names; to rename them, give name and targetName instead")
	}
	if len(labels) > 0 && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		selector = nil
	}
	return selector, labels, nil
}

func (r *relatedSelector) renames() bool {
	name := celf("name")
	result, err := name, error(nil)
	switch rewrite := r.Rewrite; {
	case rewrite.Regex != nil:
		result, err = rewrite.Regex.apply(name)
	case rewrite.Template != nil:
		s := &scope{terms: map[string]term{"Value": name, "RelatedObject.metadata.name": name}}
		result, err = s.template(rewrite.Template.Template)
	}
	return err != nil || result != name
}
