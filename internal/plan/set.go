// Package plan decides what each target should get of a source. It is pure: the controller runs it
// on its caches, and again on live reads before it prunes.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/expr"
	"syncset.dev/syncset/internal/health"
	"syncset.dev/syncset/internal/render"
	"syncset.dev/syncset/internal/summary"
	"syncset.dev/syncset/inventory"
)

// Set is one generation of a SyncSet, compiled. It never changes.
type Set struct {
	*v1alpha1.SyncSet
	// Err says why the SyncSet is invalid. Such a set selects nothing, and holds its copies.
	Err error
	// Kinds are those that its resources name.
	Kinds      []schema.GroupVersionKind
	Placements []*Placement

	rules      []*Rule
	transforms render.Transforms
}

// Rule is one of a set's resources, compiled.
type Rule struct {
	v1alpha1.Resource
	// Judge is nil for the built-in judgement.
	Judge   *health.Rule
	Summary []summary.FieldRule

	gvk       schema.GroupVersionKind
	selection selection
	filter    *expr.Program
}

// Compile never fails: see Set.Err.
func Compile(obj *v1alpha1.SyncSet) *Set {
	s := &Set{SyncSet: obj}
	for _, resource := range obj.Spec.Resources {
		if gvk := GVK(resource.Kind); !slices.Contains(s.Kinds, gvk) {
			s.Kinds = append(s.Kinds, gvk)
		}
	}
	if s.Err = s.compile(); s.Err != nil {
		s.rules, s.Placements = nil, nil
	}
	return s
}

func (s *Set) compile() error {
	defaults, err := selection{}.with("spec.source", s.Spec.Source.Selection)
	if err != nil {
		return err
	}
	for i, resource := range s.Spec.Resources {
		rule, err := compileRule(fmt.Sprintf("spec.resources[%d]", i), resource, defaults)
		if err != nil {
			return err
		}
		s.rules = append(s.rules, rule)
	}
	if s.Placements, err = compilePlacements(s.SyncSet); err != nil {
		return err
	}
	s.transforms, err = render.Compile("spec.transforms", s.Spec.Transforms)
	return err
}

func compileRule(path string, resource v1alpha1.Resource, defaults selection) (*Rule, error) {
	rule := &Rule{Resource: resource, gvk: GVK(resource.Kind)}
	var err error
	if rule.selection, err = defaults.with(path, resource.Selection); err != nil {
		return nil, err
	}
	if resource.Filter != "" {
		if rule.filter, err = expr.Compile(path+".filter", resource.Filter, expr.Bool, expr.Object, expr.Workspace); err != nil {
			return nil, err
		}
	}
	if rule.Summary, err = summary.Compile(path+".summarize", resource.Summarize); err != nil {
		return nil, err
	}
	rule.Judge, err = health.Compile(path+".health", resource.Health)
	return rule, err
}

// TargetKind returns the kind of the rule's copies.
func (r *Rule) TargetKind() schema.GroupVersionKind { return r.gvk }

// GVK converts a kind of the API.
func GVK(kind v1alpha1.Kind) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)
}

// KindOf is the inverse of GVK.
func KindOf(gvk schema.GroupVersionKind) v1alpha1.Kind {
	return v1alpha1.Kind{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}
}

// Is reports whether the set was compiled from this generation of obj.
func (s *Set) Is(obj metav1.Object) bool {
	return s.UID == obj.GetUID() && s.Generation == obj.GetGeneration() && s.Deleting() == (obj.GetDeletionTimestamp() != nil)
}

// Deleting reports whether the SyncSet is being deleted.
func (s *Set) Deleting() bool { return s.DeletionTimestamp != nil }

// Prunes reports whether the set lets its copies be deleted.
func (s *Set) Prunes() bool { return s.Spec.Prune == nil || *s.Spec.Prune }

// Reads returns the kinds that planning for this set reads on the hub.
func (s *Set) Reads() []schema.GroupVersionKind {
	if slices.ContainsFunc(s.rules, func(r *Rule) bool { return r.selection.namespaceSelector != nil }) && !slices.Contains(s.Kinds, NamespaceKind) {
		return append(slices.Clone(s.Kinds), NamespaceKind)
	}
	return s.Kinds
}

// Places reports whether the set may put something on the target.
func (s *Set) Places(t *Target) bool {
	return !s.Deleting() && !t.Deleting() && s.Matches(t)
}

// Matches reports whether one of the set's placements selects the target.
func (s *Set) Matches(t *Target) bool {
	return s.Matching(t) != 0
}

// Names reports whether one of the set's resources is of the kind, at any version.
func (s *Set) Names(kind schema.GroupKind) bool {
	return slices.ContainsFunc(s.Kinds, func(gvk schema.GroupVersionKind) bool { return gvk.GroupKind() == kind })
}

// MayWant reports whether the set is invalid, and might select the source once it is mended.
func (s *Set) MayWant(source inventory.Source) bool {
	return s.Err != nil && !s.Deleting() && slices.ContainsFunc(s.Spec.Resources, func(r v1alpha1.Resource) bool {
		in := selection{namespaces: r.Namespaces}
		if len(r.Namespaces) == 0 && r.NamespaceSelector == nil {
			in.namespaces = s.Spec.Source.Namespaces
		}
		return GVK(r.Kind).GroupKind() == source.GroupKind() && (source.Namespace == "" || in.reaches(source.Namespace))
	})
}

// Compare puts the older set first.
func (s *Set) Compare(other *Set) int {
	return cmp.Or(s.CreationTimestamp.Compare(other.CreationTimestamp.Time), cmp.Compare(s.Name, other.Name))
}
