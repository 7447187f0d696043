//go:build chaos

package chaos

import (
	"context"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

const foreign = "foreign"

func configMaps(ctx context.Context, g Gomega, on client.Client) map[string]corev1.ConfigMap {
	var list corev1.ConfigMapList
	g.Expect(on.List(ctx, &list, client.InNamespace(namespace))).To(Succeed())
	objects := map[string]corev1.ConfigMap{}
	for _, obj := range list.Items {
		objects[obj.Name] = obj
	}
	delete(objects, "kube-root-ca.crt")
	return objects
}

// versions leaves out the names that are somebody else's on the targets.
func versions(objects map[string]corev1.ConfigMap) map[string]string {
	all := map[string]string{}
	for name, obj := range objects {
		if name != "taken" && name != "imitation" {
			all[name] = obj.Data["version"]
		}
	}
	return all
}

// settle merges what is proposed until every target equals the hub, and its Inventory says so.
func (w *world) settle() {
	w.t.Helper()
	ctx := w.t.Context()
	w.Eventually(func(g Gomega) {
		w.revive()
		w.review.merge(ctx)
		wanted, password := versions(configMaps(ctx, g, w.hub)), secret("")
		g.Expect(w.hub.Get(ctx, client.ObjectKeyFromObject(password), password)).To(Succeed())
		for _, t := range w.targets {
			var inventory v1alpha1.Inventory
			g.Expect(w.hub.Get(ctx, client.ObjectKey{Name: t.Name}, &inventory)).To(Succeed())
			status, copied := inventory.Status, secret("")
			g.Expect(versions(configMaps(ctx, g, t.client))).To(Equal(wanted), "%s: %+v", t.Name, status)
			g.Expect(t.client.Get(ctx, client.ObjectKeyFromObject(copied), copied)).To(Succeed())
			g.Expect(copied.Data).To(Equal(password.Data), "%s: %+v", t.Name, status)
			healthy := int32(len(wanted) + 1)
			g.Expect(status.Counts).To(Equal(v1alpha1.Counts{Total: healthy + 1, Healthy: healthy, Conflict: 1}), "%s: %+v", t.Name, status)
		}
		g.Expect(w.review.remote.Git(ctx, "branch", "--format=%(refname:short)")).To(Equal("main"))
	}).Should(Succeed())
}

func (t *target) keepForeign(w *world, obj *corev1.ConfigMap) {
	w.create(t.client, obj)
	t.before[obj.Name] = *obj
}

// rememberCopies also gives each target a foreign object that has a copy's marks.
func (w *world) rememberCopies() {
	for _, t := range w.targets {
		for name, obj := range configMaps(w.t.Context(), w, t.client) {
			if strings.HasPrefix(name, "lasting-") {
				t.before[name] = obj
			}
		}
		imitation, original := source("imitation", foreign), t.before["lasting-0"]
		imitation.Labels, imitation.Annotations = original.Labels, original.Annotations
		t.keepForeign(w, imitation)
	}
}

func (w *world) checkCopies() {
	w.t.Helper()
	for _, t := range w.targets {
		now := configMaps(w.t.Context(), w, t.client)
		for name, before := range t.before {
			w.Expect(now[name].UID).To(Equal(before.UID), "the UID of %s on %s", name, t.Name)
			if before.Data["version"] == foreign {
				w.Expect(now[name].ResourceVersion).To(Equal(before.ResourceVersion), "the version of %s on %s", name, t.Name)
			}
		}
	}
	w.Expect(w.review.remote.Git(w.t.Context(), "log", "--all", "--patch")).NotTo(Or(ContainSubstring(secretValue), ContainSubstring("aHVudGVy")), "git has the Secret, plain or in base64")
}
