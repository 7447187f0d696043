package report

import (
	"regexp"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
)

func hidesTargets(rules *state.Rules, export string) bool {
	return export != "" && rules.AnySet(func(set *plan.Set) bool { return set.Export() == export && set.Spec.Tenants.HideTargets })
}

var word = regexp.MustCompile(`[a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?`)

// discreetly takes the targets' names out of a message to an export's tenants, if they are hidden.
func discreetly(rules *state.Rules, export, message string) string {
	if !hidesTargets(rules, export) {
		return message
	}
	return word.ReplaceAllStringFunc(message, func(word string) string {
		if _, ok := rules.Targets.Get(word); ok {
			return "<target>"
		}
		return word
	})
}

// hideTargets takes the targets' names out of a status for a tenant.
func hideTargets(rules *state.Rules, export string, status map[string]any) map[string]any {
	conditions, ok := status["conditions"].([]any)
	if !ok || !hidesTargets(rules, export) {
		return status
	}
	status["conditions"] = slices.DeleteFunc(conditions, func(item any) bool {
		c, _ := item.(map[string]any)
		if message, ok := c["message"].(string); ok {
			c["message"] = discreetly(rules, export, message)
		}
		name, _ := c["type"].(string)
		return strings.HasPrefix(name, v1alpha1.ConditionTargetPrefix)
	})
	return status
}
