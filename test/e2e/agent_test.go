package e2e

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/infra/tunnel"
	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A target with an agent", Ordered, ContinueOnFailure, func() {
	var (
		entrance         *lab.Entrance
		agent            *lab.Agent
		join             tunnel.Join
		settings, before *Object
	)
	target := SyncTarget("eu")
	untouched := func(ctx SpecContext) {
		GinkgoHelper()
		Eventually(hub.Object(target)).Should(BeReady())
		hub.Flush(ctx, eu)
		Expect(eu.Object(settings)()).To(BeUntouchedSince(before))
	}

	BeforeAll(func(ctx SpecContext) {
		entrance, hub = NewEntrance(2), NewHub(ctx)
		hub.Start(ctx, entrance.Flags[0]...)
		hub.Register(ctx, eu)
		settings = ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, SyncSet("app", ConfigMaps), settings)
		before = eu.Get(ctx, settings)

		Expect(hub.TryApply(ctx, target.With("spec.agent", map[string]any{}))).To(MatchError(ContainSubstring("either kubeconfig or agent")))
		hub.Apply(ctx, AgentTarget("eu"))
		Eventually(hub.Object(target)).Should(BeUnready("Unreachable", "syncset target add eu --agent"))
		late := eu.StartAgent(hub.Invite(ctx, "eu", -time.Second))
		Eventually(hub.Object(target)).Should(BeUnready("Unreachable", "token has expired"))
		Expect(late.Stop(ctx)).To(Succeed())
		join = hub.Invite(ctx, "eu", time.Hour)
		agent = eu.StartAgent(join)
	})

	It("takes the place of a kubeconfig with no copy touched, and the hub keeps only a public key", func(ctx SpecContext) {
		untouched(ctx)
		Expect(hub.Object(target)()).To(HaveValueAt("status.agent.version", Not(BeEmpty())))
		Expect(hub.Object(Secrets.New("syncset-agent-key-eu").In(systemNamespace))()).To(HaveValueAt("data", And(HaveLen(1), HaveKey("publicKey"))))
	})

	It("takes its token only once, and not for another target", func(ctx SpecContext) {
		thief := us.StartAgent(join)
		Eventually(thief.Log).Should(ContainSubstring("knows neither"))

		other := hub.Invite(ctx, "us", time.Hour)
		other.Target = "eu"
		impostor := us.StartAgent(other)
		Eventually(impostor.Log).Should(ContainSubstring("knows neither"))
		Expect(us.Requests(lab.In(ns))()).To(BeEmpty())
	})

	It("is Unreachable while that is away, says since when, and loses nothing", func(ctx SpecContext) {
		entrance.Cut()
		Eventually(hub.Object(target)).Should(And(BeUnready("Unreachable", "its agent is away", "was closed", "last seen at 20"), HaveValueAt("status.agent.lastSeen", Not(BeEmpty()))))
		Eventually(hub.Object(Inventory("eu"))).Should(BeUnready("Unreachable"))
		entrance.Restore()
		untouched(ctx)

		eu.Link.Cut()
		Eventually(hub.Object(target)).Should(BeUnready("Unreachable", "the agent cannot reach its API server"))
		eu.Link.Restore()
		untouched(ctx)
	})

	It("goes on through a second replica, and finds the next leader", func(ctx SpecContext) {
		second := eu.StartAgent(join)
		Eventually(second.Log).Should(ContainSubstring("msg=Connected"))
		agent.Kill()
		untouched(ctx)

		standby := hub.NewController(entrance.Flags[1]...)
		Expect(standby.Start(ctx)).To(Succeed())
		hub.Stop(ctx)
		untouched(ctx)

		Expect(agent.Start()).To(Succeed())
		hub.Start(ctx)
	})

	It("is pinned to its cluster, and can go back to a kubeconfig", func(ctx SpecContext) {
		stranger := us.StartAgent(hub.Invite(ctx, "eu", time.Hour))
		Eventually(hub.Object(target)).Should(BeUnready("ClusterChanged", "its agent"))
		Expect(us.Requests(lab.In(ns))()).To(BeEmpty())
		Eventually(agent.Log).Should(ContainSubstring("knows neither"))

		hub.Apply(ctx, target)
		untouched(ctx)
		Eventually(stranger.Log).Should(ContainSubstring("no such SyncTarget"))
		Expect(hub.Object(target)()).To(HaveNothingAt("status.agent"))
	})
})

var _ = Describe("Among many hubs, an agent", func() {
	It("speaks only for its own hub, and carries a mount if its owner allows that", func(ctx SpecContext) {
		workspaces := NewTenants(ctx, "operators", "others", "alice")
		provider, cluster, alices := NewProvider(ctx), NewAPI(servers.Clusters["bare"]), workspaces[2].GiveTo(ctx, "alice")
		flags, proxy := MountFlags()
		provider.Start(ctx, append(flags, NewEntrance(1).Flags[0]...)...)
		hub = provider.BindHub(ctx, workspaces[0].GiveTo(ctx, "olga"))
		other := provider.BindHub(ctx, workspaces[1].GiveTo(ctx, "olga"))
		provider.BindMounts(ctx, alices)
		agent := hub.Join(ctx, cluster, "--allow-mounts")
		Eventually(hub.Object(SyncTarget("bare"))).Should(BeReady())

		forged := other.Invite(ctx, "bare", time.Hour)
		forged.Hub = hub.ID
		Eventually(us.StartAgent(forged).Log).Should(ContainSubstring("knows neither"))

		kubectl, node := must(lab.NewKubectl(tempDir(), mountedBy(alices, "edge"), servers.Binaries)), lab.NewNode()
		DeferCleanup(node.Close)
		runPod(ctx, cluster, node)
		must(cluster.Kubectl().Run(ctx, "-n", ns, "create", "rolebinding", "mount", "--clusterrole=cluster-admin", "--user=kcp:"+alices.Path()+"#alice"))
		hub.Grant(ctx, cluster, alices.Path())
		must(alices.CLI().Run(ctx, "mount", hub.Path()+":bare", "--name=edge"))
		Eventually(ctx, func() (string, error) { return kubectl.Run(ctx, "-n", ns, "logs", "web") }).Should(Equal("the log of web\n"))
		expectExec(ctx, kubectl)
		Expect(kubectl.Run(ctx, "-n", "kube-system", "get", "secrets")).Error().To(MatchError(ContainSubstring(`#alice" cannot list`)))

		Expect(agent.Stop(ctx)).To(Succeed())
		agent.Args = nil
		Expect(agent.Start()).To(Succeed())
		Eventually(ctx, Caller{Token: servers.Tokens["alice"]}.Open).WithArguments(proxy + "/mounts/" + alices.ID + "/edge/api/v1/namespaces/" + ns + "/pods").
			Should(And(HaveHTTPStatus(http.StatusForbidden), HaveHTTPBody(ContainSubstring("--allow-mounts"))))
	})
})

// mountedBy is the workspace in which alice has mounted a cluster.
func mountedBy(alices *Tenant, name string) lab.Endpoint {
	mounted := alices.Endpoint
	mounted.URL += ":" + name
	return mounted
}
