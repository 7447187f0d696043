package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("A change that waits", Ordered, ContinueOnFailure, func() {
	const password = "hunter2"
	var set, staged, web, settings, login *Object

	withFleet()
	BeforeEach(func() {
		set = SyncSet(Unique("app"), ConfigMaps, Deployments, Secrets)
		staged = set.With("spec.placements", []any{Placement("canary", "eu"), Placement("rest", "ap", "us")}).With("spec.placements[1].after", "canary")
		web, settings, login = Deployment("web", 1), ConfigMap("settings", "color", "blue"), Secret("login", "password", password)
	})

	recordOf := func(placement string) func() (*Object, error) {
		return func() (*Object, error) {
			records, err := hub.Objects(SyncRollouts)()
			for _, record := range records {
				if record.At("spec.placement") == placement {
					return record, nil
				}
			}
			return nil, err
		}
	}
	// progress polls the phase, and then each target's state.
	progress := func(placement string) func() (string, error) {
		return func() (string, error) {
			record, err := recordOf(placement)()
			if record == nil {
				return "", err
			}
			words := fmt.Sprint(record.At("status.phase"), ":")
			anyAt(record, "status.targets", func(t map[string]any) bool {
				words += fmt.Sprint(" ", t["name"], "=", t["state"])
				return false
			})
			return words, nil
		}
	}
	recordWrites := func() []lab.Request {
		return hub.Requests(lab.Writes, func(r lab.Request) bool { return r.Resource == "secrets" || r.Resource == "syncrollouts" })()
	}
	storedFor := func(targets string) OmegaMatcher { return HaveAnnotation("released.syncset.dev/targets", targets) }

	It("for a canary leaves its copies under repair, and says so where it cannot", func(ctx SpecContext) {
		hub.Sync(ctx, staged, web, settings, login)
		Eventually(hub.Released).Should(HaveExactElements(storedFor("ap,us"), storedFor("ap,us"), storedFor("ap,us")), "once for each digest, and not for the canary")

		By("editing the sources and the copies while no controller runs")
		hub.Stop(ctx)
		hub.Set(ctx, web, Image, "app:"+lab.BrokenImage)
		hub.Set(ctx, settings, "data.color", "red")
		hub.Set(ctx, login, "data.password", []byte("changed"))
		us.Delete(ctx, web, login)
		us.As("alice").Set(ctx, settings, "data.color", "pink")
		hub.Start(ctx)
		Expect(us.Get(ctx, web)).To(HaveValueAt(Image, "app:1"))
		Expect(us.Get(ctx, login)).To(SatisfyAll(BeCopyOf(hub), HaveValueAt("data.password", []byte(password))))
		Eventually(us.Object(settings)).Should(HaveValueAt("data.color", "blue"))

		By("editing them while it does")
		ap.Delete(ctx, settings)
		ap.As("alice").Set(ctx, web, Image, "app:9")
		Expect(ap.Get(ctx, settings)).To(HaveValueAt("data.color", "blue"))
		Eventually(ap.Object(web)).Should(HaveValueAt(Image, "app:1"))
		Eventually(hub.Object(Inventory("ap"))).Should(HaveProblem(web, "Held", "waiting for placement canary"))
		Eventually(hub.Events(web)).Should(HaveEvent("DriftRepaired", "on ap"))
		Expect(hub.Controller.Log()).NotTo(ContainSubstring(password))

		By("losing what was stored")
		Eventually(viewStates(web)).Should(ContainElement("us Active Held"), "only the view will tell that there was a copy")
		hub.Stop(ctx)
		hub.Delete(ctx, must(hub.Released())...)
		us.Delete(ctx, web)
		us.As("kubectl-edit").Set(ctx, settings, "data.color", "pink")
		hub.Start(ctx)
		Eventually(hub.Object(Inventory("us"))).Should(SatisfyAll(
			HaveProblem(web, "Degraded", "it is missing", "waiting for placement canary"),
			HaveProblem(settings, "Degraded", "someone has changed it"),
			HaveProblem(login, "Held", "waiting for placement canary"),
		))

		hub.Set(ctx, web, Image, "app:2")
		Expect(us.Get(ctx, web)).To(HaveValueAt(Image, "app:2"))
		Eventually(hub.Object(set)).Should(BeReady())
		hub.Delete(ctx, login)
		Eventually(holders(login)).Should(BeEmpty())
		Eventually(hub.Released).Should(HaveExactElements(storedFor("ap,us"), storedFor("ap,us")))
	})

	It("for a move leaves the old copies under repair until they are pruned", func(ctx SpecContext) {
		placed := placedOn(set, `count: 1`, "eu", "us")
		web = web.With("spec.template.spec.containers[0].envFrom", YAML(`[{configMapRef: {name: settings}}]`))
		hub.Apply(ctx, brokenOn(placed, us), settings, web)
		Eventually(viewStates(web)).Should(ConsistOf("eu Active Healthy"))
		Eventually(holders(settings)).Should(ConsistOf("eu"))
		Expect(hub.Released()).To(BeEmpty())

		drain(ctx, eu, time.Now())
		Eventually(hub.Released).Should(HaveExactElements(storedFor("eu"), storedFor("eu")))
		eu.Delete(ctx, web)
		Expect(eu.Get(ctx, web)).To(HaveValueAt(Image, "app:1"))
		eu.Delete(ctx, settings)
		Expect(eu.Get(ctx, settings)).To(HaveValueAt("data.color", "blue"))

		hub.Stop(ctx)
		eu.As("alice").Set(ctx, web, Image, "app:9")
		hub.Start(ctx)
		Eventually(eu.Object(web)).Should(HaveValueAt(Image, "app:1"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(web, "Held", "healthy elsewhere"))

		hub.Apply(ctx, placed)
		Eventually(hub.Released).Should(BeEmpty())
		Eventually(holders(settings)).Should(ConsistOf("us"))
		Consistently(holders(web)).Should(ConsistOf("us"))
	})

	It("for its first merge leaves its copy under repair, and creates none", func(ctx SpecContext) {
		repo, banner := NewRepo(ctx), ConfigMap("banner")
		hub.Sync(ctx, placedOn(set, `{}`, "eu"), settings)
		hub.UseGit(ctx, eu, repo.Password, `mode: Review`)
		Eventually(hub.Released).Should(HaveExactElements(storedFor("eu")))

		hub.Stop(ctx)
		hub.Apply(ctx, settings.With("data.color", "red"), banner)
		eu.Delete(ctx, settings)
		hub.Start(ctx)
		Expect(eu.Get(ctx, settings)).To(HaveValueAt("data.color", "blue"))
		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(HaveProblem(settings, "Held", "awaiting review"), HaveProblem(banner, "Held", "awaiting review")))
		Expect(holders(banner)()).To(BeEmpty())

		repo.Approve(ctx, proposal, 2)
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(hub.Released).Should(BeEmpty())
	})

	It("for a soak goes on with it after a restart, and begins again after a failure", func(ctx SpecContext) {
		hub.Sync(ctx, staged, settings)
		Eventually(hub.Released).Should(HaveExactElements(storedFor("ap,us")))
		hub.Sync(ctx, staged.With("spec.placements[1].soak", "1h"), settings)
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(recordOf("rest")).Should(HaveValueAt("status.message", ContainSubstring("soaks until")))
		Eventually(progress("canary")).Should(Equal("Complete: eu=Done"))
		soaking := must(recordOf("rest")())

		hub.Stop(ctx)
		hub.Gate.Reset()
		us.Delete(ctx, settings)
		hub.Start(ctx)
		Expect(us.Get(ctx, settings)).To(HaveValueAt("data.color", "blue"))
		Consistently(recordOf("rest"), "3s").Should(HaveValueAt("status.soak", soaking.At("status.soak")), "for longer than any canary is watched")
		Expect(hub.Requests(lab.Writes, lab.Resource("secrets"))()).To(BeEmpty())

		eu.Link.Cut()
		Eventually(recordOf("rest")).Should(SatisfyAll(HaveValueAt("status.phase", "Waiting"), HaveNothingAt("status.soak")))
		eu.Link.Restore()
		Eventually(recordOf("rest")).Should(HaveValueAt("status.soak", Not(Equal(soaking.At("status.soak")))))
		Expect(us.Object(settings)()).To(HaveValueAt("data.color", "blue"))

		hub.Apply(ctx, staged.With("spec.placements[1].soak", "3s"))
		Eventually(us.Object(settings)).Should(HaveValueAt("data.color", "red"))
	})

	It("for its batch is installed, changed and removed one target at a time", func(ctx SpecContext) {
		batched := placedOn(set, `rollout: {maxConcurrent: 34%}`, "ap", "eu", "us")
		for _, bad := range []any{0, "0%", "101%", "some"} {
			Expect(hub.CreateDryRun(ctx, batched.With("spec.placements[0].rollout.maxConcurrent", bad))).To(MatchError(ContainSubstring("maxConcurrent")))
		}
		hub.Apply(ctx, brokenOn(batched, eu), web)
		Eventually(progress("one")).Should(Equal("Progressing: ap=Done eu=Updating us=Waiting"))
		Eventually(viewStates(web)).Should(ConsistOf("ap Active Healthy", "eu Active Progressing", "us Pending Held"))
		Eventually(hub.Released).Should(HaveLen(2))
		Eventually(recordOf("one")).Should(HaveValueAt("status.targets[1]", SatisfyAll(HaveKey("has"), HaveKey("since"))))

		hub.Stop(ctx)
		hub.Gate.Reset()
		hub.Start(ctx)
		Consistently(holders(web), "2s").Should(ConsistOf("ap", "eu"))
		Expect(recordWrites()).To(BeEmpty())
		hub.Sync(ctx, batched, web, settings)

		By("passing over a dead target, and stopping at one that takes too long")
		ap.Link.Cut()
		Eventually(hub.Object(SyncTarget("ap"))).Should(HaveCondition("Ready", "False"))
		hub.Apply(ctx, batched.With("spec.placements[0].rollout.timeout", "2s"), web.With(Image, "app:"+lab.BrokenImage))
		Eventually(progress("one")).Should(Equal("Stopped: ap=Skipped eu=Failed us=Waiting"))
		Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(web, "Held", "the rollout has stopped", "failed on eu"))
		Eventually(hub.Events(set)).Should(HaveWarning("RolloutStopped", "failed on eu"))
		Expect(us.Object(web)()).To(HaveValueAt(Image, "app:1"))

		hub.Apply(ctx, web.With(Image, "app:2"), batched)
		Eventually(progress("one")).Should(Equal("Waiting: ap=Skipped eu=Done us=Done"))
		ap.Link.Restore()
		Eventually(ap.Object(web)).Should(HaveValueAt(Image, "app:2"))
		Eventually(progress("one")).Should(HavePrefix("Complete"))

		By("removing a source")
		eu.As("operator").Set(ctx, settings, "metadata.finalizers", []string{"example.com/slow"})
		hub.Delete(ctx, settings)
		Eventually(progress("one")).Should(Equal("Progressing: ap=Done eu=Updating us=Waiting"))
		us.Delete(ctx, settings)
		Expect(us.Get(ctx, settings)).To(HaveValueAt("data.color", "blue"))
		Eventually(eu.Object(settings)).Should(HaveValueAt("metadata.deletionTimestamp", Not(BeEmpty())))
		eu.Unset(ctx, settings, "metadata.finalizers")
		Eventually(progress("one")).Should(HavePrefix("Complete"))
		Eventually(holders(settings)).Should(BeEmpty())

		By("deleting the SyncSet")
		hub.Set(ctx, set, "spec.deletionPolicy", "Delete")
		hub.Delete(ctx, set)
		Eventually(hub.Object(set)).ShouldNot(Exist())
		Expect(holders(web)()).To(BeEmpty())
	})
})
