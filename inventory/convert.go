package inventory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 200
	// nodeCost is about how many bytes a decoded value takes besides its text.
	nodeCost = 32
)

// booleans are those of YAML 1.1, by which kubectl reads a manifest.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// NodeError says what is wrong at a line of YAML, and what to do. It quotes neither a key nor a value.
type NodeError struct {
	Line    int
	Message string
}

func (e NodeError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func errorAt(node *yaml.Node, format string, args ...any) error {
	return NodeError{node.Line, fmt.Sprintf(format, args...)}
}

// Converter turns the YAML nodes of one file into the values of an unstructured object. The library's
// decoding quotes values in its errors, makes times of dates, and takes "yes" for a string where kubectl does not.
type Converter struct {
	// alias is the outermost one that is being expanded, and expanded the size of all expansions.
	alias           *yaml.Node
	expanded, limit int
}

// NewConverter returns one whose aliases may together stand for so many bytes.
func NewConverter(aliasBytes int) *Converter { return &Converter{limit: aliasBytes} }

// Value returns what a server would get from kubectl for a node. Its error is a [NodeError].
func (c *Converter) Value(node *yaml.Node) (any, error) { return c.value(node, 0) }

func (c *Converter) value(node *yaml.Node, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errorAt(node, "values are nested more than %d deep; flatten them", maxDepth)
	}
	if c.alias != nil {
		if err := c.charge(c.alias, nodeCost+len(node.Value)); err != nil {
			return nil, err
		}
	}
	switch node.Kind {
	case yaml.MappingNode:
		return c.mapping(node, depth)
	case yaml.SequenceNode:
		return c.sequence(node, depth)
	case yaml.AliasNode:
		if c.alias == nil {
			c.alias = node
			defer func() { c.alias = nil }()
		}
		return c.value(node.Alias, depth)
	}
	return scalar(node)
}

func (c *Converter) sequence(node *yaml.Node, depth int) (items []any, err error) {
	items = make([]any, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = c.value(item, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (c *Converter) mapping(node *yaml.Node, depth int) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	var merge *yaml.Node
	var merged any
	for pair := range slices.Chunk(node.Content, 2) {
		key, err := c.key(pair[0])
		if err != nil {
			return nil, err
		}
		value, err := c.value(pair[1], depth+1)
		_, repeated := fields[key.Value]
		switch merges := key.ShortTag() == "!!merge"; {
		case err != nil:
			return nil, err
		case merges && merge == nil:
			merge, merged = key, value
		case repeated && (key.Value == "apiVersion" || key.Value == "kind"):
			return nil, errorAt(pair[0], "the key is there twice; remove one, or put --- between two objects")
		case merges, repeated:
			return nil, errorAt(pair[0], "the key is there twice; remove one, or check the indentation and the - of a list's item")
		default:
			fields[key.Value] = value
		}
	}
	if merge != nil && !mergeInto(fields, merged) {
		return nil, errorAt(merge, "<< takes a mapping or a list of mappings; quote it if it is an ordinary key")
	}
	return fields, nil
}

// key returns the scalar that a key is, or is an alias of.
func (c *Converter) key(node *yaml.Node) (*yaml.Node, error) {
	key := cmp.Or(node.Alias, node)
	switch first, _ := utf8.DecodeRuneInString(key.Value); {
	case key.Kind != yaml.ScalarNode:
		return nil, errorAt(node, "a key is not text; quote what begins with {, [ or *, or fill in the template first")
	case key.Style == 0 && unicode.In(first, unicode.Zs, unicode.Cf):
		return nil, errorAt(node, "the line is indented with the invisible character %U; indent it with plain spaces", first)
	case c.alias == nil && key == node:
		return key, nil
	}
	return key, c.charge(cmp.Or(c.alias, node), len(key.Value))
}

func (c *Converter) charge(alias *yaml.Node, bytes int) error {
	if c.expanded += bytes; c.expanded > c.limit {
		return errorAt(alias, "aliases expand to more than %d MiB; write the values out", c.limit>>20)
	}
	return nil
}

// mergeInto adds the keys that fields lacks, and reports whether from had the shape for that.
func mergeInto(fields map[string]any, from any) bool {
	list, isList := from.([]any)
	if !isList {
		list = []any{from}
	}
	for _, item := range list {
		defaults, ok := item.(map[string]any)
		if !ok {
			return false
		}
		for key, value := range defaults {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
	}
	return true
}

func scalar(node *yaml.Node) (any, error) {
	switch node.ShortTag() {
	case "!!str", "!!timestamp", "!!merge":
		if value, ok := booleans[node.Value]; ok && node.Style == 0 {
			return value, nil
		}
		return node.Value, nil
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
		var value any
		err := node.Decode(&value)
		if number, _ := value.(float64); err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, errorAt(node, "JSON has no such value; quote it")
		}
		return jsonNumber(value), nil
	}
	return nil, errorAt(node, "tags are not supported; quote a value that begins with !")
}

// jsonNumber gives a number the type that it has after a trip through JSON. A negative zero keeps its sign, and so its digest.
func jsonNumber(value any) any {
	switch n := value.(type) {
	case int:
		return int64(n)
	case uint64:
		return float64(n)
	case float64:
		if n == math.Trunc(n) && math.Abs(n) < 1<<53 && (n != 0 || !math.Signbit(n)) {
			return int64(n)
		}
	}
	return value
}
