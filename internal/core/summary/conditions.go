package summary

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/text"
)

// maxTargetConditions bounds the size of a source, however many targets it has.
const maxTargetConditions = 16

const (
	isTrue    = "True"
	isFalse   = "False"
	isUnknown = "Unknown"

	fieldTransition = "lastTransitionTime"
)

// condition is untyped, because kinds add fields of their own that must survive.
type condition map[string]any

func (c condition) text(field string) string {
	s, _ := c[field].(string)
	return s
}

func (c condition) name() string { return c.text("type") }

func (c condition) status() string { return c.text("status") }

// ours reports whether the condition is of one of our own types.
func (c condition) ours() bool {
	return c.name() == v1alpha1.ConditionHealthy || c.name() == conditionPromoted || strings.HasPrefix(c.name(), v1alpha1.ConditionTargetPrefix)
}

// conditionsOf returns the conditions themselves, not copies.
func conditionsOf(status map[string]any) []condition {
	list, _ := status[fieldConditions].([]any)
	var all []condition
	for _, item := range only[map[string]any](list) {
		all = append(all, item)
	}
	return all
}

// holdsConditions is false for a kind that means something else by "conditions".
func holdsConditions(status map[string]any) bool {
	list, ok := status[fieldConditions].([]any)
	return status[fieldConditions] == nil || ok && len(only[map[string]any](list)) == len(list)
}

func putConditions(status map[string]any, conditions []condition) {
	if len(conditions) == 0 {
		delete(status, fieldConditions)
		return
	}
	list := make([]any, len(conditions))
	for i, c := range conditions {
		list[i] = map[string]any(c)
	}
	status[fieldConditions] = list
}

func indexOf(conditions []condition, name string) int {
	return slices.IndexFunc(conditions, func(c condition) bool { return c.name() == name })
}

// find returns nil if there is no condition of that type.
func find(conditions []condition, name string) condition {
	if i := indexOf(conditions, name); i >= 0 {
		return conditions[i]
	}
	return nil
}

func (s source) stored(name string) condition { return find(conditionsOf(s.present), name) }

func (s source) storedConditions(keep func(condition) bool) []condition {
	return slices.DeleteFunc(conditionsOf(s.present), func(c condition) bool { return !keep(c) })
}

// setConditions keeps the present order, so that we never fight another writer over it.
func (s source) setConditions(status map[string]any, conditions []condition) {
	stored := conditionsOf(s.present)
	position := func(c condition) int {
		if i := indexOf(stored, c.name()); i >= 0 {
			return i
		}
		return len(stored)
	}
	slices.SortStableFunc(conditions, func(a, b condition) int { return cmp.Compare(position(a), position(b)) })
	if len(conditions)+len(stored) > 0 {
		putConditions(status, conditions)
	}
}

// stamp dates a condition that we made up or merged: it has changed when its status has.
func (s source) stamp(c condition) {
	c[fieldTransition] = s.Now.UTC().Format(time.RFC3339)
	if old := s.stored(c.name()); old.status() == c.status() && old[fieldTransition] != nil {
		c[fieldTransition] = old[fieldTransition]
	}
}

func (s source) healthConditions() []condition {
	if len(s.Views) == 0 && s.Fault == "" {
		return nil
	}
	health, message := Overall(s.Views)
	if s.Fault != "" && health.Severity() <= v1alpha1.Held.Severity() {
		health, message = v1alpha1.Held, text.Clip(s.Fault, maxMessage)
	}
	all := []condition{s.healthCondition(v1alpha1.ConditionHealthy, health, message)}
	for _, v := range s.all[:min(len(s.all), maxTargetConditions)] {
		all = append(all, s.healthCondition(v1alpha1.ConditionTargetPrefix+v.Target, v.Health, text.Clip(v.Message, maxMessage)))
	}
	slices.SortFunc(all, func(a, b condition) int { return cmp.Compare(a.name(), b.name()) })
	return all
}

func (s source) healthCondition(name string, health v1alpha1.Health, message string) condition {
	c := condition{"type": name, "status": isFalse, "reason": string(health), "message": message}
	if health == v1alpha1.Healthy {
		c["status"] = isTrue
	}
	return s.dated(c)
}

// dated completes one of our conditions, or returns the stored one if that says the same.
func (s source) dated(c condition) condition {
	old := s.stored(c.name())
	same := old.status() == c.status() && old["reason"] == c["reason"] && old.text("message") == c.text("message")
	if same && (old[fieldGeneration] == nil || old[fieldGeneration] == s.Source.GetGeneration()) {
		return maps.Clone(old) // as the hub's schema has shaped it, which may be without a generation
	}
	if generation := s.Source.GetGeneration(); generation > 0 {
		c[fieldGeneration] = generation
	}
	s.stamp(c)
	return c
}
