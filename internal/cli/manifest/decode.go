package manifest

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

const (
	// maxBytes bounds one file, and also what its aliases stand for.
	maxBytes = 16 << 20
	// maxDepth is several times that of the deepest CRDs.
	maxDepth = 200
)

// faultAt tells of something wrong at a line, in words that end in a hint. The file's name goes before it.
func faultAt(line int, format string, args ...any) error {
	return fmt.Errorf("%d: %s", line, fmt.Sprintf(format, args...))
}

func tooDeep(line int) error {
	return faultAt(line, "this is nested more than %d deep; look for unclosed brackets", maxDepth)
}

// Decode returns the objects in one file, with the items of a List in its place.
func Decode(name string, r io.Reader) ([]Object, error) {
	data, err := readAll(name, r)
	if err != nil {
		return nil, err
	}
	f := file{name: name}
	text, err := toText(data)
	if err == nil {
		err = eachDocument(text, func(value any, node *yaml.Node) error { return f.add(value, node, nil) })
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	return f.objects, nil
}

func readAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB; split it into several files", name, maxBytes>>20)
	}
	return data, nil
}

// file collects the objects of one file.
type file struct {
	name    string
	objects []Object
}

func eachDocument(text string, visit func(value any, node *yaml.Node) error) error {
	documents, err := parseJSON(text)
	if errors.Is(err, errNotJSON) {
		documents, err = parseYAML(text)
	}
	if err != nil {
		return err
	}
	converter := inventory.NewConverter(maxBytes)
	for _, document := range documents {
		value, err := converter.Value(document)
		if at, ok := errors.AsType[inventory.NodeError](err); ok {
			return faultAt(at.Line, "%s", at.Message)
		} else if err != nil {
			return err
		}
		if err := visit(value, document); err != nil {
			return err
		}
	}
	return nil
}

// add takes the objects in a document, or in an item of list. node only says where value is.
func (f *file) add(value any, node *yaml.Node, list *unstructured.Unstructured) error {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		for i, item := range value {
			at := node
			if node.Kind == yaml.SequenceNode {
				at = node.Content[i]
			}
			if err := f.add(item, at, list); err != nil {
				return err
			}
		}
		return nil
	case map[string]any:
		return f.addObject(&unstructured.Unstructured{Object: value}, node, list)
	}
	return faultAt(node.Line, "this is no Kubernetes object; remove it, or make it a comment with #")
}

func (f *file) addObject(obj *unstructured.Unstructured, node *yaml.Node, list *unstructured.Unstructured) error {
	if list != nil && obj.GetKind() == "" && obj.GetAPIVersion() == "" { // as a server lists built-in kinds
		obj.SetAPIVersion(list.GetAPIVersion())
		obj.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
	}
	if obj.GetKind() == "" || obj.GetAPIVersion() == "" {
		return faultAt(node.Line, "the object lacks a kind or an apiVersion; add them, and check the indentation and the --- before it")
	}
	if items, ok := obj.Object["items"]; ok && strings.HasSuffix(obj.GetKind(), "List") {
		return f.add(items, field(node, "items"), obj)
	}
	f.objects = append(f.objects, Object{Unstructured: obj, File: f.name, Line: node.Line, node: node})
	return nil
}

// field returns where a key's value is written, or else node.
func field(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return node
}
