package manifest

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// nodeBytes is what a node counts for beside its text.
const nodeBytes = 32

// builder turns the nodes of one file into what an unstructured object holds. The library's own
// decoding takes quadratic time on a large map, yields types that JSON lacks, and quotes values.
type builder struct {
	// aliasBytes is how much the aliases have stood for so far.
	aliasBytes int
}

func (b *builder) build(node *yaml.Node, depth int, aliased bool) (any, error) {
	if depth > maxDepth {
		return nil, tooDeep(node.Line)
	}
	if err := b.charge(node, aliased); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return b.build(node.Alias, depth+1, true)
	case yaml.MappingNode:
		return b.mapping(node, depth, aliased)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = b.build(item, depth+1, aliased); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return scalar(node)
	}
}

func (b *builder) charge(node *yaml.Node, aliased bool) error {
	if aliased {
		b.aliasBytes += nodeBytes + len(node.Value)
	}
	if b.aliasBytes > maxBytes {
		return faultAt(node.Line, "the aliases expand to more than %d MiB; use fewer, or split the file", maxBytes>>20)
	}
	return nil
}

func (b *builder) mapping(node *yaml.Node, depth int, aliased bool) (any, error) {
	fields, lines := map[string]any{}, map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, line := node.Content[i], node.Content[i].Line
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if err := b.charge(key, aliased || key != node.Content[i]); err != nil {
			return nil, err
		}
		if err := checkKey(key, line, lines); err != nil {
			return nil, err
		}
		value, err := b.build(node.Content[i+1], depth+1, aliased)
		if err != nil {
			return nil, err
		}
		if key.Tag != "!!merge" {
			fields[key.Value], lines[key.Value] = value, line
		} else if !merge(fields, value) {
			return nil, faultAt(line, "<< takes a map or a list of maps; give it the alias of one")
		}
	}
	return fields, nil
}

// checkKey is given the lines of the keys before it.
func checkKey(key *yaml.Node, line int, lines map[string]int) error {
	first, _ := utf8.DecodeRuneInString(key.Value)
	switch earlier, seen := lines[key.Value]; {
	case key.Kind != yaml.ScalarNode:
		return faultAt(line, "a key is a map or a list; put a value that starts with {{ in quotes, or fill in the template first")
	case key.Style == 0 && unicode.In(first, unicode.Zs, unicode.Cf):
		return faultAt(line, "the line is indented with the invisible character %U; indent it with plain spaces", first)
	case seen && (key.Value == "apiVersion" || key.Value == "kind"):
		return faultAt(line, "the key %q is already on line %d; put --- between two objects, or remove one of the keys", key.Value, earlier)
	case seen:
		return faultAt(line, "the key %.80q is already on line %d; remove one, or check the indentation and the - of a list's item", key.Value, earlier)
	}
	return nil
}

// merge adds the keys that fields lacks, and reports whether from was fit for that.
func merge(fields map[string]any, from any) bool {
	sources, ok := from.([]any)
	if !ok {
		sources = []any{from}
	}
	for _, source := range sources {
		source, ok := source.(map[string]any)
		if !ok {
			return false
		}
		for key, value := range source {
			if _, ok := fields[key]; !ok {
				fields[key] = value
			}
		}
	}
	return true
}

// oldBools are the booleans of YAML 1.1, which kubectl reads and the library does not.
var oldBools = func() map[string]bool {
	bools := map[string]bool{}
	for word, value := range map[string]bool{"Y": true, "Yes": true, "On": true, "N": false, "No": false, "Off": false} {
		bools[word], bools[strings.ToLower(word)], bools[strings.ToUpper(word)] = value, value, value
	}
	return bools
}()

// scalar yields what a server would get from kubectl.
func scalar(node *yaml.Node) (any, error) {
	if value, ok := oldBools[node.Value]; ok && node.Style == 0 {
		return value, nil
	}
	if tag := node.ShortTag(); tag == "!!str" || tag == "!!timestamp" {
		return node.Value, nil
	}
	var value any
	if node.Decode(&value) != nil {
		return nil, faultAt(node.Line, "the value does not fit its tag; remove the tag")
	}
	switch value := value.(type) {
	case int:
		return int64(value), nil
	case uint64:
		return float64(value), nil
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, faultAt(node.Line, "JSON has no such number; put it in quotes")
		}
		if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return int64(value), nil
		}
	}
	return value, nil
}
