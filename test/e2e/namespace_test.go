package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = keeping.Describe("a namespace whose last copy goes", func() {
	var set, settings, namespace *Object

	BeforeEach(func() {
		set, settings, namespace = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings"), Namespaces.New(ns)
	})

	It("stays while it cannot be shown to be empty, and then goes", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings)
		before := eu.Get(ctx, namespace)
		allow := eu.Gate.Deny(lab.Verb("list"), lab.Resource("secrets"), lab.In(ns))

		hub.Delete(ctx, settings)
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(namespace, "Held", "listing secrets"))
		Expect(eu.Get(ctx, namespace)).To(BeSameAs(before))

		allow()
		Eventually(eu.Object(namespace)).Should(SatisfyAny(Not(Exist()), Not(BeSameAs(before))))
	})

	It("stays if it is wanted again while it is looked through", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings)
		before := eu.Get(ctx, namespace)
		release := eu.Gate.Block(lab.Verb("list"), lab.Resource("secrets"), lab.In(ns))
		hub.Delete(ctx, settings)
		Eventually(eu.Requests(lab.Verb("list"), lab.Resource("secrets"), lab.In(ns))).ShouldNot(BeEmpty())

		hub.Apply(ctx, settings, ConfigMap("other"))
		Eventually(hub.Object(set)).Should(HaveValueAt("status.targets[0].total", 2))
		release()

		Eventually(hub.Object(set)).Should(BeReady())
		Expect(eu.Get(ctx, namespace)).To(BeSameAs(before))
		Expect(eu.Requests(lab.Verb("delete"), lab.Named(ns))()).To(BeEmpty())
	})

	It("stays if it holds someone else's object", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings)
		before := eu.Get(ctx, namespace)
		eu.Apply(ctx, Secret("theirs"))

		hub.Delete(ctx, settings)

		Eventually(eu.Object(namespace)).Should(BeReleased(before))
	})

	It("stays if it was there before us, even when it is adopted", func(ctx SpecContext) {
		eu.Apply(ctx, namespace)
		before := eu.Get(ctx, namespace)
		set = SyncSet(Unique("app"), ConfigMaps, Namespaces).With("spec.adopt", true)
		hub.Sync(ctx, set, namespace, settings)

		hub.Delete(ctx, set)

		Eventually(hub.Object(set)).ShouldNot(Exist())
		Expect(eu.Get(ctx, namespace)).To(BeReleased(before))
		Expect(eu.Object(settings)()).NotTo(Exist())
	})
})

var _ = keeping.Describe("a namespace whose only entry is refused", func() {
	It("is created once, and goes with that entry", func(ctx SpecContext) {
		set, namespace := SyncSet(Unique("app"), ConfigMaps), Namespaces.New(ns)
		allow := eu.Gate.Deny(lab.Writes, lab.Resource("configmaps"), lab.In(ns))
		defer allow()
		hub.Apply(ctx, set, ConfigMap("settings"))
		Eventually(hub.Object(set)).Should(BeUnready("Failed"))
		before := eu.Get(ctx, namespace)
		Consistently(eu.Object(namespace)).Should(BeSameAs(before))

		hub.Delete(ctx, ConfigMap("settings"))

		Eventually(eu.Object(namespace)).Should(SatisfyAny(Not(Exist()), Not(BeSameAs(before))))
	})
})
