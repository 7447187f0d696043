package expr

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// WithoutStatus returns the variables without what a write of the object's status changes. An
// expression whose result leads to such a write would otherwise feed on itself for ever.
func (v Vars) WithoutStatus() Vars {
	object, ok := v[Object].(map[string]any)
	if !ok {
		return v
	}
	v, object = maps.Clone(v), maps.Clone(object)
	v[Object] = object
	delete(object, "status")
	if metadata, ok := object["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		object["metadata"] = metadata
		delete(metadata, "resourceVersion")
		delete(metadata, "managedFields")
	}
	return v
}

// ordered makes loops visit a map by its keys. In Go's random order, a list made from a map would
// differ each time, and so rewrite its copy or its source each time.
type ordered struct{}

func (a ordered) NativeToValue(value any) ref.Val {
	switch v := value.(type) {
	case map[string]any:
		return orderedMap{types.NewStringInterfaceMap(a, v)}
	case map[ref.Val]ref.Val:
		return orderedMap{types.NewRefValMap(a, v)}
	case []any:
		return types.NewDynamicList(a, v)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

type orderedMap struct{ traits.Mapper }

// inOrder is for the maps that CEL makes without the adapter, such as the result of transformMap.
func inOrder(value ref.Val) ref.Val {
	if _, done := value.(orderedMap); done {
		return value
	}
	if fields, ok := value.(traits.Mapper); ok {
		return orderedMap{fields}
	}
	return value
}

func (m orderedMap) IsZeroValue() bool { return m.Size() == types.IntZero }

func (m orderedMap) Iterator() traits.Iterator {
	var keys []ref.Val
	for all := m.Mapper.Iterator(); all.HasNext() == types.True; {
		keys = append(keys, all.Next())
	}
	slices.SortFunc(keys, compareKeys)
	return types.NewRefValList(ordered{}, keys).Iterator()
}

func compareKeys(a, b ref.Val) int {
	if key, ok := a.(traits.Comparer); ok && a.Type() == b.Type() {
		order, _ := key.Compare(b).(types.Int)
		return int(order)
	}
	return cmp.Compare(a.Type().TypeName(), b.Type().TypeName())
}
