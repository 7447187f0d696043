package plan

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/expr"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/summary"
)

// What we write on a source comes and goes with its copies. An expression that decides about those copies
// must not read it, or they would be created and deleted for ever.

var errCircular = problem.New(reasonCircular, "it depends on what SyncSet itself writes to the source, which follows from the copies").
	WithHint("read the spec, a label or what another controller writes, and use a placement's after to wait for health")

// namesOurs matches an expression that asks for our conditions, or for what changes with every write of ours.
var namesOurs = regexp.MustCompile(`(?s)metadata\W+resourceVersion|conditions.*['"](` + regexp.QuoteMeta(v1alpha1.ConditionHealthy) + `|` + regexp.QuoteMeta(v1alpha1.ConditionTargetPrefix) + `)`)

// compileFilter refuses what can be seen to be circular.
func compileFilter(path, source string, vars ...expr.Var) (*expr.Program, error) {
	program, err := expr.Compile(path, source, expr.Bool, vars...)
	if err == nil && namesOurs.MatchString(source) {
		return nil, fmt.Errorf("%s: %w", path, errCircular)
	}
	return program, err
}

// steadily returns vars with the source as it would be had we never written to it.
func (v *version) steadily(vars expr.Vars) expr.Vars {
	if v.steady == nil {
		v.steady = withoutOurs(v.whole)
	}
	return withObject(vars, v.steady)
}

// passes evaluates a filter. It fails where only what we have written would let the source pass: to say no
// would delete copies that someone meant to have.
func (v *version) passes(filter *expr.Program, vars expr.Vars) (bool, error) {
	passed, err := filter.Bool(v.steadily(vars))
	if passed {
		return true, nil
	}
	if status, ok := v.whole.Object["status"].(map[string]any); ok {
		reported := maps.Clone(v.steady)
		reported["status"] = summary.WithoutOurConditions(status)
		switch passed, err := filter.Bool(withObject(vars, reported)); {
		case passed:
			return false, fmt.Errorf("%s: %w", filter.Path(), errCircular)
		case errors.Is(err, expr.ErrDeferred):
			return false, err
		}
	}
	if p := problem.Of("", err); p.Hint != "" && strings.Contains(filter.Source(), "status") {
		err = p.WithHint("%s; a filter does not see the status that SyncSet itself writes", p.Hint)
	}
	return false, err
}

// Circular returns the hold of a source that passes a filter only by the status that we have written, if any.
// That status must then stay as it is, or the hold would undo its own cause.
func (p *Plan) Circular() string {
	if i := slices.IndexFunc(p.Outputs, func(o Output) bool { return o.Hold.Reason == reasonCircular }); i >= 0 {
		return p.Outputs[i].Hold.Error()
	}
	return ""
}

func withObject(vars expr.Vars, object map[string]any) expr.Vars {
	vars = maps.Clone(vars)
	vars[expr.Object] = object
	return vars
}

func withoutOurs(source *unstructured.Unstructured) map[string]any {
	object := maps.Clone(source.Object)
	delete(object, "status")
	if status := summary.WithoutOurs(source); status != nil {
		object["status"] = status
	}
	metadata, _ := object["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	object["metadata"] = metadata
	delete(metadata, "resourceVersion")
	dropItems(metadata, "finalizers", func(item any) bool {
		name, _ := item.(string)
		return strings.HasPrefix(name, v1alpha1.FinalizerPrefix)
	})
	dropItems(metadata, "managedFields", func(item any) bool {
		entry, _ := item.(map[string]any)
		manager, _ := entry["manager"].(string)
		return strings.HasPrefix(manager, summary.Manager)
	})
	return object
}

// dropItems removes a list that it leaves empty, as the server would.
func dropItems(fields map[string]any, name string, drop func(any) bool) {
	items, _ := fields[name].([]any)
	items = slices.DeleteFunc(slices.Clone(items), drop)
	if fields[name] = items; len(items) == 0 {
		delete(fields, name)
	}
}
