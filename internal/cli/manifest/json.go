package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errNotJSON = errors.New("not JSON")

// parseJSON reads a stream of JSON values. The YAML parser would refuse some of JSON's escapes,
// and values that follow one another without ---.
func parseJSON(text string) ([]*yaml.Node, error) {
	p := jsonParser{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	var documents []*yaml.Node
	for p.More() {
		document, err := p.value(0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	if strings.TrimSpace(text[p.offset:]) != "" {
		return nil, errNotJSON
	}
	return documents, nil
}

// jsonParser makes the nodes that the YAML parser would, so that both get the same checks.
type jsonParser struct {
	*json.Decoder
	text         string
	offset, line int
}

func (p *jsonParser) next() (json.Token, error) {
	token, err := p.Token()
	if err != nil {
		return nil, errNotJSON
	}
	end := int(p.InputOffset())
	p.line += strings.Count(p.text[p.offset:end], "\n")
	p.offset = end
	return token, nil
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, tooDeep(p.line)
	}
	token, err := p.next()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.More() {
			child, err := p.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = p.next()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}
