package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("An older etcd snapshot", Ordered, func() {
	const unelected = "--leader-elect=false" // spares the wait for the snapshot's Lease to run out
	var (
		estate      *Estate
		snapshot    *lab.Snapshot
		early, late *Object
	)
	BeforeAll(func(ctx SpecContext) {
		own := must(lab.Start(ctx, lab.Options{Dir: tempDir(), BareClusters: []string{"hub"}}))
		DeferCleanup(own.Stop)
		hub = install(ctx, NewAPI(own.Clusters["hub"]))
		hub.Start(ctx)
		estate = NewEstate(ctx, hub)
		early, late = estate.Twelve[0].Named("early"), estate.Twelve[0].Named("late")
		hub.Apply(ctx, early)
		Eventually(hub.Object(SyncSets.New("twelve"))).Should(HaveValueAt("status.targets[0].healthy", 13))
		Eventually(hub.Object(Inventory("us"))).Should(HaveValueAt("status.counts.healthy", 17))
		snapshot = must(own.Snapshot(ctx))
	})

	// The hub then remembers as many copies as the target has, though not the same.
	DescribeTable("holds the copy of a source that has taken another's place since",
		func(ctx SpecContext, running, bump, unreported bool) {
			allow := func() {}
			if unreported { // none of our own objects then goes back
				sets, inventories := hub.Gate.Deny(lab.Writes, lab.Resource("syncsets")), hub.Gate.Deny(lab.Writes, lab.Resource("inventories"))
				allow = func() { sets(); inventories() }
			}
			Expect(ignoreAbsent(hub.delete(ctx, early))).To(Succeed())
			Eventually(us.Object(early)).ShouldNot(Exist())
			hub.Apply(ctx, late)
			before := us.Get(ctx, late)

			if !running {
				hub.Stop(ctx)
			}
			Expect(snapshot.Restore(ctx, bump)).To(Succeed())
			allow()
			if !running {
				hub.Start(ctx, unelected)
			}
			Eventually(us.Object(early)).Should(Exist())
			Eventually(hub.Object(Inventory("us"))).Should(HaveHold("SourcesVanished", late))
			Expect(us.Object(late)()).To(BeUntouchedSince(before))

			hub.Delete(ctx, early)
			hub.Prune(ctx, "us", "--syncset=twelve", "--reason=SourcesVanished", "--confirm")
			estate.AwaitHealth(ctx, hub)
			estate.ExpectUntouched()
		},
		Entry("while the controller runs, and resource versions go back", true, false, false),
		Entry("while the controller runs, and the revision is bumped", true, true, false),
		Entry("before the controller has reported it, and the revision is bumped", true, true, true),
		Entry("while the controller is stopped", false, true, false),
	)

	It("holds what was created and approved since, until the hub has it again", func(ctx SpecContext) {
		set := SetOf("later", ConfigMaps).With("spec.placements[0]", Placement("us", "us"))
		member := MembersOf(set, ConfigMap("member"))[0]
		hub.Apply(ctx, early, late, set, member)
		hub.Set(ctx, estate.Login, "data.password", []byte("second"))
		estate.Repo.Approve(ctx, proposal, 1)
		Eventually(eu.Object(estate.Login)).Should(HaveValueAt("data.password", []byte("second")))
		Eventually(hub.Object(Inventory("us"))).Should(HaveValueAt("status.counts.healthy", 19))

		hub.Stop(ctx)
		eu.Gate.Reset()
		us.Gate.Reset()
		Expect(snapshot.Restore(ctx, false)).To(Succeed())
		hub.Start(ctx, unelected)
		Eventually(hub.Object(Inventory("us"))).Should(SatisfyAll(HaveHold("SourcesVanished", late), HaveHold("SyncSetMissing", member)))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(estate.Login, "Held", "no such value"))

		hub.Apply(ctx, late, set, member)
		hub.Set(ctx, estate.Login, "data.password", []byte("second"))
		Eventually(hub.Objects(Inventories)).Should(HaveEach(SatisfyAll(BeReady(), HaveNothingAt("status.holds"))))
		Eventually(estate.Repo.Branches()).Should(ConsistOf(approved))
		// Meanwhile the hub may have proposed its older password, and tried that in a dry run.
		Expect(append(eu.Requests(lab.Writes, lab.Stored)(), us.Requests(lab.Writes)()...)).To(BeEmpty())
	})
})
