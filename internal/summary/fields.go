package summary

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/expr"
)

// fields combines the translated views into the source's fields and the conditions of its kind.
func (s source) fields(views []View, rules []FieldRule) (map[string]any, []condition) {
	whole := FieldRule{}
	if i := slices.IndexFunc(rules, func(r FieldRule) bool { return r.Field == wholeStatus }); i >= 0 {
		whole, rules = rules[i], slices.Delete(slices.Clone(rules), i, i+1)
	}
	status := map[string]any{}
	var conditions []condition
	switch from := whole.among(views); {
	case whole.Rule == None:
	case len(from) == 1, len(from) > 1 && whole.Rule == Promote:
		status = decoded(from[0].Status)
		conditions = conditionsOf(status)
	case len(from) > 1:
		return summarize(status, views, rules), s.mergeConditions(views)
	}
	// What the user has asked for holds whatever is promoted.
	return summarize(status, views, slices.DeleteFunc(slices.Clone(rules), func(r FieldRule) bool {
		return !slices.ContainsFunc(s.Rules, func(given FieldRule) bool { return given.Field == r.Field })
	})), conditions
}

// among returns the views that the rule looks at.
func (r FieldRule) among(views []View) []View {
	if r.Target == "" {
		return views
	}
	return slices.DeleteFunc(slices.Clone(views), func(v View) bool { return v.Target != r.Target })
}

// evaluate returns what each expression yields. They see whole statuses, also the fields under None.
func evaluate(in Input) (map[string]any, error) {
	values := map[string]any{}
	var views []any
	for _, r := range rulesFor("", in.Rules) {
		if r.program == nil || len(in.Views) == 0 || in.ConditionsOnly {
			continue
		}
		if views == nil {
			for _, v := range slices.SortedFunc(slices.Values(in.Views), func(a, b View) int { return cmp.Compare(a.Target, b.Target) }) {
				views = append(views, map[string]any{"name": v.Target, "state": string(v.State), "health": string(v.Health), "status": decoded(v.Status)})
			}
		}
		value, err := r.program.Value(expr.Vars{expr.Object: in.Source.Object, expr.Views: views})
		if err != nil {
			return nil, err
		}
		values[r.Field] = value
	}
	return values, nil
}

func (s source) setValues(status map[string]any) {
	for _, r := range s.Rules {
		if value, ok := s.values[r.Field]; ok && value == nil {
			unstructured.RemoveNestedField(status, r.path()...)
		} else if ok {
			r.write(status, value)
		}
	}
}
