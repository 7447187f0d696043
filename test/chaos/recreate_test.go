//go:build chaos

package chaos

import (
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
)

func (s syncSet) owns(c stored) bool { return slices.Contains(s.namespaces, c.namespace) }

func (w *world) deleteSet(dice *rand.Rand) fault {
	set := pick(dice, syncSets...)
	return fault{set.name, []string{set.name}, func(lasting time.Duration) {
		w.recreate(ours("SyncSet", set.name), v1alpha1.DeletionPolicyDelete, lasting, w.account.permit(unwanted, set.owns))
	}}
}

func (w *world) orphanSet(dice *rand.Rand) fault {
	set := pick(dice, syncSets...)
	return fault{set.name, []string{set.name}, func(lasting time.Duration) {
		w.recreate(ours("SyncSet", set.name), v1alpha1.DeletionPolicyOrphan, lasting, func() {})
	}}
}

// pickTarget favours the one that has most to lose: changes that await their review.
func pickTarget(dice *rand.Rand) string { return pick(dice, reviewed, pick(dice, targetNames...)) }

func (w *world) deleteTarget(dice *rand.Rand) fault {
	target := pickTarget(dice)
	return fault{target, []string{target}, func(lasting time.Duration) {
		withdraw := w.account.permit(approved, func(c stored) bool { return c.target == target })
		w.recreate(ours("SyncTarget", target), v1alpha1.DeletionPolicyDelete, lasting, withdraw)
	}}
}

func (w *world) orphanTarget(dice *rand.Rand) fault {
	target := pickTarget(dice)
	return fault{target, []string{target}, func(lasting time.Duration) {
		w.recreate(ours("SyncTarget", target), v1alpha1.DeletionPolicyOrphan, lasting, func() {})
	}}
}

// recreate deletes a SyncSet or a SyncTarget with a policy, and brings it back as it was.
func (w *world) recreate(obj *unstructured.Unstructured, policy v1alpha1.DeletionPolicy, lasting time.Duration, gone func()) {
	saved := w.read(obj)
	w.change(obj, policy, "spec", "deletionPolicy")
	w.remove(saved)
	gone()
	<-time.After(lasting)
	w.putBack(saved)
}

// deleteSourceCRD has one exception. A new leader knows of the loss by the CRD being newer than the copies,
// and timestamps have whole seconds, so that cannot protect a copy that is made in the very same second.
func (w *world) deleteSourceCRD(*rand.Rand) fault {
	return fault{"", []string{"shop", "kcp"}, func(lasting time.Duration) {
		earlier := w.revision()
		defer w.account.permit(unwanted, func(c stored) bool { return c.kind == store && c.born > earlier })()
		<-time.After(time.Second)
		w.recreateCRD("stores.example.com", apiVersions[store], store)(lasting)
	}}
}

func (w *world) deleteOurCRD(dice *rand.Rand) fault {
	plurals := map[string]string{"SyncSet": "syncsets", "SyncTarget": "synctargets", "Inventory": "inventories"}
	kind := pick(dice, "SyncSet", "SyncSet", "SyncTarget", "Inventory")
	return fault{kind, append(everything(), "kcp"), w.recreateCRD(plurals[kind]+"."+v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.String(), kind)}
}

// recreateCRD permits nothing: nobody has deleted the objects themselves. kcp must not restart meanwhile,
// or it forgets to establish the new CRD.
func (w *world) recreateCRD(name, apiVersion, kind string) func(time.Duration) {
	return func(lasting time.Duration) {
		crd := w.read(named("apiextensions.k8s.io/v1", "CustomResourceDefinition", name))
		objects := w.backUp(func(g Gomega) []*unstructured.Unstructured { return list(w.t.Context(), g, w.hub, apiVersion, kind) })
		w.remove(crd)
		<-time.After(lasting)
		w.putBack(crd)
		w.Eventually(func() any { return w.read(crd).Object["status"] }).Should(HaveKeyWithValue("conditions",
			ContainElement(And(HaveKeyWithValue("type", "Established"), HaveKeyWithValue("status", "True")))))
		<-time.After(lasting)
		w.putBack(objects...)
	}
}
