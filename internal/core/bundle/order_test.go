package bundle_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/inventory"
)

// turns returns the names of the members, turn by turn.
func turns(r *bundle.Release, upgrading bool) (names [][]string) {
	byTurn := map[bundle.Turn][]string{}
	var order []bundle.Turn
	for id, m := range r.Members {
		byTurn[m.Turn(upgrading)], order = append(byTurn[m.Turn(upgrading)], id.Name), append(order, m.Turn(upgrading))
	}
	slices.SortFunc(order, bundle.Turn.Compare)
	for _, turn := range slices.Compact(order) {
		names = append(names, slices.Sorted(slices.Values(byTurn[turn])))
	}
	return names
}

func TestHooksSurroundTheObjectsAndWhatNeedsTheirWorkloads(t *testing.T) {
	job := func(name, annotations string) *unstructured.Unstructured {
		return object(t, "batch/v1", "Job", name, annotations, "")
	}
	const admission = "admissionregistration.k8s.io/v1"
	g, r := NewWithT(t), release(t,
		object(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "crd", "helm.sh/hook: post-install", "spec: {group: example.com, names: {kind: Gadget}}"),
		object(t, "v1", "Namespace", "namespace", "", ""),
		job("early", `helm.sh/hook: "Pre-Install, pre-upgrade", helm.sh/hook-weight: "-10"`),
		job("both", `helm.sh/hook: "post-install,pre-install", helm.sh/hook-weight: heavy`),
		job("migrate", `helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "9"`),
		job("late", `helm.sh/hook: "post-upgrade,post-rollback", helm.sh/hook-weight: "10"`),
		job("test", "helm.sh/hook: test"),
		job("cleanup", `helm.sh/hook: "pre-delete,post-rollback"`),
		object(t, "v1", "Service", "service", "", ""),
		object(t, "example.com/v1", "Gadget", "own-kind", "", ""),
		object(t, "cert-manager.io/v1", "Certificate", "other-kind", "", ""),
		object(t, admission, "MutatingWebhookConfiguration", "own-hook", "", "webhooks: [{}, {clientConfig: {service: {namespace: shop, name: service}}}]"),
		object(t, admission, "MutatingWebhookConfiguration", "other-hook", "", "webhooks: [{clientConfig: {service: {namespace: blog, name: service}}}]"),
		object(t, "apiregistration.k8s.io/v1", "APIService", "own-api", "", "spec: {service: {namespace: shop, name: service}}"),
	)
	objects, dependents := []string{"other-hook", "other-kind", "service"}, []string{"own-api", "own-hook", "own-kind"}

	g.Expect(turns(r, false)).To(Equal([][]string{{"crd", "namespace"}, {"early"}, {"both"}, objects, dependents, {"migrate"}, {"late"}}))
	g.Expect(turns(r, true)).To(Equal([][]string{{"crd", "namespace"}, {"early"}, {"both"}, {"migrate"}, objects, dependents, {"late"}}))
	for id, m := range r.Members {
		g.Expect(r.Waits(m)).To(Equal(!slices.Contains([]string{"crd", "namespace", "early"}, id.Name)), id.Name)
	}
}

func TestWhatAMemberMustReachAndWhatItIsAnnotatedWith(t *testing.T) {
	const hook = "helm.sh/hook: post-install"
	recreated := map[string]string{v1alpha1.AnnotationRecreate: v1alpha1.Enabled}
	for _, tc := range []struct {
		apiVersion, kind, annotations string
		need                          bundle.Need
		defaults                      map[string]string
	}{
		{"batch/v1", "Job", hook, bundle.Finished, recreated},
		{"v1", "Pod", hook, bundle.Finished, recreated},
		{"batch/v1", "Job", "", bundle.Applied, recreated},
		{"v1", "Pod", "", bundle.Applied, map[string]string{}},
		{"apps/v1", "DaemonSet", "", bundle.Running, map[string]string{}},
		{"v1", "PersistentVolumeClaim", `helm.sh/resource-policy: " Keep"`, bundle.Applied, map[string]string{v1alpha1.AnnotationPrune: v1alpha1.Disabled}},
	} {
		g, obj := NewWithT(t), object(t, tc.apiVersion, tc.kind, "web", tc.annotations, "")
		m := release(t, obj).Members[inventory.IDOf(obj)]

		g.Expect(m.Need()).To(Equal(tc.need), "%+v", tc)
		g.Expect(m.Defaults).To(Equal(tc.defaults), "%+v", tc)
	}
}
