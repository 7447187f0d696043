package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Nothing unapproved is written", Ordered, ContinueOnFailure, func() {
	var set, settings *Object

	BeforeAll(func(ctx SpecContext) { hub = StartHub(ctx, us) })
	withRepo()
	BeforeEach(func(ctx SpecContext) {
		ns = newNamespace()
		set, settings = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "color", "blue")
		hub.Register(ctx, eu)
	})

	// deleteWithPendingEdits returns once the SyncTarget is gone.
	deleteWithPendingEdits := func(ctx SpecContext, policy string) (sources []*Object) {
		GinkgoHelper()
		var edits []*Object
		for i := range 100 {
			sources, edits = append(sources, settings.Named(fmt.Sprint("settings-", i))), append(edits, ConfigMap(fmt.Sprint("settings-", i), "color", "red"))
		}
		hub.Set(ctx, SyncTarget("eu"), "spec.deletionPolicy", policy)
		syncReviewed(ctx, set.With("spec.placements", []any{Placement("eu", "eu")}), sources...)
		hub.ApplyMany(ctx, edits)
		Eventually(repo.Changes(proposal)).Should(HaveLen(len(edits)))

		hub.Delete(ctx, SyncTarget("eu"))
		Eventually(hub.Object(SyncTarget("eu"))).ShouldNot(Exist())
		return sources
	}

	It("when the SyncTarget is deleted with Orphan", func(ctx SpecContext) {
		for _, source := range deleteWithPendingEdits(ctx, "Orphan") {
			Expect(eu.Object(source)()).To(SatisfyAll(HaveValueAt("data.color", "blue"), BeUnmarked()))
		}
	})

	It("when the SyncTarget is deleted with Delete", func(ctx SpecContext) {
		deleteWithPendingEdits(ctx, "Delete")

		Expect(eu.Requests(lab.Verb("patch"), lab.Stored, lab.Resource("configmaps"))()).To(BeEmpty())
		Expect(eu.Names(ConfigMaps)()).To(BeEmpty())
	})

	// overtake edits the source after Review was turned on, and before the lane can have heard of that.
	overtake := func(ctx SpecContext, catchUp func()) {
		GinkgoHelper()
		hub.UseGit(ctx, eu, repo.Password, `mode: Review`)
		hub.Set(ctx, settings, "data.color", "red")
		Consistently(eu.Object(settings)).Should(HaveValueAt("data.color", "blue"))

		catchUp()

		Eventually(us.Object(settings)).Should(HaveValueAt("data.color", "red"))
		Eventually(repo.Content(proposal, FileOf("eu", settings))).Should(ContainSubstring("red"))
		Expect(eu.Object(settings)()).To(HaveValueAt("data.color", "blue"))
	}

	It("when Review is turned on while the SyncTargets cannot be watched, though drift is repaired", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings)
		hub.Gate.Reset()
		allow := hub.Gate.Deny(lab.Resource("synctargets"), lab.Verb("list", "watch"))
		DeferCleanup(allow)
		hub.Gate.EndWatches(lab.Resource("synctargets"))
		Eventually(hub.Requests(lab.Resource("synctargets"), lab.Verb("list"))).ShouldNot(BeEmpty())
		eu.Delete(ctx, settings)
		eu.Get(ctx, settings)

		overtake(ctx, allow)
	})

	It("when Review is turned on while another SyncTarget keeps the controller busy", func(ctx SpecContext) {
		hub.Sync(ctx, set, settings)
		hub.Gate.Reset()
		release := hub.Gate.Block(lab.Resource("synctargets"), lab.Writes, lab.Named("us"))
		DeferCleanup(release)
		hub.Set(ctx, SyncTarget("us"), "spec.deletionPolicy", "Delete")
		Eventually(hub.Requests(lab.Resource("synctargets"), lab.Writes, lab.Named("us"))).ShouldNot(BeEmpty())

		overtake(ctx, release)
	})

	It("by way of a status that travels", func(ctx SpecContext) {
		gadgets, parts := CustomKind("Gadget"), CustomKind("Part")
		eu.Define(ctx, gadgets, parts)
		hub.Define(ctx, gadgets, parts)
		web, part := gadgets.New("web"), parts.New("a")
		hub.Apply(ctx, part)
		hub.Set(ctx, part, "status.phase", "New")
		hub.UseGit(ctx, eu, repo.Password, `mode: Review`)
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())
		set = SyncSet(Unique("app"), gadgets).With("spec.placements", []any{Placement("eu", "eu")}).With("spec.resources[0].health.current", "true").
			With("spec.resources[0].related", []any{YAML(relation("Hub", parts, `name: "'a'", syncStatus: true`))})

		hub.Apply(ctx, set, web)
		repo.Approve(ctx, proposal, 2)

		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
		Expect(eu.Object(part)()).To(HaveNothingAt("status"))
		Eventually(hub.Events(web)).Should(HaveWarning("StatusNotReviewed", "its status stays behind"))
		hub.Unset(ctx, SyncTarget("eu"), "spec.git")
		Eventually(eu.Object(part)).Should(HaveValueAt("status.phase", "New"))
	})
})
