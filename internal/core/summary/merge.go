package summary

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/text"
)

const reasonNotReported = "NotReported"

// Whether True is good or bad news is stated nowhere, so it is read from the condition's type.
var (
	badWhenTrue = regexp.MustCompile(`Fail|Error|Degraded|Stalled|Reconciling|Pressure|Pending|Suspended|Paused|Limited|Resizing|` +
		`Unavailable|Unhealthy|Invalid|Not[A-Z]`)
	goodWhenTrue = regexp.MustCompile(`(Ready|Available|Healthy|Synced|Complete|Succeeded|SuccessCriteriaMet|Established|Accepted|` +
		`Programmed|Scheduled|Initialized|Active|AbleToScale|Allowed)$`)
	// outcomes stay true whatever becomes of the target.
	outcomes = []string{"Complete", "SuccessCriteriaMet"}
)

// doubt withdraws the good news in a condition from an unreachable target.
func (s source) doubt(c condition) {
	if c.status() == isTrue && !badWhenTrue.MatchString(c.name()) && !slices.Contains(outcomes, c.name()) {
		c["status"], c["reason"], c["message"] = isUnknown, string(v1alpha1.Unreachable), "The target does not answer"
		s.stamp(c)
	}
}

// mergeConditions returns the worst report of each type. The views are sorted worst first.
func (s source) mergeConditions(views []View) []condition {
	names := map[string]bool{}
	for _, v := range views {
		for _, c := range conditionsOf(v.Status) {
			names[c.name()] = true
		}
	}
	delete(names, "")

	var merged []condition
	for _, name := range slices.Sorted(maps.Keys(names)) {
		rank := ranking(name)
		worst := slices.MaxFunc(views, func(a, b View) int { return slices.Compare(rank(a), rank(b)) })
		c := maps.Clone(find(conditionsOf(worst.Status), name))
		if c == nil {
			c = condition{"type": name, "status": isUnknown, "reason": reasonNotReported, "message": "It has not reported this condition"}
		}
		c["message"] = text.Clip(worst.Target+": "+cmp.Or(c.text("message"), c.text("reason"), c.status()), maxMessage)
		// The merged condition is only as recent as the oldest report.
		for _, v := range views {
			if observed, ok := find(conditionsOf(v.Status), name)[fieldGeneration].(int64); ok {
				if own, stated := c[fieldGeneration].(int64); !stated || observed < own {
					c[fieldGeneration] = observed
				}
			}
		}
		s.stamp(c)
		merged = append(merged, c)
	}
	return merged
}

// ranking returns a function that scores a view's report of one condition: the greater, the worse.
// A view that lacks the condition has the status "".
func ranking(name string) func(View) []int {
	score := func(v View, bestFirst ...string) int {
		return slices.Index(bestFirst, find(conditionsOf(v.Status), name).status())
	}
	switch {
	case badWhenTrue.MatchString(name):
		return func(v View) []int { return []int{score(v, "", isFalse, isUnknown, isTrue), v.Health.Severity()} }
	case goodWhenTrue.MatchString(name):
		return func(v View) []int { return []int{score(v, isTrue, "", isUnknown, isFalse), v.Health.Severity()} }
	default:
		// The least healthy target speaks, but silence or doubt does not drown out another's problem.
		return func(v View) []int {
			status := score(v, "", isTrue, isUnknown, isFalse)
			unhealthy := 0
			if v.Health != v1alpha1.Healthy && v.Health != v1alpha1.Unreachable && status > 0 {
				unhealthy = 1
			}
			return []int{unhealthy, v.Health.Severity(), status}
		}
	}
}
