package kinds_test

import (
	"context"
	"fmt"
	"testing"

	apisv1alpha1 "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/export"
	"syncset.dev/syncset/internal/kinds"
	"syncset.dev/syncset/test/lab"
)

const shop = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "app:1"}, {name: sidecar, image: "sidecar:1"}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: default}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}
`

func TestATenantUsesExportedBuiltInKinds(t *testing.T) {
	p := newExport(t)
	gvks := []schema.GroupVersionKind{
		{Group: "apps", Version: "v1", Kind: "Deployment"},
		{Version: "v1", Kind: "Service"},
		{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
	}
	for _, gvk := range gvks {
		p.Expect(p.origin(gvk)).To(BeZero())
		p.Expect(p.offer(p.read(gvk))).To(Succeed())
		p.Expect(p.origin(gvk)).To(Equal(export.Origin{Imported: true}))
	}
	p.Expect(p.claim(export.Claim{Resource: "secrets"})).To(Succeed())

	tenant := p.tenant(gvks...)
	tenant.kubectl(shop, "apply", "--server-side", "-f", "-")
	_, err := tenant.try("", "set", "image", "deployment/web", "app=app:2")
	want := "app:2 sidecar:1"
	if err != nil {
		want = "app:1 sidecar:1" // a hub that would drop the sidecar refuses the patch
	}
	p.Expect(tenant.kubectl("", "get", "deployment/web", "-o=jsonpath={.spec.template.spec.containers[*].image}")).To(Equal(want))
	p.Eventually(func() ([]apisv1alpha1.APIExportEndpoint, error) {
		var slice apisv1alpha1.APIExportEndpointSlice
		err := p.api.Client.Get(t.Context(), client.ObjectKey{Name: p.name}, &slice)
		return slice.Status.APIExportEndpoints, err
	}).ShouldNot(BeEmpty())

	p.gate.Reset()
	p.Expect(export.Ensure(t.Context(), p.api.Client, p.name)).To(Succeed())
	p.Expect(p.claim(export.Claim{Resource: "secrets"})).To(Succeed())
	for _, gvk := range gvks {
		p.Expect(p.offer(p.read(gvk))).To(Succeed())
	}
	p.Expect(p.gate.Requests(lab.Writes)).To(BeEmpty())
}

func TestAnExportedKindKeepsItsFieldsAndVersions(t *testing.T) {
	p, gvk := newExport(t), newWidgetKind()
	v1 := schema.GroupVersionKind{Group: p.name, Version: "v1", Kind: "Policy"}
	v2 := v1.GroupKind().WithVersion("v2")
	p.define(gvk, "size")
	p.Expect(p.offer(kinds.Rename(p.read(gvk), v1))).To(Succeed())
	p.Expect(p.origin(v2)).To(BeZero())
	first := p.live().Spec.LatestResourceSchemas[0]
	tenant, old := p.tenant(v1), widget(v1, map[string]any{"size": "large"})
	p.Expect(tenant.Create(t.Context(), old)).To(Succeed())

	p.define(gvk, "colour")
	imports := []*apiextensionsv1.CustomResourceDefinition{kinds.Rename(p.read(gvk), v1), kinds.Rename(p.read(gvk), v2)}
	for _, crd := range imports {
		p.Expect(p.offer(crd)).To(Succeed())
	}
	p.Expect(p.live().Spec.LatestResourceSchemas).To(ConsistOf(HaveSuffix(".policies." + p.name)))
	p.Expect(p.api.Client.Get(t.Context(), client.ObjectKey{Name: first}, &apisv1alpha1.APIResourceSchema{})).To(Succeed())
	p.Eventually(func() (any, error) {
		fresh := widget(v2, map[string]any{"colour": "red"})
		err := tenant.Create(t.Context(), fresh, client.DryRunAll)
		return fresh.Object["spec"], err
	}).Should(HaveKeyWithValue("colour", "red"))
	p.Expect(tenant.Get(t.Context(), client.ObjectKeyFromObject(old), old)).To(Succeed())
	p.Expect(old.Object["spec"]).To(HaveKeyWithValue("size", "large"))

	p.gate.Reset()
	for _, crd := range imports {
		p.Expect(p.offer(crd)).To(Succeed())
	}
	imports[0].Spec.Scope = apiextensionsv1.ClusterScoped
	p.Expect(p.offer(imports[0])).To(MatchError(ContainSubstring("is now a Cluster Policy")))
	p.Expect(p.gate.Requests(lab.Writes)).To(BeEmpty())
}

const theirSchema = `
apiVersion: apis.kcp.io/v1alpha1
kind: APIResourceSchema
metadata: {name: theirs.widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, listKind: WidgetList, plural: widgets, singular: widget}
  versions: [{name: v1, served: true, storage: true, schema: {type: object}}]
`

func TestWhatOthersPutInAnExportStays(t *testing.T) {
	p, gvk := newExport(t), newWidgetKind()
	p.kubectl(fmt.Sprintf(theirSchema, gvk.Group), "create", "-f", "-")
	p.kubectl("", "patch", "apiexports.v1alpha1.apis.kcp.io", p.name, "--type=merge", "-p", `{"spec": {
		"latestResourceSchemas": ["theirs.widgets.`+gvk.Group+`"],
		"maximalPermissionPolicy": {"local": {}},
		"permissionClaims": [{"resource": "configmaps", "resourceSelector": [{"name": "one"}]}, {"resource": "secrets", "all": true}]}}`)
	theirs := p.live().Spec
	p.define(gvk, "size")

	p.Expect(p.origin(gvk)).To(Equal(export.Origin{Foreign: true}))
	p.Expect(p.offer(p.read(gvk))).To(MatchError(export.ErrForeign))
	p.Expect(p.claim(export.Claim{Resource: "configmaps"})).To(MatchError(ContainSubstring("only some objects")))
	p.Expect(p.claim(export.Claim{Resource: "secrets", IdentityHash: "other"})).To(MatchError(ContainSubstring("another identityHash")))
	p.Expect(p.offer(kinds.Rename(p.read(gvk), gvk.GroupVersion().WithKind("Gadget")))).To(Succeed())
	p.Expect(p.claim(export.Claim{Resource: "events"})).To(Succeed())

	now := p.live().Spec
	p.Expect(now.LatestResourceSchemas).To(ConsistOf(theirs.LatestResourceSchemas[0], HaveSuffix(".gadgets."+gvk.Group)))
	p.Expect(now.PermissionClaims).To(ConsistOf(theirs.PermissionClaims[0], theirs.PermissionClaims[1],
		apisv1alpha1.PermissionClaim{GroupResource: apisv1alpha1.GroupResource{Resource: "events"}, All: true}))
	p.Expect(now.MaximalPermissionPolicy).NotTo(BeNil())
}

func TestClaimsInTheNewestVersionOfAnExportStay(t *testing.T) {
	p, gvk := newExport(t), newWidgetKind()
	theirs := `{"group": "", "identityHash": "", "resource": "configmaps", "verbs": ["*"], "defaultSelector": {"matchLabels": {"a": "b"}}}`
	if p.kubectl("", "get", "apiexport", p.name, "-o=jsonpath={.apiVersion}") == apisv1alpha1.SchemeGroupVersion.String() {
		theirs = `{"resource": "configmaps", "all": true}`
	}
	p.kubectl("", "patch", "apiexport", p.name, "--type=merge", "-p", `{"spec": {"permissionClaims": [`+theirs+`]}}`)
	first := func() string {
		return p.kubectl("", "get", "apiexport", p.name, "-o=jsonpath={.spec.permissionClaims[0]}")
	}
	before := first()

	p.Expect(p.claim(export.Claim{Resource: "secrets"})).To(Succeed())
	p.define(gvk, "size")
	v1, v2 := schema.GroupVersionKind{Version: "v1", Kind: "Widget"}, schema.GroupVersionKind{Version: "v2", Kind: "Widget"}
	for _, as := range []schema.GroupVersionKind{gvk, v1, v2} {
		p.Expect(p.offer(kinds.Rename(p.read(gvk), as))).To(Succeed())
		p.Expect(p.origin(as)).To(Equal(export.Origin{Imported: true}))
	}
	p.Expect(first()).To(MatchJSON(before))
	p.Expect(p.live().Spec.PermissionClaims).To(HaveExactElements(HaveField("Resource", "configmaps"), HaveField("Resource", "secrets")))
	p.Expect(p.live().Spec.LatestResourceSchemas).To(HaveLen(2))
}

// overtaken lets another writer in between a read and the patch that follows it.
type overtaken struct {
	client.Client
	by func()
}

func (c overtaken) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	c.by()
	return c.Client.Patch(ctx, obj, patch, opts...)
}

func TestAWriterThatIsOvertakenKeepsBothEdits(t *testing.T) {
	p := newExport(t)
	slow := overtaken{p.api.Client, func() { p.Expect(p.claim(export.Claim{Resource: "configmaps"})).To(Succeed()) }}
	p.Expect(export.AddClaim(t.Context(), slow, p.name, export.Claim{Resource: "secrets"})).To(Succeed())
	p.Expect(p.live().Spec.PermissionClaims).To(ConsistOf(HaveField("Resource", "configmaps"), HaveField("Resource", "secrets")))
}

func TestKindsThatTenantsHaveFromElsewhereAreClaimed(t *testing.T) {
	p, other, bound, local := newExport(t), newProvider(newWorkspace(t)), newWidgetKind(), newWidgetKind()
	p.define(local, "size")
	p.publish(local)
	p.Expect(p.origin(local)).To(BeZero(), "a CRD of the hub's does not reach tenants")

	p.Expect(other.offer(kinds.Rename(p.read(local), bound))).To(Succeed())
	other.bind(p.hub, bound)
	for gvk, want := range map[schema.GroupVersionKind]export.Claim{
		{Version: "v1", Kind: "ConfigMap"}:                                  {Resource: "configmaps"},
		{Version: "v1", Kind: "Event"}:                                      {Resource: "events"},
		{Group: "core.kcp.io", Version: "v1alpha1", Kind: "LogicalCluster"}: {Group: "core.kcp.io", Resource: "logicalclusters"},
		{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "Role"}:   {Group: "rbac.authorization.k8s.io", Resource: "roles"},
		bound: {Group: bound.Group, Resource: "widgets", IdentityHash: other.live().Status.IdentityHash},
	} {
		p.Expect(p.origin(gvk)).To(Equal(export.Origin{Claim: &want}))
		p.Expect(p.claim(want)).To(Succeed())
	}
	p.Expect(p.live().Spec.PermissionClaims).To(HaveLen(5))
}
