package expr

import (
	"encoding/base64"
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"syncset.dev/syncset/internal/core/problem"
)

// maxResultBytes is the largest request that an API server takes. The cost limit does not bound
// a result: a list that names one large object many times is cheap until it is copied.
const maxResultBytes = 3 << 20

// budget is the number of bytes by which a result may still grow.
type budget int

func (b *budget) spend(value ref.Val) error {
	text, _ := value.(types.String)
	if *b -= budget(len(text) + len(`,"`)); *b < 0 {
		return problem.New(reasonFailed, "the expression yields more than %d MiB", maxResultBytes>>20).WithHint("select less")
	}
	return nil
}

// toJSON does not use CEL's conversion, which goes through float64 and rounds large integers.
func toJSON(value ref.Val) (any, error) {
	return new(budget(maxResultBytes)).convert(value)
}

func (b *budget) convert(value ref.Val) (any, error) {
	if err := b.spend(value); err != nil {
		return nil, err
	}
	switch v := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.String:
		return v.Value(), nil
	case types.Uint:
		if v > math.MaxInt64 {
			return nil, wrongType("an integer of more than 63 bits", Any)
		}
		return int64(v), nil
	case types.Double:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return nil, wrongType("a number that is not finite", Any)
		}
		return float64(v), nil
	case types.Bytes:
		return b.convert(types.String(base64.StdEncoding.EncodeToString(v)))
	case types.Timestamp, types.Duration:
		return b.convert(v.ConvertToType(types.StringType))
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return b.convert(v.GetValue())
	case traits.Lister:
		return b.convertList(v)
	case traits.Mapper:
		return b.convertMap(v)
	}
	return nil, wrongType(value.Type().TypeName(), Any)
}

func (b *budget) convertList(list traits.Lister) (any, error) {
	result := []any{}
	for items := list.Iterator(); items.HasNext() == types.True; {
		item, err := b.convert(items.Next())
		if err != nil {
			return nil, err
		}
		result = append(result, item)
	}
	return result, nil
}

func (b *budget) convertMap(fields traits.Mapper) (any, error) {
	result := map[string]any{}
	for keys := fields.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		name, ok := key.(types.String)
		if !ok {
			return nil, wrongType("a map keyed by "+key.Type().TypeName(), Any)
		}
		if err := b.spend(name); err != nil {
			return nil, err
		}
		field, err := b.convert(fields.Get(key))
		if err != nil {
			return nil, err
		}
		result[string(name)] = field
	}
	return result, nil
}
