package apply

import (
	"strings"
	"sync"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"

	"syncset.dev/syncset/inventory"
)

const (
	hub Hub = "hub"

	configMap  = "v1 ConfigMap"
	service    = "v1 Service"
	pod        = "v1 Pod"
	deployment = "apps/v1 Deployment"
	// widget has no schema.
	widget = "example.com/v1 Widget"
)

var builtIn = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[V any](t rapid.TB, what string, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func parse(t rapid.TB, fields string) map[string]any {
	t.Helper()
	content := map[string]any{}
	check(t, yaml.Unmarshal([]byte("{"+fields+"}"), &content))
	return content
}

func object(kind string, content map[string]any) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: content}
	apiVersion, kind, _ := strings.Cut(kind, " ")
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetNamespace("shop")
	obj.SetName("web")
	return obj
}

func entryOf(t rapid.TB, obj *unstructured.Unstructured) *inventory.Entry {
	t.Helper()
	content, err := inventory.NewContent(obj)
	check(t, err)
	return &inventory.Entry{
		Content: content, Source: inventory.Source{ID: content.ID()},
		SyncSets: []string{"shop"}, Policy: inventory.Policy{Prune: inventory.PruneAuto},
	}
}

// stored is one object, whose managed fields are kept by the API server's own field manager.
type stored struct {
	t      rapid.TB
	fields managedfieldstest.TestFieldManager
}

func store(t rapid.TB, kind string) stored {
	converter := managedfields.NewDeducedTypeConverter()
	if kind != widget {
		converter = builtIn()
	}
	return stored{t, managedfieldstest.NewTestFieldManager(converter, object(kind, nil).GroupVersionKind())}
}

func (s stored) live() *unstructured.Unstructured {
	return s.fields.Live().(*unstructured.Unstructured)
}

func (s stored) apply(manager string, obj *unstructured.Unstructured) {
	s.t.Helper()
	check(s.t, s.fields.Apply(obj.DeepCopy(), manager, true))
}

func (s stored) update(manager string, change func(*unstructured.Unstructured)) {
	s.t.Helper()
	obj := s.live()
	change(obj)
	check(s.t, s.fields.Update(obj, manager))
}

// replace updates all but the metadata.
func (s stored) replace(manager, fields string) {
	s.t.Helper()
	s.update(manager, func(obj *unstructured.Unstructured) {
		next := parse(s.t, fields)
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			next[name] = obj.Object[name]
		}
		obj.Object = next
	})
}

// body returns all but the kind and the metadata.
func (s stored) body() map[string]any {
	content := s.live().Object
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(content, name)
	}
	return content
}

// lost reads our fields as a restarted controller would: from what is kept of the object.
func (s stored) lost(desired *unstructured.Unstructured) []string {
	c := hub.Observe(s.live())
	return c.ownFields().lacks(desired)
}
