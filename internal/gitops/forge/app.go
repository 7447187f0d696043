package forge

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
)

// The keys of a Secret for a GitHub App are Flux's.
const (
	keyAppID          = "githubAppID"
	keyInstallationID = "githubAppInstallationID"
	keyPrivateKey     = "githubAppPrivateKey"
)

// app signs requests as the installation of a GitHub App.
type app struct {
	signer       *ghinstallation.AppsTransport
	installation int64
	tokens       atomic.Pointer[ghinstallation.Transport]
}

// newApp returns nil if the Secret has none of an App's keys.
func newApp(remote git.Remote, at address, next http.RoundTripper) (*app, error) {
	if remote.Text(keyAppID)+remote.Text(keyInstallationID)+remote.Text(keyPrivateKey) == "" {
		return nil, nil
	}
	var ids [2]int64
	for i, key := range []string{keyAppID, keyInstallationID} {
		var err error
		if ids[i], err = strconv.ParseInt(strings.TrimSpace(remote.Text(key)), 10, 64); err != nil || ids[i] <= 0 {
			return nil, problem.New(git.ReasonInvalidSettings, "%s in the Secret is missing or no number", key).
				WithHint("a GitHub App needs %s, %s and %s", keyAppID, keyInstallationID, keyPrivateKey)
		}
	}
	signer, err := ghinstallation.NewAppsTransport(next, ids[0], remote.Credentials[keyPrivateKey])
	if err != nil {
		return nil, problem.New(git.ReasonInvalidSettings, "%s in the Secret holds no RSA key", keyPrivateKey).WithHint("give the App's private key in PEM")
	}
	signer.BaseURL = at.api
	a := &app{signer: signer, installation: ids[1]}
	a.tokens.Store(a.emptyCache())
	return a, nil
}

func (a *app) emptyCache() *ghinstallation.Transport {
	signer := *a.signer // the library writes to it
	return ghinstallation.NewFromAppsTransport(&signer, a.installation)
}

func (a *app) RoundTrip(request *http.Request) (*http.Response, error) {
	tokens := a.tokens.Load()
	response, err := tokens.RoundTrip(request)
	if answered(err, http.StatusUnauthorized) {
		// The library would keep a revoked token for the rest of its hour.
		a.tokens.CompareAndSwap(tokens, a.emptyCache())
	}
	return response, err
}

// GitRemote gives a remote the token of f's GitHub App, if it has an https:// URL and no password or bearer token of
// its own. Any other remote is returned as it is, without a request. The token may expire a minute later.
func GitRemote(ctx context.Context, f Forge, remote git.Remote) (git.Remote, error) {
	c, ok := f.(*client)
	if !ok || c.app == nil || remote.Text("password") != "" || remote.Text("bearerToken") != "" {
		return remote, nil
	}
	if clone, err := git.ParseURL(remote.URL); err != nil || clone.Scheme != "https" {
		return remote, nil
	}
	token, err := c.app.tokens.Load().Token(ctx)
	if err != nil {
		return remote, c.explain(ctx, err)
	}
	credentials := map[string][]byte{}
	maps.Copy(credentials, remote.Credentials)
	credentials["username"], credentials["password"] = []byte("x-access-token"), []byte(token)
	remote.Credentials = credentials
	return remote, nil
}
