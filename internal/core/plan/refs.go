package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/problem"
)

// Refs is what the names in a SyncSet's spec stand for on its hub.
type Refs struct {
	// Releases are those of its Bundles that could be read.
	Releases []*bundle.Release
	// Broken says what is wrong with the first name that cannot be used.
	Broken problem.Problem
	// cyclic is true if the SyncSet depends on itself.
	cyclic bool
}

// LookUp resolves a SyncSet's names. syncSet returns nil for one that does not exist.
func LookUp(obj *v1alpha1.SyncSet, syncSet func(name string) *v1alpha1.SyncSet, release func(name string) (*bundle.Release, error)) (refs Refs) {
	for i, ref := range obj.Spec.Bundles {
		if found, err := release(ref.Name); err != nil {
			refs.Broken = cmp.Or(refs.Broken, problem.Of(reasonInvalid, err).Within(fmt.Sprintf("spec.bundles[%d]: ", i)))
		} else {
			refs.Releases = append(refs.Releases, found)
		}
	}
	seen := sets.New[string]()
	for i, ref := range obj.Spec.DependsOn {
		var p problem.Problem
		if cycle := pathTo(obj.Name, ref.Name, syncSet, seen); cycle != nil {
			p = problem.New(reasonInvalid, "%s -> %s is a cycle", obj.Name, strings.Join(cycle, " -> ")).WithHint("let one of them come first")
			refs.cyclic = true
		} else if syncSet(ref.Name) == nil {
			p = problem.New(reasonInvalid, "there is no SyncSet %s", ref.Name).WithHint("create it, or correct the name")
		} else {
			continue
		}
		refs.Broken = cmp.Or(refs.Broken, p.Within(fmt.Sprintf("spec.dependsOn[%d]: ", i)))
	}
	return refs
}

// pathTo returns the SyncSets through which from depends on to, with both ends, or nil if it does not.
func pathTo(to, from string, syncSet func(string) *v1alpha1.SyncSet, seen sets.Set[string]) []string {
	if from == to {
		return []string{to}
	}
	obj := syncSet(from)
	if obj == nil || seen.Has(from) {
		return nil
	}
	seen.Insert(from)
	for _, next := range obj.Spec.DependsOn {
		if rest := pathTo(to, next.Name, syncSet, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

// Equal reports whether both give the same set.
func (r Refs) Equal(other Refs) bool {
	return r.Broken == other.Broken && r.cyclic == other.cyclic && slices.Equal(r.Releases, other.Releases)
}

// DependsOn reports whether the set must leave a target before another. In a cycle none could, so there it need not.
func (s *Set) DependsOn(name string) bool {
	return !s.cyclic && slices.Contains(s.Spec.DependsOn, v1alpha1.SyncSetRef{Name: name})
}
