package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// loadSchema fills kustomize's global schema, which is read without a lock. Nothing writes to it
// afterwards, so filters may then run side by side.
var loadSchema = sync.OnceValue(openapi.Schema)

// filter runs kustomize's filters on a copy of obj.
func filter(obj *unstructured.Unstructured, filters ...kio.Filter) (*unstructured.Unstructured, error) {
	loadSchema()
	nodes := []*yaml.RNode{yaml.NewRNode(toNode(obj.Object))}
	for _, f := range filters {
		var err error
		if nodes, err = f.Filter(nodes); err != nil {
			return nil, err
		}
		if len(nodes) == 0 {
			return nil, errDeleted
		}
	}
	value, err := fromNode(nodes[0].YNode())
	if err != nil {
		return nil, err
	}
	fields, _ := value.(map[string]any)
	return &unstructured.Unstructured{Object: fields}, nil
}

// emptyKey stands in for the key "", which kyaml cannot merge. No JSON text holds this byte.
const emptyKey = "\xff"

// toNode builds the tree directly. kyaml's own conversions go through YAML text, which is slow,
// and where a string such as "yes" or a large integer can come back as something else.
func toNode(value any) *yaml.Node {
	switch v := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode, Tag: yaml.NodeTagMap}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			node.Content = append(node.Content, toNode(cmp.Or(key, emptyKey)), toNode(v[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Tag: yaml.NodeTagSeq}
		for _, item := range v {
			node.Content = append(node.Content, toNode(item))
		}
		return node
	case string:
		// kyaml parses every string without quotes to see whether it needs them.
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: v, Style: yaml.DoubleQuotedStyle}
	case int64:
		return scalar(yaml.NodeTagInt, strconv.FormatInt(v, 10))
	case float64:
		return scalar(yaml.NodeTagFloat, strconv.FormatFloat(v, 'g', -1, 64))
	case bool:
		return scalar(yaml.NodeTagBool, strconv.FormatBool(v))
	case nil:
		return scalar(yaml.NodeTagNull, "null")
	}
	panic(fmt.Sprintf("an unstructured object cannot hold a %T", value))
}

func scalar(tag, text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}
}

func fromNode(node *yaml.Node) (_ any, err error) {
	switch {
	case node.Kind == yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		for pair := range slices.Chunk(node.Content, 2) {
			if fields[strings.TrimPrefix(pair[0].Value, emptyKey)], err = fromNode(pair[1]); err != nil {
				return nil, err
			}
		}
		return fields, nil
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			if items[i], err = fromNode(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case node.Tag == yaml.NodeTagInt:
		return strconv.ParseInt(node.Value, 10, 64)
	case node.Tag == yaml.NodeTagFloat:
		return strconv.ParseFloat(node.Value, 64)
	case node.Tag == yaml.NodeTagBool:
		return strconv.ParseBool(node.Value)
	case node.Tag == yaml.NodeTagNull:
		return nil, nil
	}
	return node.Value, nil
}
