package plan_test

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"syncset.dev/syncset/internal/core/plan"
)

func TestAnObjectReadsAsItWasFrozen(t *testing.T) {
	values := rapid.SampledFrom([]any{nil, "<text>", int64(1) << 60, 0.5, []any{}, map[string]any{}, map[string]any{"spec": "a"}, map[string]any{"spec": "b"}})
	objects := rapid.MapOf(rapid.SampledFrom([]string{"spec", "data", "status", "rules"}), values)
	rapid.Check(t, func(t *rapid.T) {
		fields := objects.Draw(t, "fields")
		want := runtime.DeepCopyJSON(fields)
		obj := plan.NewObject(&unstructured.Unstructured{Object: fields})
		obj.Share(plan.NewObject(&unstructured.Unstructured{Object: objects.Draw(t, "earlier")}))
		if got := obj.Unstructured().Object; !reflect.DeepEqual(got, want) || !reflect.DeepEqual(fields, want) {
			t.Fatalf("got %v and left %v, want %v", got, fields, want)
		}
	})
}
