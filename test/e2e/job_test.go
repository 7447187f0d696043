package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("a finished Job that its target removes", func() {
	It("does not run again, and the hub keeps its outcome, also after a restart, a typo or a restore", func(ctx SpecContext) {
		passed := Job("passed", "app:1").With("spec.ttlSecondsAfterFinished", 0)
		failed := Job("failed", lab.BrokenImage).With("spec.ttlSecondsAfterFinished", 0)
		outcomesStay := func() {
			GinkgoHelper()
			Eventually(hub.Object(passed)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.succeeded", 1)))
			Eventually(hub.Object(failed)).Should(SatisfyAll(HaveHealth("Failed"), HaveValueAt("status.failed", 1)))
			Eventually(eu.Names(Jobs)).Should(BeEmpty())
			hub.Flush(ctx, eu)
			Consistently(eu.Requests(lab.Writes, lab.In(ns), lab.Resource("jobs"))).Should(HaveLen(2))
		}
		set := SyncSet(Unique("app"), ConfigMaps, Jobs)
		hub.Apply(ctx, set)
		hub.Flush(ctx, eu)

		hub.Apply(ctx, passed, failed)
		outcomesStay()

		hub.Restart(ctx)
		outcomesStay()

		hub.Set(ctx, set, "spec.resources[0].filter", "((")
		Eventually(hub.Object(set)).Should(BeUnready("InvalidSpec"))
		hub.Unset(ctx, set, "spec.resources[0].filter")
		outcomesStay()

		hub.Stop(ctx)
		views := slices.DeleteFunc(must(hub.Objects(SyncViews)()), func(view *Object) bool { return view.At("spec.source.namespace") != ns })
		hub.Delete(ctx, append(views, passed, failed)...)
		hub.Apply(ctx, passed, failed)
		for _, view := range views {
			hub.Apply(ctx, view.With("metadata", map[string]string{"name": view.GetName()}))
		}
		hub.Start(ctx)
		outcomesStay()
	})
})

var _ = Describe("A finished Job", func() {
	It("runs on a cluster that is added anew under its target's name", func(ctx SpecContext) {
		hub = StartHub(ctx)
		hub.Register(ctx, eu)
		target, set := SyncTarget("eu"), SyncSet("app", ConfigMaps, Jobs)
		migration := Job("migration", "app:1").With("spec.ttlSecondsAfterFinished", 0)
		ranOnceOn := func(cluster *API) {
			GinkgoHelper()
			Eventually(hub.Object(target)).Should(BeReady())
			pinned := hub.Get(ctx, target).At("status.clusterID")
			Eventually(hub.Objects(SyncViews)).Should(ConsistOf(SatisfyAll(
				HaveValueAt("status.health", "Healthy"), HaveValueAt("status.targets[0].finished", true), HaveValueAt("status.targets[0].clusterID", pinned),
			)))
			Eventually(cluster.Names(Jobs)).Should(BeEmpty())
			hub.Flush(ctx, cluster)
			Consistently(cluster.Requests(lab.Writes, lab.In(ns), lab.Resource("jobs"))).Should(HaveLen(1))
		}
		hub.Apply(ctx, set, migration)
		ranOnceOn(eu)

		hub.Apply(ctx, KubeconfigSecret("eu", us.Kubeconfig()))
		Eventually(hub.Object(target)).Should(BeUnready("ClusterChanged"))
		hub.Delete(ctx, target)
		Eventually(hub.Object(target)).ShouldNot(Exist())
		hub.Apply(ctx, target)
		ranOnceOn(us)

		hub.Restart(ctx)
		ranOnceOn(us)
	})
})
