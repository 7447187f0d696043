package plan

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/inventory"
)

// The vault seals only the places where a Secret has its values. Patches and expressions can put one anywhere
// else and in any encoding, so searching would not do. Instead they run again on a decoy, which is the Secret
// with other values: what comes out the same holds none.

const exposed = "git could get a Secret's value in plain text"

func screened(id inventory.ID, t *Target) bool   { return redact.Covers(id) && t.Spec.Git != nil }
func unscreened(id inventory.ID, t *Target) bool { return redact.Covers(id) && t.Spec.Git == nil }

// screen fails if the target's git would get a value of v, which the transforms have made into obj, in the file of id.
func (g *gatherer) screen(v *version, orders Orders, obj *unstructured.Unstructured, id inventory.ID) error {
	switch {
	case !screened(v.Source.ID, g.target):
		return nil
	case !redact.Covers(id):
		return screenKind(g.member.Rule, g.target)
	case obj == v.clean:
		return nil
	}
	if v.decoy == nil {
		whole, err := redact.Replace(v.whole, scramble)
		if err != nil {
			return err
		}
		v.decoy = &version{Object: v.Object, whole: whole, annotations: v.annotations}
	}
	other, err := g.transform(v.decoy, g.target, orders)
	if err != nil { // it may quote the decoy, which is easily turned back
		return problem.New(ReasonExposed, "%s, since the transforms work only for certain values and so cannot be checked", exposed).
			WithHint("make them work for any")
	}
	blank := func(string) string { return "" }
	obj, err = redact.Replace(obj, blank)
	other, otherErr := redact.Replace(other, blank)
	if err != nil || otherErr != nil {
		return problem.New(reasonNotRendered, "a transform or patch leaves something other than strings in data or stringData").WithHint("correct it")
	}
	if !reflect.DeepEqual(obj.Object, other.Object) {
		return problem.New(ReasonExposed, "%s, since a transform or patch makes /%s from one", exposed, strings.Join(divergence(obj.Object, other.Object), "/")).
			WithHint("use values only as values of data or stringData")
	}
	return nil
}

// screenKind fails if the target's git would get a rule's Secrets under a kind that the vault does not seal.
func screenKind(rule *Rule, t *Target) error {
	kind := rule.TargetKind()
	if !rule.OfSecrets() || t.Spec.Git == nil || kind.GroupKind() == rule.gvk.GroupKind() {
		return nil
	}
	return problem.New(ReasonExposed, "%s.as: %s, since the copy is a %s", rule.path, exposed, kind.Kind).
		WithHint("remove as, or place it on a target without git")
}

// screenNames fails if the target's git would get a name that one of the programs, which may be nil, makes from a value.
func screenNames(t *Target, vars expr.Vars, programs ...*expr.Program) error {
	object := &unstructured.Unstructured{Object: vars[expr.Object].(map[string]any)}
	for _, program := range programs {
		if program == nil || !program.Uses(expr.Object) || !screened(inventory.IDOf(object), t) {
			continue
		}
		name, err := program.Value(vars)
		decoy, decoyErr := redact.Replace(object, scramble)
		if err = cmp.Or(err, decoyErr); err != nil {
			return err
		}
		fork := maps.Clone(vars)
		fork[expr.Object] = decoy.Object
		if other, err := program.Value(fork); err != nil || !reflect.DeepEqual(name, other) {
			return problem.New(ReasonExposed, "%s: %s, since the name is made from one", program.Path(), exposed).
				WithHint("make it from the Secret's metadata")
		}
	}
	return nil
}

// scramble changes every character of base64 into another of its class. An expression that cuts a value up would fail
// on an empty one, but works on this.
func scramble(value string) string {
	return strings.Map(func(r rune) rune {
		for _, class := range []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "+/"} {
			if i := strings.IndexRune(class, r); i >= 0 {
				return rune(class[(i+1)%len(class)])
			}
		}
		return r
	}, value)
}

// divergence returns the path to a field that differs. It has only keys that both sides have, since others may be values.
func divergence(a, b any) []string {
	left, _ := a.(map[string]any)
	right, _ := b.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(left)) {
		if other, shared := right[key]; shared && !reflect.DeepEqual(left[key], other) {
			return append([]string{key}, divergence(left[key], other)...)
		}
	}
	return nil
}
