package kube_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/infra/kube"
)

func TestContentDigestIsAsTheProtocolSays(t *testing.T) {
	g := NewWithT(t)
	fields, err := kube.DecodeObject([]byte(`{"apiVersion": "v1", "kind": "Service", "status": {"a": 1},
		"metadata": {"name": "web", "resourceVersion": "7", "labels": {"tier": "<web>"}}, "spec": {"b": 1.0, "a": 80}}`))
	g.Expect(err).NotTo(HaveOccurred())

	want := sha256.Sum256([]byte(`[{"tier":"<web>"},null,{"spec":{"a":80,"b":1}}]`))
	g.Expect(kube.ContentDigest(&unstructured.Unstructured{Object: fields})).To(Equal(fmt.Sprintf("%x", want)))
}
