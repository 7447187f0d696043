package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/text"
)

const reasonInvalidSpec = "InvalidSpec"

var healths = []v1alpha1.Health{
	v1alpha1.Healthy, v1alpha1.Progressing, v1alpha1.Degraded, v1alpha1.Failed, v1alpha1.Conflict, v1alpha1.Held, v1alpha1.Unreachable,
}

func counter(c *v1alpha1.Counts, health v1alpha1.Health) *int32 {
	return []*int32{&c.Healthy, &c.Progressing, &c.Degraded, &c.Failed, &c.Conflict, &c.Held, &c.Unreachable}[slices.Index(healths, health)]
}

func addCounts(sum *v1alpha1.Counts, c v1alpha1.Counts) {
	sum.Total += c.Total
	for _, health := range healths {
		*counter(sum, health) += *counter(&c, health)
	}
}

func unreachable(c v1alpha1.Counts) v1alpha1.Counts {
	return v1alpha1.Counts{Total: c.Total, Unreachable: c.Total}
}

// verdict returns the worst health among the counts, and words such as "3 of 5 healthy, 2 held".
func verdict(c v1alpha1.Counts) (v1alpha1.Health, string) {
	worst, words := v1alpha1.Healthy, fmt.Sprintf("%d of %d healthy", c.Healthy, c.Total)
	for _, health := range healths[1:] {
		if n := *counter(&c, health); n > 0 {
			words += fmt.Sprintf(", %d %s", n, strings.Replace(strings.ToLower(string(health)), "conflict", "in conflict", 1))
			if health.Severity() > worst.Severity() {
				worst = health
			}
		}
	}
	return worst, words
}

func byName(a, b v1alpha1.NamedCounts) int { return cmp.Compare(a.Name, b.Name) }

func countsNamed(list []v1alpha1.NamedCounts, name string) v1alpha1.Counts {
	if i := slices.IndexFunc(list, func(c v1alpha1.NamedCounts) bool { return c.Name == name }); i >= 0 {
		return list[i].Counts
	}
	return v1alpha1.Counts{}
}

func condition(kind string, holds bool, reason, message string, generation int64) metav1.Condition {
	c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: text.Clip(message, 4096), ObservedGeneration: generation}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}
