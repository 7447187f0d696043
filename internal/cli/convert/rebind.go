package convert

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

// loops are the macros whose first argument declares a variable.
var loops = []string{"all", "exists", "exists_one", "filter", "map"}

// rebind rewrites a mutation's CEL, which has self, value and other, to use object.
func (c *change) rebind(expression string) error {
	p, err := parser.NewParser() // without macros, so that the tree prints as it was written
	if err != nil {
		return err
	}
	tree, issues := p.Parse(common.NewTextSource(expression))
	if found := issues.GetErrors(); len(found) > 0 {
		return fmt.Errorf("it is not CEL: %s", found[0].Message)
	}
	root := ast.NavigateAST(tree)
	for _, ident := range ast.MatchDescendants(root, ast.KindMatcher(ast.IdentKind)) {
		name, replacement := ident.AsIdent(), "object"
		switch {
		case name == "object", (name == "self" || name == "value") && declares(ident):
			return fmt.Errorf("it has a variable of its own called %s; rename that", name)
		case name == "other":
			return errors.New("other is the copy, which a transform does not see; write it in CEL, with object for self")
		case name == "self":
			c.reads = append(c.reads, selected(ident))
		case name == "value" && len(ast.MatchDescendants(root, isDouble)) > 0:
			return errors.New("value was a double for every number, and would now be an int for a whole one; write it in CEL, with double()")
		case name == "value":
			c.reads, replacement = append(c.reads, c.path), c.path.optional("object")+".orValue(null)"
		default:
			continue
		}
		ident.SetKindCase(ast.NewExprFactory().NewIdent(ident.ID(), replacement)) // a name is printed verbatim
	}
	c.value, err = parser.Unparse(tree.Expr(), tree.SourceInfo(), parser.WrapOnOperators())
	return err
}

func declares(ident ast.NavigableExpr) bool {
	parent, ok := ident.Parent()
	if !ok || parent.Kind() != ast.CallKind {
		return false
	}
	call := parent.AsCall()
	return slices.Contains(loops, call.FunctionName()) && len(call.Args()) > 1 && call.Args()[0].ID() == ident.ID()
}

// selected returns the fields that follow a variable, as spec.size follows self.
func selected(ident ast.NavigableExpr) path {
	var p path
	for parent, ok := ident.Parent(); ok && parent.Kind() == ast.SelectKind; parent, ok = parent.Parent() {
		p = append(p, parent.AsSelect().FieldName())
	}
	return p
}

func isDouble(e ast.NavigableExpr) bool {
	return e.Kind() == ast.LiteralKind && e.AsLiteral().Type() == types.DoubleType
}
