package e2e

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Estate is a hub's worth of objects for a restore to lose, and what they were on the targets.
type Estate struct {
	// Twelve and Two are the sources of the SyncSets of those names, on us. The first selects by the namespace's label.
	Twelve, Two []*Object
	// Web has a counted placement, and depends on Settings. They are on us, though a fresh choice would be ap.
	Web, Settings *Object
	// Login is on eu, which is under Review in Repo.
	Login *Object
	Repo  *Repo

	sets   []*Object
	copies map[*API][]*Object
	pushes int
}

// NewEstate fills a hub whose controller runs, and which has no targets yet.
func NewEstate(ctx context.Context, h *Hub) *Estate {
	GinkgoHelper()
	twelve := SetOf("twelve", ConfigMaps).With("spec.placements[0]", Placement("us", "us")).
		Without("spec.source.namespaces").With("spec.source.namespaceSelector.matchLabels.team", ns)
	two := SetOf("two", ConfigMaps).With("spec.placements[0]", Placement("us", "us"))
	counted := SyncSet("counted", Deployments).With("spec.placements[0]", Placement("one", "ap", "us")).With("spec.placements[0].count", 1)
	reviewed := SetOf("reviewed", Secrets).With("spec.placements[0]", Placement("eu", "eu"))
	e := &Estate{
		Twelve:   MembersOf(twelve, numbered(12)...),
		Two:      MembersOf(two, ConfigMap("left"), ConfigMap("right")),
		Web:      Deployment("web", 1).With("spec.template.spec.containers[0].envFrom", YAML(`[{configMapRef: {name: settings}}]`)),
		Settings: ConfigMap("settings", "color", "blue"),
		Login:    MembersOf(reviewed, Secret("login", "password", "first"))[0],
		Repo:     NewRepo(ctx),
		sets:     []*Object{twelve, two, counted, reviewed},
	}
	h.Register(ctx, us, eu)
	h.UseGit(ctx, eu, e.Repo.Password, `mode: Review`)
	h.Set(ctx, Namespaces.New(ns), "metadata.labels.team", ns)
	h.Apply(ctx, slices.Concat(e.sets, e.Twelve, e.Two, []*Object{e.Settings, e.Login, e.Web})...)
	e.Repo.Approve(ctx, proposal, 1)
	Eventually(ctx, us.Object(e.Web)).Should(Exist())
	h.Register(ctx, ap)
	e.AwaitHealth(ctx, h)

	e.pushes, e.copies = e.Repo.Counts().Pushes, map[*API][]*Object{}
	for _, target := range []*API{eu, us} {
		e.copies[target] = target.Contents(ctx, ConfigMaps, Secrets, Deployments)
	}
	return e
}

// AwaitHealth waits until the hub has every copy where it was, and holds and proposes nothing.
func (e *Estate) AwaitHealth(ctx context.Context, h *Hub) {
	GinkgoHelper()
	for target, copies := range map[string]int{"us": len(e.Twelve) + len(e.Two) + 2, "eu": 1, "ap": 0} {
		Eventually(ctx, h.Object(Inventory(target))).Should(SatisfyAll(BeReady(), HaveNothingAt("status.holds"), HaveValueAt("status.counts.total", copies)))
	}
	for _, set := range e.sets {
		Eventually(ctx, h.Object(set)).Should(BeReady())
	}
	Eventually(ctx, h.Object(SyncTarget("eu"))).Should(BeGitReady())
	Eventually(ctx, e.Repo.Branches()).Should(ConsistOf(approved))
}

// ExpectUntouched checks that no controller has written to the copies, or proposed anything.
func (e *Estate) ExpectUntouched() {
	GinkgoHelper()
	for target, copies := range e.copies {
		for _, c := range copies {
			Expect(target.Object(c)()).To(BeUntouchedSince(c), "on %s", target.Name())
		}
	}
	Expect(e.Repo.Counts().Pushes).To(Equal(e.pushes), "pushes to the repository")
}
