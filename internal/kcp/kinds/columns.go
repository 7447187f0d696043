package kinds

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"syncset.dev/syncset/api/v1alpha1"
)

type column = apiextensionsv1.CustomResourceColumnDefinition

// columns returns the printer columns of a kind whose CRD could not be read. kcp ignores them for
// a built-in kind, which it prints as a cluster does.
func columns(kind served) []column {
	age := column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
	if !kind.status {
		return []column{age}
	}
	health := `.status.conditions[?(@.type=="` + v1alpha1.ConditionHealthy + `")].reason`
	return []column{{Name: "Health", Type: typeString, JSONPath: health}, age}
}
