package summary

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/lru"
	kjson "sigs.k8s.io/json"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
)

const (
	wholeStatus = "status"
	maxRules    = 64
)

var knownRules = []Rule{Promote, Sum, Min, Max, All, Any, Union, None}

// parsed remembers annotations by their text, since one is read at each change of a status.
var parsed = lru.New(1024)

const reasonInvalid = "InvalidSummary"

// Parse compiles the rules in a source's annotation, if it has one. The caller must not change them.
func Parse(annotations map[string]string) ([]FieldRule, error) {
	text, ok := annotations[v1alpha1.AnnotationSummarize]
	if !ok {
		return nil, nil
	}
	if rules, ok := parsed.Get(text); ok {
		return rules.([]FieldRule), nil
	}
	rules, err := parse(text)
	if err == nil {
		parsed.Add(text, rules)
	}
	return rules, err
}

func parse(text string) ([]FieldRule, error) {
	const path = "the annotation " + v1alpha1.AnnotationSummarize
	var specs []v1alpha1.SummaryRule
	strict, err := kjson.UnmarshalStrict([]byte(text), &specs)
	if len(strict) > 0 {
		err = strict[0]
	}
	if err != nil {
		return nil, problem.New(reasonInvalid, `%s: %v`, path, err).WithHint(`write JSON such as [{"field": "status.replicas", "rule": "Sum"}]`)
	}
	return Compile(path, specs)
}

// Compile checks and prepares rules. path starts every error, also those of their expressions.
func Compile(path string, specs []v1alpha1.SummaryRule) ([]FieldRule, error) {
	if len(specs) > maxRules {
		return nil, problem.New(reasonInvalid, "%s: there are more than %d rules", path, maxRules).WithHint("use fewer")
	}
	rules := make([]FieldRule, len(specs))
	for i, spec := range specs {
		at := fmt.Sprintf("%s[%d]", path, i)
		r := FieldRule{Field: spec.Field, Rule: Rule(spec.Rule), Target: spec.Target}
		var err error
		switch parts := strings.Split(spec.Field, "."); {
		case parts[0] != wholeStatus || slices.Contains(parts, ""):
			err = problem.New(reasonInvalid, "%s.field: %q is not in the status", at, spec.Field).WithHint("write it as in status.readyReplicas")
		case (spec.Rule == "") == (spec.Expression == ""):
			err = problem.New(reasonInvalid, "%s: it has both a rule and an expression, or neither", at).WithHint("give either a rule or an expression")
		case spec.Rule != "" && !slices.Contains(knownRules, r.Rule):
			err = problem.New(reasonInvalid, "%s.rule: %q is unknown", at, spec.Rule).WithHint("use one of %v", knownRules)
		case spec.Target != "" && r.Rule != Promote:
			err = problem.New(reasonInvalid, "%s.target: only Promote takes a target", at).WithHint("remove it")
		case len(parts) == 1 && r.Rule != Promote && r.Rule != None, len(parts) > 1 && parts[1] == fieldConditions && r.Rule != None:
			err = problem.New(reasonInvalid, "%s: this cannot combine %s", at, spec.Field).WithHint("name a field in it, or use None")
		case len(parts) > 1 && parts[1] == fieldGeneration:
			err = problem.New(reasonInvalid, "%s.field: %s is always the source's own", at, spec.Field).WithHint("remove the rule")
		case spec.Expression != "":
			r.program, err = expr.Compile(at+".expression", spec.Expression, expr.Any, expr.Object, expr.Views)
		}
		if err != nil {
			return nil, err
		}
		rules[i] = r
	}
	return rules, nil
}
