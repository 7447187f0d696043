package e2e

import (
	"cmp"
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Object polls the namesake of obj, for Eventually and Consistently. It gives nil if there is none.
func (a *API) Object(obj *Object) func() (*Object, error) {
	return func() (*Object, error) {
		live, err := a.get(context.Background(), obj)
		return live, ignoreAbsent(err)
	}
}

// Get waits until the namesake of obj exists, and returns it.
func (a *API) Get(ctx context.Context, obj *Object) (live *Object) {
	GinkgoHelper()
	Eventually(ctx, func() (err error) {
		live, err = a.get(ctx, obj)
		return err
	}).Should(Succeed(), "waiting for %s on %s", obj, a.Name())
	return live
}

// Objects polls the objects of a kind, in the spec's namespace if the kind has one.
func (a *API) Objects(kind Kind) func() ([]*Object, error) {
	return func() ([]*Object, error) { return a.list(context.Background(), kind.New(""), "") }
}

// Names is like Objects, but gives names, and leaves out what every namespace gets.
func (a *API) Names(kind Kind) func() ([]string, error) {
	return func() ([]string, error) {
		objects, err := a.Objects(kind)()
		var names []string
		for _, obj := range objects {
			if name := obj.GetName(); !(kind == ConfigMaps && name == "kube-root-ca.crt") && !(kind == ServiceAccounts && name == "default") {
				names = append(names, name)
			}
		}
		return names, err
	}
}

// Events polls the events about obj, for [HaveEvent] and [HaveWarning].
func (a *API) Events(obj *Object) func() ([]*Object, error) {
	events := Events.New("").In(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
	about := fmt.Sprintf("involvedObject.kind=%s,involvedObject.name=%s", obj.GetKind(), obj.GetName())
	return func() ([]*Object, error) { return a.list(context.Background(), events, about) }
}

// AwaitKinds waits until the kinds are served. Apply does that by itself, but kubectl does not.
func (a *API) AwaitKinds(ctx context.Context, kinds ...Kind) {
	GinkgoHelper()
	for _, kind := range kinds {
		Eventually(ctx, func() error {
			_, err := a.resource(kind.gvk(), "")
			return err
		}).Should(Succeed())
	}
}

func (a *API) get(ctx context.Context, obj *Object) (*Object, error) {
	resource, err := a.resource(obj.GroupVersionKind(), obj.GetNamespace())
	if err != nil {
		return nil, err
	}
	live, err := resource.Get(ctx, obj.GetName(), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return &Object{*live}, nil
}

// list returns the objects that have the kind and the namespace of like.
func (a *API) list(ctx context.Context, like *Object, fieldSelector string) ([]*Object, error) {
	resource, err := a.resource(like.GroupVersionKind(), like.GetNamespace())
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	list, err := resource.List(ctx, metav1.ListOptions{FieldSelector: fieldSelector})
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	objects := make([]*Object, len(list.Items))
	for i, item := range list.Items {
		objects[i] = &Object{item}
	}
	return objects, nil
}
