package expr

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	kubecel "k8s.io/apiserver/pkg/cel"
)

// cost is in the API server's units: one is a step, an item, or ten bytes of text.
type cost int64

const (
	// costLimit bounds one evaluation, as the API server bounds one validation rule.
	costLimit cost = celconfig.PerCallLimit
	// unaffordable is where counting may stop.
	unaffordable = costLimit + 1

	bytesPerUnit = 10
	// comparedPerUnit is for bytes that are only compared or counted, which is faster and allocates nothing.
	comparedPerUnit = 100
	// nodesPerUnit is for the body of a loop, whose calls pay for themselves.
	nodesPerUnit = 8

	listCost cost = 10
	mapCost  cost = 30
)

// text is empty for a value of any other type, on which the call is about to fail.
func text(value ref.Val) string {
	s, _ := value.(types.String)
	return string(s)
}

// length counts the bytes of a value that is, or was parsed from, a text.
func length(value ref.Val) cost {
	switch v := value.(type) {
	case types.String:
		return cost(len(v))
	case types.Bytes:
		return cost(len(v))
	case kubecel.URL:
		return cost(len(v.URL.String()))
	case kubecel.Semver:
		return cost(len(v.Version.String()))
	}
	return 0
}

// items counts those of a list or a map.
func items(value ref.Val) cost {
	switch v := value.(type) {
	case traits.Lister:
		return integer(v.Size())
	case traits.Mapper:
		return integer(v.Size())
	}
	return 0
}

func integer(value ref.Val) cost {
	n, _ := value.(types.Int)
	return cost(n)
}

// sum adds up the costs of a list's items, or of a map's keys and values. It stops beyond room: a list
// that names another twice, thirty levels deep, is small in memory and takes for ever to visit.
func sum(value ref.Val, room cost, of func(item ref.Val, room cost) cost) (total cost) {
	if sorted, ok := value.(orderedMap); ok {
		value = sorted.Mapper
	}
	all, ok := value.(traits.Iterable)
	if n := items(value); !ok || n > room {
		return n
	}
	fields, isMap := value.(traits.Mapper)
	for it := all.Iterator(); total <= room && it.HasNext() == types.True; {
		item := it.Next()
		if total += of(item, room-total); isMap {
			total += of(fields.Get(item), room-total)
		}
	}
	return total
}

// weight is the cost of reading all of a value.
func weight(value ref.Val, room cost) cost {
	return 1 + length(held(value))/bytesPerUnit + sum(held(value), room-1, weight)
}

// comparison is the cost of finding out whether two values are equal.
func comparison(a, b ref.Val, room cost) cost {
	a, b = held(a), held(b)
	switch n := items(a); {
	case n > 0 && n == items(b):
		return weight(a, room)
	case a.Type() == types.StringType, a.Type() == types.BytesType:
		return 1 + min(length(a), length(b))/comparedPerUnit
	}
	return 1 + length(a)/bytesPerUnit
}

// held returns what is in an optional, and any other value as it is.
func held(value ref.Val) ref.Val {
	if optional, ok := value.(*types.Optional); ok && optional.HasValue() {
		return held(optional.GetValue())
	}
	return value
}
