package forge

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"syncset.dev/syncset/internal/gitops/git"
)

const (
	keyWebhookSecret = "webhookSecret"
	maxEvent         = 8 << 20
)

// Event is a webhook's delivery. Anyone may have sent it, unless it is Verified.
type Event struct {
	// Closed says that a pull request was closed or merged.
	Closed bool

	header http.Header
	// body is what was sent, and payload the JSON in it.
	body, payload []byte
	// paths are the repository's, in lower case.
	paths []string
}

// ReadEvent reads a delivery of any of the forges. For a body over 8 MiB, the error wraps an [http.MaxBytesError].
func ReadEvent(r *http.Request) (*Event, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxEvent))
	if err != nil {
		return nil, fmt.Errorf("reading the event: %w", err)
	}
	e := &Event{header: r.Header, body: body, payload: body}
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, _ := url.ParseQuery(string(body)) // what is not well formed is left out, and then is no JSON
		e.payload = []byte(form.Get("payload"))
	}
	var says struct {
		Action      string    `json:"action"`
		PullRequest *struct{} `json:"pull_request"`
		Repository  struct {
			FullName string `json:"full_name"`
			CloneURL string `json:"clone_url"`
		} `json:"repository"`

		// GitLab has words of its own.
		Kind       string `json:"object_kind"`
		Attributes struct {
			Action string `json:"action"`
		} `json:"object_attributes"`
		Project struct {
			Path     string `json:"path_with_namespace"`
			CloneURL string `json:"git_http_url"`
		} `json:"project"`
	}
	if json.Unmarshal(e.payload, &says) != nil {
		return nil, errors.New("the body is not an event of GitHub, GitLab or Gitea; have the webhook send JSON")
	}
	e.Closed = says.PullRequest != nil && says.Action == "closed" ||
		says.Kind == "merge_request" && (says.Attributes.Action == "close" || says.Attributes.Action == "merge")
	// Only the URLs have the path under which a forge is installed.
	e.paths = []string{strings.ToLower(says.Repository.FullName), strings.ToLower(says.Project.Path), pathOf(says.Repository.CloneURL), pathOf(says.Project.CloneURL)}
	return e, nil
}

func pathOf(cloneURL string) string {
	clone, err := git.ParseURL(strings.ToLower(cloneURL))
	if err != nil {
		return ""
	}
	return repositoryPath(clone)
}

// Concerns reports whether the event names the remote's repository. Hosts do not count, since a forge may have many names.
func (e *Event) Concerns(remote git.Remote) bool {
	path := pathOf(remote.URL)
	return path != "" && slices.Contains(e.paths, path)
}

// Verified reports whether the sender knows the webhookSecret of the remote's Secret. Without one, nobody does.
func (e *Event) Verified(remote git.Remote) bool {
	secret := []byte(remote.Text(keyWebhookSecret))
	if len(secret) == 0 {
		return false
	}
	if token := e.header.Get("X-Gitlab-Token"); token != "" {
		// Digests have one length, so the time tells nothing of the secret's.
		given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256(secret)
		return hmac.Equal(given[:], wanted[:])
	}
	// GitHub signs a whole form, and Gitea the JSON in it.
	for _, name := range []string{"X-Forgejo-Signature", "X-Gitea-Signature"} {
		if signature := e.header.Get(name); signature != "" {
			return signs(signature, e.payload, secret)
		}
	}
	signature, ok := strings.CutPrefix(e.header.Get("X-Hub-Signature-256"), "sha256=")
	return ok && signs(signature, e.body, secret)
}

func signs(signature string, content, secret []byte) bool {
	given, err := hex.DecodeString(signature)
	mac := hmac.New(sha256.New, secret)
	mac.Write(content)
	return err == nil && hmac.Equal(given, mac.Sum(nil))
}
