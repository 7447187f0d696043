package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = reviewing.Describe("a target's windows", func() {
	withRepo()

	It("hold changes and prunes, also merged ones, while drift is repaired", func(ctx SpecContext) {
		target := SyncTarget("eu")
		DeferCleanup(func(ctx SpecContext) { hub.Unset(ctx, target, "spec.windows") })
		opens := time.Now().UTC().Add(12 * time.Hour).Truncate(time.Hour)
		until, closed := "until "+opens.Format(time.RFC3339), YAML(fmt.Sprintf(`[{schedule: "0 %d * * *", duration: 1h}]`, opens.Hour()))
		changed, deleted, created := ConfigMap("changed", "color", "blue"), ConfigMap("deleted", "color", "blue"), ConfigMap("created")
		hub.Sync(ctx, SyncSet(Unique("app"), ConfigMaps), changed, deleted)

		hub.Set(ctx, target, "spec.windows", closed)
		Eventually(hub.Object(target)).Should(SatisfyAll(BeReady(), HaveCondition("WindowOpen", "False", until)))
		hub.Apply(ctx, changed.With("data.color", "red"), created)
		hub.Delete(ctx, deleted)
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(
			HaveProblem(changed, "Held", until), HaveProblem(created, "Held", until), HaveProblem(deleted, "Held", until),
		))

		By("repairing, also after a restart")
		Eventually(hub.Released).Should(HaveLen(2))
		hub.Stop(ctx)
		eu.Delete(ctx, changed)
		eu.Set(ctx, deleted, "data.color", "green")
		hub.Start(ctx)
		Expect(eu.Get(ctx, changed)).To(HaveValueAt("data.color", "blue"))
		Eventually(eu.Object(deleted)).Should(HaveValueAt("data.color", "blue"))

		By("holding for a zone that does not exist")
		hub.Set(ctx, target, "spec.windows", YAML(`[{schedule: "@hourly", duration: 2h, timeZone: Europe/Atlantis}]`))
		Eventually(hub.Object(target)).Should(BeUnready("InvalidSpec", "spec.windows[0].timeZone"))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveProblem(changed, "Held", "timeZone"), HaveProblem(deleted, "Held", "timeZone")))
		Expect(eu.Names(ConfigMaps)()).To(ConsistOf("changed", "deleted"))

		hub.Set(ctx, target, "spec.windows[0].timeZone", "Europe/Berlin")
		Eventually(eu.Names(ConfigMaps)).Should(ConsistOf("changed", "created"))
		Eventually(eu.Object(changed)).Should(HaveValueAt("data.color", "red"))

		By("proposing at any time, and holding what is merged")
		hub.UseGit(ctx, eu, repo.Password, `mode: Review`)
		repo.Approve(ctx, proposal, 2)
		Eventually(hub.Object(Inventory("eu"))).Should(BeReady())
		hub.Set(ctx, target, "spec.windows", closed)
		Eventually(hub.Object(target)).Should(HaveCondition("WindowOpen", "False", until))
		hub.Apply(ctx, changed.With("data.color", "black"))
		hub.Delete(ctx, created)
		Eventually(repo.Changes(proposal)).Should(ConsistOf("M "+FileOf("eu", changed), "D "+FileOf("eu", created)))
		repo.Approve(ctx, proposal, 2)
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveProblem(changed, "Held", until), HaveProblem(created, "Held", until)))
		Expect(eu.Object(changed)()).To(HaveValueAt("data.color", "red"))

		hub.Unset(ctx, target, "spec.windows")
		Eventually(eu.Object(changed)).Should(HaveValueAt("data.color", "black"))
		Eventually(eu.Object(created)).ShouldNot(Exist())
		Eventually(hub.Object(target)).Should(LackCondition("WindowOpen"))
	})
})
