package summary

import "syncset.dev/syncset/api/v1alpha1"

// setGeneration sets the source's observedGeneration, which waits for every target.
func (s source) setGeneration(status map[string]any) {
	generation := s.Source.GetGeneration()
	delete(status, fieldGeneration)
	switch observed, stated := s.present[fieldGeneration].(int64); {
	case generation == 0 || !stated && s.prunesGeneration():
	case s.allCurrent():
		status[fieldGeneration] = generation
	case stated && observed <= generation:
		status[fieldGeneration] = observed
	case stated:
		status[fieldGeneration] = int64(0) // it was restored from an earlier life of the source
	}
}

// prunesGeneration is asked when the status has no observedGeneration. One was sent with the
// condition that says Healthy, so the hub's schema lacks the field, and sending it again is in vain.
func (s source) prunesGeneration() bool {
	c := s.stored(v1alpha1.ConditionHealthy)
	observed, stated := c[fieldGeneration].(int64)
	return c.status() == isTrue && (!stated || observed == s.Source.GetGeneration())
}

// translateGenerations rewrites the generations in a copy's conditions, at any depth. The copy
// counts its own, so all that carries over is whether a condition is about the latest or an earlier one.
func (s source) translateGenerations(status map[string]any) {
	latest, _ := status[fieldGeneration].(int64)
	var stating []condition
	walkConditions(status, func(c condition) {
		if observed, ok := c[fieldGeneration].(int64); ok {
			latest, stating = max(latest, observed), append(stating, c)
		}
	})
	current, generation := s.allCurrent(), s.Source.GetGeneration()
	for _, c := range stating {
		if current && c[fieldGeneration] == latest {
			c[fieldGeneration] = generation
		} else {
			c[fieldGeneration] = max(generation-1, 0)
		}
	}
}

func walkConditions(value any, visit func(condition)) {
	switch value := value.(type) {
	case map[string]any:
		for _, c := range conditionsOf(value) {
			visit(c)
		}
		for _, field := range value {
			walkConditions(field, visit)
		}
	case []any:
		for _, item := range value {
			walkConditions(item, visit)
		}
	}
}
