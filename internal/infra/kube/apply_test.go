package kube_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"syncset.dev/syncset/internal/infra/kube"
)

func TestAnApplyReadsTheSameAsYAML(t *testing.T) {
	g := NewWithT(t)
	for _, value := range []any{"plain", "<a> & \x00\t\u007f \u0085 \u2028 \u2029 \ufeff\uffff é😀", int64(1<<53 + 1), 0.5, 1e21, nil, []any{}, map[string]any{}} {
		want := map[string]any{"value": value}
		body, err := kube.ApplyBody(&unstructured.Unstructured{Object: want})
		g.Expect(err).NotTo(HaveOccurred())
		var got map[string]any
		g.Expect(yaml.Unmarshal(body, &got)).To(Succeed())
		g.Expect(got).To(Equal(want))
	}
}
