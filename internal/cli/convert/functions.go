package convert

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"
)

var (
	hashes = []string{"sha3short", "sha3sum", "shortHash", "sha1sum", "sha256sum"}
	// methods are the functions of one string that CEL has too.
	methods = map[string]string{"lower": "lowerAscii()", "upper": "upperAscii()", "trim": "trim()"}
)

// function translates a call of one of the template functions that names are commonly made with.
func (s *scope) function(name string, nodes []parse.Node) (term, error) {
	switch {
	case name == "index" && len(nodes) > 1:
		return s.index(nodes[0], nodes[1:])
	case name == "default" && len(nodes) == 2:
		return s.orDefault(nodes[1], nodes[0])
	}
	args, err := s.values(nodes)
	if err != nil {
		return term{}, err
	}
	switch n := len(args); {
	case slices.Contains(hashes, name) && n == 1:
		s.hashed = true
		return celf("hash(%s)", args[0]), nil
	case name == "sha3short" && n == 2 && isLength(args[1]):
		s.hashed = true
		return truncate(celf("hash(%s)", args[0]), args[1]), nil
	case name == "trunc" && n == 2 && isLength(args[0]):
		return truncate(args[1], args[0]), nil
	case methods[name] != "" && n == 1:
		return args[0].call("%s", methods[name]), nil
	case name == "len" && n == 1 && !strings.HasPrefix(args[0].cel, "string(object"): // such a field may be a list
		return celf("string(size(%s))", args[0]), nil
	case name == "toString" && n == 1:
		return args[0], nil
	case name == "replace" && n == 3:
		return args[2].call("replace(%s, %s)", args[0], args[1]), nil
	case name == "printf" && n > 0 && args[0].isConstant():
		return printf(args[0].text, args[1:])
	}
	return term{}, fmt.Errorf("this use of the function %s has no translation; write it in CEL", name)
}

// isLength keeps to what a regular expression can count.
func isLength(t term) bool { return t.isConstant() && number.MatchString(t.text) && len(t.text) <= 3 }

// truncate avoids substring, which fails on a value that is shorter.
func truncate(value, length term) term { return value.call("find('(?s)^.{0,%s}')", length.text) }

func (s *scope) index(from parse.Node, keys []parse.Node) (term, error) {
	field, ok := from.(*parse.FieldNode)
	if !ok {
		return term{}, untranslatable(from)
	}
	names := slices.Clone(field.Ident)
	for _, node := range keys {
		key, err := s.value(node)
		if err != nil || !key.isConstant() {
			return term{}, untranslatable(node)
		}
		names = append(names, key.text)
	}
	return s.field(names)
}

func (s *scope) orDefault(node, fallback parse.Node) (term, error) {
	value, err := s.leniently(node)
	if err != nil {
		return term{}, err
	}
	otherwise, err := s.value(fallback)
	return celf("(%[1]s == '' ? %[2]s : %[1]s)", value, otherwise), err
}

func printf(format string, args []term) (term, error) {
	texts := strings.Split(strings.NewReplacer("%v", "%s", "%d", "%s").Replace(format), "%s")
	if len(texts) != len(args)+1 || strings.Count(format, "%") != len(args) {
		return term{}, fmt.Errorf("the format %q has no translation; write it in CEL", format)
	}
	parts := []term{constant(texts[0])}
	for i, arg := range args {
		parts = append(parts, arg, constant(texts[i+1]))
	}
	return concat(parts...), nil
}
