package inventory

import (
	"math"

	jsonv2 "github.com/go-json-experiment/json"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// UnmarshalObject decodes a JSON object into the content of an Unstructured, in which whole numbers are int64.
// It is several times as fast as Kubernetes' decoder, to which it leaves whatever is unusual or wrong.
func UnmarshalObject(data []byte) (map[string]any, error) {
	var value any
	if jsonv2.Unmarshal(data, &value) == nil {
		if fields, ok := value.(map[string]any); ok && restoreIntegers(fields) {
			return fields, nil
		}
	}
	var fields map[string]any
	err := kjson.Unmarshal(data, &fields)
	return fields, err
}

// restoreIntegers turns the whole numbers in a map or a list into int64. It fails at one that a float64 may have rounded.
func restoreIntegers(value any) bool {
	switch value := value.(type) {
	case float64:
		return math.Abs(value) < 1<<53
	case map[string]any:
		for name, field := range value {
			if !restoreIntegers(field) {
				return false
			}
			if n, ok := field.(float64); ok && n == math.Trunc(n) {
				value[name] = int64(n)
			}
		}
	case []any:
		for i, item := range value {
			if !restoreIntegers(item) {
				return false
			}
			if n, ok := item.(float64); ok && n == math.Trunc(n) {
				value[i] = int64(n)
			}
		}
	}
	return true
}
