package summary

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Kubernetes lets some fields of a status change in one direction only, while a summary follows the targets as they come and go.
var (
	neverFall = map[string][]string{
		"Deployment.apps":  {"collisionCount"},
		"StatefulSet.apps": {"collisionCount"},
		"DaemonSet.apps":   {"collisionCount"},
		"Job.batch":        {"succeeded", "failed"},
	}
	neverChange = map[string][]string{
		"Job.batch": {"startTime", "completionTime"},
		"Pod":       {"qosClass"},
	}
)

// makeValid changes the fields as the kind's validation demands, and returns the conditions that go with them.
func (s source) makeValid(status map[string]any, conditions []condition) []condition {
	strict := native(s.Source)
	if strict {
		for _, field := range neverFall[s.kind()] {
			if stored, ok := s.present[field].(int64); ok {
				status[field] = max(stored, counts(status).of(field))
			}
		}
		for _, field := range neverChange[s.kind()] {
			if stored, ok := s.present[field]; ok {
				status[field] = stored
			}
		}
	}
	switch s.kind() {
	case "Service": // a transform may have made load balancers of the copies alone
		if kind, _, _ := unstructured.NestedString(s.Source.Object, "spec", "type"); strict && kind != "LoadBalancer" {
			delete(status, "loadBalancer")
		}
	case "Job.batch":
		if strict {
			conditions = s.finalOutcome(status, conditions)
		}
		stopIfFinished(status, conditions)
	}
	return conditions
}

// outcome is one way for a Job to end: a condition that announces it, and one that says that it has happened.
type outcome struct{ announced, reached string }

var (
	failure = outcome{"FailureTarget", "Failed"}
	success = outcome{"SuccessCriteriaMet", "Complete"}
)

func holds(conditions []condition, name string) bool {
	return find(conditions, name).status() == isTrue
}

func (o outcome) has(c condition) bool { return c.name() == o.announced || c.name() == o.reached }

func (o outcome) in(conditions []condition) bool {
	return holds(conditions, o.announced) || holds(conditions, o.reached)
}

// finalOutcome keeps the first outcome that a Job has stated, with all that must go with it.
func (s source) finalOutcome(status map[string]any, conditions []condition) []condition {
	stored := conditionsOf(s.present)
	put := func(c condition) {
		conditions = append(slices.DeleteFunc(conditions, func(other condition) bool { return other.name() == c.name() }), c)
	}
	chosen, excluded := success, failure
	if failure.in(stored) || failure.in(conditions) && !success.in(stored) {
		chosen, excluded = failure, success
	}
	conditions = slices.DeleteFunc(conditions, func(c condition) bool { return excluded.has(c) && c.status() == isTrue })
	for _, c := range stored {
		if chosen.has(c) && c.status() == isTrue && !holds(conditions, c.name()) {
			put(c)
		}
	}

	end := find(conditions, chosen.reached)
	if end.status() != isTrue || chosen == failure {
		delete(status, "completionTime")
	}
	if end.status() != isTrue {
		return conditions
	}
	if !holds(conditions, chosen.announced) && !holds(stored, chosen.reached) { // an older cluster announces nothing
		announcement := maps.Clone(end)
		announcement["type"] = chosen.announced
		put(announcement)
	}
	// Times in UTC sort as strings.
	times := condition(status)
	status["startTime"] = cmp.Or(times.text("startTime"), times.text("completionTime"), end.text(fieldTransition))
	if chosen == success {
		status["completionTime"] = max(cmp.Or(times.text("completionTime"), end.text(fieldTransition)), times.text("startTime"))
	}
	return conditions
}

// stopIfFinished counts no running Pods for a Job that has ended, as one has that has failed on any target.
func stopIfFinished(status counts, conditions []condition) {
	if !holds(conditions, failure.reached) && !holds(conditions, success.reached) {
		return
	}
	for _, field := range []string{"active", "ready", "terminating"} {
		if status.of(field) > 0 {
			delete(status, field)
		}
	}
	if uncounted, _ := status["uncountedTerminatedPods"].(map[string]any); len(uncounted) > 0 {
		delete(status, "uncountedTerminatedPods")
	}
}
