package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"syncset.dev/syncset/internal/core/problem"
)

// sshChannel stands in for go-git's SSH transport, whose handshake cannot be cancelled (TestCancelAStalledHandshake)
// and which reads ~/.ssh/config. One round of git's protocol is the same over SSH as over HTTP, so it serves
// go-git's HTTP session: a GET reads what the command says first, and a POST is its input.
type sshChannel struct {
	hangUp  func()
	stdin   io.WriteCloser
	stdout  io.Reader
	stderr  transcript
	wait    func() error
	sending sync.WaitGroup
	asked   bool
}

func dialSSH(ctx context.Context, l *link, remote Remote, address *url.URL, service, scratch string) (channel, error) {
	host := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "22"))
	config, err := remote.sshConfig(host, scratch)
	if err != nil {
		return nil, err
	}
	config.User = cmp.Or(address.User.Username(), remote.Text(keyUsername), "git")
	conn, err := l.dial(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	// The ssh package takes no context, but all that it does ends with the connection.
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	c := &sshChannel{hangUp: func() { stop(); _ = conn.Close() }}
	if err := c.start(conn, host, config, service+" "+quotePath(address.Path)); err != nil {
		c.hangUp()
		return nil, err
	}
	return c, nil
}

// quotePath writes a path as git-shell reads it.
func quotePath(path string) string {
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(path) + "'"
}

func (r Remote) sshConfig(host, scratch string) (*ssh.ClientConfig, error) {
	signer, err := r.signer()
	if err != nil {
		return nil, err
	}
	known, err := r.knownHosts(scratch)
	if err != nil {
		return nil, err
	}
	// A server has several keys, and must be asked for one that can be checked.
	algorithms := known.HostKeyAlgorithms(host)
	if len(algorithms) == 0 {
		return nil, problem.New(ReasonUntrustedHost, "%s in the Secret has no key for %s", keyKnownHosts, knownhosts.Normalize(host)).WithHint(mendHostKey)
	}
	return &ssh.ClientConfig{
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyAlgorithms: algorithms,
		HostKeyCallback: func(name string, address net.Addr, key ssh.PublicKey) error {
			if known.HostKeyCallback()(name, address, key) != nil {
				return problem.New(ReasonUntrustedHost, "the server's host key is revoked or not the one in %s", keyKnownHosts).WithHint(mendHostKey)
			}
			return nil
		},
	}, nil
}

func (r Remote) signer() (ssh.Signer, error) {
	if len(r.Credentials[keyIdentity]) == 0 {
		return nil, problem.New(ReasonInvalidSettings, "SSH needs a private key").WithHint("put it in the key %s of the Secret", keyIdentity)
	}
	return r.privateKey(keyIdentity, keyPassword)
}

func (r Remote) privateKey(key, passphraseKey string) (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey(r.Credentials[key])
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(r.Credentials[key], []byte(r.Text(passphraseKey))); err != nil {
			return nil, problem.New(ReasonInvalidSettings, "%s in the Secret is encrypted", key).WithHint("put its passphrase in the key %s", passphraseKey)
		}
	}
	if err != nil {
		return nil, problem.New(ReasonInvalidSettings, "%s in the Secret is not an SSH private key", key).WithHint("give it in PEM or OpenSSH format")
	}
	return signer, nil
}

func (r Remote) knownHosts(scratch string) (*knownhosts.HostKeyDB, error) {
	if len(r.Credentials[keyKnownHosts]) == 0 {
		return nil, problem.New(ReasonInvalidSettings, "SSH needs the key %s in the Secret", keyKnownHosts).WithHint(mendHostKey)
	}
	// The parser reads only files.
	file := filepath.Join(scratch, keyKnownHosts)
	defer os.Remove(file)
	if err := os.WriteFile(file, r.Credentials[keyKnownHosts], 0o600); err != nil {
		return nil, storageFailure(err)
	}
	known, err := knownhosts.NewDB(file)
	if err != nil {
		return nil, problem.New(ReasonInvalidSettings, "%s in the Secret does not parse", keyKnownHosts).WithHint(mendHostKey)
	}
	return known, nil
}

func (c *sshChannel) start(conn net.Conn, host string, config *ssh.ClientConfig, command string) error {
	client, channels, requests, err := ssh.NewClientConn(conn, host, config)
	if err != nil {
		if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok && mismatch.What == "host key" {
			return problem.New(ReasonUntrustedHost, "the server has no host key of a type in %s", keyKnownHosts).WithHint(mendHostKey)
		}
		// The ssh package has no type for this.
		if strings.Contains(err.Error(), "unable to authenticate") {
			return problem.New(ReasonAuthenticationFailed, "the server does not accept the SSH key").WithHint("register the public half of %s there, and check the URL's user", keyIdentity)
		}
		return err
	}
	s, err := ssh.NewClient(client, channels, requests).NewSession()
	if err != nil {
		return err
	}
	if c.stdin, err = s.StdinPipe(); err != nil {
		return err
	}
	if c.stdout, err = s.StdoutPipe(); err != nil {
		return err
	}
	s.Stderr = &c.stderr
	c.wait = sync.OnceValue(s.Wait)
	return s.Start(command)
}

// Read reads the command's output. If the command fails, that ends in what it gave as the reason.
func (c *sshChannel) Read(p []byte) (int, error) {
	n, err := c.stdout.Read(p)
	if errors.Is(err, io.EOF) {
		if _, failed := errors.AsType[*ssh.ExitError](c.wait()); failed {
			return n, turnedAway(c.stderr.String())
		}
	}
	return n, err
}

func (c *sshChannel) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPost {
		c.asked = true
		// The server may answer before it has read everything, and its answer says more than a failed write.
		c.sending.Go(func() {
			_, _ = io.Copy(c.stdin, request.Body)
			_ = c.stdin.Close()
		})
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(c)}, nil
}

func (c *sshChannel) close() {
	if !c.asked {
		// Without this goodbye the server logs an error at each poll.
		_, _ = c.stdin.Write(pktline.FlushPkt)
	}
	c.hangUp()
	c.sending.Wait()
}
