package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("what the target makes of a write is no drift:", func() {
	// settles proves that the copy took one write, and that a restart adds none.
	settles := func(ctx SpecContext, obj *Object) {
		GinkgoHelper()
		writes := eu.Requests(lab.Writes, lab.In(ns), lab.Named(obj.GetName()))
		hub.Flush(ctx, eu)
		Expect(writes()).To(HaveLen(1))

		hub.Restart(ctx)
		hub.Flush(ctx, eu)
		Consistently(writes).Should(HaveLen(1))
		Expect(hub.Get(ctx, obj)).To(HaveHealth("Healthy"))
		Expect(hub.Events(obj)()).To(BeEmpty())
	}

	It("a webhook that rewrites an image, adds a container and stamps each write", func(ctx SpecContext) {
		eu.Admit(ctx, func(obj *Object) error {
			*obj = *obj.With(Image, "mirror.example.com/app:1").Annotated("stamp", randomSuffix()).
				With("spec.template.spec.containers[1]", map[string]string{"name": "proxy", "image": "proxy:1"})
			return nil
		}, "deployments")
		web := Deployment("web", 1).Annotated("stamp", "none")

		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps, Deployments), web)

		Expect(eu.Get(ctx, web)).To(SatisfyAll(HaveValueAt(Image, "mirror.example.com/app:1"), Not(HaveAnnotation("stamp", "none"))))
		settles(ctx, web)
	})

	It("a server that normalises values, fills in defaults and drops what is empty", func(ctx SpecContext) {
		const container = "spec.template.spec.containers[0]"
		web := Deployment("web", 1).With("spec.paused", false).With("spec.template.spec.nodeSelector", YAML(`{}`)).
			With(container, YAML(`{name: app, image: "app:1", args: [], ports: [{containerPort: 80}],
				env: [{name: EMPTY, value: ""}], securityContext: {}, resources: {limits: {cpu: 1000m, memory: 1024Mi}}}`))

		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps, Deployments), web)

		Expect(eu.Get(ctx, web)).To(SatisfyAll(
			HaveValueAt(container+".resources.limits", YAML(`{cpu: "1", memory: 1Gi}`)),
			HaveValueAt(container+".imagePullPolicy", "IfNotPresent"),
		))
		settles(ctx, web)
	})
})

var _ = applying.Describe("a webhook that strips our marks", func() {
	It("is reported, and causes no loop", func(ctx SpecContext) {
		eu.Admit(ctx, func(obj *Object) error {
			obj.SetAnnotations(map[string]string{"stamp": randomSuffix()})
			return nil
		}, "configmaps")
		set := SyncSet(Unique("app"), ConfigMaps)

		hub.Apply(ctx, set, ConfigMap("settings"))

		Eventually(hub.Object(set)).Should(BeUnready("Conflict", "webhook"))
		Consistently(eu.Requests(lab.Writes, lab.In(ns), lab.Resource("configmaps"))).Should(HaveLen(1))
	})
})
