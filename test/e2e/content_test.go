package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A Secret whose values are needed only later", func() {
	var set, first, later *Object

	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set = SyncSet("app", Secrets, Deployments).With("spec.source.selector.matchLabels.ship", "now")
		first, later = Secret("first", "password", "one").Labelled("ship", "now"), Secret("later", "password", "two")
		hub.Apply(ctx, later)
		hub.Sync(ctx, set, first)
		hub.Gate.Reset()
	})

	// arrives also shows that the values were not kept: they are read when they are needed, and only once.
	arrives := func(ctx SpecContext) {
		GinkgoHelper()
		Eventually(eu.Object(later)).Should(HaveValueAt("data.password", hub.Get(ctx, later).At("data.password")))
		Consistently(hub.Requests(lab.Resource("secrets"), lab.Verb("get"))).Should(HaveLen(1))
	}

	It("arrives whole when an edit of the SyncSet selects it", func(ctx SpecContext) {
		hub.Unset(ctx, set, "spec.source.selector")

		arrives(ctx)
	})

	It("arrives whole when a workload refers to it, and leaves with that reference", func(ctx SpecContext) {
		web := Deployment("web", 1).Labelled("ship", "now").With("spec.template.spec.imagePullSecrets", YAML(`[{name: later}]`))
		hub.Apply(ctx, web)

		arrives(ctx)

		hub.Delete(ctx, web)
		Eventually(eu.Object(later)).ShouldNot(Exist())
	})

	It("arrives whole when its Namespace gets a label", func(ctx SpecContext) {
		hub.Apply(ctx, SyncSet("labelled", Secrets).With("spec.source", YAML(`namespaceSelector: {matchLabels: {sync: "on"}}`)))
		Eventually(hub.Object(SyncSets.New("labelled"))).Should(BeReady())

		hub.Set(ctx, Namespaces.New(ns), "metadata.labels.sync", "on")

		arrives(ctx)
	})
})
