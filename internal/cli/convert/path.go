package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// path leads to a field. A number is an index in a list.
type path []string

// each stands for all items of a list.
const each = "#"

var (
	pathKey    = regexp.MustCompile(`^(#|(?:\\.|[^\\.*?|#@!\[\]{}])+)(?:\.|$)`)
	escaped    = regexp.MustCompile(`\\(.)`)
	number     = regexp.MustCompile(`^(0|[1-9]\d{0,8})$`)
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	keywords   = []string{"true", "false", "null", "in"}
)

// parsePath reads the plain part of GJSON's syntax, in which the agent's paths are written.
func parsePath(text string) (path, error) {
	var p path
	for rest := text; rest != "" || p == nil; {
		match := pathKey.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("the path %q is more than keys and indexes between dots; write it in CEL", text)
		}
		p, rest = append(p, escaped.ReplaceAllString(match[1], "$1")), rest[len(match[0]):]
	}
	return p, nil
}

// required is CEL for the field below root, which fails if it is missing.
func (p path) required(root string) string { return p.cel(root, "") }

// optional is CEL for the field as an optional value.
func (p path) optional(root string) string { return p.cel(root, "?") }

func (p path) cel(root, mark string) string {
	var out strings.Builder
	out.WriteString(root)
	for _, key := range p {
		switch {
		case number.MatchString(key):
			fmt.Fprintf(&out, "[%s%s]", mark, key)
		case identifier.MatchString(key) && !slices.Contains(keywords, key):
			fmt.Fprintf(&out, ".%s%s", mark, key)
		default:
			fmt.Fprintf(&out, "[%s%s]", mark, constant(key))
		}
	}
	return out.String()
}

// text is the object's field as a template prints it. One that is missing is an error, or else empty.
func (p path) text(mayBeMissing bool) term {
	value := p.required("object")
	if mayBeMissing {
		value = p.optional("object") + ".orValue('')"
	}
	if len(p) > 1 && p[0] == "metadata" && p[1] != "generation" {
		return term{cel: value}
	}
	return celf("string(%s)", value)
}

var escapePointer = strings.NewReplacer("~", "~0", "/", "~1")

// pointer is the path as a JSON pointer. The agent appends to a list at index -1.
func (p path) pointer() string {
	var out strings.Builder
	for _, key := range p {
		if key == "-1" {
			key = "-"
		}
		out.WriteString("/" + escapePointer.Replace(key))
	}
	return out.String()
}

// overlaps reports whether one path lies within the other.
func (p path) overlaps(other path) bool {
	n := min(len(p), len(other))
	return slices.Equal(p[:n], other[:n])
}
