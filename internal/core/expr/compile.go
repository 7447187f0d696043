package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"

	"syncset.dev/syncset/internal/core/problem"
)

// Type is what an expression must yield.
type Type int

// The types of results.
const (
	Bool Type = iota
	String
	// Strings is a string or a list of them.
	Strings
	// Any is whatever JSON can hold.
	Any
)

func (t Type) String() string {
	return [...]string{"a bool", "a string", "a string or a list of strings", "a JSON value"}[t]
}

// admits reports whether an expression of the checked type can yield t. The fields of an object
// have no type until they are read.
func (t Type) admits(checked *cel.Type) bool {
	switch {
	case t == Any, checked.Kind() == cel.DynKind:
		return true
	case t == Bool:
		return checked.Kind() == cel.BoolKind
	case t == Strings && checked.Kind() == cel.ListKind:
		return String.admits(checked.Parameters()[0])
	}
	return checked.Kind() == cel.StringKind
}

// Program is a compiled expression.
type Program struct {
	path    string
	source  string
	program cel.Program
	uses    []Var
	// operands is the number that a meter needs room for.
	operands int
}

// Path returns that of the field which holds the expression.
func (p *Program) Path() string { return p.path }

// Source returns the expression's text.
func (p *Program) Source() string { return p.source }

// Uses reports whether the expression reads a variable.
func (p *Program) Uses(v Var) bool { return slices.Contains(p.uses, v) }

// Compile checks that source uses only vars and can yield result. The path of the field that
// holds it, such as spec.resources[0].filter, starts every error, also those of the Program.
func Compile(path, source string, result Type, vars ...Var) (*Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, problem.New(reasonInvalid, "%s: the expression is empty", path).WithHint("write one that yields %s", result)
	}
	vars = slices.Compact(slices.Sorted(slices.Values(vars)))
	env, err := envFor(vars)
	if err != nil {
		return nil, fmt.Errorf("%s: setting up CEL: %w", path, err)
	}
	ast, issues := env.Parse(source)
	if issues.Err() == nil {
		if computedKeys(ast.NativeRep().Expr()) > maxComputedKeys {
			return nil, problem.New(reasonInvalid, "%s: more than %d maps have a computed key", path, maxComputedKeys).WithHint("write fewer")
		}
		ast, issues = env.Check(ast)
	}
	if found := issues.Errors(); len(found) > 0 {
		return nil, fmt.Errorf("%s: %w", path, describe(found[0], vars))
	}
	if !result.admits(ast.OutputType()) {
		return nil, fmt.Errorf("%s: %w", path, wrongType(ast.OutputType().String(), result))
	}
	tolls := addTolls(ast.NativeRep())
	program, err := env.Program(ast, cel.EvalOptions(cel.OptOptimize), cel.CustomDecorator(tolls.decorate))
	if err != nil {
		return nil, problem.New(reasonInvalid, "%s: %v", path, err).WithHint("correct the CEL expression")
	}
	compiled := &Program{path: path, source: source, program: program, operands: len(tolls.byID)}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		compiled.uses = append(compiled.uses, Var(reference.Name))
	}
	return compiled, nil
}

// maxComputedKeys bounds the type checker, which has no limit of its own: each {a: a} can double the size of a type.
const maxComputedKeys = 10

func computedKeys(root celast.Expr) (maps int) {
	computed := func(entry celast.EntryExpr) bool { return entry.AsMapEntry().Key().Kind() != celast.LiteralKind }
	for _, e := range nodes(root) {
		if e.Kind() == celast.MapKind && slices.ContainsFunc(e.AsMap().Entries(), computed) {
			maps++
		}
	}
	return maps
}

// describe fits an issue on one line: CEL's own form draws a caret under the source, which a
// condition's message cannot show.
func describe(issue *cel.Error, vars []Var) error {
	message := strings.TrimSuffix(issue.Message, " (in container '')")
	if at := issue.Location; at.Line() > 0 {
		message = fmt.Sprintf("line %d, column %d: %s", at.Line(), at.Column()+1, message)
	}
	if strings.HasPrefix(issue.Message, "undeclared reference") && len(vars) > 0 {
		return problem.New(reasonInvalid, "%s", message).WithHint("put text in quotes, or use a variable of this field: %s", names(vars))
	}
	return problem.New(reasonInvalid, "%s", message).WithHint("correct the CEL expression")
}

func wrongType(got string, want Type) error {
	return problem.New(reasonInvalid, "the expression yields %s", got).WithHint("make it yield %s", want)
}

func names(vars []Var) string {
	list := make([]string, len(vars))
	for i, v := range vars {
		list[i] = string(v)
	}
	return strings.Join(list, ", ")
}
