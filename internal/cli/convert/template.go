package convert

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"
)

// scope says what the variables of a Go template mean where it is used, and notes what it needed.
type scope struct {
	// object is the variable that CEL calls object.
	object string
	// terms are other variables, and aliases those that stand for a field of object.
	terms   map[string]term
	aliases map[string]path
	// lenient makes a missing field empty.
	lenient bool

	reads  []path
	hashed bool
}

func newScope(object string) *scope {
	return &scope{object: object, terms: map[string]term{"ClusterName": celf("workspace.name"), "ClusterPath": celf("workspace.path")}}
}

// template translates a Go template, whose result the agent trims.
func (s *scope) template(text string) (term, error) {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(strings.TrimSpace(text), "", "", map[string]*parse.Tree{}); err != nil {
		return term{}, err
	}
	result, err := s.list(tree.Root)
	switch {
	case result.isConstant():
		result.text = strings.TrimSpace(result.text)
	case strings.Contains(strings.TrimSpace(text), "\n"):
		result = result.call("trim()")
	}
	return result, err
}

func untranslatable(node parse.Node) error {
	return fmt.Errorf("%.60q has no translation; write it in CEL", node.String())
}

func (s *scope) list(list *parse.ListNode) (term, error) {
	if list == nil {
		return constant(""), nil
	}
	terms, err := s.values(list.Nodes)
	return concat(terms...), err
}

func (s *scope) values(nodes []parse.Node) ([]term, error) {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		var err error
		if terms[i], err = s.value(node); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func (s *scope) value(node parse.Node) (term, error) {
	switch node := node.(type) {
	case *parse.TextNode:
		return constant(string(node.Text)), nil
	case *parse.StringNode:
		return constant(node.Text), nil
	case *parse.NumberNode:
		return constant(node.Text), nil
	case *parse.FieldNode:
		return s.field(node.Ident)
	case *parse.ActionNode:
		return s.value(node.Pipe)
	case *parse.IfNode:
		return s.choice(node)
	case *parse.PipeNode:
		switch name, args := unpipe(node); {
		case name != "":
			return s.function(name, args)
		case len(args) == 1:
			return s.value(args[0])
		}
	}
	return term{}, untranslatable(node)
}

// unpipe returns a pipeline's last function, and its arguments with the rest of the pipeline last.
// A pipeline that is only a value has no function, and one that declares a variable has nothing.
func unpipe(pipe *parse.PipeNode) (function string, args []parse.Node) {
	if len(pipe.Decl) > 0 {
		return "", nil
	}
	last := len(pipe.Cmds) - 1
	args = slices.Clone(pipe.Cmds[last].Args)
	if last > 0 {
		args = append(args, &parse.PipeNode{NodeType: parse.NodePipe, Cmds: pipe.Cmds[:last]})
	}
	if name, ok := args[0].(*parse.IdentifierNode); ok {
		return name.Ident, args[1:]
	}
	return "", args
}

func (s *scope) field(names []string) (term, error) {
	name := strings.TrimSuffix(strings.Join(names, "."), ".String") // some variables have that method
	if known, ok := s.terms[name]; ok {
		return known, nil
	}
	field := s.aliases[name]
	if names[0] == s.object {
		field = names[1:]
	}
	if len(field) == 0 {
		return term{}, fmt.Errorf(".%s has no counterpart here; write it in CEL, with object for .%s", name, s.object)
	}
	s.reads = append(s.reads, field)
	return field.text(s.lenient), nil
}

// leniently translates a value that the template expects may be missing.
func (s *scope) leniently(node parse.Node) (term, error) {
	defer func(was bool) { s.lenient = was }(s.lenient)
	s.lenient = true
	return s.value(node)
}

// choice translates an if that compares two values. Comparing .Side leaves only one branch.
func (s *scope) choice(node *parse.IfNode) (term, error) {
	test, args := unpipe(node.Pipe)
	if test != "eq" && test != "ne" || len(args) != 2 {
		return term{}, fmt.Errorf("the condition %w", untranslatable(node.Pipe))
	}
	var operands [2]term
	for i, arg := range args {
		var err error
		if operands[i], err = s.leniently(arg); err != nil {
			return term{}, err
		}
	}
	equal, unequal := node.List, node.ElseList
	if test == "ne" {
		equal, unequal = unequal, equal
	}
	switch {
	case operands[0] == operands[1]:
		return s.list(equal)
	case operands[0].isConstant() && operands[1].isConstant():
		return s.list(unequal)
	}
	then, err := s.list(equal)
	if err != nil {
		return term{}, err
	}
	otherwise, err := s.list(unequal)
	return celf("(%s == %s ? %s : %s)", operands[0], operands[1], then, otherwise), err
}
