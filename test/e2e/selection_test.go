package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Selection", func() {
	BeforeEach(func(ctx SpecContext) { hub = StartHub(ctx, eu) })

	It("takes what matches the namespaces, the labels and the filter all at once", func(ctx SpecContext) {
		chosen := ConfigMap("chosen", "ship", "true").Labelled("tier", "web")
		elsewhere := chosen.In(Unique("elsewhere"))
		filtered := chosen.Named("filtered").With("data.ship", "false")
		hub.Apply(ctx, elsewhere, filtered, chosen.Named("mislabelled").Labelled("tier", "db"))

		hub.Sync(ctx, SyncSet("app", ConfigMaps).
			With("spec.resources[0].selector.matchLabels.tier", "web").
			With("spec.resources[0].filter", `object.data.ship == "true"`), chosen)

		Consistently(eu.Names(ConfigMaps)).Should(ConsistOf("chosen"))
		Expect(eu.Object(elsewhere)()).NotTo(Exist())

		hub.Set(ctx, filtered, "data.ship", "true")
		hub.Set(ctx, chosen, "data.ship", "false")
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("filtered"))
	})

	It("follows the namespaces' labels", func(ctx SpecContext) {
		first, second := Namespaces.New(ns), Namespaces.New(Unique("second"))
		settings := ConfigMap("settings")
		hub.Apply(ctx, first.Labelled("sync", "on"), settings.In(second.GetName()))
		hub.Sync(ctx, SyncSet("app", ConfigMaps).With("spec.source", YAML(`namespaceSelector: {matchLabels: {sync: "on"}}`)), settings)
		Expect(eu.Object(settings.In(second.GetName()))()).NotTo(Exist())

		hub.Set(ctx, second, "metadata.labels.sync", "on")
		Eventually(eu.Object(settings.In(second.GetName()))).Should(Exist())

		hub.Unset(ctx, first, "metadata.labels.sync")
		Eventually(eu.Object(settings)).ShouldNot(Exist())
	})

	It("leaves out the system's namespaces, and what every namespace gets", func(ctx SpecContext) {
		Eventually(hub.Object(ConfigMap("kube-root-ca.crt"))).Should(Exist())
		Eventually(hub.Object(ServiceAccounts.New("default"))).Should(Exist())

		hub.Sync(ctx, SyncSet("everything", ConfigMaps, Secrets, ServiceAccounts).Without("spec.source"),
			ConfigMap("settings"), Secret("credentials", "password", "hunter2"), ServiceAccounts.New("robot"))

		Consistently(eu.Requests(lab.Writes, lab.Except(lab.Resource("namespaces")))).Should(ConsistOf(
			HaveField("Name", "settings"), HaveField("Name", "credentials"), HaveField("Name", "robot"),
		))
	})

	It("takes cluster-scoped kinds, built in or custom", func(ctx SpecContext) {
		zones := CustomKind("Zone")
		zones.ClusterScoped = true
		eu.Define(ctx, zones)
		zone := zones.New("north").With("spec.size", 2).Labelled("sync", "on")
		role := ClusterRoles.New(Unique("reader")).Labelled("sync", "on").
			With("rules", YAML(`[{apiGroups: [""], resources: [pods], verbs: [get]}]`))

		hub.Apply(ctx, SyncSet("app", ClusterRoles, zones).With("spec.source", YAML(`selector: {matchLabels: {sync: "on"}}`)), role, zone)

		Eventually(eu.Object(role)).Should(HaveValueAt("rules", role.At("rules")))
		Eventually(eu.Object(zone)).Should(HaveValueAt("spec.size", 2))

		hub.Delete(ctx, role)
		Eventually(eu.Object(role)).ShouldNot(Exist())
	})

	It("keeps a copy that two SyncSets share until neither wants it", func(ctx SpecContext) {
		first, second, settings := SyncSet("first", ConfigMaps), SyncSet("second", ConfigMaps), ConfigMap("settings")
		hub.Sync(ctx, first, settings)
		hub.Sync(ctx, second, settings)
		before := eu.Get(ctx, settings)

		hub.Delete(ctx, first)
		Eventually(hub.Object(first)).ShouldNot(Exist())
		Eventually(eu.Object(settings)).Should(SatisfyAll(BeSameAs(before), HaveAnnotation("copy.syncset.dev/syncsets", "second")))

		hub.Delete(ctx, second)
		Eventually(eu.Object(settings)).ShouldNot(Exist())
	})
})
