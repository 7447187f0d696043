package expr_test

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"syncset.dev/syncset/internal/core/expr"
)

const path = "spec.resources[0].filter"

func vars(kind string) expr.Vars {
	return expr.Vars{
		expr.Object: map[string]any{
			"kind":     kind,
			"metadata": map[string]any{"name": "web", "labels": map[string]any{"tier": "gold"}},
			"spec":     map[string]any{"replicas": int64(3), "big": int64(math.MaxInt64), "none": nil, "names": []any{"b", "a"}},
			"data":     map[string]any{"password": "hunter2", "pattern": "(hunter2", "page": strings.Repeat("x", 1<<20)},
		},
		expr.Target:    map[string]any{"metadata": map[string]any{"labels": map[string]any{"tier": "gold"}}},
		expr.Workspace: map[string]any{"name": "2x8a", "path": "root:shop"},
	}
}

func compile(g Gomega, source string, result expr.Type) *expr.Program {
	program, err := expr.Compile(path, source, result, expr.Object, expr.Target, expr.Workspace)
	g.Expect(err).NotTo(HaveOccurred())
	return program
}

func TestCompileRefuses(t *testing.T) {
	for _, tc := range []struct {
		source string
		result expr.Type
		want   string
	}{
		{" ", expr.Bool, "is empty"},
		{"object.spec.replicas >", expr.Bool, "line 1, column 23: Syntax error"},
		{"target.kind == 'x'", expr.Bool, "a variable of this field: object, workspace"},
		{"'yes'", expr.Bool, "yields string; make it yield a bool"},
		{"['a']", expr.String, "make it yield a string"},
		{"[1]", expr.Strings, "yields list(int)"},
		{"object.kind.matches('(')", expr.Bool, "invalid matches argument"},
		{"hash(1)", expr.String, "no matching overload"},
	} {
		t.Run(tc.source, func(t *testing.T) {
			_, err := expr.Compile(path, tc.source, tc.result, expr.Workspace, expr.Object)
			NewWithT(t).Expect(err).To(MatchError(And(HavePrefix(path+": "), ContainSubstring(tc.want), Not(ContainSubstring("\n")))))
		})
	}
}

func TestValue(t *testing.T) {
	for source, want := range map[string]any{
		"object.spec.replicas > 0.5":                                 true,
		"target.metadata.labels.tier == object.metadata.labels.tier": true,
		"workspace.path.split(':')[1].upperAscii()":                  "SHOP",
		"object.spec.?paused.orValue(false)":                         false,
		"object.spec.?paused":                                        nil,
		"object.spec.?replicas":                                      int64(3),
		"object.spec.none":                                           nil,
		"object.spec.big - 1":                                        int64(math.MaxInt64 - 1),
		"object.spec.names.sort()":                                   []any{"a", "b"},
		"sets.contains(object.spec.names, ['a'])":                    true,
		"[1, 2].sum()":                                               int64(3),
		"lists.range(2)":                                             []any{int64(0), int64(1)},
		"quantity('1Gi').isGreaterThan(quantity('1G'))":              true,
		"url('https://example.com/a').getHost()":                     "example.com",
		"cidr('10.0.0.0/8').containsIP('10.1.2.3')":                  true,
		"semver('1.10.0').isGreaterThan(semver('1.9.0'))":            true,
		"'a1b22'.findAll('[0-9]+')":                                  []any{"1", "22"},
		"hash('abc')":                                                "ba7816bf8f01",
		"{'a': [1u, 1.5, b'hi'], 'b': {}}":                           map[string]any{"a": []any{int64(1), 1.5, "aGk="}, "b": map[string]any{}},
		"timestamp('2027-01-01T00:00:00Z') + duration('1h')":         "2027-01-01T01:00:00Z",
	} {
		t.Run(source, func(t *testing.T) {
			g := NewWithT(t)
			got, err := compile(g, source, expr.Any).Value(vars("Deployment"))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect([]any{got}).To(BeComparableTo([]any{want}))
		})
	}
}

func TestTypedResults(t *testing.T) {
	g, v := NewWithT(t), vars("Deployment")
	g.Expect(compile(g, "object.spec.replicas == 3", expr.Bool).Bool(v)).To(BeTrue())
	g.Expect(compile(g, "object.metadata.name", expr.String).String(v)).To(Equal("web"))
	g.Expect(compile(g, "object.metadata.name", expr.Strings).Strings(v)).To(Equal([]string{"web"}))
	g.Expect(compile(g, "[object.metadata.name, 'db']", expr.Strings).Strings(v)).To(Equal([]string{"web", "db"}))
	g.Expect(compile(g, "[]", expr.Strings).Strings(v)).To(BeEmpty())

	_, err := compile(g, "object.kind", expr.Bool).Bool(v)
	g.Expect(err).To(MatchError(path + ": the expression yields string; make it yield a bool"))
	_, err = compile(g, "object.spec.replicas", expr.String).String(v)
	g.Expect(err).To(MatchError(ContainSubstring("yields int")))
	_, err = compile(g, "[object.spec.replicas]", expr.Strings).Strings(v)
	g.Expect(err).To(MatchError(ContainSubstring("yields a list with int")))
}

func TestEvaluationFails(t *testing.T) {
	for source, want := range map[string]string{
		"object.spec.paused":                             "no such key: paused; test for it with has()",
		"1 / (object.spec.replicas - 3)":                 "division by zero",
		"lists.range(100).map(a, lists.range(20000))":    "cost limit",
		"lists.range(1000000000000)":                     "cost limit",
		"lists.range(20).map(a, hash(object.data.page))": "cost limit",
		"lists.range(20).map(a, object)":                 "more than 3 MiB",
		"{1: 2}":                                         "a map keyed by int",
		"1.0 / 0.0":                                      "not finite",
		"18446744073709551615u":                          "more than 63 bits",
		"quantity('1')":                                  "make it yield a JSON value",
	} {
		t.Run(source, func(t *testing.T) {
			g := NewWithT(t)
			_, err := compile(g, source, expr.Any).Value(vars("Deployment"))
			g.Expect(err).To(MatchError(And(HavePrefix(path+": "), ContainSubstring(want))))
		})
	}
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	for _, source := range []string{
		"object.metadata.labels[object.data.password]",
		"'x'.matches(object.data.pattern)",
		"ip(object.data.password)",
		"url(object.data.password)",
	} {
		t.Run(source, func(t *testing.T) {
			g := NewWithT(t)
			program := compile(g, source, expr.Any)
			_, err := program.Value(vars("ConfigMap"))
			g.Expect(err).To(MatchError(ContainSubstring("hunter2")))
			_, err = program.Value(vars("Secret"))
			g.Expect(err).To(MatchError(And(HavePrefix(path), Not(ContainSubstring("hunter2")))))
		})
	}
	g := NewWithT(t)
	_, err := compile(g, "object.data.user", expr.Any).Value(vars("Secret"))
	g.Expect(err).To(MatchError(ContainSubstring("no such key: user")))
}

func TestValuesPassThroughExactly(t *testing.T) {
	program := compile(NewWithT(t), "object", expr.Any)
	rapid.Check(t, func(t *rapid.T) {
		scalar := rapid.OneOf(rapid.Int64().AsAny(), rapid.String().AsAny(), rapid.Bool().AsAny(),
			rapid.Float64Range(-1e300, 1e300).AsAny(), rapid.Just[any](nil))
		object := rapid.MapOf(rapid.String(), rapid.OneOf(scalar, rapid.SliceOf(scalar).AsAny())).Draw(t, "object")
		NewWithT(t).Expect(program.Value(expr.Vars{expr.Object: object})).To(Equal(object))
	})
}

func TestConcurrentUse(t *testing.T) {
	g := NewWithT(t)
	program := compile(g, "workspace.name + '!'", expr.String)
	got, errs := make([]string, 8), make([]error, 8)
	var running sync.WaitGroup
	for i := range got {
		running.Go(func() {
			if _, errs[i] = expr.Compile(path, "has(target.spec)", expr.Bool, expr.Target); errs[i] == nil {
				got[i], errs[i] = program.String(expr.Vars{expr.Workspace: map[string]any{"name": fmt.Sprint(i)}})
			}
		})
	}
	running.Wait()
	g.Expect(errs).To(HaveEach(Succeed()))
	g.Expect(got).To(Equal([]string{"0!", "1!", "2!", "3!", "4!", "5!", "6!", "7!"}))
}
