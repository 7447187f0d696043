package summary

import (
	"maps"
	"slices"
	"strings"
)

// Fallbacks returns what to try, in turn, if the hub refuses the status of in. A schema describes what one cluster
// reports, so each comes closer to that: first the fields that have no rule are promoted, in case one is required,
// and then one target's whole status is, in case a rule ties a sum to another field. The given rules still hold.
func Fallbacks(in Input) []Input {
	if len(in.Views) < 2 || in.ConditionsOnly || in.Fault != "" || ruleFor(in.Rules, wholeStatus).Field != "" {
		return nil
	}
	rules := rulesFor(source{Input: in}.kind(), in.Rules)
	unruled, speaker := map[string]bool{}, ""
	for _, v := range slices.Backward(worstFirst(counting(in.Views))) {
		for name := range v.Status {
			unruled[name], speaker = true, v.Target
		}
	}
	var promote []FieldRule
	for _, name := range slices.Sorted(maps.Keys(unruled)) {
		field := fieldPrefix + name
		covered := slices.ContainsFunc(rules, func(r FieldRule) bool { return strings.HasPrefix(r.Field+".", field+".") })
		if !covered && name != fieldConditions && name != fieldGeneration {
			promote = append(promote, FieldRule{Field: field, Rule: Promote})
		}
	}
	filled, whole := in, in
	filled.Rules = slices.Concat(promote, in.Rules)
	whole.Rules = slices.Concat([]FieldRule{{Field: wholeStatus, Rule: Promote, Target: speaker}}, in.Rules)
	return []Input{filled, whole}
}
