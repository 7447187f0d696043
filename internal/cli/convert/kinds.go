package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// kinds returns the kind that tenants see, and the one that the service cluster has.
func (t *translator) kinds() (onHub, onTarget schema.GroupVersionKind) {
	p := t.spec.Projection
	onTarget = schema.GroupVersionKind{Group: t.spec.Resource.APIGroup, Version: t.version(), Kind: t.spec.Resource.Kind}
	onHub = schema.GroupVersionKind{
		Group:   cmp.Or(p.Group, onTarget.Group),
		Version: cmp.Or(p.Version, p.Versions[onTarget.Version], onTarget.Version),
		Kind:    cmp.Or(p.Kind, onTarget.Kind),
	}

	const onlyThere = "holds only while the agent's schema is in the export; "
	if plural, guess := p.plural(), guessResource(onHub.GroupKind()).Resource; plural != "" && plural != guess {
		t.note("spec.projection.plural", "%q "+onlyThere+"an import would not get it", plural)
	}
	if p.ShortNames != nil {
		t.note("spec.projection.shortNames", onlyThere+"an import would not get them")
	}
	if p.Categories != nil {
		t.note("spec.projection.categories", onlyThere+"an import would not get them")
	}
	if p.Scope != "" {
		t.note("spec.projection.scope", "a copy has its source's scope; unless %s is %s on the service cluster too, remove the resource", onTarget.Kind, p.Scope)
	}
	return onHub, onTarget
}

// plural is empty if the projection keeps the service cluster's.
func (p projection) plural() string {
	if p.Plural == "" && p.Kind != "" {
		return strings.ToLower(p.Kind) + "s"
	}
	return p.Plural
}

// version has to choose: the agent syncs the storage version, which only the CRD tells.
func (t *translator) version() string {
	const field = "spec.resource.versions"
	switch resource := t.spec.Resource; {
	case resource.Version != "":
		return resource.Version
	case len(resource.Versions) == 1:
		return resource.Versions[0]
	case len(resource.Versions) > 1:
		newest := slices.MaxFunc(resource.Versions, version.CompareKubeAwareVersionStrings)
		t.note(field, "a SyncSet syncs one version, and got %s; change it if the CRD stores another", newest)
		return newest
	}
	guess := "v1"
	if projected := slices.Sorted(maps.Keys(t.spec.Projection.Versions)); len(projected) > 0 {
		guess = slices.MaxFunc(projected, version.CompareKubeAwareVersionStrings)
	}
	t.note(field, "no version is named, so %s is a guess; change it if the CRD stores another", guess)
	return guess
}
