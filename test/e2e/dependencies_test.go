package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("dependencies", func() {
	It("are all that a pod template or an Ingress refers to, and nothing else", func(ctx SpecContext) {
		ingresses := Kind{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"}
		web := Deployment("web", 0).With("spec.template.spec", YAML(`
			serviceAccountName: runner
			imagePullSecrets: [{name: pull}]
			initContainers: [{name: init, image: "app:1", envFrom: [{configMapRef: {name: env}}, {secretRef: {name: env}}]}]
			containers:
			- name: app
			  image: app:1
			  env:
			  - {name: A, valueFrom: {configMapKeyRef: {name: key, key: a}}}
			  - {name: B, valueFrom: {secretKeyRef: {name: key, key: b}}}
			volumes:
			- {name: a, configMap: {name: volume}}
			- {name: b, secret: {secretName: volume}}
			- {name: c, projected: {sources: [{configMap: {name: projected}}, {secret: {name: projected}}]}}
			- {name: d, csi: {driver: example.com, nodePublishSecretRef: {name: csi}}}
			- {name: e, persistentVolumeClaim: {claimName: data}}`))
		ingress := ingresses.New("web").With("spec", YAML(`{tls: [{secretName: tls}], defaultBackend: {service: {name: web, port: {number: 80}}}}`))
		hub.Apply(ctx, ServiceAccounts.New("runner").With("imagePullSecrets", YAML(`[{name: runner}]`)), Secret("pull"), Secret("runner"), Secret("csi"), Secret("tls"))
		for _, name := range []string{"env", "key", "volume", "projected", "unused"} {
			hub.Apply(ctx, ConfigMap(name), Secret(name))
		}

		hub.Apply(ctx, SyncSet(Unique("app"), Deployments, ingresses), web, ingress, Claim("data"))

		Eventually(eu.Names(Secrets)).Should(ConsistOf("env", "key", "volume", "projected", "pull", "runner", "csi", "tls"))
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("env", "key", "volume", "projected"))
		Eventually(eu.Names(ServiceAccounts)).Should(ConsistOf("runner"))
		claim := eu.Get(ctx, Claim("data"))
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"), "a claim that waits for its first Pod is no fault")

		hub.Delete(ctx, web, ingress)

		for _, kind := range []Kind{Secrets, ConfigMaps, ServiceAccounts} {
			Eventually(eu.Names(kind)).Should(BeEmpty())
		}
		Eventually(eu.Object(claim)).Should(BeReleased(claim))
	})
})

// mounting gives an object a pod template that mounts a ConfigMap.
func mounting(obj *Object, configMap string) *Object {
	return obj.With("spec.template.spec", YAML(`{containers: [], volumes: [{configMap: {name: `+configMap+`}}]}`))
}

func specifyDependencies(k *relatedKinds) {
	var set, web, settings *Object

	BeforeEach(func() {
		set, web, settings = k.set(), mounting(k.gadgets.New("web"), "settings"), ConfigMap("settings", "color", "blue")
	})

	It("follows an origin that appears later, changes and goes", func(ctx SpecContext) {
		hub.Sync(ctx, set, web)

		hub.Apply(ctx, settings)
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))

		hub.Set(ctx, settings, "data.color", "red")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))

		hub.Delete(ctx, settings)
		Eventually(eu.Object(settings)).ShouldNot(Exist())
	})

	It("stays until the last source lets go of it, and its origin stays for good", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings, web, web.Named("api"))
		origin, shared := hub.Get(ctx, settings), eu.Get(ctx, settings)

		hub.Delete(ctx, web)
		Eventually(hub.Object(set)).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets[0].total", 2)))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(shared))

		hub.Apply(ctx, mounting(web.Named("api"), "other"))
		Eventually(eu.Object(settings)).ShouldNot(Exist())
		Expect(hub.Get(ctx, settings)).To(BeUntouchedSince(origin))
	})

	It("stays behind under dependencies: false", func(ctx SpecContext) {
		hub.Apply(ctx, settings)
		hub.Sync(ctx, set.With("spec.resources[0].dependencies", false), web)
		Expect(eu.Names(ConfigMaps)()).To(BeEmpty())

		hub.Apply(ctx, set)
		Eventually(eu.Object(settings)).Should(Exist())
	})

	It("is one copy with the same object as a source, whose rule then counts", func(ctx SpecContext) {
		own := k.set().Named(Unique("own")).With("spec.resources[0]", YAML(`{apiVersion: v1, kind: ConfigMap, health: {current: "false"}}`))
		hub.Sync(ctx, set, settings, web)
		shared := eu.Get(ctx, settings)

		hub.Apply(ctx, own)
		Eventually(hub.Object(own)).Should(BeUnready("Progressing"))
		Eventually(eu.Object(settings)).Should(HaveAnnotation("copy.syncset.dev/syncsets", ContainSubstring(own.GetName())))

		hub.Delete(ctx, own)
		Eventually(hub.Object(own)).ShouldNot(Exist())
		Expect(eu.Get(ctx, settings)).To(SatisfyAll(BeSameAs(shared), HaveAnnotation("copy.syncset.dev/syncsets", set.GetName())))
	})

	It("stays while a held copy refers to it, or one that is being deleted", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings, web)
		before := eu.Get(ctx, settings)

		hub.Apply(ctx, mounting(web, "other").Annotated(patchForEU, "nonsense"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(settings, "Held", "web still refers to it"))

		eu.As("operator").Set(ctx, web, "metadata.finalizers", []string{"example.com/backup"})
		hub.Delete(ctx, web)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(web, "Progressing", "example.com/backup"))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(before))

		eu.As("operator").Unset(ctx, web, "metadata.finalizers")
		Eventually(eu.Object(settings)).ShouldNot(Exist())
	})

	It("stays with a copy that waits to leave", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings, web)
		before := eu.Get(ctx, settings)
		allow := us.Gate.Deny(lab.Writes, lab.Named("web"))

		hub.Set(ctx, set, "spec.placements[0]", Placement("one", "us"))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
			HaveProblem(web, "Held", "it leaves once its group is healthy"),
			HaveProblem(settings, "Held", "web still refers to it"),
		))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(before))

		allow()
		Eventually(hub.Object(Inventory("eu"))).Should(HaveHold("Deselected", web))
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(before))
		hub.Prune(ctx, "eu", "--syncset", set.GetName(), "--confirm")
		Eventually(eu.Object(settings)).ShouldNot(Exist())
		Expect(us.Names(ConfigMaps)()).To(ConsistOf("settings"))
	})
}
