package summary

import (
	"slices"

	"syncset.dev/syncset/internal/core/expr"
)

// fields combines the translated views into the source's fields and the conditions of its kind.
func (s source) fields(views []View) (map[string]any, []condition) {
	whole := ruleFor(s.rules, wholeStatus)
	rules := slices.DeleteFunc(slices.Clone(s.rules), func(r FieldRule) bool { return r.Field == wholeStatus })
	status := map[string]any{}
	switch from := whole.among(views); {
	case whole.Rule == None, len(from) == 0:
	case whole.Rule == Promote, len(from) == 1:
		status = decoded(from[0].Status)
	default:
		return summarize(status, views, rules), s.mergeConditions(views)
	}
	// What the user has asked for holds whatever is promoted.
	given := slices.DeleteFunc(rules, func(r FieldRule) bool { return ruleFor(s.Rules, r.Field).Field == "" })
	return summarize(status, views, given), conditionsOf(status)
}

// ruleFor returns the zero rule if the field has none.
func ruleFor(rules []FieldRule, field string) FieldRule {
	if i := slices.IndexFunc(rules, func(r FieldRule) bool { return r.Field == field }); i >= 0 {
		return rules[i]
	}
	return FieldRule{}
}

// among returns the views that the rule looks at.
func (r FieldRule) among(views []View) []View {
	if r.Target == "" {
		return views
	}
	return slices.DeleteFunc(slices.Clone(views), func(v View) bool { return v.Target != r.Target })
}

// evaluate gives each rule that has an expression its value. They see the statuses as the targets
// state them, also the fields under None.
func (s source) evaluate() (err error) {
	if len(s.Views) == 0 || !slices.ContainsFunc(s.rules, func(r FieldRule) bool { return r.program != nil }) {
		return nil
	}
	var views []any
	for _, v := range byName(s.Views) {
		views = append(views, map[string]any{"name": v.Target, "state": string(v.State), "health": string(v.Health), "status": decoded(v.Status)})
	}
	vars := expr.Vars{expr.Object: s.Source.Object, expr.Views: views}.WithoutStatus()
	for i, r := range s.rules {
		if r.program == nil {
			continue
		}
		if s.rules[i].value, err = r.program.Value(vars); err != nil {
			return err
		}
	}
	return nil
}
