package kinds_test

import (
	"path"
	"testing"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/export"
	"syncset.dev/syncset/test/lab"
)

// provider is a hub with an export. What api sends goes through gate.
type provider struct {
	*hub
	name string
	api  *kube.Endpoint
	gate *lab.Gate
}

func newProvider(h *hub) *provider {
	h.t.Helper()
	gate, err := lab.NewGate(h.endpoint)
	h.Expect(err).NotTo(HaveOccurred())
	h.t.Cleanup(gate.Close)
	api, err := kube.NewEndpoint(gate.Config())
	h.Expect(err).NotTo(HaveOccurred())
	p := &provider{hub: h, name: unique() + ".example.com", api: api, gate: gate}
	h.Expect(export.Ensure(h.t.Context(), api.Client, p.name)).To(Succeed())
	return p
}

func newExport(t *testing.T) *provider {
	t.Helper()
	return newProvider(newHub(t))
}

func (p *provider) read(gvk schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	p.t.Helper()
	crd, err := read(p.t.Context(), target.Config(), gvk)
	p.Expect(err).NotTo(HaveOccurred())
	return crd
}

// offer and claim do what a caller must about conflicts: kcp writes to a new export too.
func (p *provider) offer(crd *apiextensionsv1.CustomResourceDefinition) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		return export.Publish(p.t.Context(), p.api.Client, p.name, crd, p.version)
	})
}

func (p *provider) claim(claim export.Claim) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		return export.AddClaim(p.t.Context(), p.api.Client, p.name, claim)
	})
}

func (p *provider) origin(gvk schema.GroupVersionKind) export.Origin {
	p.t.Helper()
	origin, err := export.OriginOf(p.t.Context(), p.api, p.name, gvk)
	p.Expect(err).NotTo(HaveOccurred())
	return origin
}

func (p *provider) live() *apisv1alpha1.APIExport {
	p.t.Helper()
	var live apisv1alpha1.APIExport
	p.Expect(p.api.Client.Get(p.t.Context(), client.ObjectKey{Name: p.name}, &live)).To(Succeed())
	return &live
}

// bind binds a workspace to the export, and waits until it serves the kinds.
func (p *provider) bind(tenant *hub, gvks ...schema.GroupVersionKind) {
	p.t.Helper()
	api, err := kube.NewEndpoint(tenant.endpoint.Config())
	p.Expect(err).NotTo(HaveOccurred())
	binding := &apisv1alpha1.APIBinding{ObjectMeta: metav1.ObjectMeta{Name: p.name}}
	binding.Spec.Reference.Export = &apisv1alpha1.ExportBindingReference{Path: path.Base(p.endpoint.URL), Name: p.name}
	p.Eventually(func() error { return api.Client.Create(p.t.Context(), binding) }).Should(Succeed())
	for _, gvk := range gvks {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(gvk)
		p.Eventually(func() error { return tenant.List(p.t.Context(), list) }).Should(Succeed(), gvk.String())
	}
}

func (p *provider) tenant(gvks ...schema.GroupVersionKind) *hub {
	p.t.Helper()
	tenant := newWorkspace(p.t)
	p.bind(tenant, gvks...)
	return tenant
}
