package convert

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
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

func guessResource(kind schema.GroupKind) schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return plural.GroupResource()
}

// knownKinds returns the kinds of the built-in resources and of the published ones.
func knownKinds(inputs []*translator) map[schema.GroupResource]string {
	known := map[schema.GroupResource]string{}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		known[guessResource(gvk.GroupKind())] = gvk.Kind
	}
	for _, t := range inputs {
		kind := schema.GroupKind{Group: t.spec.Resource.APIGroup, Kind: t.spec.Resource.Kind}
		known[guessResource(kind)] = kind.Kind
	}
	return known
}

// relatedKind turns a related resource into a kind.
func (t *translator) relatedKind(field string, spec relatedSpec, known map[schema.GroupResource]string) (schema.GroupVersionKind, error) {
	from := spec.resourceName
	if spec.Kind != "" {
		from = resourceName{Version: "v1", Resource: guessResource(schema.GroupKind{Kind: spec.Kind}).Resource}
	}
	gvk := schema.GroupVersionKind{
		Group: from.Group, Version: from.Version,
		Kind: cmp.Or(spec.Kind, known[schema.GroupResource{Group: from.Group, Resource: from.Resource}]),
	}
	switch to := spec.Projection; {
	case from.Resource == "" || from.Version == "":
		return gvk, at(".resource", errors.New("it names no resource and version"))
	case from != resourceName{cmp.Or(to.Group, from.Group), cmp.Or(to.Version, from.Version), cmp.Or(to.Resource, from.Resource)}:
		return gvk, at(".projection", errors.New("a related object has one kind on both sides"))
	case gvk.Kind == "":
		gvk.Kind = guessKind(from.Resource)
		t.note(field+".resource", "the kind %s is a guess from %q; correct it as `kubectl api-resources` spells it", gvk.Kind, from.Resource)
	}
	return gvk, nil
}

func guessKind(resource string) string {
	kind := strings.ToUpper(resource[:1]) + resource[1:]
	for _, ending := range [][2]string{{"ies", "y"}, {"sses", "ss"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(kind, ending[0]); ok {
			return stem + ending[1]
		}
	}
	return kind
}
