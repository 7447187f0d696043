package kinds_test

import (
	"cmp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (h *hub) containers() []any {
	h.t.Helper()
	obj := h.parse(workload)
	h.Expect(h.Get(h.t.Context(), client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	list, _, err := unstructured.NestedSlice(obj.Object, "spec", "template", "spec", "containers")
	h.Expect(err).NotTo(HaveOccurred())
	return list
}

func TestAStrategicPatchIsRightOrRefused(t *testing.T) {
	t.Parallel()
	for name, claimed := range map[string]string{"guarded for this kcp": "", "guarded for an unknown hub": "v2.0.0"} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			h.version = cmp.Or(claimed, h.version)
			h.publish(h.parse(workload).GroupVersionKind())

			for _, edit := range []struct {
				from, to string
				command  []string
			}{
				{"app:1", "app:2", []string{"apply", "-f", "-"}},
				{"value: a1", "value: a2", []string{"apply", "-f", "-"}},
				{"key: key1", "key: key2", []string{"apply", "-f", "-"}},
				{"- {name: A, value: a1}", "", []string{"apply", "-f", "-"}},
				{"app:1", "app:2", []string{"set", "image", "deployment/web", "app=app:2"}},
				{"value: a1", "value: a2", []string{"set", "env", "deployment/web", "-c", "app", "A=a2"}},
				{"", "", []string{"rollout", "restart", "deployment/web"}},
			} {
				edited := strings.Replace(workload, edit.from, edit.to, 1)
				h.Expect(h.Create(t.Context(), h.parse(edited))).To(Succeed())
				want := h.containers()
				h.Expect(h.Delete(t.Context(), h.parse(edited))).To(Succeed())

				h.kubectl(workload, "apply", "-f", "-")
				before := h.containers()
				if _, err := h.try(edited, edit.command...); err != nil {
					h.Expect(h.version).NotTo(ContainSubstring("+kcp-v0.26."), "this kcp can merge, but: %v", err)
					h.Expect(h.containers()).To(Equal(before), "after the refusal of %v", edit)
					h.kubectl(edited, "apply", "--server-side", "-f", "-")
				}
				h.Expect(h.containers()).To(Equal(want), "after %v", edit)
				h.Expect(h.Delete(t.Context(), h.parse(edited))).To(Succeed())
			}
		})
	}
}
