package lab

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"k8s.io/client-go/util/cert"
)

// giteaBot is the user whose credentials the controller gets.
const giteaBot = "syncset"

// giteaConfig takes the home directory, the user's name, and the ports for HTTPS and SSH. Its pages are so
// small that a client has to follow them.
const giteaConfig = `RUN_USER = %[2]s
RUN_MODE = prod
WORK_PATH = %[1]s

[server]
PROTOCOL = https
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[3]s
DOMAIN = 127.0.0.1
ROOT_URL = https://127.0.0.1:%[3]s/
LOCAL_ROOT_URL = https://127.0.0.1:%[3]s/
CERT_FILE = %[1]s/tls.crt
KEY_FILE = %[1]s/tls.key
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_LISTEN_PORT = %[4]s
SSH_PORT = %[4]s
SSH_SERVER_HOST_KEYS = %[1]s/host
GRACEFUL_HAMMER_TIME = 2s

[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000

[repository]
ROOT = %[1]s/repositories

[repository.signing]
SIGNING_FORMAT = ssh
SIGNING_KEY = %[1]s/signing.pub
SIGNING_NAME = Gitea
SIGNING_EMAIL = gitea@example.com
MERGES = always

[api]
MAX_RESPONSE_ITEMS = 3

[security]
INSTALL_LOCK = true

[service]
DISABLE_REGISTRATION = true

[webhook]
ALLOWED_HOST_LIST = loopback

[cron.update_checker]
ENABLED = false

[mirror]
ENABLED = false

[actions]
ENABLED = false

[oauth2]
ENABLED = false

[indexer]
ISSUE_INDEXER_TYPE = db

[log]
MODE = console
LEVEL = info
`

// Gitea is a real server, on loopback.
type Gitea struct {
	// URL is its root.
	URL string
	// SigningKey is the line of authorized_keys whose key signs merges.
	SigningKey string

	// dir has the log and the clones, and home all that the server reads.
	dir, home  string
	account    giteaAccount
	process    *process
	client     *http.Client
	ca         []byte
	sshAddress string
	host, user SSHKey
	// tokens are by user.
	tokens map[string]string
	names  atomic.Int64
}

// StartGitea starts a server with an organization and its people. Its log is in dir.
func StartGitea(ctx context.Context, dir string) (_ *Gitea, err error) {
	binary, err := findGitea(ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	g := &Gitea{tokens: map[string]string{}}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if g.dir, err = os.MkdirTemp(dir, "gitea-"); err != nil {
		return nil, err
	}
	// The server's user may have no way into dir.
	if g.home, err = os.MkdirTemp("", "syncset-gitea-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			g.Stop()
		}
	}()
	if g.account, err = newGiteaAccount(binary, g.home); err != nil {
		return nil, err
	}
	if err := g.configure(); err != nil {
		return nil, err
	}
	if err := g.addUsers(ctx); err != nil {
		return nil, err
	}
	if g.process, err = g.account.start(filepath.Join(g.dir, "gitea.log"), "web"); err != nil {
		return nil, err
	}
	err = g.process.await(ctx, func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", g.sshAddress)
		if err != nil {
			return err
		}
		return errors.Join(connection.Close(), g.API(ctx, http.MethodGet, "/user", nil, nil))
	})
	if err != nil {
		return nil, err
	}
	return g, g.addOrganization(ctx)
}

// Stop ends the server and removes its data. The log stays.
func (g *Gitea) Stop() {
	if g.process != nil {
		g.process.kill()
	}
	_ = os.RemoveAll(g.home) // a git that the server left running may still write there
}

func (g *Gitea) configure() error {
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	g.URL, g.sshAddress = "https://"+net.JoinHostPort(loopback, ports[0]), net.JoinHostPort(loopback, ports[1])
	var key []byte
	if g.ca, key, err = cert.GenerateSelfSignedCertKey(loopback, nil, nil); err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(g.ca)
	g.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}

	var signing SSHKey
	for _, key := range []*SSHKey{&g.host, &g.user, &signing} {
		if *key, err = NewSSHKey(); err != nil {
			return err
		}
	}
	g.SigningKey = authorizedKey(signing)
	for name, data := range map[string][]byte{
		"app.ini": fmt.Appendf(nil, giteaConfig, g.home, g.account.name, ports[0], ports[1]),
		"tls.crt": g.ca, "tls.key": key, "host": g.host.Identity,
		"signing": signing.Identity, "signing.pub": []byte(g.SigningKey + "\n"),
	} {
		if err := g.account.write(name, data); err != nil {
			return err
		}
	}
	return nil
}

func authorizedKey(key SSHKey) string {
	return strings.TrimSpace(string(gossh.MarshalAuthorizedKey(key.signer.PublicKey())))
}

func (g *Gitea) knownHosts() []byte {
	return []byte(knownhosts.Line([]string{g.sshAddress}, g.host.signer.PublicKey()) + "\n")
}

var giteaToken = regexp.MustCompile(`\b[0-9a-f]{40}\b`)

// addUsers gives the controller's token no more scopes than it needs.
func (g *Gitea) addUsers(ctx context.Context) error {
	if _, err := output(g.account.command(ctx, "migrate")); err != nil {
		return err
	}
	for _, user := range [][]string{
		{forgeReviewer, "--admin", "--access-token-scopes=all"},
		{giteaBot, "--access-token-scopes=write:repository,write:issue,read:organization"},
	} {
		name := user[0]
		out, err := output(g.account.command(ctx, append([]string{"admin", "user", "create", "--username", name, "--email", name + "@example.com",
			"--random-password", "--must-change-password=false", "--access-token"}, user[1:]...)...))
		if err != nil {
			return err
		}
		if g.tokens[name] = giteaToken.FindString(out); g.tokens[name] == "" {
			return fmt.Errorf("gitea printed no token for %s; use release %s", name, condaGitea)
		}
	}
	return nil
}

func (g *Gitea) addOrganization(ctx context.Context) error {
	var team struct{ ID int64 }
	err := errors.Join(
		g.API(ctx, http.MethodPost, "/admin/users", jsonObject{
			"username": forgeSecond, "email": forgeSecond + "@example.com", "password": rand.Text(), "must_change_password": false,
		}, nil),
		g.API(ctx, http.MethodPost, "/admin/users/"+giteaBot+"/keys", jsonObject{"title": "lab", "key": authorizedKey(g.user)}, nil),
		g.API(ctx, http.MethodPost, "/orgs", jsonObject{"username": forgeOwner}, nil),
		g.API(ctx, http.MethodPost, "/orgs/"+forgeOwner+"/teams", jsonObject{
			"name": forgeTeam, "includes_all_repositories": true, "permission": "write",
			"units_map": jsonObject{"repo.code": "write", "repo.issues": "write", "repo.pulls": "write"},
		}, &team),
	)
	for _, member := range []string{giteaBot, forgeSecond} {
		if err == nil {
			err = g.API(ctx, http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team.ID, member), nil, nil)
		}
	}
	return err
}

// API sends a request as the reviewer, who is an administrator. Its path follows /api/v1; in and out may be nil.
// A *string gets the answer as it is.
func (g *Gitea) API(ctx context.Context, method, path string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	if in == nil {
		body = nil
	}
	request, err := http.NewRequestWithContext(ctx, method, g.URL+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"token " + g.tokens[forgeReviewer]}, "Content-Type": {"application/json"}}
	response, err := g.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, bytes.TrimSpace(body))
	}
	switch out := out.(type) {
	case nil:
		return nil
	case *string:
		*out = string(body)
		return nil
	}
	return json.Unmarshal(body, out)
}

// Render returns the HTML that a text becomes in a comment of the repository owner/name.
func (g *Gitea) Render(ctx context.Context, repository, text string) (html string, err error) {
	err = g.API(ctx, http.MethodPost, "/repos/"+repository+"/markup", jsonObject{"Mode": "comment", "Text": text}, &html)
	return html, err
}
