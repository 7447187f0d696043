package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 200
	// nodeCost is about how many bytes a decoded value takes besides its text.
	nodeCost = 32
)

var (
	conflictMarker = regexp.MustCompile(`(?m)^<{7} `)
	unknownAnchor  = regexp.MustCompile(`unknown anchor '(.*)' referenced`)

	// booleans are those of YAML 1.1, by which kubectl reads a manifest.
	booleans = map[string]bool{
		"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
		"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
	}
)

// document is the one mapping in a file. Any file may hold a Secret, so no error of decoding quotes it.
type document struct {
	fields map[string]any
	root   *yaml.Node
}

func decode(data []byte) (document, error) {
	if len(data) > MaxFileSize {
		return document{}, fmt.Errorf("the file is larger than %d MiB; make it smaller", MaxFileSize>>20)
	}
	// An editor that drops the last line break should not change a block that ends the file.
	if !bytes.HasSuffix(data, []byte("\n")) && utf8.Valid(data) {
		data = append(slices.Clip(data), '\n')
	}
	root, err := onlyNode(data)
	if err != nil {
		return document{}, err
	}
	if root.Kind != yaml.MappingNode {
		return document{}, errorAt(root, "expected keys with values, as in \"kind: Service\"; restore the file or delete it")
	}
	fields, err := new(decoder).mapping(root, 0)
	return document{fields: fields, root: root}, err
}

func onlyNode(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var next yaml.Node
		switch err := stream.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty; restore it or delete it")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(data, err)
		case next.Content[0].ShortTag() == "!!null" && next.Content[0].Value == "":
			// A stray "---".
		case root != nil:
			return nil, errorAt(&next, "a second document begins; give each object its own file")
		default:
			root = next.Content[0]
		}
	}
}

func syntaxError(data []byte, err error) error {
	lineOf := func(offset int) int { return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n")) }
	if at := conflictMarker.FindIndex(data); at != nil {
		return fmt.Errorf("line %d: a merge conflict is unresolved; keep one side and remove the markers", lineOf(at[0]))
	}
	// This is the parser's only message that quotes its input.
	if name := unknownAnchor.FindStringSubmatch(err.Error()); name != nil {
		return fmt.Errorf("line %d: an alias has no anchor; quote a value that begins with *", lineOf(bytes.Index(data, []byte("*"+name[1]))))
	}
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(cause, "UTF-8") {
		return fmt.Errorf("%s; save the file as UTF-8", cause)
	}
	return fmt.Errorf("%s; correct the YAML, and indent with spaces", cause)
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

// locate adds the line of the field that err is about, or of as much of its path as there is.
func (d document) locate(err *fieldError) error {
	at, parent := d.root, d.root
	for _, name := range err.path {
		for i := 0; parent.Kind == yaml.MappingNode && i < len(parent.Content); i += 2 {
			if parent.Content[i].Value == name {
				at, parent = parent.Content[i], parent.Content[i+1]
				break
			}
		}
	}
	return errorAt(at, "%v", err)
}

// decoder turns nodes into the values of JSON. The library's own quotes values in its errors, makes
// times of dates, and takes "yes" for a string where kubectl does not.
type decoder struct {
	// alias is the outermost one that is being expanded, and expanded the size of all expansions.
	alias    *yaml.Node
	expanded int
}

func (d *decoder) value(node *yaml.Node, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errorAt(node, "values are nested more than %d deep; flatten them", maxDepth)
	}
	if d.alias != nil {
		if d.expanded += nodeCost + len(node.Value); d.expanded > MaxFileSize {
			return nil, errorAt(d.alias, "aliases expand to more than %d MiB; write the values out", MaxFileSize>>20)
		}
	}
	switch node.Kind {
	case yaml.MappingNode:
		return d.mapping(node, depth)
	case yaml.SequenceNode:
		return d.sequence(node, depth)
	case yaml.AliasNode:
		if d.alias == nil {
			d.alias = node
			defer func() { d.alias = nil }()
		}
		return d.value(node.Alias, depth)
	}
	return scalar(node)
}

func (d *decoder) sequence(node *yaml.Node, depth int) (items []any, err error) {
	items = make([]any, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = d.value(item, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (d *decoder) mapping(node *yaml.Node, depth int) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	var merge *yaml.Node
	var merged any
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(key, "a key is not text; quote what begins with {, [ or *")
		}
		if d.alias != nil {
			d.expanded += len(key.Value)
		}
		value, err := d.value(pair[1], depth+1)
		_, repeated := fields[key.Value]
		switch merges := key.ShortTag() == "!!merge"; {
		case err != nil:
			return nil, err
		case merges && merge == nil:
			merge, merged = key, value
		case merges, repeated:
			return nil, errorAt(key, "the key is there twice; remove one")
		default:
			fields[key.Value] = value
		}
	}
	if merge != nil && !mergeInto(fields, merged) {
		return nil, errorAt(merge, "<< takes a mapping or a list of mappings; quote it if it is an ordinary key")
	}
	return fields, nil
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
	case "!!null", "!!bool", "!!int", "!!float":
		var value any
		err := node.Decode(&value)
		if number, _ := value.(float64); err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, errorAt(node, "JSON has no such value; quote it")
		}
		return value, nil
	}
	return nil, errorAt(node, "tags are not supported; quote a value that begins with !")
}
