package kinds_test

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/kcp/kinds"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {%[2]s: {type: string, maxLength: 5}}}
            status:
              type: object
              required: [phase]
              properties:
                phase: {type: string}
                conditions:
                  type: array
                  maxItems: 1
                  items: {type: object, properties: {type: {type: string, enum: [Ready]}}}
`

func newWidgetKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: unique() + ".example.com", Version: "v1", Kind: "Widget"}
}

// define has the target serve widgets whose spec has one field.
func (h *hub) define(gvk schema.GroupVersionKind, field string) {
	h.t.Helper()
	c, crd := h.connect(target), h.parse(fmt.Sprintf(widgets, gvk.Group, field))
	h.Expect(c.Apply(h.t.Context(), client.ApplyConfigurationFromUnstructured(crd), client.FieldOwner("test"))).To(Succeed())
	h.t.Cleanup(func() { h.Expect(client.IgnoreNotFound(c.Delete(context.Background(), crd))).To(Succeed()) })
	h.Eventually(func() error {
		_, err := read(h.t.Context(), target.Config(), gvk)
		return err
	}).Should(Succeed())
}

func widget(gvk schema.GroupVersionKind, spec map[string]any) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	obj.SetGroupVersionKind(gvk)
	obj.SetNamespace("default")
	obj.SetName(unique())
	return obj
}

func TestACustomKindImportsAndFollowsItsSchema(t *testing.T) {
	h, gvk := newHub(t), newWidgetKind()
	h.define(gvk, "size")
	first := h.publish(gvk)

	old := widget(gvk, map[string]any{"size": "large"})
	h.Expect(h.Create(t.Context(), old)).To(Succeed())
	h.Expect(h.Create(t.Context(), widget(gvk, map[string]any{"size": "enormous"}))).To(MatchError(ContainSubstring("spec.size")))
	h.report(old, summary.View{Target: "eu-1", Health: v1alpha1.Progressing, Message: "Soon", Current: true})

	h.define(gvk, "colour")
	h.Expect(kinds.Digest(h.publish(gvk))).NotTo(Equal(kinds.Digest(first)))
	h.Eventually(func() (any, error) {
		fresh := widget(gvk, map[string]any{"colour": "red"})
		err := h.Create(t.Context(), fresh, client.DryRunAll)
		return fresh.Object["spec"], err
	}).Should(HaveKeyWithValue("colour", "red"))
	h.Expect(h.Get(t.Context(), client.ObjectKeyFromObject(old), old)).To(Succeed())
	h.Expect(old.Object["spec"]).To(HaveKeyWithValue("size", "large"))
}

func TestACustomKindImportsAlikeWhenItsCRDMayNotBeRead(t *testing.T) {
	h, gvk := newHub(t), newWidgetKind()
	h.define(gvk, "size")
	fromCRD, err := read(t.Context(), target.Config(), gvk)
	h.Expect(err).NotTo(HaveOccurred())

	unprivileged := target.Config()
	unprivileged.Impersonate.UserName = "visitor"
	h.Eventually(func(g Gomega) {
		fromOpenAPI, err := read(t.Context(), unprivileged, gvk)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(fromOpenAPI.Spec.Versions[0].AdditionalPrinterColumns).To(ContainElement(HaveField("Name", "Health")))
		g.Expect(kinds.Digest(fromOpenAPI)).To(Equal(kinds.Digest(fromCRD)))
	}).Should(Succeed())
}

func TestTheHubsOwnCRDIsLeftAlone(t *testing.T) {
	h, gvk := newHub(t), newWidgetKind()
	h.define(gvk, "size")
	h.Expect(h.Create(t.Context(), h.parse(fmt.Sprintf(widgets, gvk.Group, "own")))).To(Succeed())

	crd, err := read(t.Context(), target.Config(), gvk)
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(kinds.Publish(t.Context(), h, crd, h.version)).To(MatchError(kinds.ErrNotImported))
	h.Expect(kinds.Imported(t.Context(), h, gvk, "widgets")).To(BeFalse())
	h.Expect(h.served(crd.Name, gvk).Generation).To(BeEquivalentTo(1))
}

func TestASecondVersionJoinsTheImport(t *testing.T) {
	h := newHub(t)
	autoscaler := h.parse(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: default},
  spec: {maxReplicas: 3, scaleTargetRef: {kind: Deployment, name: web}, behavior: {scaleUp: {selectPolicy: Max}}}}`)
	v2 := autoscaler.GroupVersionKind()
	v1 := v2.GroupKind().WithVersion("v1")
	h.publish(v1)
	both := h.publish(v2)
	h.Expect(both.Spec.Versions).To(HaveLen(2))

	h.Expect(h.Create(t.Context(), autoscaler)).To(Succeed())
	h.Expect(autoscaler.Object["spec"]).To(HaveKey("behavior"))
	h.Expect(h.publish(v1).Generation).To(Equal(both.Generation))
	h.Expect(h.publish(v2).Generation).To(Equal(both.Generation))
}
