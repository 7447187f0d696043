package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

func specifyNaming(k *relatedKinds) {
	naming := func(set *Object, suffix string) *Object {
		return set.With("spec.resources[0].naming", YAML(`{namespace: "'$ns-`+suffix+`'", name: "object.metadata.name + '-`+suffix+`'"}`))
	}

	It("and its kind can differ from the source's, and status and pruning follow", func(ctx SpecContext) {
		offerings := Kind{APIVersion: "offers." + ns + ".example.com/v1", Kind: "Offering"}
		set := naming(k.set(), "x").With("spec.resources[0].as", k.parts).
			With("spec.resources[0].apiVersion", offerings.APIVersion).With("spec.resources[0].kind", offerings.Kind)
		source, copied := offerings.New("db").With("spec.size", "large"), k.parts.New("db-x").In(ns+"-x")

		hub.Sync(ctx, set, source)
		Expect(eu.Get(ctx, copied)).To(HaveValueAt("spec.size", "large"))

		eu.Set(ctx, copied, "status.phase", "Running")
		Eventually(hub.Object(source)).Should(HaveValueAt("status.phase", "Running"))

		hub.Delete(ctx, source)
		Eventually(eu.Object(copied)).ShouldNot(Exist())
	})

	It("that two sources ask for stays with the older, and one that is no name holds only its source", func(ctx SpecContext) {
		set := k.set().With("spec.resources[0].naming.name", "object.spec.name")
		first := k.gadgets.New("a").With("spec.name", "db").With("spec.size", "small")
		second, bad := first.Named("b").With("spec.size", "large"), first.Named("c").With("spec.name", "")
		hub.Sync(ctx, set, first)

		hub.Apply(ctx, second, bad)

		Eventually(hub.Object(second)).Should(HaveHealth("Conflict"))
		Eventually(hub.Object(bad)).Should(HaveHealth("Held", "naming.name", "yields nothing"))
		Expect(eu.Objects(k.gadgets)()).To(ConsistOf(HaveValueAt("spec.size", "small")))
	})

	It("outlasts an edit and a restart, which writes nothing, whatever came along", func(ctx SpecContext) {
		set := k.set(
			relation("Hub", k.parts, `name: object.metadata.name, syncStatus: true`),
			relation("Target", Secrets, `name: object.metadata.name`),
		)
		web, part := mounting(k.gadgets.New("web"), "settings"), k.parts.New("web")
		hub.Apply(ctx, part, ConfigMap("settings"), Secret("taken"))
		hub.Set(ctx, part, "status.phase", "New")
		eu.Apply(ctx, Secret("web-old").In(ns+"-old"), Secret("taken-old").In(ns+"-old"))
		hub.Apply(ctx, naming(set, "old"), web, web.Named("taken"))
		Eventually(eu.Object(part.Named("web-old").In(ns + "-old"))).Should(HaveValueAt("status.phase", "New"))
		hub.Get(ctx, Secret("web"))
		Eventually(hub.Object(web.Named("taken"))).Should(HaveHealth("Conflict"))

		hub.Apply(ctx, naming(set, "new"))
		Eventually(hub.Object(set)).Should(BeUnready("Conflict"))
		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
		hub.Stop(ctx)
		eu.Gate.Reset()
		hub.Gate.Reset()
		hub.Apply(ctx, k.gadgets.New("late"))
		hub.Start(ctx)

		Eventually(eu.Object(k.gadgets.New("late-new").In(ns + "-new"))).Should(Exist())
		Eventually(hub.Object(k.gadgets.New("late"))).Should(HaveHealth("Healthy"))
		Consistently(eu.Requests(lab.Writes)).Should(HaveEach(HaveField("Name", BeElementOf("late-new", ns+"-new", ""))))
		Expect(hub.Requests(lab.Writes, lab.In(ns), lab.Except(lab.Resource("events")))()).To(HaveEach(HaveField("Name", "late")))
	})
}
