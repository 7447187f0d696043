package review

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// start configures a directory without Run, which leaves the passes to the test.
func start(t *testing.T, config Config) (d *directory, pass func() *State) {
	ctx, stop := context.WithCancel(t.Context())
	m, gitState := NewManager(ctx, Options{HubID: "hub"}), NewGitState()
	m.Configure(gitState, config)
	d = m.directories[gitState]
	t.Cleanup(func() { stop(); d.discard(ctx) })
	return d, func() *State {
		d.pass(ctx, d.admit())
		return gitState.Current()
	}
}

func TestARemovalOutlastsARestartButNotItsCopy(t *testing.T) {
	g, remote, ctx := NewWithT(t), newRemote(t), t.Context()
	config := configFor(remote.Token, v1alpha1.Git{})
	d, pass := start(t, config)
	proposeConfigMap(t, d.gitState, "shop", "settings", "1")
	id := d.gitState.Proposed.Keys()[0]
	pass()
	rita, err := remote.NewReviewer(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(rita.Merge(ctx, "syncset/eu", "main")).To(Succeed())
	recorded := pass().Status
	g.Expect(recorded.Since).To(Equal(recorded.Approved))
	g.Expect(rita.Git(ctx, "rm", d.file(id.Path()))).Error().NotTo(HaveOccurred())
	for range 3 {
		g.Expect(rita.Push(ctx, "Go on")).To(Succeed())
	}

	copies, complete := []inventory.ID{id}, true
	config.Recorded = func() v1alpha1.GitStatus { return recorded }
	config.Copies = func() ([]inventory.ID, bool) { return copies, complete }
	d, pass = start(t, config)
	g.Expect(pass().Removed(id)).To(BeTrue())
	d.removedAt = time.Time{}
	g.Expect(pass().Removed(id)).To(BeTrue(), "its copy is still there")
	copies, complete = nil, false
	g.Expect(pass().Removed(id)).To(BeTrue(), "the copies are not known")
	g.Expect(pass().Status.Since).To(Equal(recorded.Since))

	complete = true
	g.Expect(pass().Removed(id)).To(BeFalse())
	g.Expect(rita.Push(ctx, "Go on")).To(Succeed())
	g.Expect(pass().Status.Since).To(Equal(d.tip.String()))
}

func TestWithdrawnChangesDoNotPileUpWhileTheRemoteIsDown(t *testing.T) {
	g, remote := NewWithT(t), newRemote(t)
	remote.Down()
	d, pass := start(t, configFor(remote.Token, v1alpha1.Git{}))
	proposeConfigMap(t, d.gitState, "shop", "withdrawn", "1")
	d.gitState.Proposed.Delete(d.gitState.Proposed.Keys()[0])
	proposeConfigMap(t, d.gitState, "shop", "kept", "1")

	pass()

	g.Expect(d.takeTouched().UnsortedList()).To(Equal(d.gitState.Proposed.Keys()))
}
