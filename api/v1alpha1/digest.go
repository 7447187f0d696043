package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ContentDigest changes with an edit, but not with a write of the status, and so stands in for a
// generation. It hashes RFC 8785 JSON, so that coordinators in other languages can compute it too.
func ContentDigest(obj *unstructured.Unstructured) string {
	content := maps.Clone(obj.Object)
	for _, field := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, field)
	}
	encoded, _ := json.Marshal([]any{obj.GetLabels(), obj.GetAnnotations(), content}) // it was decoded from JSON
	canonical := jsontext.Value(encoded)
	_ = canonical.Canonicalize()
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}
