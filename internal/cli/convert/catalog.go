package convert

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// catalog tells the kind of a resource, since the agent names related objects by their plurals.
type catalog map[schema.GroupResource]string

// newCatalog has the built-in kinds, and the published ones as both sides call them.
func newCatalog(inputs []*translator) catalog {
	known := catalog{}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		known[guessResource(gvk.GroupKind())] = gvk.Kind
	}
	for _, t := range inputs {
		resource, p := t.spec.Resource, t.spec.Projection
		onHub := schema.GroupKind{Group: cmp.Or(p.Group, resource.APIGroup), Kind: cmp.Or(p.Kind, resource.Kind)}
		known.add(schema.GroupKind{Group: resource.APIGroup, Kind: resource.Kind})
		known.add(onHub)
		if plural := p.plural(); plural != "" {
			known[schema.GroupResource{Group: onHub.Group, Resource: strings.ToLower(plural)}] = onHub.Kind
		}
	}
	return known
}

// add lets any word of a kind carry the plural, as in rulesofthumb.
func (c catalog) add(kind schema.GroupKind) {
	for i, letter := range kind.Kind {
		if i > 0 && unicode.IsUpper(letter) {
			resource := guessResource(schema.GroupKind{Group: kind.Group, Kind: kind.Kind[:i]})
			resource.Resource += strings.ToLower(kind.Kind[i:])
			c[resource] = cmp.Or(c[resource], kind.Kind)
		}
	}
	c[guessResource(kind)] = kind.Kind
}

func (c catalog) lookup(name resourceName) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: name.Group, Version: name.Version, Kind: c[schema.GroupResource{Group: name.Group, Resource: name.Resource}]}
}

// relatedKinds turns a related resource into kinds. It names the origin's, and its projection the other side's.
func (t *translator) relatedKinds(field string, spec relatedSpec, known catalog) (onHub, onTarget schema.GroupVersionKind, err error) {
	from, p := spec.resourceName, spec.Projection
	if spec.Kind != "" {
		from = resourceName{Version: "v1", Resource: guessResource(schema.GroupKind{Kind: spec.Kind}).Resource}
	}
	if from.Resource == "" || from.Version == "" {
		return onHub, onTarget, at(".resource", errors.New("it names no resource and version; add them"))
	}
	to := resourceName{cmp.Or(p.Group, from.Group), cmp.Or(p.Version, from.Version), cmp.Or(p.Resource, from.Resource)}
	origin, destination := known.lookup(from), known.lookup(to)
	if origin.Kind = cmp.Or(spec.Kind, origin.Kind); to.Resource == from.Resource {
		origin.Kind = cmp.Or(origin.Kind, destination.Kind)
	}
	if origin.Kind == "" {
		origin.Kind = t.guessKind(field+".resource", from.Resource)
	}
	if to.Resource == from.Resource {
		destination.Kind = cmp.Or(destination.Kind, origin.Kind)
	} else if destination.Kind == "" {
		destination.Kind = t.guessKind(field+".projection.resource", to.Resource)
	}
	if spec.Origin == sideKCP {
		return origin, destination, nil
	}
	return destination, origin, nil
}

func guessResource(kind schema.GroupKind) schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return plural.GroupResource()
}

func (t *translator) guessKind(field, resource string) string {
	kind := strings.ToUpper(resource[:1]) + resource[1:]
	for _, ending := range [][2]string{{"ies", "y"}, {"sses", "ss"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(kind, ending[0]); ok {
			kind = stem + ending[1]
			break
		}
	}
	t.note(field, "the kind %s is a guess from %q; correct it as `kubectl api-resources` spells it", kind, resource)
	return kind
}
