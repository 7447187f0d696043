package render_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"syncset.dev/syncset/api/v1alpha1"
)

// app is built as a whole, so that kustomize can follow the references in it.
var app = []string{
	deployment, configMap, secret,
	`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`,
	`{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: shop}}`,
	`{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: shop}, spec: {ports: [{name: a, port: 80, protocol: TCP}]}}`,
	`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: shop},
	  spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: app, image: app}, {name: b, image: apple}]}}}}}}`,
	`{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: shop},
	  spec: {size: 9007199254740991, ratio: 0.5, none: null, containers: [{name: a, image: app}, {name: b}]}}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: run, namespace: shop}, subjects: [
	  {kind: ServiceAccount, name: runner, namespace: shop}, {kind: ServiceAccount, name: default, namespace: other},
	  {kind: ServiceAccount, name: prometheus, namespace: monitoring}, {kind: User, name: alice}]}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: run},
	  subjects: [{kind: ServiceAccount, name: runner, namespace: shop}]}`,
	`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook},
	  webhooks: [{name: a, clientConfig: {service: {name: hook, namespace: shop}}}]}`,
	`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com}, spec: {service: {name: hook, namespace: shop}}}`,
	`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
	  spec: {containers: [{image: app}], conversion: {webhook: {clientConfig: {service: {name: hook, namespace: shop}}}}}}`,
}

const web = `apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}`

// likeKustomize holds transforms that can follow one another in any order.
var likeKustomize = map[string]string{
	"namespace":   `{namespace: shop-eu}`,
	"labels":      `{labels: {region: eu, tier: "true", zone: "012"}}`,
	"image tag":   `{images: [{name: app, newTag: "2.0"}]}`,
	"image chain": `{images: [{name: app, newName: example.com/app}, {name: example.com/app, digest: "sha256:def"}]}`,
	"image regex": `{images: [{name: ".*/proxy", newName: envoy, newTag: "1", digest: "sha256:def"}]}`,
	"merge by name": `{patches: [{patch: '{` + web + `, spec: {replicas: 5, template: {spec: {containers: [
	  {name: app, args: [b], env: [{name: C, value: "no"}, {name: A, value: "1"}]}, {name: new, image: app}]}}}}'}]}`,
	"merge removes":  `{patches: [{patch: '{` + web + `, spec: {replicas: null, template: {spec: {containers: [{name: proxy, $patch: delete}]}}}}'}]}`,
	"merge replaces": `{patches: [{patch: '{` + web + `, spec: {selector: {$patch: replace, matchLabels: {a: b}}}}'}]}`,
	"merge by target": `{patches: [{target: {kind: "Deployment|ConfigMap", namespace: shop},
	  patch: '{apiVersion: v1, kind: Any, metadata: {name: any, annotations: {port: 8080, version: 1.10, scrape: true}}}'}]}`,
	"merge without a schema": `{patches: [{target: {group: example.com},
	  patch: '{kind: Widget, metadata: {name: w}, spec: {containers: [{name: c, image: app}]}}'}]}`,
	"merge two documents": `{patches: [{patch: "{` + web + `, spec: {paused: true}}\n---\n` +
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {c: &x hi, d: *x}}"}]}`,
	"JSON": `{patches: [{target: {name: web, annotationSelector: team=a}, patch: '[
	  {"op": "add", "path": "/spec/template/spec/containers/0/args", "value": ["<a>"]},
	  {"op": "copy", "from": "/metadata/name", "path": "/metadata/labels/name"}]'}]}`,
	"JSON in YAML": `{patches: [{target: {labelSelector: "tier in (web)", kind: Deployment},
	  patch: "- {op: replace, path: /spec/template/spec/initContainers/0, value: {name: i, image: app}}"}]}`,
	"JSON replaces what is missing": `{patches: [{target: {kind: ConfigMap}, patch: "- {op: replace, path: /data/new, value: x}"}]}`,
	"JSON adds a first annotation":  `{patches: [{target: {version: v1}, patch: "- {op: add, path: /metadata/annotations/a~1b, value: c}"}]}`,
	"all parts": `{namespace: all, labels: {seen: late}, images: [{name: patched, newTag: "3"}], patches: [{target: {kind: Deployment},
	  patch: '{kind: Deployment, metadata: {name: x, labels: {seen: early}}, spec: {template: {spec: {containers: [{name: app, image: patched}]}}}}'}]}`,
}

func TestEachTransformAgreesWithKustomize(t *testing.T) {
	for name, text := range likeKustomize {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			expectAgreement(g, specs(g, "["+text+"]"))
		})
	}
}

func TestSequencesAgreeWithNestedKustomizations(t *testing.T) {
	names := slices.Sorted(maps.Keys(likeKustomize))
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		var transforms []v1alpha1.Transform
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 2, 3, rapid.ID).Draw(t, "transforms") {
			transforms = append(transforms, specs(g, "["+likeKustomize[name]+"]")...)
		}
		expectAgreement(g, transforms)
	})
}

func expectAgreement(g Gomega, transforms []v1alpha1.Transform) {
	p, want := pipeline(g, transforms...), kustomize(g, transforms)
	g.Expect(want).To(HaveLen(len(app)))
	for _, text := range app {
		obj := object(g, text)
		got, err := p.Apply(obj)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(got.Object).To(BeComparableTo(want[obj.GetKind()]))
		g.Expect(obj).To(Equal(object(g, text)), "Apply changed its argument")
	}
}

// kustomize builds app under one overlay per transform, and returns the objects by kind.
func kustomize(g Gomega, transforms []v1alpha1.Transform) map[string]map[string]any {
	files := filesys.MakeFsInMemory()
	write := func(path string, value any) {
		data, err := json.Marshal(value)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(files.WriteFile(path, data)).To(Succeed())
	}
	var resources []string
	for i, text := range app {
		resources = append(resources, fmt.Sprintf("%d.json", i))
		write("/0/"+resources[i], object(g, text))
	}
	for i, t := range transforms {
		write(fmt.Sprintf("/%d/kustomization.yaml", i), map[string]any{
			"resources": resources, "patches": t.Patches, "namespace": t.Namespace, "images": t.Images,
			"labels": []any{map[string]any{"pairs": t.Labels}},
		})
		resources = []string{fmt.Sprintf("../%d", i)}
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, fmt.Sprintf("/%d", len(transforms)-1))
	g.Expect(err).NotTo(HaveOccurred())
	result := map[string]map[string]any{}
	for _, resource := range built.Resources() {
		data, err := resource.MarshalJSON()
		g.Expect(err).NotTo(HaveOccurred())
		result[resource.GetKind()] = object(g, string(data)).Object
	}
	return result
}
