package kinds_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/kinds"
	"syncset.dev/syncset/test/lab"
)

// storedKinds returns the preferred version of each built-in kind that can be applied and watched.
func (h *hub) storedKinds(e lab.Endpoint) []schema.GroupVersionKind {
	// A shared server may have groups that are unavailable, and none of those is built in.
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(e.Config()).ServerPreferredResources()
	h.Expect(lists).NotTo(BeEmpty(), "%v", err)
	var all []schema.GroupVersionKind
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"patch", "watch"}}, lists) {
		for _, r := range list.APIResources {
			if gvk := schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind); scheme.Scheme.Recognizes(gvk) || gvk.Kind == "APIService" {
				all = append(all, gvk)
			}
		}
	}
	return all
}

func TestEveryBuiltInKindThatAWorkspaceLacksImports(t *testing.T) {
	h := newHub(t)
	has := h.storedKinds(h.endpoint)
	lacks := slices.DeleteFunc(h.storedKinds(target), func(gvk schema.GroupVersionKind) bool {
		return slices.ContainsFunc(has, func(own schema.GroupVersionKind) bool { return own.GroupKind() == gvk.GroupKind() })
	})
	h.Expect(lacks).To(ContainElements(HaveField("Kind", "Deployment"), HaveField("Kind", "Service"), HaveField("Kind", "Ingress")))

	for i, crd := range h.publishAll(lacks...) {
		gvk := lacks[i]
		first := h.served(crd.Name, gvk)
		h.Expect(kinds.Imported(t.Context(), h, gvk, crd.Spec.Names.Plural)).To(BeTrue())

		h.Expect(kinds.Publish(t.Context(), h, crd, h.version)).To(Succeed())
		h.Expect(h.served(crd.Name, gvk).Generation).To(Equal(first.Generation), "a second import changed %s", crd.Name)
	}
}

func TestAKindThatTheTargetLacksIsToldApart(t *testing.T) {
	for _, gvk := range []schema.GroupVersionKind{{Group: "apps", Version: "v1", Kind: "Nothing"}, {Group: "apps", Version: "v9", Kind: "Deployment"}} {
		_, err := read(t.Context(), target.Config(), gvk)
		NewWithT(t).Expect(err).To(MatchError(kube.ErrNotServed))
	}
}

const workload = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app:1
          ports: [{containerPort: 53}]
          resources: {limits: {cpu: 0.5, memory: 1Gi}}
          env:
            - {name: A, value: a1}
            - {name: B, valueFrom: {secretKeyRef: {name: credentials, key: key1}}}
        - {name: sidecar, image: "sidecar:1"}
`

// report writes the status that the views add up to, and sees that the hub stores all of it.
func (h *hub) report(obj *unstructured.Unstructured, views ...summary.View) {
	h.t.Helper()
	h.Expect(h.Get(h.t.Context(), client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	status := summary.Status(summary.Input{Source: obj, Views: views, Now: time.Now()})
	obj.Object["status"] = runtime.DeepCopyJSON(status)
	h.Expect(h.Status().Update(h.t.Context(), obj)).To(Succeed())
	h.Expect(obj.Object["status"]).To(Equal(status))
	h.Expect(summary.Status(summary.Input{Source: obj, Views: views, Now: time.Now().Add(time.Hour)})).To(Equal(status))
}

func TestKubectlWorksOnImportedWorkloads(t *testing.T) {
	t.Parallel()
	for kind, done := range map[string]string{
		"Deployment":  `{replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}`,
		"StatefulSet": `{replicas: 2, updatedReplicas: 2, readyReplicas: 2, currentRevision: a, updateRevision: a}`,
		"DaemonSet":   `{desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}`,
	} {
		t.Run(kind, func(t *testing.T) {
			h := newHub(t)
			manifest := strings.Replace(workload, "Deployment", kind, 1)
			obj, name := h.parse(manifest), kind+"/web"
			h.publish(obj.GroupVersionKind())
			h.kubectl(manifest, "apply", "-f", "-")
			h.Expect(h.kubectl("", "get", kind)).To(ContainSubstring("web"))
			if kind != "DaemonSet" {
				h.kubectl("", "scale", name, "--replicas=2")
				h.Expect(h.kubectl("", "get", name, "-o=jsonpath={.spec.replicas}")).To(Equal("2"))
			}

			eu := summary.View{Target: "eu-1", Health: v1alpha1.Healthy, Current: true, Status: h.parse(done).Object}
			us := summary.View{Target: "us-1", Health: v1alpha1.Progressing, Current: true}
			h.report(obj, eu, us)
			h.Expect(h.kubectl("", "rollout", "status", name, "--watch=false")).To(HavePrefix("Waiting"))

			us.Health, us.Status = eu.Health, eu.Status
			h.report(obj, eu, us)
			h.Expect(h.kubectl("", "rollout", "status", name, "--timeout=2m")).To(MatchRegexp("successfully rolled out|complete"))
			h.Expect(h.kubectl("", "get", kind)).To(MatchRegexp(`READY.*\nweb .* 4\b`))
			h.kubectl("", "wait", name, "--for=condition=target.syncset.dev/eu-1", "--timeout=2m")
		})
	}
}

func TestOurConditionsSurviveBesideThoseOfOthers(t *testing.T) {
	h := newHub(t)
	var objects []*unstructured.Unstructured
	for _, manifest := range []string{
		`{apiVersion: v1, kind: Service, spec: {ports: [{port: 80, targetPort: http}]}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: fast}}`,
		`{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {ingressClassName: public}}`,
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 50%}}`,
		`{apiVersion: batch/v1, kind: Job, spec: {completions: 1, template: {}}}`,
		`{apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {}}}`,
	} {
		obj := h.parse(manifest)
		objects = append(objects, obj)
		h.publishAll(obj.GroupVersionKind())
	}
	for _, obj := range objects {
		obj.SetNamespace(metav1.NamespaceDefault)
		obj.SetName("web")
		h.publish(obj.GroupVersionKind())
		h.Expect(h.Create(t.Context(), obj)).To(Succeed())
		h.Expect(h.kubectl("", "get", obj.GetKind())).To(ContainSubstring("web"))

		audited := map[string]any{"conditions": []any{map[string]any{"type": "Audited", "status": "True"}}}
		obj.Object["status"] = runtime.DeepCopyJSON(audited)
		h.Expect(h.Status().Update(t.Context(), obj, client.FieldOwner("auditor"))).To(Succeed())

		promoted := map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}}
		h.report(obj, summary.View{Target: "eu-1", Health: v1alpha1.Healthy, Message: "Fine", Current: true, Status: promoted})
		h.Expect(obj.Object["status"]).To(HaveKeyWithValue("conditions", And(HaveLen(4), ContainElement(HaveKeyWithValue("type", "target.syncset.dev/eu-1")))))
		h.report(obj)
		h.Expect(obj.Object["status"]).To(Equal(audited), obj.GetKind())
	}
}
