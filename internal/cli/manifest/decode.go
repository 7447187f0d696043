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
	// maxAliasBytes bounds what the aliases of one file stand for.
	maxAliasBytes = 16 << 20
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
func Decode(name string, from io.Reader) ([]Object, error) {
	var objects []Object
	if err := new(Reader).decode(name, from, appendTo(&objects)); err != nil {
		return nil, err
	}
	return objects, nil
}

func (r *Reader) decode(name string, from io.Reader, visit func(Object) error) error {
	data, err := r.readAll(name, from)
	if err != nil {
		return err
	}
	var refusal error // it has its position already
	text, err := toText(data)
	if err == nil {
		err = eachDocument(text, func(value any, node *yaml.Node) error {
			f := file{name: name}
			if err := f.add(value, node, nil); err != nil {
				return err
			}
			for i := 0; i < len(f.objects) && refusal == nil; i++ {
				if refusal = r.count(f.objects[i]); refusal == nil {
					refusal = visit(f.objects[i])
				}
			}
			return refusal
		})
	}
	if err != nil && refusal == nil {
		return fmt.Errorf("%s:%w", name, err)
	}
	return refusal
}

// file collects the objects of one file.
type file struct {
	name    string
	objects []Object
}

func eachDocument(text string, visit func(value any, node *yaml.Node) error) error {
	converter := inventory.NewConverter(maxAliasBytes)
	convert := func(document *yaml.Node) error {
		value, err := converter.Value(document)
		if at, ok := errors.AsType[inventory.NodeError](err); ok {
			return faultAt(at.Line, "%s", at.Message)
		} else if err != nil {
			return err
		}
		return visit(value, document)
	}
	documents, err := parseJSON(text)
	if errors.Is(err, errNotJSON) {
		return parseYAML(text, convert)
	}
	for i := 0; i < len(documents) && err == nil; i++ {
		err = convert(documents[i])
	}
	return err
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
