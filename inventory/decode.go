package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	conflictMarker = regexp.MustCompile(`(?m)^<{7} `)
	unknownAnchor  = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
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
	fields, err := NewConverter(MaxFileSize).mapping(root, 0)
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
