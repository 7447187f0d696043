package expr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"syncset.dev/syncset/internal/core/problem"
)

const (
	reasonInvalid = "InvalidExpression"
	reasonFailed  = "ExpressionFailed"
	// ReasonWorkspaceUnknown is that of an expression which reads a workspace's name or path, and was not given it.
	ReasonWorkspaceUnknown = "WorkspaceUnknown"
)

var (
	errTooCostly = problem.New(reasonFailed, "the expression exceeds the cost limit of %d", costLimit).WithHint("have it read, build or loop over less")
	errWithheld  = problem.New(reasonFailed, "the expression failed on a Secret, so the cause is withheld").
			WithHint("try it on an object that is not secret")
)

type missingError struct{ problem.Problem }

func (e missingError) Unwrap() error { return e.Problem }

// LacksField reports whether an evaluation has failed because it read a field that is not there.
func LacksField(err error) bool { return errors.As(err, new(missingError)) }

// Bool evaluates an expression that yields a bool.
func (p *Program) Bool(vars Vars) (bool, error) { return eval(p, vars, toBool) }

// String evaluates an expression that yields a string.
func (p *Program) String(vars Vars) (string, error) { return eval(p, vars, toString) }

// Strings evaluates an expression that yields a string or a list of them.
func (p *Program) Strings(vars Vars) ([]string, error) { return eval(p, vars, toStrings) }

// Value evaluates an expression to a value that an unstructured object can hold, and that shares
// nothing with vars. Integers are exact, and an empty optional is nil.
func (p *Program) Value(vars Vars) (any, error) { return eval(p, vars, toJSON) }

// eval runs the program and converts its result. The errors of convert name types, never values.
func eval[T any](p *Program, vars Vars, convert func(ref.Val) (T, error)) (T, error) {
	var none T
	quota, _ := vars[Within].(*Quota)
	if quota.Spent() {
		return none, ErrDeferred
	}
	m := &meter{vars: vars, left: quota.limit(), operands: make([]ref.Val, p.operands)}
	value, _, err := p.program.Eval(m)
	if quota.keep(m.left); quota.Spent() {
		return none, ErrDeferred
	}
	if err != nil {
		return none, fmt.Errorf("%s: %w", p.path, p.explain(err, vars))
	}
	result, err := convert(value)
	if err != nil {
		return none, fmt.Errorf("%s: %w", p.path, err)
	}
	return result, nil
}

// explain adds a hint to an error of CEL's. Many of those quote an operand, so for a Secret
// only the ones known to hold nothing but the expression's own text get through.
func (p *Program) explain(err error, vars Vars) error {
	if stop, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && stop.Cause == interpreter.CostLimitExceeded {
		return errTooCostly
	}
	key, missing := strings.CutPrefix(err.Error(), "no such key: ")
	switch secret := vars.Secret(); {
	case missing && (!secret || strings.Contains(p.source, key)):
		reason := reasonFailed
		if workspace, _ := vars[Workspace].(map[string]any); p.Uses(Workspace) && (key == "name" || key == "path") && workspace[key] == nil {
			reason = ReasonWorkspaceUnknown
		}
		return missingError{problem.New(reason, "%v", err).WithHint("test for it with has(), or give a default as in object.?field.orValue('')")}
	case secret:
		return errWithheld
	}
	return problem.New(reasonFailed, "%v", err).WithHint("correct the expression or the object")
}

func toBool(value ref.Val) (bool, error) {
	b, ok := value.(types.Bool)
	if !ok {
		return false, wrongType(value.Type().TypeName(), Bool)
	}
	return bool(b), nil
}

func toString(value ref.Val) (string, error) {
	s, ok := value.(types.String)
	if !ok {
		return "", wrongType(value.Type().TypeName(), String)
	}
	return string(s), nil
}

func toStrings(value ref.Val) ([]string, error) {
	if s, ok := value.(types.String); ok {
		return []string{string(s)}, nil
	}
	list, ok := value.(traits.Lister)
	if !ok {
		return nil, wrongType(value.Type().TypeName(), Strings)
	}
	var result []string
	room := budget(maxResultBytes)
	for items := list.Iterator(); items.HasNext() == types.True; {
		item := items.Next()
		s, ok := item.(types.String)
		if !ok {
			return nil, wrongType("a list with "+item.Type().TypeName(), Strings)
		}
		if err := room.spend(s); err != nil {
			return nil, err
		}
		result = append(result, string(s))
	}
	return result, nil
}
