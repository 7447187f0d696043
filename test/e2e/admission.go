package e2e

import (
	"context"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/test/lab"
)

// Webhooks are mutating webhook configurations.
var Webhooks = Kind{APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingWebhookConfiguration", ClusterScoped: true}

// Webhook serves admit until the end of the spec. It returns a configuration that sends it the
// writes of resources, such as secrets, in the spec's namespace. admit changes the object in place,
// or refuses it.
func Webhook(admit func(*Object) error, resources ...string) *Object {
	GinkgoHelper()
	server := lab.NewWebhook(func(written *unstructured.Unstructured) error {
		obj := &Object{*written}
		err := admit(obj)
		written.Object = obj.Object
		return err
	})
	DeferCleanup(server.Close)
	return Webhooks.New(Unique("webhook")).With("webhooks", YAML(`
		- name: admit.example.com
		  admissionReviewVersions: [v1]
		  sideEffects: None
		  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ns}}
		  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], scope: Namespaced}]`)).
		With("webhooks[0].rules[0].resources", resources).
		With("webhooks[0].clientConfig", map[string]any{"url": server.URL, "caBundle": server.CA})
}

// Admit installs a [Webhook], and waits until the server calls it.
func (a *API) Admit(ctx context.Context, admit func(*Object) error, resources ...string) {
	GinkgoHelper()
	var called atomic.Bool
	webhook := Webhook(func(obj *Object) error {
		if obj.GetKind() == Leases.Kind {
			called.Store(true)
			return nil
		}
		return admit(obj)
	}, append(resources, "leases")...)
	a.Apply(ctx, Namespaces.New(ns), webhook)
	DeferCleanup(func(ctx SpecContext) { a.Delete(ctx, webhook) })

	leases := must(a.resource(Leases.gvk(), ns))
	Eventually(ctx, func() (bool, error) {
		_, err := leases.Create(ctx, &Leases.New("probe").Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return called.Load(), err
	}).Should(BeTrue())
}
