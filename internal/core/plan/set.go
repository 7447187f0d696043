// Package plan decides what each target should get of a source. It is pure: the controller runs it
// on its caches, and again on live reads before it prunes.
package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/inventory"
)

// Set is one generation of a SyncSet, compiled. It never changes.
type Set struct {
	*v1alpha1.SyncSet
	Refs
	// Err says why the SyncSet is invalid. Such a set selects nothing, and holds its copies.
	Err error
	// Kinds are those that its resources name.
	Kinds      []schema.GroupVersionKind
	Placements []*Placement

	rules       []*Rule
	bundleRules map[bundleKind]*Rule
	transforms  render.Transforms
	readsPath   bool
	// alone lists only its name, for entries and items to share.
	alone []string
}

var usesPath = regexp.MustCompile(`workspace\s*(\.\??path\b|\[)`)

// Compile is [Refs.Compile] for a SyncSet that names no Bundle, and whose dependencies do not matter.
func Compile(obj *v1alpha1.SyncSet) *Set { return Refs{}.Compile(obj) }

// Compile never fails: see Set.Err.
func (r Refs) Compile(obj *v1alpha1.SyncSet) *Set {
	s := &Set{SyncSet: obj, Refs: r, alone: []string{obj.Name}}
	for _, resource := range obj.Spec.Resources {
		if gvk := GVK(resource.Kind); !slices.Contains(s.Kinds, gvk) {
			s.Kinds = append(s.Kinds, gvk)
		}
	}
	if err := cmp.Or(unreadable.Err(obj), s.compile()); err != nil {
		invalid := problem.Of("", err)
		invalid.Reason = reasonInvalid
		s.Err, s.rules, s.Placements = invalid, nil, nil
	}
	return s
}

func (s *Set) compile() error {
	if !s.Broken.IsZero() {
		return s.Broken
	}
	if err := s.compileBundles(); err != nil {
		return err
	}
	defaults, err := selection{}.with("spec.source", s.Spec.Source.Selection)
	if err != nil {
		return err
	}
	for i, resource := range s.Spec.Resources {
		rule, err := compileRule(fmt.Sprintf("spec.resources[%d]", i), resource, defaults)
		if err != nil {
			return err
		}
		rule.tenants = s.Export() != ""
		s.rules = append(s.rules, rule)
	}
	if s.Placements, err = compilePlacements(s.SyncSet); err != nil {
		return err
	}
	if errs := metav1validation.ValidateLabels(s.Spec.Tenants.NamespaceLabels, field.NewPath("spec", "tenants", "namespaceLabels")); len(errs) > 0 {
		return slices.MinFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	}
	spec, _ := json.Marshal(s.Spec) // it was decoded from JSON
	s.readsPath = s.Export() != "" && usesPath.Match(spec)
	s.transforms, err = render.Compile("spec.transforms", s.Spec.Transforms)
	return err
}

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

// Export is the one whose tenants have the sources. It is empty if the hub has them.
func (s *Set) Export() string { return s.Spec.Source.APIExport }

// Adopts reports whether the set takes over what it finds for the tenants of an export.
func (s *Set) Adopts(export string) bool { return s.Spec.Adopt && s.Export() == export }

// heeds returns an object's annotations if they count.
func (s *Set) heeds(annotations map[string]string) map[string]string {
	if s.Export() != "" && !s.Spec.AllowAnnotations {
		return nil
	}
	return annotations
}

// Reads returns the kinds that the set is known to read on the hub. Its sources' dependencies add to them.
func (s *Set) Reads() []schema.GroupVersionKind {
	kinds := slices.Clone(s.Kinds)
	for _, resource := range s.Spec.Resources {
		for _, related := range resource.Related {
			kinds = appendNew(kinds, GVK(related.Kind))
		}
	}
	if slices.ContainsFunc(s.rules, func(r *Rule) bool { return r.selection.namespaceSelector != nil }) {
		kinds = appendNew(kinds, NamespaceKind)
	}
	if s.readsPath {
		kinds = appendNew(kinds, logicalCluster)
	}
	return kinds
}

// TargetKinds returns the kinds that its resources, and the objects of its Bundles, have on a target.
func (s *Set) TargetKinds() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, resource := range s.Spec.Resources {
		kinds = appendNew(kinds, GVK(*cmp.Or(resource.As, &resource.Kind)))
	}
	for _, release := range s.Releases {
		for _, gvk := range release.Kinds {
			kinds = appendNew(kinds, gvk)
		}
	}
	return kinds
}

// Aliases yields the hub's kind and the targets' for each resource and related object that has as.
func (s *Set) Aliases() iter.Seq2[schema.GroupVersionKind, schema.GroupVersionKind] {
	return func(yield func(onHub, onTargets schema.GroupVersionKind) bool) {
		for _, resource := range s.Spec.Resources {
			if resource.As != nil && !yield(GVK(resource.Kind), GVK(*resource.As)) {
				return
			}
			for _, related := range resource.Related {
				if related.As != nil && !yield(GVK(related.Kind), GVK(*related.As)) {
					return
				}
			}
		}
	}
}

// Brings reports whether the set may have copies of a kind.
func (s *Set) Brings(kind schema.GroupKind) bool { return s.Uses(kind) || s.mayBundle(kind) }

// Uses reports whether the set's resources may have copies of a kind, or read it on the hub.
func (s *Set) Uses(kind schema.GroupKind) bool {
	if len(s.Spec.Resources) == 0 {
		return false
	}
	is := func(gvk schema.GroupVersionKind) bool { return gvk.GroupKind() == kind }
	for _, onTargets := range s.Aliases() {
		if is(onTargets) {
			return true
		}
	}
	return kind.Group == "" && dependencyRules[kind.Kind] != nil && kind != NamespaceKind.GroupKind() || slices.ContainsFunc(s.Reads(), is)
}

// RuleFor returns the first rule whose copies are of a kind, or nil.
func (s *Set) RuleFor(kind schema.GroupKind) *Rule {
	if i := slices.IndexFunc(s.rules, func(r *Rule) bool { return r.TargetKind().GroupKind() == kind }); i >= 0 {
		return s.rules[i]
	}
	return nil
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

// MayWant reports whether the set is invalid, and might select the source once it is corrected.
func (s *Set) MayWant(source inventory.Source) bool { return s.Err != nil && s.mayReach(source) }

// mayReach reports whether the set could select the source, as far as its ID tells. It needs no valid set.
func (s *Set) mayReach(source inventory.Source) bool {
	if source.Bundle != "" {
		return !s.Deleting() && NamesBundle(s.SyncSet, source.Bundle)
	}
	return s.readsIn(source.Workspace) && slices.ContainsFunc(s.Spec.Resources, func(r v1alpha1.Resource) bool {
		in := selection{namespaces: r.Namespaces}
		if len(r.Namespaces) == 0 && r.NamespaceSelector == nil {
			in.namespaces = s.Spec.Source.Namespaces
		}
		return GVK(r.Kind).GroupKind() == source.GroupKind() && in.mayReach(source.Namespace)
	})
}

// readsIn reports whether the set takes its sources from tenants, or from the hub if there is no workspace.
func (s *Set) readsIn(workspace string) bool {
	return !s.Deleting() && (s.Export() == "") == (workspace == "")
}

// Compare puts the older set first.
func (s *Set) Compare(other *Set) int {
	return cmp.Or(s.CreationTimestamp.Compare(other.CreationTimestamp.Time), cmp.Compare(s.Name, other.Name))
}
