package expr

import (
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// price bounds the time and the memory of a call that has yet to run. A receiver is the first operand.
// The operands may be of any type, and may be errors.
type price func(operands []ref.Val) cost

// priceOf takes a function to be linear in its operands, unless it is known to be cheaper or dearer.
func priceOf(function string, operands []ast.Expr) price {
	switch function {
	case "dyn", "type", "first", "last", "hasValue", "value", "optional.of", "optional.ofNonZeroValue":
		return flat(1)
	case "size":
		return func(o []ref.Val) cost { return 1 + length(o[0])/comparedPerUnit }
	case operators.Equals, operators.NotEquals:
		return func(o []ref.Val) cost { return comparison(o[0], o[1], costLimit) }
	case operators.Add:
		return adding
	case operators.In:
		return func(o []ref.Val) cost { return lookup(o[0], o[1], costLimit) }
	case "cel.@mapInsert":
		return func(o []ref.Val) cost { return 1 + items(o[1])*listCost + length(o[1])/bytesPerUnit }

	case "distinct":
		return func(o []ref.Val) cost { return pairing(o[0], o[0]) }
	case "sets.contains", "sets.intersects":
		return func(o []ref.Val) cost { return pairing(o[0], o[1]) }
	case "sets.equivalent":
		return func(o []ref.Val) cost { return 2 * pairing(o[0], o[1]) }
	case "sort", "@sortByAssociatedKeys":
		return sorting
	case "flatten":
		return flattening
	case "reverse", "optional.unwrap", "unwrapOpt":
		return func(o []ref.Val) cost { return listCost + items(o[0]) }
	case "slice":
		return func(o []ref.Val) cost { return listCost + min(max(integer(o[2])-integer(o[1]), 0), items(o[0])) }
	case "lists.range":
		return func(o []ref.Val) cost { return listCost + min(max(integer(o[0]), 0), unaffordable) }

	case "contains":
		return func(o []ref.Val) cost { return 1 + units(length(o[0]))*units(length(o[1])) }
	case "indexOf", "lastIndexOf":
		return indexing
	case "replace":
		return func(o []ref.Val) cost { return reading(o) + occurrences(o, 3)*length(o[2])/bytesPerUnit }
	case "split":
		return func(o []ref.Val) cost { return reading(o) + occurrences(o, 2) }
	case "join":
		return func(o []ref.Val) cost { return reading(o) + items(o[0])*length(o[len(o)-1])/bytesPerUnit }
	case "strings.quote":
		return func(o []ref.Val) cost { return 2 * reading(o) }
	case "format":
		return formatting
	case "matches", "find", "findAll":
		return searching(operands[1], function == "findAll")

	case "quantity", "isQuantity":
		return quantifying
	case "semver", "isSemver", "getQuery": // every second byte may start a part
		return func(o []ref.Val) cost { return 1 + length(o[0])/2 }
	case "getFullYear", "getMonth", "getDayOfYear", "getDayOfMonth", "getDate", "getDayOfWeek",
		"getHours", "getMinutes", "getSeconds", "getMilliseconds":
		return func(o []ref.Val) cost { return reading(o) + cost(len(o)-1)*zoneCost }
	}
	return reading
}

const (
	// zoneCost is that of loading a time zone, and clauseCost that of formatting a number for a locale.
	zoneCost, clauseCost cost = 100, 50
	// maxPrecision bounds the digits that one clause of format() can ask for.
	maxPrecision = 100
	// maxDigits bounds a quantity as written out, so that all arithmetic on it is cheap.
	maxDigits = 1000
)

func flat(c cost) price { return func([]ref.Val) cost { return c } }

func units(bytes cost) cost { return (bytes + bytesPerUnit - 1) / bytesPerUnit }

func reading(operands []ref.Val) cost {
	total := cost(1)
	for _, operand := range operands {
		total += weight(operand, costLimit) - 1
	}
	return total
}

// adding charges for the items of lists though they are not copied, or doubling one would be free.
func adding(o []ref.Val) cost {
	if _, growing := o[0].(traits.MutableLister); growing { // the result of a loop
		return items(o[1])
	}
	return 1 + items(o[0]) + items(o[1]) + (length(o[0])+length(o[1]))/bytesPerUnit
}

func lookup(value, in ref.Val, room cost) cost {
	if _, isList := in.(traits.Lister); !isList {
		return 1 + length(value)/bytesPerUnit
	}
	return sum(in, room, func(item ref.Val, room cost) cost { return comparison(value, item, room) })
}

// pairing is for comparing each item of one list with each of another.
func pairing(a, b ref.Val) cost {
	if items(a)*items(b) > costLimit {
		return unaffordable
	}
	return listCost + sum(a, costLimit, func(item ref.Val, room cost) cost { return max(lookup(item, b, room), 1) })
}

// sorting takes the keys from the last operand.
func sorting(o []ref.Val) cost {
	keys := o[len(o)-1]
	once := sum(keys, costLimit, func(key ref.Val, _ cost) cost { return 1 + length(key)/comparedPerUnit })
	return listCost + once*cost(bits.Len(uint(items(keys))))
}

// ordering is for the start of a loop, which sorts the keys of a map.
func ordering(o []ref.Val) cost {
	if _, isMap := o[0].(traits.Mapper); !isMap {
		return 0
	}
	return sum(o[0], costLimit, func(part ref.Val, _ cost) cost { return 1 + length(part)/bytesPerUnit/comparedPerUnit })
}

func flattening(o []ref.Val) cost {
	depth := cost(1)
	if len(o) > 1 {
		depth = integer(o[1])
	}
	var copies func(value ref.Val, level, room cost) cost
	copies = func(value ref.Val, level, room cost) cost {
		if _, isList := value.(traits.Lister); !isList || level > depth {
			return level // it is copied once for each list that it leaves
		}
		return 1 + sum(value, room-1, func(item ref.Val, room cost) cost { return copies(item, level+1, room) })
	}
	return listCost + copies(o[0], 0, costLimit)
}

func indexing(o []ref.Val) cost {
	if _, isList := o[0].(traits.Lister); isList {
		return 1 + lookup(o[1], o[0], costLimit)
	}
	return reading(o) + units(length(o[0]))*(length(o[1])/comparedPerUnit)
}

// occurrences counts the second operand in the first, up to the operand at limit if there is one.
func occurrences(o []ref.Val, limit int) cost {
	n := cost(strings.Count(text(o[0]), text(o[1])))
	if len(o) > limit && integer(o[limit]) >= 0 {
		return min(n, integer(o[limit]))
	}
	return n
}

// formatting allows for escapes, and for the hundreds of digits that a number in a list can have.
func formatting(o []ref.Val) cost {
	var printed func(value ref.Val, room cost) cost
	printed = func(value ref.Val, room cost) cost {
		if value.Type() == types.DoubleType {
			return clauseCost
		}
		return 1 + 2*length(value)/bytesPerUnit + sum(value, room-1, printed)
	}
	return reading(o[:1]) + cost(strings.Count(text(o[0]), "%"))*clauseCost + printed(o[1], costLimit)
}

var quantityForm = regexp.MustCompile(`^[-+]?([0-9.]*)(?:[eE][-+]?([0-9]+)|[a-zA-Z]{0,2})$`)

func quantifying(o []ref.Val) cost {
	if parts := quantityForm.FindStringSubmatch(text(o[0])); parts != nil {
		exponent, _ := strconv.Atoi(parts[2]) // the largest int if it is too large, and 0 if there is none
		if exponent > maxDigits-len(parts[1]) {
			return unaffordable
		}
	}
	return reading(o)
}
