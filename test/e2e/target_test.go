package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A target", func() {
	var set, settings, target *Object

	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		set, settings, target = SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue"), SyncTarget("eu")
		hub.Sync(ctx, set, settings)
	})

	It("says who it is, is Unreachable during an outage, and then catches up", func(ctx SpecContext) {
		Expect(hub.Get(ctx, target)).To(SatisfyAll(
			HaveValueAt("status.clusterID", eu.Get(ctx, Namespaces.New("kube-system")).GetUID()),
			HaveValueAt("status.kubernetesVersion", HavePrefix("v1.")),
		))

		eu.Link.Cut()
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(hub.Object(target)).Should(BeUnready("Unreachable"))
		Eventually(hub.Object(set)).Should(BeUnready("Unreachable"))

		eu.Link.Restore()
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("follows its Secret, and keeps its copies while that is wrong or missing", func(ctx SpecContext) {
		before := eu.Get(ctx, settings)
		secret := KubeconfigSecret("eu", eu.Kubeconfig())

		hub.Apply(ctx, KubeconfigSecret("eu", eu.Kubeconfig(func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.Token = "expired"
		})))
		Eventually(hub.Object(target)).Should(BeUnready("Unreachable"))

		hub.Delete(ctx, secret)
		Eventually(hub.Object(target)).Should(BeUnready("SecretMissing"))

		hub.Set(ctx, settings, "data.color", "red")
		hub.Apply(ctx, secret)
		Eventually(eu.Object(settings)).Should(SatisfyAll(HaveValueAt("data.color", "red"), BeSameAs(before)))
	})

	It("writes nothing when another cluster answers", func(ctx SpecContext) {
		hub.Apply(ctx, KubeconfigSecret("eu", us.Kubeconfig()))

		Eventually(hub.Object(target)).Should(BeUnready("ClusterChanged"))
		Consistently(us.Requests(lab.Writes)).Should(BeEmpty())
	})

	It("is refused if it is a registered cluster, or the hub itself", func(ctx SpecContext) {
		hub.Apply(ctx,
			KubeconfigSecret("twin", eu.Kubeconfig()), SyncTarget("twin"),
			KubeconfigSecret("self", hub.Kubeconfig()), SyncTarget("self"),
		)

		Eventually(hub.Object(SyncTarget("twin"))).Should(BeUnready("DuplicateCluster", "eu"))
		Eventually(hub.Object(SyncTarget("self"))).Should(HaveCondition("Ready", "False", "hub"))
		Expect(hub.Get(ctx, target)).To(BeReady())
		Expect(hub.Get(ctx, settings)).To(BeUnmarked())
	})

	It("can be a workspace", func(ctx SpecContext) {
		team := NewWorkspace(ctx, "team")
		hub.Register(ctx, team)

		Expect(hub.Get(ctx, SyncTarget("team"))).To(HaveValueAt("status.clusterID",
			team.Get(ctx, Namespaces.New("default")).GetAnnotations()["kcp.io/cluster"]))
		Eventually(team.Object(settings)).Should(SatisfyAll(BeCopyOf(hub), HaveValueAt("data.color", "blue")))

		team.Set(ctx, settings, "data.color", "red")
		Eventually(team.Object(settings)).Should(HaveValueAt("data.color", "blue"))

		hub.Delete(ctx, settings)
		Eventually(team.Object(settings)).ShouldNot(Exist())
	})
})
