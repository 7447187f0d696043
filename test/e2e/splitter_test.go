package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

const weightLabel = "metadata.labels[syncset.dev/weight]"

func coordinatedBy(set *Object, name string) *Object {
	return set.With("spec.resources[0].coordinator", name)
}

// shares polls the number at a path in the copies on ap, eu and us. It is -1 where there is no copy.
func shares(source *Object, path string) func() ([]int, error) {
	return func() ([]int, error) {
		found := []int{-1, -1, -1}
		for i, target := range []*API{ap, eu, us} {
			obj, err := target.Object(source)()
			if err != nil {
				return nil, err
			}
			if obj != nil {
				number, _ := obj.At(path).(int64)
				found[i] = int(number)
			}
		}
		return found, nil
	}
}

var _ = Describe("The replica splitter", Ordered, ContinueOnFailure, func() {
	var set, web *Object
	var replicas func() ([]int, error)

	withFleet()
	BeforeEach(func() {
		set, web = coordinatedBy(SyncSet(Unique("app"), Deployments), "replica-splitter"), Deployment("web", 4)
		replicas = shares(web, "spec.replicas")
	})

	It("makes kubectl scale and rollout status work as on one cluster, by weight", func(ctx SpecContext) {
		hub.Apply(ctx, set, web.Without("spec.replicas"))
		Eventually(replicas).Should(Equal([]int{1, 0, 0}))

		for _, step := range []struct {
			flag  string
			total int
			want  []int
		}{{"--replicas=2", 2, []int{1, 1, 0}}, {"--replicas=5", 5, []int{2, 2, 1}}} {
			must(hub.Kubectl().Run(ctx, "scale", "-n", ns, "deployment/web", step.flag))
			Expect(rolloutStatus(ctx, web, "--timeout=1m")).To(ContainSubstring("successfully"))
			Expect(replicas()).To(Equal(step.want))
			Expect(hub.Object(web)()).To(HaveValueAt("status.availableReplicas", step.total))
		}

		DeferCleanup(func(ctx SpecContext) { hub.Unset(ctx, SyncTarget("us"), weightLabel) })
		hub.Set(ctx, SyncTarget("us"), weightLabel, "heavy")
		Eventually(hub.Object(web)).Should(HaveHealth("Held", "SyncTarget us is no weight"))
		Expect(replicas()).To(Equal([]int{2, 2, 1}))
		hub.Set(ctx, SyncTarget("us"), weightLabel, "3")
		Eventually(replicas).Should(Equal([]int{1, 1, 3}))

		must(hub.Kubectl().Run(ctx, "scale", "-n", ns, "deployment/web", "--replicas=0"))
		Expect(rolloutStatus(ctx, web, "--timeout=1m")).To(ContainSubstring("successfully"))
		Expect(replicas()).To(Equal([]int{0, 0, 0}))
	})

	It("creates no copy without its share, and grows the new shares before the old ones shrink", func(ctx SpecContext) {
		hub.Sync(ctx, placedOn(set, `{}`, "eu"), web)

		both := placedOn(set, `{}`, "eu", "us")
		hub.Apply(ctx, brokenOn(both, us))
		Expect(us.Get(ctx, web)).To(SatisfyAll(HaveValueAt("spec.replicas", 2), HaveValueAt("metadata.generation", 1)))
		Eventually(viewStates(web)).Should(ConsistOf("eu Active Healthy", "us Active Progressing"))
		Consistently(replicas).Should(Equal([]int{-1, 4, 2}))
		hub.Apply(ctx, both)
		Eventually(replicas).Should(Equal([]int{-1, 2, 2}))

		release := us.Gate.Block(lab.Writes, lab.Resource("deployments"))
		us.Gate.Reset()
		drain(ctx, eu, time.Now())
		Eventually(us.Requests(lab.Writes, lab.Resource("deployments"))).ShouldNot(BeEmpty())
		Consistently(replicas).Should(Equal([]int{-1, 2, 2}))
		release()
		Eventually(replicas).Should(Equal([]int{-1, -1, 4}))
	})

	It("hands on the share of a target that fails, and then writes nothing but its Lease, also after a restart", func(ctx SpecContext) {
		hub.Sync(ctx, placedOn(set, `failoverAfter: 1s`, "eu", "us"), web)
		eu.Link.Cut()
		Eventually(us.Object(web)).Should(HaveValueAt("spec.replicas", 4))
		eu.Link.Restore()
		Eventually(replicas).Should(Equal([]int{-1, 2, 2}))
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.replicas", 4)))
		Eventually(hub.Object(set)).Should(BeReady())
		Eventually(hub.Objects(Inventories)).Should(HaveEach(BeReady()))

		hub.Stop(ctx)
		for _, api := range []*API{hub.API, eu, us} {
			api.Gate.Reset()
		}
		hub.Start(ctx)
		Eventually(hub.Requests(lab.Writes, lab.Resource("leases"))).ShouldNot(BeEmpty())
		Consistently(hub.Requests(lab.Writes, lab.Resource("syncviews"))).Should(BeEmpty())
		Expect(append(eu.Requests(lab.Writes)(), us.Requests(lab.Writes)()...)).To(BeEmpty())
	})
})

var _ = Describe("The replica splitter", func() {
	It("splits any kind with a scale subresource, for the tenants of an export too, unless it is switched off", func(ctx SpecContext) {
		pools := CustomKind("Pool")
		crd := pools.CRD().With("spec.versions[0].subresources.scale", YAML(`{specReplicasPath: .spec.size, statusReplicasPath: .status.size}`))
		for _, cluster := range []*API{eu, us} {
			cluster.Apply(ctx, crd)
			cluster.AwaitKinds(ctx, pools)
		}
		hub = StartProvider(ctx, eu, us)
		hub.Apply(ctx, coordinatedBy(TenantSet("pools", Unique("pools"), pools), "replica-splitter"))
		alice := NewTenants(ctx, "alice")[0]
		alice.Bind(ctx, hub.API, Unique("pools"))
		pool := pools.New("workers").With("spec.size", 5)
		alice.Apply(ctx, pool)

		sizes := shares(alice.CopyOf(pool), "spec.size")
		Eventually(sizes).Should(Equal([]int{-1, 3, 2}))
		eu.Set(ctx, alice.CopyOf(pool), "status.size", 3)
		us.Set(ctx, alice.CopyOf(pool), "status.size", 2)
		Eventually(alice.Object(pool)).Should(HaveValueAt("status.size", 5))

		hub.Restart(ctx, "--replica-splitter=false")
		alice.Set(ctx, pool, "spec.size", 9)
		Eventually(alice.Object(pool)).Should(HaveHealth("Held", "replica-splitter is not running"))
		Expect(sizes()).To(Equal([]int{-1, 3, 2}))
	})
})
