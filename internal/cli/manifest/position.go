package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// At returns "file:line" for a field such as spec.ports[0].name, or for as much of that path as is
// written. The path may be the start of a message.
func (o Object) At(path string) string {
	line, rest := locate(o.node, o.Line, path)
	file := o.File
	for _, origin := range o.origins {
		if at, left := locate(origin.node, origin.Line, path); len(left) < len(rest) {
			file, line, rest = origin.File, at, left
		}
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// locate follows path from a node on a line, and returns where it ends and what is left of the path.
func locate(node *yaml.Node, line int, path string) (int, string) {
	switch {
	case node == nil || path == "":
		return line, path
	case node.Kind == yaml.AliasNode:
		return locate(node.Alias, line, path)
	case node.Kind == yaml.SequenceNode:
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(node.Content) {
			return locate(node.Content[i], node.Content[i].Line, rest)
		}
		return line, path
	}
	best, left := line, path
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		at, rest := line, path
		if key.Tag == "!!merge" {
			at, rest = locate(value, line, path)
		} else if after, ok := strings.CutPrefix(strings.TrimPrefix(path, "."), key.Value); ok && (after == "" || strings.ContainsAny(after[:1], ".[: ")) {
			at, rest = locate(value, key.Line, after) // a key may have dots itself, so each that fits is tried
		}
		if len(rest) < len(left) {
			best, left = at, rest
		}
	}
	return best, left
}
