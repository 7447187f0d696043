package forge

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
)

func deliver(body, header, value string) (*Event, error) {
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set(header, value)
	return ReadEvent(request)
}

func TestEventsAreVerified(t *testing.T) {
	const payload = `{"repository":{"full_name":"o/r"}}`
	form := url.Values{"payload": {payload}}.Encode()
	sign := func(content, secret string) string {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(content))
		return hex.EncodeToString(mac.Sum(nil))
	}
	g := NewWithT(t)
	for _, sent := range []string{"right", ""} {
		for _, c := range []struct{ body, header, value string }{
			{payload, "X-Hub-Signature-256", "sha256=" + sign(payload, sent)},
			{form, "X-Hub-Signature-256", "sha256=" + sign(form, sent)},
			{payload, "X-Gitea-Signature", sign(payload, sent)},
			{form, "X-Forgejo-Signature", sign(payload, sent)},
			{payload, "X-Gitlab-Token", sent},
		} {
			event, err := deliver(c.body, c.header, c.value)
			g.Expect(err).NotTo(HaveOccurred())
			for _, kept := range []string{"right\n", "wrong", ""} {
				remote := git.Remote{URL: "https://git.example/o/r", Credentials: map[string][]byte{keyWebhookSecret: []byte(kept)}}
				g.Expect(event.Concerns(remote)).To(BeTrue())
				g.Expect(event.Verified(remote)).To(Equal(sent == "right" && kept == "right\n"), "%s with %q and %q", c.header, sent, kept)
			}
		}
	}
}

func TestWhatEventsSay(t *testing.T) {
	g := NewWithT(t)
	for body, closed := range map[string]bool{
		`{"action":"closed","pull_request":{"number":1}}`:                         true,
		`{"action":"opened","pull_request":{"number":1}}`:                         false,
		`{"action":"closed","issue":{},"pull_request":null}`:                      false,
		`{"object_kind":"merge_request","object_attributes":{"action":"merge"}}`:  true,
		`{"object_kind":"merge_request","object_attributes":{"action":"close"}}`:  true,
		`{"object_kind":"merge_request","object_attributes":{"action":"update"}}`: false,
		`{"object_kind":"issue","object_attributes":{"action":"close"}}`:          false,
	} {
		g.Expect(deliver(body, "Content-Type", "application/json")).To(HaveField("Closed", closed), body)
	}

	event, err := deliver(`{"project":{"path_with_namespace":"G/sub/r","git_http_url":"https://inside.example/lab/G/sub/r.git"}}`, "X-Gitlab-Event", "Push Hook")
	g.Expect(err).NotTo(HaveOccurred())
	for remote, concerned := range map[string]bool{
		"git@git.example:g/sub/R.git": true, "https://git.example/lab/g/sub/r/": true,
		"https://git.example/sub/r": false, "https://git.example/g/sub/r2": false, "https://git.example": false, "": false,
	} {
		g.Expect(event.Concerns(git.Remote{URL: remote})).To(Equal(concerned), remote)
	}
}

func TestUnreadableEvents(t *testing.T) {
	g := NewWithT(t)
	for _, body := range []string{"", "[]", "payload=%zz"} {
		g.Expect(errorOf(deliver(body, "Content-Type", "text/plain"))).To(MatchError(ContainSubstring("not an event")))
	}
	_, err := deliver("{}"+strings.Repeat(" ", maxEvent), "Content-Type", "application/json")
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	g.Expect(tooLarge).To(BeTrue())
}
