package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var (
	reviewing = NewSharedHub("Under Review,")
	doubting  = NewSharedHub("When git is in doubt,")
	mirroring = NewSharedHub("With git,")
)

// repo is new for each spec that calls withRepo.
var repo *Repo

// withRepo gives each spec an empty repository, and leaves the shared hub with no git and no entries,
// which would otherwise turn up in the next one.
func withRepo() {
	BeforeEach(func(ctx SpecContext) { repo = NewRepo(ctx) })
	AfterEach(func(ctx SpecContext) {
		if !hub.Controller.Running() {
			hub.Start(ctx)
		}
		repo.Up()
		for _, set := range must(hub.Objects(SyncSets)()) {
			hub.Set(ctx, set, "spec.deletionPolicy", "Orphan")
			hub.Delete(ctx, set)
		}
		for _, target := range must(hub.Objects(SyncTargets)()) {
			hub.Unset(ctx, target, "spec.git")
		}
		Eventually(hub.Objects(SyncSets)).Should(BeEmpty())
		Eventually(hub.Objects(Inventories)).Should(HaveEach(And(HaveNothingAt("status.git"), HaveNothingAt("status.review"))))
	})
}

// syncReviewed turns Review on for eu, and takes the sources through their first review.
func syncReviewed(ctx context.Context, set *Object, sources ...*Object) {
	GinkgoHelper()
	hub.UseGit(ctx, eu, repo.Password, `mode: Review`)
	Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())
	hub.Apply(ctx, set)
	hub.Apply(ctx, sources...)
	repo.Approve(ctx, proposal, len(sources))
	for _, source := range sources {
		Eventually(eu.Object(source)).Should(Exist())
	}
	Eventually(repo.Branches()).Should(ConsistOf(approved))
	eu.Gate.Reset()
}

// deletes polls the deletions in the spec's namespace on eu.
func deletes() []lab.Request {
	return eu.Requests(lab.Verb("delete", "deletecollection"), lab.In(ns), lab.Stored)()
}
