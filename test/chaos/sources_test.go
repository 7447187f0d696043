//go:build chaos

package chaos

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	configMap = "ConfigMap"
	secret    = "Secret"
	// store is a custom resource, and so may hold data.
	store = "Store"

	secretValue = "hunter2"
	// foreign is the version of an object that is somebody else's.
	foreign = "foreign"
	// synced is the label by which the SyncSets select Namespaces and sources.
	synced = "synced"
	// staged is the SyncSet, and its namespace, whose changes soak on the canary and then go to one target at a time.
	staged = "staged"
)

// syncSet selects the SyncTargets that have its name as a label.
type syncSet struct {
	name              string
	kinds, namespaces []string
}

var (
	syncSets = []syncSet{
		{"app", []string{configMap, secret}, []string{"app", "misc"}},
		{"shop", []string{configMap, store}, []string{"pay", "db"}},
		{staged, []string{configMap}, []string{staged}},
	}
	namespaces  = []string{"app", "misc", "pay", "db", staged}
	apiVersions = map[string]string{configMap: "v1", secret: "v1", store: "example.com/v1"}

	// lasting are the sources that are edited but never deleted. "misc" is just too small for a hold,
	// "pay" is just large enough, and "db" is small but has data.
	lasting = func() (all []id) {
		for _, group := range []struct {
			kind, namespace string
			size            int
		}{{configMap, "app", 20}, {secret, "app", 1}, {configMap, "misc", 9}, {configMap, "pay", 10}, {configMap, "db", 2}, {store, "db", 2}, {configMap, staged, 3}} {
			for i := range group.size {
				all = append(all, id{group.kind, group.namespace, fmt.Sprint("lasting-", i)})
			}
		}
		return all
	}()
	// taken is a source whose name somebody else has on each target.
	taken = id{configMap, "app", "taken"}
	// imitation is somebody else's object that has a copy's marks.
	imitation = id{configMap, "app", "imitation"}
)

const storeCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stores.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Store, plural: stores}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          data: {type: object, additionalProperties: {type: string}}`

func manifest(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		panic(err)
	}
	return obj
}

func selecting(label string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{label: "true"}}
}

func (s syncSet) object() *v1alpha1.SyncSet {
	obj := &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
	obj.Spec.Source.Selection = v1alpha1.Selection{Namespaces: s.namespaces, NamespaceSelector: selecting(synced), Selector: selecting(synced)}
	obj.Spec.Placements = []v1alpha1.Placement{{Name: "all", TargetSelector: *selecting(s.name)}}
	if s.name == staged {
		first := selecting(s.name)
		first.MatchLabels["canary"] = "true"
		obj.Spec.Placements = []v1alpha1.Placement{{Name: "canary", TargetSelector: *first}, {
			Name: "all", TargetSelector: *selecting(s.name), After: "canary", Soak: &metav1.Duration{Duration: 3 * time.Second},
			Rollout: &v1alpha1.RolloutPolicy{Timeout: &metav1.Duration{Duration: 5 * time.Second}},
		}}
	}
	for _, kind := range s.kinds {
		obj.Spec.Resources = append(obj.Spec.Resources, v1alpha1.Resource{Kind: v1alpha1.Kind{APIVersion: apiVersions[kind], Kind: kind}})
	}
	return obj
}

// id names a source, and its copies.
type id struct{ kind, namespace, name string }

func idOf(obj *unstructured.Unstructured) id {
	return id{obj.GetKind(), obj.GetNamespace(), obj.GetName()}
}

func (i id) String() string { return fmt.Sprintf("%s %s/%s", i.kind, i.namespace, i.name) }

// at returns the source with a version as its content.
func (i id) at(version string) *unstructured.Unstructured {
	obj := named(apiVersions[i.kind], i.kind, i.name)
	obj.SetNamespace(i.namespace)
	obj.SetLabels(map[string]string{synced: "true"})
	if i.kind == secret {
		obj.SetAnnotations(map[string]string{"version": version}) // for the reviewer, who sees no values
		version = base64.StdEncoding.EncodeToString([]byte(secretValue + version))
	}
	obj.Object["data"] = map[string]any{"version": version}
	return obj
}

func versionOf(obj *unstructured.Unstructured) string {
	version, _, _ := unstructured.NestedString(obj.Object, "data", "version")
	if obj.GetKind() == secret {
		return strings.TrimPrefix(string(must(base64.StdEncoding.DecodeString(version))), secretValue)
	}
	return version
}

// versionAt is the version that an edit writes, and editOf its reverse. What no edit of a source wrote gives -1.
func versionAt(edit int64) string { return fmt.Sprint("v", edit) }

func editOf(version string) int64 {
	edit, err := strconv.ParseInt(strings.TrimPrefix(version, "v"), 10, 64)
	if err != nil {
		return -1
	}
	return edit
}

func isMarked(obj *unstructured.Unstructured) bool {
	return obj.GetLabels()["hub.syncset.dev/name"] != "" && versionOf(obj) != foreign
}

func named(apiVersion, kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}}
}

// ours names one of the product's own objects.
func ours(kind, name string) *unstructured.Unstructured {
	return named(v1alpha1.GroupVersion.String(), kind, name)
}

func list(ctx context.Context, g Gomega, on client.Client, apiVersion, kind string, options ...client.ListOption) (all []*unstructured.Unstructured) {
	var objects unstructured.UnstructuredList
	objects.SetAPIVersion(apiVersion)
	objects.SetKind(kind + "List")
	g.Expect(on.List(ctx, &objects, options...)).To(Succeed())
	for i := range objects.Items {
		all = append(all, &objects.Items[i])
	}
	return all
}

// contents returns the sources on the hub, or the copies and foreign objects on a target.
func contents(ctx context.Context, g Gomega, on client.Client) (all []*unstructured.Unstructured) {
	for _, kind := range []string{configMap, secret, store} {
		all = append(all, list(ctx, g, on, apiVersions[kind], kind, client.HasLabels{synced})...)
	}
	return all
}
