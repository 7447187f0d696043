package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("The command", func() {
	It("installs again without harm, and its kinds can be explained and listed", func(ctx SpecContext) {
		hub = NewHub(ctx)
		hub.Apply(ctx, SyncSet("app", ConfigMaps), SyncTarget("eu"))
		before := hub.Get(ctx, SyncSets.New("app"))
		Expect(before).To(SatisfyAll(HaveValueAt("spec.prune", true), HaveValueAt("spec.deletionPolicy", "Delete")))

		must(hub.CLI().Run(ctx, "install"))

		Expect(hub.Get(ctx, before)).To(BeUntouchedSince(before))
		kubectl := hub.Kubectl()
		Expect(kubectl.Run(ctx, "get", "syncset")).To(SatisfyAll(ContainSubstring("READY"), ContainSubstring("app")))
		Expect(kubectl.Run(ctx, "get", "stgt", "-o=name")).To(ContainSubstring("synctarget.syncset.dev/eu"))
		Eventually(func() (string, error) { return kubectl.Run(ctx, "explain", "sset.spec.resources.filter") }).Should(ContainSubstring("CEL"))
	})

	It("answers its probes, serves metrics, and leaves the copies when it ends", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		settings := ConfigMap("settings")
		hub.Sync(ctx, SyncSet("app", ConfigMaps), settings)
		before := eu.Get(ctx, settings)

		Expect(hub.Controller.Probe(ctx, "/healthz")).To(Equal("ok"))
		Expect(hub.Controller.Probe(ctx, "/readyz")).To(Equal("ok"))
		Expect(hub.Controller.Metrics(ctx)).To(SatisfyAll(
			MatchRegexp(`(?m)^controller_runtime_reconcile_total\{.*result="success"\} [1-9]`),
			MatchRegexp(`(?m)^workqueue_depth\{`),
		))

		hub.Stop(ctx)
		Expect(eu.Get(ctx, settings)).To(BeUntouchedSince(before))
	})

	It("ends cleanly while a target keeps it waiting", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		eu.Gate.Block(lab.Writes)
		hub.Apply(ctx, SyncSet("app", ConfigMaps), ConfigMap("settings"))
		Eventually(eu.Requests(lab.Writes)).ShouldNot(BeEmpty())

		Expect(hub.Controller.Stop(ctx)).To(Succeed())
	})
})
