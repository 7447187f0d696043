package summary

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	fieldConditions = "conditions"
	fieldGeneration = "observedGeneration"
)

// Input is all that a source's status depends on.
type Input struct {
	// Source is the object as the hub has it. Its managedFields tell our part of the status from
	// that of other writers.
	Source *unstructured.Unstructured
	// Views has one view per target.
	Views []View
	// Previous are the views that the present status was made from. They tell which conditions were
	// promoted where managedFields cannot, as when the schema makes the list atomic.
	Previous []View
	// Rules replace or add to the kind's default rules.
	Rules []FieldRule
	// Fault says what keeps the source from being healthy though no target knows of it, such as a rule
	// that does not compile. The fields then stay as they are.
	Fault string
	// ConditionsOnly asks for our conditions alone, as are written anyway where someone on the hub owns the status.
	ConditionsOnly bool
	// Filtered says that an expression may read the status through [WithoutOurs].
	Filtered bool
	// Now is the time of any transition.
	Now time.Time
}

// Status returns the source's whole new status. It equals the present one when nothing has changed.
func Status(in Input) map[string]any {
	stored, _ := in.Source.Object["status"].(map[string]any)
	s := source{Input: in, present: decoded(stored), owners: ownersOf(in.Source)}
	s.Views = worstFirst(counting(in.Views))
	s.all = worstFirst(in.Views)
	s.rules = rulesFor(s.kind(), in.Rules)
	if !in.ConditionsOnly && s.Fault == "" {
		if err := s.evaluate(); err != nil {
			s.Fault = err.Error()
		}
	}

	status, conditions := runtime.DeepCopyJSON(s.present), s.storedConditions(func(c condition) bool { return !c.ours() })
	// ours and promoted are the parts of those that come from the targets.
	ours, promoted := maps.Clone(status), s.storedConditions(func(c condition) bool { return !c.ours() && s.ownerOf(c) == us })
	maps.DeleteFunc(ours, func(name string, _ any) bool { return s.foreignField(name) })
	if !in.ConditionsOnly && (s.Fault == "" || len(s.Views) == 0) {
		if fields, merged := s.fromViews(); !s.ownedByRival(fields, merged) {
			ours, promoted = fields, merged
			status, conditions = s.withForeignFields(maps.Clone(fields)), slices.Concat(merged, s.foreignConditions(merged))
		}
	}
	if holdsConditions(status) {
		s.setConditions(status, slices.Concat(conditions, s.healthConditions(), s.receipt(ours, conditions, promoted)))
	}

	if stored == nil && len(status) == 0 {
		return nil
	}
	if s.builtIn() && reflect.DeepEqual(withoutZeros(status), withoutZeros(s.present)) {
		return s.present
	}
	return status
}

// source is an Input whose views are sorted worst first.
type source struct {
	Input
	// all has the views that do not count too.
	all []View
	// rules are the kind's defaults with the given Rules.
	rules   []FieldRule
	present map[string]any
	owners  owners
}

func (s source) kind() string { return s.Source.GroupVersionKind().GroupKind().String() }

func (s source) builtIn() bool { return scheme.Scheme.Recognizes(s.Source.GroupVersionKind()) }

// native reports whether the hub stores the kind in its Go type, and so applies Kubernetes' own validation.
// A workspace has such kinds as CRDs.
func native(obj *unstructured.Unstructured) bool {
	return scheme.Scheme.Recognizes(obj.GroupVersionKind()) && !inWorkspace(obj)
}

func inWorkspace(obj *unstructured.Unstructured) bool {
	return obj.GetAnnotations()[logicalcluster.AnnotationKey] != ""
}

func (s source) allCurrent() bool {
	return !slices.ContainsFunc(s.Views, func(v View) bool { return !v.Current })
}

func (s source) allHealthy() bool { return s.Views[0].Health == v1alpha1.Healthy }

// fromViews returns the fields and the conditions that come from the targets.
func (s source) fromViews() (map[string]any, []condition) {
	views := slices.Clone(s.Views)
	for i := range views {
		views[i].Status = s.translate(views[i])
	}

	status, conditions := s.fields(views)
	if len(views) > 0 {
		s.setGeneration(status)
		s.steerRollout(status, conditions)
	}
	return status, s.makeValid(status, conditions)
}

// translate returns a view's status as it applies to the source.
func (s source) translate(v View) map[string]any {
	// A target that is itself a hub has conditions about targets of its own.
	status := WithoutOurConditions(decoded(v.Status))
	s.translateGenerations(status)
	for _, r := range s.rules {
		switch _, found := r.read(status); {
		case r.Field == wholeStatus:
		case r.Rule == None:
			unstructured.RemoveNestedField(status, r.path()...)
		case found && r.Live && v.Health == v1alpha1.Unreachable:
			r.write(status, int64(0))
		}
	}
	if v.Health == v1alpha1.Unreachable {
		for _, c := range conditionsOf(status) {
			s.doubt(c)
		}
	}
	return status
}

// withoutZeros removes what a cluster adds or drops when it stores a built-in kind in its Go type.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		out := map[string]any{}
		for name, field := range value {
			if field = withoutZeros(field); field != nil {
				out[name] = field
			}
		}
		if len(out) > 0 {
			return out
		}
	case []any:
		var out []any
		for _, item := range value {
			out = append(out, withoutZeros(item))
		}
		if len(out) > 0 {
			return out
		}
	default:
		if value != nil && !reflect.ValueOf(value).IsZero() {
			return value
		}
	}
	return nil
}
