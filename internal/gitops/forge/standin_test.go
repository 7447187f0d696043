package forge

import (
	"context"
	"errors"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/internal/infra/fence"
	"syncset.dev/syncset/test/lab"
)

func onStandIns(t *testing.T, check func(*world)) {
	for name, serve := range standIns {
		t.Run(name, func(t *testing.T) { check(newWorld(t, serve(t))) })
	}
}

func TestRefreshIsConditional(t *testing.T) {
	onStandIns(t, func(w *world) {
		known, err := w.forge.Refresh(w.ctx, w.propose("change"))
		w.Expect(err).NotTo(HaveOccurred())
		before := len(w.host.Requests())
		w.Expect(w.forge.Refresh(w.ctx, known)).To(Equal(known))
		w.Expect(w.host.Requests()[before:]).To(ConsistOf(HaveField("Conditional", true)))

		w.Expect(w.clone.Merge(w.ctx, "change", "main")).To(Succeed())
		w.Expect(w.forge.Refresh(w.ctx, known)).To(HaveField("State", Merged))
	})
}

func TestALostAnswerIsNotRetried(t *testing.T) {
	onStandIns(t, func(w *world) {
		w.push("change", "one")
		w.host.LoseNextAnswer()
		w.Expect(errorOf(w.forge.Open(w.ctx, "change", "main", Text{Title: "Title"}))).To(failWith(git.ReasonRemoteUnreachable))
		w.Expect(w.host.Requests()).To(HaveLen(1))
		w.Expect(w.forge.Find(w.ctx, "change", "main")).To(HaveField("Number", int64(1)))
	})
}

func TestAFailureLastsUntilRecovery(t *testing.T) {
	onStandIns(t, func(w *world) {
		w.host.Fail(http.StatusServiceUnavailable, nil)
		w.Expect(errorOf(w.forge.Find(w.ctx, "change", "main"))).To(Satisfy(Down))
		w.host.Recover()
		w.Expect(w.forge.Find(w.ctx, "change", "main")).To(BeNil())
	})
}

func TestWritesPassTheFence(t *testing.T) {
	onStandIns(t, func(w *world) {
		pull := w.propose("change")
		ctx := fence.With(w.ctx, func(context.Context) error { return errors.New("no longer the leader") })
		w.Expect(w.forge.Close(ctx, pull.Number)).To(MatchError(ContainSubstring("no longer the leader")))
		w.Expect(w.forge.Refresh(ctx, pull)).To(HaveField("State", Open))
	})
}

func TestGitHubApp(t *testing.T) {
	w := newWorld(t, standIn(lab.NewGitHub)(t))
	app := w.client(w.host.App)
	for _, other := range []git.Remote{remoteOf(w.host.SSH), remoteOf(w.host.HTTPS)} {
		w.Expect(GitRemote(w.ctx, app, other)).To(Equal(other))
	}
	w.Expect(GitRemote(w.ctx, w.forge, remoteOf(w.host.App))).To(Equal(remoteOf(w.host.App)))
	w.Expect(w.host.Requests()).To(BeEmpty())

	remote, err := GitRemote(w.ctx, app, remoteOf(w.host.App))
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(remote.Text("username")).To(Equal("x-access-token"))
	w.Expect(w.host.App.Secret).NotTo(HaveKey("password"))
	w.Expect(w.fetch(remote)).To(Succeed())
	w.Expect(app.Find(w.ctx, "change", "main")).To(BeNil())
	w.Expect(w.host.Requests()).To(HaveExactElements(HaveField("Path", HaveSuffix("/access_tokens")), HaveField("Path", HaveSuffix("/pulls"))))

	w.host.RevokeAppTokens()
	w.Expect(errorOf(app.Find(w.ctx, "change", "main"))).To(failWith(git.ReasonAuthenticationFailed))
	w.Expect(app.Find(w.ctx, "change", "main")).To(BeNil())

	for _, key := range []string{keyAppID, keyInstallationID} {
		wrong := w.host.App.With(key, []byte("7"))
		w.Expect(errorOf(GitRemote(w.ctx, w.client(wrong), remoteOf(wrong)))).To(failWith(git.ReasonAuthenticationFailed, key))
	}
	for _, key := range []string{keyAppID, keyInstallationID, keyPrivateKey} {
		w.Expect(errorOf(New(remoteOf(w.host.App.With(key, nil)), w.host.Spec))).To(failWith(git.ReasonInvalidSettings, key))
	}
}
