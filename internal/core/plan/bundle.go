package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/inventory"
)

// A set is compiled with the content of its Bundles. A new revision so is an edit of the set: it takes effect
// for all objects at once, the rule for deleting judges what it drops, and an unreadable one makes the set invalid.

type bundleKind struct {
	bundle string
	schema.GroupVersionKind
}

func (s *Set) compileBundles() error {
	s.bundleRules = map[bundleKind]*Rule{}
	for i, ref := range s.Spec.Bundles {
		release := s.Release(ref.Name)
		if release == nil {
			return bundle.Missing(ref.Name)
		}
		for _, gvk := range release.Kinds {
			s.bundleRules[bundleKind{ref.Name, gvk}] = &Rule{
				Resource: v1alpha1.Resource{Kind: KindOf(gvk), Dependencies: new(false), Ignore: ref.Ignore, RestartOnChange: ref.RestartOnChange},
				Release:  release, path: fmt.Sprintf("spec.bundles[%d]", i), gvk: gvk,
			}
		}
	}
	return nil
}

// Release returns the content of one of the set's Bundles, or nil if it has none that can be read.
func (s *Set) Release(name string) *bundle.Release {
	if i := slices.IndexFunc(s.Releases, func(r *bundle.Release) bool { return r.Name == name }); i >= 0 {
		return s.Releases[i]
	}
	return nil
}

// NamesBundle reports whether a SyncSet names a Bundle.
func NamesBundle(obj *v1alpha1.SyncSet, name string) bool {
	return slices.ContainsFunc(obj.Spec.Bundles, func(ref v1alpha1.BundleRef) bool { return ref.Name == name })
}

// BundledSources returns those of all of the set's Bundles.
func (s *Set) BundledSources() (sources []inventory.Source) {
	for _, release := range s.Releases {
		for id := range release.Members {
			sources = append(sources, inventory.Source{Bundle: release.Name, ID: id})
		}
	}
	return sources
}

// Bundled returns a source that one of the set's Bundles has, or nil. It has the set's UID and age,
// so a Job that has run does so again only for a new SyncSet, or when it changes.
func (s *Set) Bundled(source inventory.Source) *Object {
	release := s.Release(source.Bundle)
	if release == nil || release.Members[source.ID] == nil {
		return nil
	}
	member := release.Members[source.ID]
	return &Object{Key: Key{Source: source, Version: member.Version}, UID: s.UID, Created: s.CreationTimestamp.Time, json: frozen{rest: member.JSON}}
}

// mayBundle reports whether one of the set's Bundles has objects of a kind, or that is not known.
func (s *Set) mayBundle(kind schema.GroupKind) bool {
	has := func(r *bundle.Release) bool {
		return slices.ContainsFunc(r.Kinds, func(gvk schema.GroupVersionKind) bool { return gvk.GroupKind() == kind })
	}
	return len(s.Releases) < len(s.Spec.Bundles) || slices.ContainsFunc(s.Releases, has)
}

// matchBundled is match for a source in a Bundle, which no selector narrows.
func (m *maker) matchBundled(source inventory.Source) (matches []match) {
	for _, set := range m.Sets {
		if set.Err != nil || set.Deleting() || set.Release(source.Bundle) == nil {
			continue
		}
		obj := set.Bundled(source)
		if m.plan.Gone = obj == nil && len(matches) == 0; obj == nil {
			continue
		}
		v, rule := (&version{Object: obj}).decode(), set.bundleRules[bundleKind{source.Bundle, obj.GroupVersionKind()}]
		v.annotations = labels.Merge(rule.Release.Members[source.ID].Defaults, v.annotations)
		obj.Keep = Keeps(v.whole)
		matches = append(matches, match{version: v, set: set, rule: rule, workspace: m.Workspace, quota: m.quotaOf(set)})
	}
	return matches
}
