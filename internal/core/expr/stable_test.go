package expr_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"syncset.dev/syncset/internal/core/expr"
)

func TestLoopsVisitAMapByItsKeys(t *testing.T) {
	for _, source := range []string{
		`object.data.map(k, k).join(",")`,
		`object.data.transformList(k, v, k).join(",")`,
		`object.list.map(m, m.filter(k, true))[0].join(",")`,
		`object.data.transformMap(k, v, v).map(k, k).join(",")`,
		`object.?data.orValue({}).map(k, k).join(",")`,
		`[object].map(o, o.data)[0].map(k, k).join(",")`,
	} {
		program := compile(NewWithT(t), source, expr.String)
		t.Run(source, rapid.MakeCheck(func(t *rapid.T) {
			data := rapid.MapOf(rapid.String(), rapid.Int64().AsAny()).Draw(t, "data")
			got, err := program.String(expr.Vars{expr.Object: map[string]any{"data": data, "list": []any{data}}})
			NewWithT(t).Expect(got, err).To(Equal(strings.Join(slices.Sorted(maps.Keys(data)), ",")))
		}))
	}
}

func TestOrderedMapsAreStillMaps(t *testing.T) {
	for _, source := range []string{
		`{"e": 0, "d": 0, "c": 0, "b": 0, object.kind: 0}.map(k, k) == ["Pod", "b", "c", "d", "e"]`,
		`{10: 0, 9: 0, true: 0, object.kind: 0}.map(k, k) == [true, 9, 10, "Pod"]`,
		`object.metadata.labels == {"tier": "gold"} && object.metadata.labels == target.metadata.labels`,
		`object.metadata.labels.transformMap(k, v, v + "en") == {"tier": "golden"}`,
		`type(object.spec) == map && "tier" in object.metadata.labels && !optional.ofNonZeroValue({}).hasValue()`,
	} {
		t.Run(source, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(compile(g, source, expr.Bool).Bool(vars("Pod"))).To(BeTrue())
		})
	}
}

func TestWithoutStatusLeavesTheObjectAlone(t *testing.T) {
	whole := func() expr.Vars {
		return expr.Vars{expr.Object: map[string]any{
			"metadata": map[string]any{"name": "web", "resourceVersion": "7", "managedFields": []any{}}, "spec": "a", "status": "b",
		}}
	}
	g, given := NewWithT(t), whole()
	g.Expect(given.WithoutStatus()).To(Equal(expr.Vars{expr.Object: map[string]any{"metadata": map[string]any{"name": "web"}, "spec": "a"}}))
	g.Expect(given).To(Equal(whole()))
}
