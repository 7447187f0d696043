package convert

import (
	"fmt"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
)

// summarize keeps from tenants every field of the status that a mutation touches, since it may be there to hide something.
func (t *translator) summarize() (rules []v1alpha1.SummaryRule) {
	for i, m := range t.spec.Mutation.Status {
		written, _ := m.parts()
		hidden, exact := statusField(written)
		rule := v1alpha1.SummaryRule{Field: strings.Join(hidden, "."), Rule: "None"}
		if field := fmt.Sprintf("spec.mutation.status[%d]", i); rule.Field == "status.observedGeneration" {
			t.note(field, "left out: the controller writes %s", rule.Field)
			continue
		} else if m.Delete == nil || !exact {
			t.note(field, "tenants do not see %s; to show it, give its summarize rule an expression in place of None", rule.Field)
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// statusField returns the narrowest field that covers a path and that a summary rule can name.
func statusField(text string) (field path, exact bool) {
	p, err := parsePath(text)
	if err != nil || p[0] != "status" {
		return path{"status"}, false
	}
	for i, key := range p {
		if key == each || key == "-1" || number.MatchString(key) || strings.Contains(key, ".") || i == 2 && p[1] == "conditions" {
			return p[:i], false
		}
	}
	return p, true
}
