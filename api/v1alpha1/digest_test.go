package v1alpha1

import (
	"crypto/sha256"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestContentDigestIsAsTheProtocolSays(t *testing.T) {
	g := NewWithT(t)
	var obj unstructured.Unstructured
	err := obj.UnmarshalJSON([]byte(`{"apiVersion": "v1", "kind": "Service", "status": {"a": 1},
		"metadata": {"name": "web", "resourceVersion": "7", "labels": {"tier": "<web>"}}, "spec": {"b": 1.0, "a": 80}}`))
	g.Expect(err).NotTo(HaveOccurred())

	want := sha256.Sum256([]byte(`[{"tier":"<web>"},null,{"spec":{"a":80,"b":1}}]`))
	g.Expect(ContentDigest(&obj)).To(Equal(fmt.Sprintf("%x", want)))
}
