// Package inventory defines entries: what one object should be on one target. It does no I/O.
package inventory

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ID identifies an object within one cluster or workspace. It has no version, because an object
// stays the same object when it is read at another.
type ID struct {
	Group, Kind, Namespace, Name string
}

// IDOf returns the ID of obj.
func IDOf(obj *unstructured.Unstructured) ID {
	gvk := obj.GroupVersionKind()
	return ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// GroupKind returns the object's kind.
func (id ID) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// String names the object for people, as in "Deployment shop/web". Kubernetes' own groups are left out.
func (id ID) String() string {
	kind := id.Kind
	if strings.Contains(id.Group, ".") && !strings.HasSuffix(id.Group, ".k8s.io") {
		kind += "." + id.Group
	}
	if id.Namespace == "" {
		return kind + " " + id.Name
	}
	return kind + " " + id.Namespace + "/" + id.Name
}

// Compare orders IDs by group, kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(
		cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Namespace, other.Namespace),
		cmp.Compare(id.Name, other.Name),
	)
}

// Source identifies the object that an entry was rendered from.
type Source struct {
	// Workspace is a tenant's logical cluster name, or empty for the hub itself.
	Workspace string
	// Bundle holds the source as data. It is empty for an object that the hub or a tenant has.
	Bundle string
	ID
}

// Ref returns the stored form of the source, [workspace:|bundle@]Kind[.group]/[namespace]/name.
func (s Source) Ref() string {
	ref := s.GroupKind().String() + "/" + s.Namespace + "/" + s.Name
	switch {
	case s.Workspace != "":
		return s.Workspace + ":" + ref
	case s.Bundle != "":
		return s.Bundle + "@" + ref
	}
	return ref
}

// ParseSource is the inverse of Ref.
func ParseSource(ref string) (Source, error) {
	parts := strings.Split(ref, "/")
	if len(parts) != 3 || parts[0] == "" || parts[2] == "" {
		return Source{}, fmt.Errorf("%q is not of the form Kind.group/namespace/name", ref)
	}
	var source Source
	if i := strings.LastIndex(parts[0], ":"); i >= 0 {
		source.Workspace, parts[0] = parts[0][:i], parts[0][i+1:]
	} else if bundle, kind, ok := strings.Cut(parts[0], "@"); ok {
		source.Bundle, parts[0] = bundle, kind
	}
	kind := schema.ParseGroupKind(parts[0])
	if kind.Kind == "" {
		return Source{}, fmt.Errorf("%q is not of the form Kind.group/namespace/name", ref)
	}
	source.ID = ID{Group: kind.Group, Kind: kind.Kind, Namespace: parts[1], Name: parts[2]}
	return source, nil
}
