package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

const (
	// briefLease is soon waited out, and endlessLease never within a spec.
	briefLease   = "--leader-elect-lease-duration=3s"
	endlessLease = "--leader-elect-lease-duration=1h"
)

func leaderLease() *Object { return Leases.New("syncset").In(systemNamespace) }

func beHeldBy(c *lab.Controller) OmegaMatcher {
	return HaveValueAt("spec.holderIdentity", ContainSubstring("_%d_", c.PID()))
}

// standBy starts a controller, and waits until it has found that another leads.
func standBy(ctx context.Context, c *lab.Controller) *lab.Controller {
	GinkgoHelper()
	Expect(c.Start(ctx)).To(Succeed())
	Eventually(c.Log).Should(ContainSubstring("Standing by"))
	return c
}

var _ = Describe("A hub has one leader", func() {
	var set, settings *Object

	BeforeEach(func() { set, settings = SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue") })

	follows := func(ctx context.Context, color string) {
		GinkgoHelper()
		hub.Set(ctx, settings, "data.color", color)
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", color))
	}
	lead := func(ctx context.Context, args ...string) {
		GinkgoHelper()
		hub = NewHub(ctx)
		hub.Start(ctx, args...)
		hub.Register(ctx, eu)
		hub.Sync(ctx, set, settings)
	}

	It("by default, and its standby is Ready and takes over", func(ctx SpecContext) {
		lead(ctx)
		leading := MatchRegexp(`(?m)^leader_election_master_status\{name="syncset"\} 1$`)

		standby := standBy(ctx, hub.NewController())
		follows(ctx, "red")
		Expect(standby.Probe(ctx, "/readyz")).To(Equal("ok"))
		Expect(hub.Controller.Metrics(ctx)).To(leading)
		Expect(standby.Metrics(ctx)).NotTo(SatisfyAny(leading, MatchRegexp(`(?m)^controller_runtime_reconcile_total\{.*\} [1-9]`)))

		hub.Stop(ctx)
		follows(ctx, "green")
		Expect(standby.Metrics(ctx)).To(leading)
	})

	It("whose Lease nobody has to wait out after a clean stop", func(ctx SpecContext) {
		lead(ctx, "--leader-elect", endlessLease)

		hub.Stop(ctx)
		Expect(hub.NewController().Start(ctx)).To(Succeed())

		follows(ctx, "red")
	})

	It("and one that was paused writes nothing when it wakes, even if it cannot learn of its successor", func(ctx SpecContext) {
		lead(ctx, briefLease)
		var doomed []*Object
		for i := range 4 {
			doomed = append(doomed, ConfigMap(fmt.Sprint("doomed-", i)))
		}
		hub.Sync(ctx, set, append(doomed, settings)...)
		route := NewAPI(hub.Endpoint)
		successor := standBy(ctx, newController(route.Link.Endpoint))

		hub.Controller.Pause()
		hub.Link.Stall()
		Eventually(hub.Object(leaderLease())).Should(beHeldBy(successor))
		follows(ctx, "red")
		hub.Delete(ctx, doomed...)
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("settings"))
		eu.Gate.Reset()
		hub.Controller.Resume()

		// Its watches of the target now show copies that are missing or differ from what it remembers.
		Eventually(ctx, hub.Controller.Metrics).Should(ContainSubstring(`leader_election_master_status{name="syncset"} 0`))
		hub.Link.Restore()
		Eventually(hub.Controller.Log).Should(ContainSubstring("Stopped leading"))
		Expect(eu.Requests(lab.Writes)()).To(BeEmpty())

		Expect(successor.Stop(ctx)).To(Succeed())
		follows(ctx, "green")
	})

	It("who is not Ready and holds its writes while the hub is away, and then goes on where it was", func(ctx SpecContext) {
		lead(ctx, briefLease)
		hub.Link.Cut()
		Eventually(ctx, hub.Controller.Metrics).Should(ContainSubstring(`leader_election_master_status{name="syncset"} 0`))
		Expect(readiness(ctx, hub.Controller)).NotTo(Succeed())
		Expect(hub.Controller.Probe(ctx, "/healthz")).To(Equal("ok"))

		eu.As("alice").Set(ctx, settings, "data.color", "red")
		Consistently(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))

		hub.Link.Restore()
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))
		Eventually(ctx, hub.Controller.Probe).WithArguments("/readyz").Should(Equal("ok"))
		Expect(hub.Controller.Log()).NotTo(ContainSubstring("Stopped leading"))
	})

	It("also after its Lease is deleted", func(ctx SpecContext) {
		lead(ctx)
		standBy(ctx, hub.NewController())

		hub.Delete(ctx, leaderLease())

		Eventually(hub.Object(leaderLease())).Should(beHeldBy(hub.Controller))
		follows(ctx, "red")
	})

	It("among a provider's controller, a Partition that shares its shard, and a controller for that hub alone", func(ctx SpecContext) {
		provider := NewProvider(ctx)
		provider.Start(ctx)
		hub = provider.BindHub(ctx, NewTenants(ctx, "north")[0], eu)
		hub.Sync(ctx, set, settings)
		partitions := Kind{APIVersion: "topology.kcp.io/v1alpha1", Kind: "Partition", ClusterScoped: true}
		provider.Apply(ctx, partitions.New("all").With("spec.selector", map[string]any{}))

		partition, alone := standBy(ctx, provider.NewController("--partition=all")), standBy(ctx, hub.NewController())
		follows(ctx, "red")
		Expect(partition.Log() + alone.Log()).NotTo(ContainSubstring("Syncing"))

		Expect(alone.Stop(ctx)).To(Succeed())
		hub.Stop(ctx)
		follows(ctx, "green")
		Expect(hub.Get(ctx, leaderLease())).To(beHeldBy(partition))
	})

	It("and a replica that outwaits the provider's leader does not wait for its hubs as well", func(ctx SpecContext) {
		provider := NewProvider(ctx)
		provider.Start(ctx, briefLease)
		hub = provider.BindHub(ctx, NewTenants(ctx, "north")[0], eu)
		hub.Sync(ctx, set, settings)
		standBy(ctx, provider.NewController())

		provider.Controller.Kill()
		hub.Set(ctx, leaderLease(), "spec.leaseDurationSeconds", 3600)

		follows(ctx, "red")
	})
})
