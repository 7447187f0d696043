package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Mountable reports whether a Pod can refer to objects of a kind.
func Mountable(kind schema.GroupKind) bool {
	return kind.Group == "" && slices.ContainsFunc(podReferences, func(r reference) bool { return r.kind == kind.Kind })
}
