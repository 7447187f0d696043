package e2e

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/parts"
)

// Manifests are those of a release, by kind and name, as in "Job certs". The names lack the prefix that [Unique] gives.
type Manifests map[string]*Object

// AddOn returns testdata/addon.yaml. What it has outside the spec's namespace is deleted from eu at the end.
func AddOn() Manifests {
	GinkgoHelper()
	CustomKind("Gadget")
	m, target := Manifests{}, eu
	for _, obj := range ReadSaved("testdata/addon.yaml") {
		name := strings.NewReplacer(ns+"-", "", "."+ns+".example.com", "").Replace(obj.GetName())
		if m[obj.GetKind()+" "+name] = obj; obj.GetNamespace() != ns {
			DeferCleanup(func(ctx SpecContext) error { return ignoreAbsent(target.delete(ctx, obj)) })
		}
	}
	return m
}

// With returns a copy in which one object has a value at a path.
func (m Manifests) With(key, path string, value any) Manifests {
	changed := maps.Clone(m)
	changed[key] = m[key].With(path, value)
	return changed
}

// Without returns a copy that lacks some objects.
func (m Manifests) Without(keys ...string) Manifests {
	changed := maps.Clone(m)
	maps.DeleteFunc(changed, func(key string, _ *Object) bool { return slices.Contains(keys, key) })
	return changed
}

// And lists the manifests and further ones.
func (m Manifests) And(more ...*Object) []*Object { return slices.AppendSeq(more, maps.Values(m)) }

// BundleSet places the Bundle of the same name on every target.
func BundleSet(name string) *Object {
	return SyncSets.New(name).With("spec", YAML(`{bundles: [{name: `+name+`}], placements: [{name: all, targetSelector: {}}]}`))
}

// Pack returns the content of a Bundle.
func Pack(manifests ...*Object) bundle.Packed {
	GinkgoHelper()
	var objects []*unstructured.Unstructured
	for _, obj := range manifests {
		objects = append(objects, &obj.Unstructured)
	}
	return must(bundle.Pack(objects))
}

// Revise makes the manifests the next revision of a Bundle, as `syncset apply` does.
func (h *Hub) Revise(ctx context.Context, name string, manifests ...*Object) {
	GinkgoHelper()
	store, packed := parts.Store{Client: must(client.New(h.Endpoint.Config(), client.Options{Scheme: kube.Scheme}))}, Pack(manifests...)
	Expect(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		obj := must(store.Get(ctx, name))
		if obj == nil {
			obj = &v1alpha1.Bundle{ObjectMeta: metav1.ObjectMeta{Name: name}}
		}
		Expect(store.Write(ctx, name, packed, bundle.Latest(obj.Spec).Revision+1)).To(Succeed())
		obj.Spec.BundleContent = packed.BundleContent
		if obj.Spec = bundle.Record(obj.Spec, time.Now()); obj.UID == "" {
			return store.Client.Create(ctx, obj)
		}
		return store.Client.Update(ctx, obj)
	})).To(Succeed())
}

// Parts polls the Secrets that hold a Bundle's content.
func (h *Hub) Parts(name string) func() ([]*Object, error) {
	return func() ([]*Object, error) {
		all, err := h.list(context.Background(), Secrets.New("").In(systemNamespace), "")
		return slices.DeleteFunc(all, func(obj *Object) bool { return obj.GetLabels()["bundle.syncset.dev/name"] != name }), err
	}
}
