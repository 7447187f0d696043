package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

// Only this file knows how the inputs of planning are built.

const (
	configMaps = `resources: [{apiVersion: v1, kind: ConfigMap}], `
	everywhere = `placements: [{name: all, targetSelector: {}}], `
)

func decode(t rapid.TB, fields string, into any) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), into); err != nil {
		t.Fatal(err)
	}
}

// object takes a name such as "v1 ConfigMap shop/web", and further fields of its metadata.
func object(t rapid.TB, name, metadata string) *unstructured.Unstructured {
	t.Helper()
	words := strings.Fields(name)
	namespace, name, _ := strings.Cut(words[2], "/")
	obj := &unstructured.Unstructured{}
	decode(t, fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {uid: %s, name: %[3]s, %s}", words[0], words[1], name, metadata), obj)
	obj.SetNamespace(namespace)
	return obj
}

func web(t rapid.TB, metadata string) *unstructured.Unstructured {
	return object(t, "v1 ConfigMap shop/web", metadata)
}

func target(name, region string) *plan.Target {
	return plan.NewTarget(&v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"region": region}}})
}

// hub has the targets eu-1, eu-2 and us-1, the namespaces shop and blog, and SyncSets named a, b and so on.
type hub struct {
	t rapid.TB
	plan.World
	objects []*unstructured.Unstructured
	// unreadable is a kind whose reads fail.
	unreadable string
}

// newHub takes the specs of its SyncSets, the oldest first.
func newHub(t rapid.TB, specs ...string) *hub {
	t.Helper()
	h := &hub{t: t, objects: []*unstructured.Unstructured{object(t, "v1 Namespace /shop", "labels: {team: shop}"), object(t, "v1 Namespace /blog", "")}}
	h.Targets = []*plan.Target{target("eu-1", "eu"), target("eu-2", "eu"), target("us-1", "us")}
	h.Workspace, h.Read = map[string]any{"name": "2x9k", "path": "root:shop"}, h.read
	for i, spec := range specs {
		obj := &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: string(rune('a' + i)), CreationTimestamp: metav1.NewTime(time.Unix(int64(i), 0))}}
		decode(t, spec, &obj.Spec)
		h.Sets = append(h.Sets, plan.Compile(obj))
	}
	return h
}

func (h *hub) read(key plan.Key) (*plan.Object, error) {
	if key.Source.Kind == h.unreadable {
		return nil, fmt.Errorf("cannot read %s", key.Source)
	}
	if i := slices.IndexFunc(h.objects, func(obj *unstructured.Unstructured) bool { return plan.KeyOf(obj) == key }); i >= 0 {
		return plan.NewObject(h.objects[i]), nil
	}
	return nil, nil
}

// tryPlan plans a source without putting it on the hub.
func (h *hub) tryPlan(source *unstructured.Unstructured) (*plan.Plan, error) {
	return plan.Make(plan.KeyOf(source).Source, h.World)
}

// plan puts a source on the hub, and plans it.
func (h *hub) plan(source *unstructured.Unstructured) *plan.Plan {
	h.t.Helper()
	h.objects = slices.Insert(h.objects, 0, source)
	p, err := h.tryPlan(source)
	if err != nil {
		h.t.Fatal(err)
	}
	return p
}

// item plans the sources, and weighs the outputs for the ConfigMap shop/web on eu-1.
func (h *hub) item(sources ...*unstructured.Unstructured) *plan.Item {
	h.t.Helper()
	var plans []*plan.Plan
	for _, source := range sources {
		plans = append(plans, h.plan(source))
	}
	return plan.Resolve(plans, "eu-1", plan.KeyOf(web(h.t, "")).Source.ID)
}

// summarize words a plan, as in "a:eu-1 a:eu-2".
func summarize(p *plan.Plan) string {
	var words []string
	for _, output := range p.Outputs {
		words = append(words, output.Set.Name+":"+output.Target)
	}
	return strings.Join(words, " ")
}
