package health

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// condition has no message: that is free text, which may hold a time or a credential.
type condition struct {
	name, reason, severity string
	status                 metav1.ConditionStatus
	// generation is 0 when the condition does not state one.
	generation int64
}

func (c condition) isTrue() bool { return strings.EqualFold(string(c.status), "True") }

func (c condition) isFalse() bool { return strings.EqualFold(string(c.status), "False") }

// isUntrue is false for a condition that is not there.
func (c condition) isUntrue() bool { return c.name != "" && !c.isTrue() }

// minor reports a severity below Error, which marks a condition that does not decide readiness.
func (c condition) minor() bool {
	return c.name != "Ready" && (c.severity == "Info" || c.severity == "Warning")
}

// before reports whether the condition is about an earlier generation than that.
func (c condition) before(generation int64) bool {
	return c.generation != 0 && c.generation < generation
}

// identifier is a reason that can be quoted. Some controllers put an error's text there.
var identifier = regexp.MustCompile(`^[\w,.-]{1,100}$`)

func (c condition) String() string {
	if !identifier.MatchString(c.reason) {
		return fmt.Sprintf("%s is %s", c.name, c.status)
	}
	return fmt.Sprintf("%s is %s: %s", c.name, c.status, c.reason)
}

type conditions []condition

func conditionsIn(o object) conditions {
	var all conditions
	for _, item := range o.items("conditions") {
		c := condition{
			name: item.text("type"), reason: item.text("reason"), severity: item.text("severity"),
			status: metav1.ConditionStatus(item.text("status")),
		}
		if i := slices.IndexFunc(summaries, func(name string) bool { return strings.EqualFold(name, c.name) }); i >= 0 {
			c.name = summaries[i]
		}
		if b, ok := field[bool](item.Object, "status"); ok {
			c.status = metav1.ConditionStatus(strconv.FormatBool(b))
		}
		if c.generation, _ = item.generation("observedGeneration"); c.name != "" {
			all = append(all, c)
		}
	}
	return all
}

// get returns the zero condition if there is none of that type.
func (all conditions) get(name string) condition {
	for _, c := range all {
		if c.name == name {
			return c
		}
	}
	return condition{}
}
