//go:build gitea

package forge

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

func TestGitea(t *testing.T) {
	server, err := lab.StartGitea(t.Context(), t.TempDir())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(server.Stop)
	serve := func(t *testing.T) *lab.Forge {
		host, err := server.NewRepository(t.Context())
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return host
	}
	runContract(t, serve)

	t.Run("uses the organization's labels", func(t *testing.T) {
		w := newWorld(t, serve(t))
		w.Expect(server.API(w.ctx, http.MethodPost, "/orgs/platform/labels", map[string]string{"name": "shared", "color": "#00aabb"}, nil)).To(Succeed())
		w.Expect(w.forge.Assign(w.ctx, w.propose("change").Number, []string{"shared", "own"}, nil)).To(Succeed())

		w.Expect(w.pulls()).To(ConsistOf(HaveField("Labels", ConsistOf("shared", "own"))))
		var labels []struct{ Name string }
		w.Expect(server.API(w.ctx, http.MethodGet, "/repos/"+w.host.Repository+"/labels", nil, &labels)).To(Succeed())
		w.Expect(labels).To(ConsistOf(HaveField("Name", "own")))
	})

	t.Run("signs merges", func(t *testing.T) {
		w := newWorld(t, serve(t))
		w.Expect(w.host.Merge(w.ctx, w.propose("change").Number)).To(Succeed())

		signers := filepath.Join(t.TempDir(), "signers")
		w.Expect(os.WriteFile(signers, []byte("gitea "+w.host.SigningKey+"\n"), 0o600)).To(Succeed())
		w.Expect(w.host.Git(w.ctx, "-c", "gpg.ssh.allowedSignersFile="+signers, "log", "-1", "--format=%G?", "main")).To(Equal("G"))
	})

	t.Run("sends events that verify", func(t *testing.T) {
		w := newWorld(t, serve(t))
		events := make(chan *Event, 100)
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if event, err := ReadEvent(r); err == nil {
				events <- event
			}
		}))
		defer receiver.Close()
		w.Expect(w.host.AddWebhook(w.ctx, receiver.URL, "right")).To(Succeed())

		pull := w.propose("change")
		w.Eventually(events, time.Minute).Should(Receive(HaveField("Closed", false)))
		w.Expect(w.host.ClosePullRequest(w.ctx, pull.Number)).To(Succeed())
		var event *Event
		w.Eventually(events, time.Minute).Should(Receive(&event, HaveField("Closed", true)))
		w.Expect(event.Concerns(remoteOf(w.host.SSH))).To(BeTrue())
		w.Expect(event.Verified(remoteOf(w.host.SSH.With("webhookSecret", []byte("right"))))).To(BeTrue())
		w.Expect(event.Verified(remoteOf(w.host.SSH.With("webhookSecret", []byte("wrong"))))).To(BeFalse())
	})

	t.Run("takes no reference from defused text", func(t *testing.T) {
		w := newWorld(t, serve(t))
		w.propose("change")
		render := func(text string) (html string) {
			html, err := server.Render(w.ctx, w.host.Repository, text)
			w.Expect(err).NotTo(HaveOccurred())
			return html
		}
		for _, text := range []string{"@rita", "fixes #1", "!1", w.host.Repository + "#1", "https://example.com", "[a](/b)", `<a href="/b">a</a>`, "a@example.com"} {
			w.Expect(render(text)).To(ContainSubstring("<a "), text)
			w.Expect(render(Defuse(text))).NotTo(ContainSubstring("<a "), text)
		}
	})
}
