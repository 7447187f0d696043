package expr

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// CEL's own cost tracker charges for a call after it has run, takes most calls on an object's untyped
// fields to be free, and is itself quadratic in the length of a loop. So a program is metered here
// instead: each call pays once its operands are known, and before it runs. Unlike a deadline, that
// gives one result for one input, however busy the machine is.

// No expression can spell these names.
const (
	tollFunction  = "@toll"
	meterVariable = "#meter"
)

// lazy lists the operators that take constant time, of which most do not evaluate every operand.
var lazy = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.NotStrictlyFalse,
	operators.Conditional, operators.OptSelect, "or", "orValue",
}

// meter is the state of one evaluation.
type meter struct {
	vars Vars
	left cost
	// operands has a place for each operand in the program. One is enough, as CEL has no recursion.
	operands []ref.Val
}

func (m *meter) ResolveName(name string) (any, bool) {
	if name == meterVariable {
		return m, true
	}
	value, ok := m.vars[Var(name)]
	return value, ok
}

func (*meter) Parent() cel.Activation { return nil }

// pay panics, as CEL's tracker does, because || and exists() would swallow an error.
func (m *meter) pay(c cost) {
	if m.left -= c; m.left < 0 {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: errTooCostly.Error()})
	}
}

// toll stands around an operand, and notes its value. That of a call's last operand has the call's price.
type toll struct {
	interpreter.Interpretable
	first, place int
	price        price
	// loops is true if a loop goes over the operand.
	loops bool
}

func (t *toll) Eval(vars cel.Activation) ref.Val {
	value := t.Interpretable.Eval(vars)
	found, _ := vars.ResolveName(meterVariable)
	if m, ok := found.(*meter); ok { // constants are folded without one
		if m.operands[t.place] = value; t.price != nil {
			m.pay(t.price(m.operands[t.first : t.place+1]))
		}
	}
	if t.loops {
		return inOrder(value)
	}
	return value
}

// constantToll lets CEL go on folding constants, and compiling a regular expression only once.
type constantToll struct {
	*toll
	value ref.Val
}

func (t constantToll) Value() ref.Val { return t.value }

// tolls are those of one program, by the ID of their node.
type tolls struct {
	tree *ast.AST
	byID map[int64]toll
	next int64
}

// addTolls changes a checked tree, which must then be planned with decorate.
func addTolls(tree *ast.AST) *tolls {
	t := &tolls{tree: tree, byID: map[int64]toll{}, next: ast.MaxID(tree)}
	for _, e := range nodes(tree.Expr()) {
		switch e.Kind() {
		case ast.CallKind:
			t.addToCall(e.AsCall())
		case ast.ComprehensionKind:
			loop := e.AsComprehension()
			t.add(toll{price: ordering, loops: true}, loop.IterRange())
			t.add(toll{price: flat(cost(1 + len(nodes(loop.LoopStep()))/nodesPerUnit))}, loop.LoopCondition())
		case ast.ListKind:
			t.add(toll{price: flat(listCost + cost(e.AsList().Size()))}, e)
		case ast.MapKind:
			for _, entry := range e.AsMap().Entries() {
				t.addToKey(entry.AsMapEntry().Key())
			}
			t.add(toll{price: flat(mapCost + cost(e.AsMap().Size()))}, e)
		default:
		}
	}
	return t
}

// nodes lists children before their parents.
func nodes(root ast.Expr) (all []ast.Expr) {
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) { all = append(all, e) }))
	return all
}

func (t *tolls) addToCall(call ast.CallExpr) {
	operands := call.Args()
	if call.IsMemberFunction() {
		operands = slices.Concat([]ast.Expr{call.Target()}, operands)
	}
	switch name := call.FunctionName(); {
	case name == operators.Index, name == operators.OptIndex:
		t.addToKey(operands[1])
	case !slices.Contains(lazy, name):
		t.add(toll{price: priceOf(name, operands)}, operands...)
	}
}

func (t *tolls) addToKey(key ast.Expr) {
	if key.Kind() != ast.LiteralKind {
		t.add(toll{price: reading}, key)
	}
}

// add turns each operand into a call of tollFunction on it. last is the toll of the last one.
func (t *tolls) add(last toll, operands ...ast.Expr) {
	factory, first := ast.NewExprFactory(), len(t.byID)
	for i, e := range operands {
		inner := factory.NewUnspecifiedExpr(t.next)
		t.next++
		inner.SetKindCase(e)
		t.tree.SetType(inner.ID(), t.tree.GetType(e.ID()))
		move(t.tree.ReferenceMap(), e.ID(), inner.ID())
		move(t.byID, e.ID(), inner.ID())
		e.SetKindCase(factory.NewCall(e.ID(), tollFunction, inner))

		var own toll
		if i == len(operands)-1 {
			own = last
		}
		own.first, own.place = first, first+i
		t.byID[e.ID()] = own
	}
}

func move[V any](byID map[int64]V, from, to int64) {
	if value, ok := byID[from]; ok {
		byID[to] = value
		delete(byID, from)
	}
}

func (t *tolls) decorate(node interpreter.Interpretable) (interpreter.Interpretable, error) {
	call, ok := node.(interpreter.InterpretableCall)
	if !ok || call.Function() != tollFunction {
		return node, nil
	}
	own := t.byID[call.ID()]
	own.Interpretable = call.Args()[0]
	if constant, ok := own.Interpretable.(interpreter.InterpretableConst); ok {
		return constantToll{&own, constant.Value()}, nil
	}
	return &own, nil
}
