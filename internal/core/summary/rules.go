package summary

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/expr"
)

// Rule says how the values that several targets have for one field become one value.
type Rule string

// The values of Rule. Each passes over values of a type that it cannot use.
const (
	// Promote takes the value of the least healthy target that has one.
	Promote Rule = "Promote"
	// Sum adds numbers.
	Sum Rule = "Sum"
	// Min takes the least number, or else the least string, which for times is the earliest.
	Min Rule = "Min"
	// Max takes the greatest number, or else the greatest string.
	Max Rule = "Max"
	// All is true if every target says true.
	All Rule = "All"
	// Any is true if some target says true.
	Any Rule = "Any"
	// Union joins lists in the order of the targets' names, without repeats.
	Union Rule = "Union"
	// None keeps the field from the source, even when there is one target.
	None Rule = "None"
)

// FieldRule is the rule for one field.
type FieldRule struct {
	// Field is a dotted path, such as status.readyReplicas.
	Field string
	Rule  Rule
	// Live marks a count of what works now. That of an Unreachable target is taken as 0.
	Live bool
	// Everywhere leaves the field out until every target has it.
	Everywhere bool
	// Target is the one target to look at, if any.
	Target string

	// program takes the place of Rule, and value is what it has yielded for one source.
	program *expr.Program
	value   any
}

// String is the same for rules that were compiled from the same text.
func (r FieldRule) String() string {
	if r.program != nil {
		return fmt.Sprintf("%s: %q", r.Field, r.program.Source())
	}
	return fmt.Sprintf("%s: %s %q", r.Field, r.Rule, r.Target)
}

func (r FieldRule) path() []string { return strings.Split(strings.TrimPrefix(r.Field, "status."), ".") }

func (r FieldRule) read(status map[string]any) (any, bool) {
	value, _, _ := unstructured.NestedFieldNoCopy(status, r.path()...)
	return value, value != nil
}

func (r FieldRule) write(status map[string]any, value any) {
	// This fails only below a value that another rule has promoted and that is no object.
	_ = unstructured.SetNestedField(status, value, r.path()...)
}

// summarize sets the fields that have a rule in status. The views are sorted worst first.
func summarize(status map[string]any, views []View, rules []FieldRule) map[string]any {
	for _, r := range rules {
		if value := r.over(views); value != nil {
			r.write(status, value)
		} else {
			unstructured.RemoveNestedField(status, r.path()...)
		}
	}
	return decoded(status)
}

// over returns the field's value for the source, or nil.
func (r FieldRule) over(views []View) any {
	if r.program != nil {
		return r.value
	}
	from := r.among(views)
	if r.Rule != Promote {
		from = byName(from) // so that a change of health reorders no list
	}
	var values []any
	for _, v := range from {
		if value, ok := r.read(v.Status); ok {
			values = append(values, value)
		}
	}
	if len(values) == 0 || r.Everywhere && len(values) < len(views) {
		return nil
	}
	return r.Rule.combine(values, len(views))
}

// combine returns nil if no value is of use.
func (r Rule) combine(values []any, targets int) any {
	switch r {
	case Promote:
		return values[0]
	case Sum:
		return sum(values)
	case Min:
		return extreme(values, slices.Min, slices.Min, slices.Min)
	case Max:
		return extreme(values, slices.Max, slices.Max, slices.Max)
	case All:
		flags := only[bool](values)
		return len(flags) == targets && !slices.Contains(flags, false)
	case Any:
		return slices.Contains(only[bool](values), true)
	case Union:
		return union(only[[]any](values))
	default:
		return nil
	}
}

func only[T any](values []any) []T {
	var typed []T
	for _, value := range values {
		if v, ok := value.(T); ok {
			typed = append(typed, v)
		}
	}
	return typed
}

func sum(values []any) any {
	integers, fractions := only[int64](values), only[float64](values)
	switch {
	case len(fractions) > 0:
		return float64(total(integers)) + total(fractions)
	case len(integers) > 0:
		return total(integers)
	default:
		return nil
	}
}

func total[T int64 | float64](numbers []T) (sum T) {
	for _, n := range numbers {
		sum += n
	}
	return sum
}

func extreme(values []any, ofIntegers func([]int64) int64, ofFractions func([]float64) float64, ofTexts func([]string) string) any {
	integers, fractions, texts := only[int64](values), only[float64](values), only[string](values)
	switch {
	case len(fractions) > 0:
		for _, n := range integers {
			fractions = append(fractions, float64(n))
		}
		return ofFractions(fractions)
	case len(integers) > 0:
		return ofIntegers(integers)
	case len(texts) > 0:
		return ofTexts(texts)
	default:
		return nil
	}
}

func union(lists [][]any) any {
	var all []any
	for _, item := range slices.Concat(lists...) {
		if !slices.ContainsFunc(all, func(seen any) bool { return reflect.DeepEqual(seen, item) }) {
			all = append(all, item)
		}
	}
	if all == nil {
		return nil
	}
	return all
}
