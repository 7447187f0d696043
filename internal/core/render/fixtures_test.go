package render_test

import (
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/render"
)

const (
	deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, labels: {tier: web}, annotations: {team: a}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: init, image: "app@sha256:abc"}]
      containers:
        - {name: app, image: "app:1", args: [a], env: [{name: A, value: "0123"}, {name: B, value: "yes"}], ports: [{containerPort: 80, protocol: TCP}]}
        - {name: proxy, image: "example.com:5000/proxy"}
      volumes: [{name: model, image: {reference: "app:1"}}]`
	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {a: "1e3", b: "x\n y\n"}}`
	secret    = `{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, data: {password: aHVudGVyMg==}}`
)

func object(g Gomega, text string) *unstructured.Unstructured {
	var obj unstructured.Unstructured
	g.Expect(utilyaml.Unmarshal([]byte(text), &obj.Object)).To(Succeed())
	return &obj
}

func specs(g Gomega, text string) []v1alpha1.Transform {
	var transforms []v1alpha1.Transform
	g.Expect(yaml.UnmarshalStrict([]byte(text), &transforms)).To(Succeed())
	return transforms
}

func pipeline(g Gomega, transforms ...v1alpha1.Transform) render.Pipeline {
	compiled, err := render.Compile("spec.transforms", transforms)
	g.Expect(err).NotTo(HaveOccurred())
	return compiled.For(&v1alpha1.SyncTarget{})
}

// patching returns a transform that applies patch to every object.
func patching(patch string) v1alpha1.Transform {
	return v1alpha1.Transform{Patches: []v1alpha1.Patch{{Patch: patch, Target: &v1alpha1.Match{}}}}
}
