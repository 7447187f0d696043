package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gliderlabs/ssh"
)

// GitAccess is one way to reach a repository.
type GitAccess struct {
	URL string
	// Secret is the data of a Secret with Flux's keys.
	Secret map[string][]byte
}

// With returns the access with another value for one key of its Secret. Nil removes the key.
func (a GitAccess) With(key string, value []byte) GitAccess {
	secret := map[string][]byte{key: value}
	for k, v := range a.Secret {
		if k != key {
			secret[k] = v
		}
	}
	if value == nil {
		delete(secret, key)
	}
	return GitAccess{URL: a.URL, Secret: secret}
}

// GitRemote is one bare repository, which git's own server programs serve over HTTPS and SSH.
type GitRemote struct {
	// Password and Token lead to it over HTTPS, and File with no server.
	Password, Token, SSH, File GitAccess
	// Dir is the repository.
	Dir string

	git      string
	trace    string
	password string
	token    string
	https    *httptest.Server
	sshd     *ssh.Server

	mu         sync.Mutex
	down       bool
	polls      int
	pushes     int
	beforePush func()
}

// GitCounts is what a remote's servers have done. A [Reviewer] goes around them.
type GitCounts struct {
	// Polls is how often the branches were listed for a fetch, or refused because the remote was down.
	Polls int
	// Packs is how often objects were sent.
	Packs int
	// Pushes is how many pushes began.
	Pushes int
}

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
	gitUser     = "git"
	repoName    = "inventories.git"
)

// NewGitRemote serves an empty repository whose default branch is main, and keeps its files in dir.
func NewGitRemote(ctx context.Context, dir string) (*GitRemote, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	if dir, err = os.MkdirTemp(dir, "git-"); err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	r := &GitRemote{Dir: filepath.Join(dir, repoName), git: git, trace: filepath.Join(dir, "trace"), password: rand.Text(), token: rand.Text()}
	r.File = GitAccess{URL: "file://" + filepath.ToSlash(r.Dir)}
	if _, err := runGit(ctx, dir, "init", "--bare", "--template=", "--initial-branch=main", repoName); err != nil {
		return nil, err
	}
	if err := r.serveSSH(); err != nil {
		return nil, err
	}
	r.serveHTTPS()
	return r, nil
}

// Git runs git in the bare repository, and returns its output without the last newline.
func (r *GitRemote) Git(ctx context.Context, args ...string) (string, error) {
	return runGit(ctx, r.Dir, args...)
}

// Down makes both servers refuse their work until Up.
func (r *GitRemote) Down() { r.locked(func() { r.down = true }) }

// Up undoes Down.
func (r *GitRemote) Up() { r.locked(func() { r.down = false }) }

// BeforePush runs do once, when the next push arrives and before it learns where the branches are.
func (r *GitRemote) BeforePush(do func()) { r.locked(func() { r.beforePush = do }) }

// Protect has a hook refuse pushes to the branches that match a shell pattern, except those of a
// [Reviewer]. It replaces the earlier pattern.
func (r *GitRemote) Protect(pattern string) error {
	hook := fmt.Sprintf(`#!/bin/sh
[ -n "$LAB_REVIEWER" ] && exit 0
case "$1" in refs/heads/%s) echo "$1 is a protected branch" >&2; exit 1;; esac
`, pattern)
	hooks := filepath.Join(r.Dir, "hooks")
	if err := os.MkdirAll(hooks, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(hooks, "next"), []byte(hook), 0o700); err != nil {
		return err
	}
	return os.Rename(filepath.Join(hooks, "next"), filepath.Join(hooks, "update"))
}

// Unprotect undoes Protect.
func (r *GitRemote) Unprotect() error { return os.RemoveAll(filepath.Join(r.Dir, "hooks")) }

// Counts returns the totals so far.
func (r *GitRemote) Counts() (counts GitCounts) {
	trace, _ := os.ReadFile(r.trace) // there is no file before the first request
	counts.Packs = strings.Count(string(trace), "built-in: git pack-objects")
	r.locked(func() { counts.Polls, counts.Pushes = r.polls, r.pushes })
	return counts
}

// Close ends both servers.
func (r *GitRemote) Close() {
	r.sshd.Close()
	r.https.CloseClientConnections()
	r.https.Close()
}

func (r *GitRemote) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

var errGitDown = errors.New("the server is down")

// begin admits one request. The service is empty for one that continues an exchange.
func (r *GitRemote) begin(service string) (err error) {
	var before func()
	r.locked(func() {
		if service == uploadPack {
			r.polls++
		}
		if r.down {
			err = errGitDown
		} else if service == receivePack {
			r.pushes++
			before, r.beforePush = r.beforePush, nil
		}
	})
	if before != nil {
		before()
	}
	return err
}

func (r *GitRemote) serverEnv() []string { return append(gitEnv(), "GIT_TRACE="+r.trace) }

// gitEnv keeps the user's settings and repository away from git, and git from working in the background.
func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C",
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true",
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=gc.auto", "GIT_CONFIG_VALUE_1=0",
	}
}

func runGit(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(gitEnv(), "LAB_REVIEWER=1",
		"GIT_AUTHOR_NAME=Rita Reviewer", "GIT_AUTHOR_EMAIL=rita@example.com",
		"GIT_COMMITTER_NAME=Rita Reviewer", "GIT_COMMITTER_EMAIL=rita@example.com")
	out, err := output(cmd)
	return strings.TrimSuffix(out, "\n"), err
}
