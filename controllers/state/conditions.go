package state

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/text"
)

// ReasonInvalidSpec is that of a SyncSet or a SyncTarget which cannot be used as it is.
const ReasonInvalidSpec = "InvalidSpec"

// Healths lists the values of a health.
var Healths = []v1alpha1.Health{
	v1alpha1.Healthy, v1alpha1.Progressing, v1alpha1.Degraded, v1alpha1.Failed, v1alpha1.Conflict, v1alpha1.Held, v1alpha1.Unreachable,
}

// Counter returns the count of one health.
func Counter(c *v1alpha1.Counts, health v1alpha1.Health) *int32 {
	return []*int32{&c.Healthy, &c.Progressing, &c.Degraded, &c.Failed, &c.Conflict, &c.Held, &c.Unreachable}[slices.Index(Healths, health)]
}

// CountsNamed returns no counts for a name that is not listed.
func CountsNamed(list []v1alpha1.NamedCounts, name string) v1alpha1.Counts {
	if i := slices.IndexFunc(list, func(c v1alpha1.NamedCounts) bool { return c.Name == name }); i >= 0 {
		return list[i].Counts
	}
	return v1alpha1.Counts{}
}

// Verdict returns the worst health among the counts, and words such as "3 of 5 healthy, 2 held".
func Verdict(c v1alpha1.Counts) (v1alpha1.Health, string) {
	worst, words := v1alpha1.Healthy, fmt.Sprintf("%d of %d healthy", c.Healthy, c.Total)
	for _, health := range Healths[1:] {
		if n := *Counter(&c, health); n > 0 {
			words += fmt.Sprintf(", %d %s", n, strings.Replace(strings.ToLower(string(health)), "conflict", "in conflict", 1))
			if health.Severity() > worst.Severity() {
				worst = health
			}
		}
	}
	return worst, words
}

// Conditions are those of one of our own objects, with their hints.
type Conditions struct {
	List       *[]metav1.Condition
	Hints      *map[string]string
	Generation int64
}

// Set gives a condition the reason and the words of p, whether or not it holds.
func (c Conditions) Set(kind string, holds bool, p problem.Problem) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: p.Reason, Message: text.Clip(p.Error(), 4096), ObservedGeneration: c.Generation}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(c.List, condition)
	if delete(*c.Hints, kind); p.Hint != "" {
		*c.Hints = labels.Merge(*c.Hints, map[string]string{kind: p.Hint})
	}
}

// Remove takes a condition away.
func (c Conditions) Remove(kind string) {
	meta.RemoveStatusCondition(c.List, kind)
	delete(*c.Hints, kind)
}

// Because returns p under another reason.
func Because(reason string, p problem.Problem) problem.Problem {
	p.Reason = reason
	return p
}

// Private keeps a problem from tenants.
func Private(p problem.Problem) problem.Problem { return p.Summarized("") }

var fixedText = map[v1alpha1.Health]string{
	v1alpha1.Progressing: "the copy is being brought up to date",
	v1alpha1.Degraded:    "something is wrong on the target; ask the provider",
	v1alpha1.Failed:      "the target has refused a request; ask the provider",
	v1alpha1.Conflict:    "its name on the target is taken, or something there changes the copy; ask the provider",
	v1alpha1.Held:        "it is held on the provider's side; ask the provider if that lasts",
	v1alpha1.Unreachable: "the target does not answer",
}

// Worded returns the problem with the fixed text of its health for a tenant, if it has nothing better.
func (f Finding) Worded() problem.Problem {
	if f.Problem.IsZero() || f.Problem.ForTenant() != "" {
		return f.Problem
	}
	return f.Problem.Summarized(fixedText[f.Health])
}
