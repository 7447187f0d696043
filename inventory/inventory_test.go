package inventory_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"syncset.dev/syncset/inventory"
)

var ids = rapid.Custom(func(t *rapid.T) inventory.ID {
	oneOf := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "part") }
	return inventory.ID{
		Group: oneOf("", "apps", "db.example.com"), Kind: oneOf("Role", "Widget"),
		Namespace: oneOf("", "shop"), Name: oneOf("web", "system:node", "a.b"),
	}
})

func TestIDString(t *testing.T) {
	for want, id := range map[string]inventory.ID{
		"Namespace shop":               {Kind: "Namespace", Name: "shop"},
		"Deployment shop/web":          {Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"},
		"ClusterRole view":             {Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "view"},
		"Cluster.cluster.x-k8s.io a/b": {Group: "cluster.x-k8s.io", Kind: "Cluster", Namespace: "a", Name: "b"},
	} {
		if got := id.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCompareOrdersPartByPart(t *testing.T) {
	key := func(id inventory.ID) string { return id.Group + " " + id.Kind + " " + id.Namespace + " " + id.Name }
	rapid.Check(t, func(t *rapid.T) {
		a, b := ids.Draw(t, "a"), ids.Draw(t, "b")
		if got, want := a.Compare(b), strings.Compare(key(a), key(b)); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	})
}

func TestParseSourceInvertsRef(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := inventory.Source{Workspace: rapid.SampledFrom([]string{"", "2x9k", "system:admin"}).Draw(t, "workspace"), ID: ids.Draw(t, "id")}
		if source.Workspace == "" {
			source.Bundle = rapid.SampledFrom([]string{"", "cert-manager", "a.b"}).Draw(t, "bundle")
		}
		if got, err := inventory.ParseSource(source.Ref()); err != nil || got != source {
			t.Errorf("%s gave %#v, %v", source.Ref(), got, err)
		}
	})
}

func TestOnlyAnAtSignBeforeTheKindNamesABundle(t *testing.T) {
	role := inventory.ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "me@example.com:view"}
	for ref, want := range map[string]inventory.Source{
		"ClusterRole.rbac.authorization.k8s.io//me@example.com:view":       {ID: role},
		"roles@ClusterRole.rbac.authorization.k8s.io//me@example.com:view": {Bundle: "roles", ID: role},
	} {
		if got, err := inventory.ParseSource(ref); err != nil || got != want || want.Ref() != ref {
			t.Errorf("%s gave %#v, %v", ref, got, err)
		}
	}
}

func TestParseSourceRefusesOtherForms(t *testing.T) {
	for _, ref := range []string{"", "Secret/web", "Secret/shop/", "/shop/web", "Secret/shop/web/x"} {
		if source, err := inventory.ParseSource(ref); err == nil {
			t.Errorf("%q gave %#v", ref, source)
		}
	}
}

func widget(size any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v2", "kind": "Widget", "metadata": map[string]any{"namespace": "shop", "name": "web"}, "size": size,
	}}
}

func freeze(t rapid.TB, obj *unstructured.Unstructured) inventory.Content {
	t.Helper()
	content, err := inventory.NewContent(obj)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Copies carry both forms, so a change to either would rewrite or disown every copy on upgrade.
func TestStoredFormsAreStable(t *testing.T) {
	content := freeze(t, widget("large"))
	if got := content.Digest(); got != "10391aa0569917cbab0ece837fc70772" {
		t.Errorf("the digest is %s", got)
	}
	if got := (inventory.Source{Workspace: "2x9k", ID: content.ID()}).Ref(); got != "2x9k:Widget.example.com/shop/web" {
		t.Errorf("the reference is %s", got)
	}
}

func TestContentIsFrozen(t *testing.T) {
	sizes := rapid.OneOf(rapid.Int64().AsAny(), rapid.String().AsAny(), rapid.SampledFrom([]any{nil, true, 0.5, []any{}, int64(math.MaxInt64)}))
	rapid.Check(t, func(t *rapid.T) {
		size, other := sizes.Draw(t, "size"), sizes.Draw(t, "other")
		obj := widget(size)
		content := freeze(t, obj)
		obj.SetName("changed")
		content.Object().SetName("changed")
		if got := content.Object(); !reflect.DeepEqual(got, widget(size)) {
			t.Errorf("got back %v", got)
		}
		if got := content.GroupVersionKind(); got != (schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Widget"}) {
			t.Errorf("the kind is %v", got)
		}
		if same := content.Digest() == freeze(t, widget(other)).Digest(); same != reflect.DeepEqual(size, other) {
			t.Errorf("equal digests: %v", same)
		}
	})
}

func TestNewContentNamesWhatIsNotJSON(t *testing.T) {
	if _, err := inventory.NewContent(widget(math.NaN())); err == nil || !strings.HasPrefix(err.Error(), "Widget.example.com shop/web") {
		t.Errorf("got %v", err)
	}
}
