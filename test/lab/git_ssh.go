package lab

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSHKey is a key pair, for a user or a host.
type SSHKey struct {
	// Identity is the private key, as OpenSSH saves it.
	Identity []byte

	signer gossh.Signer
}

// NewSSHKey generates a key that no server knows.
func NewSSHKey() (SSHKey, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return SSHKey{}, err
	}
	block, err := gossh.MarshalPrivateKey(private, "")
	if err != nil {
		return SSHKey{}, err
	}
	signer, err := gossh.NewSignerFromKey(private)
	return SSHKey{Identity: pem.EncodeToMemory(block), signer: signer}, err
}

// Public returns the key as a line of authorized_keys.
func (k SSHKey) Public() string { return string(gossh.MarshalAuthorizedKey(k.signer.PublicKey())) }

// KnownHosts returns a known_hosts file which says that this is the key of the remote's SSH server.
func (k SSHKey) KnownHosts(r *GitRemote) []byte {
	return []byte(knownhosts.Line([]string{r.sshd.Addr}, k.signer.PublicKey()) + "\n")
}

func (r *GitRemote) serveSSH() error {
	host, err := NewSSHKey()
	if err != nil {
		return err
	}
	user, err := NewSSHKey()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return err
	}
	r.sshd = &ssh.Server{
		Addr:        listener.Addr().String(),
		HostSigners: []ssh.Signer{host.signer},
		PublicKeyHandler: func(ctx ssh.Context, key ssh.PublicKey) bool {
			return ctx.User() == gitUser && ssh.KeysEqual(key, user.signer.PublicKey())
		},
		Handler: func(s ssh.Session) {
			if err := r.runSession(s); err != nil {
				fmt.Fprintln(s.Stderr(), err)
				_ = s.Exit(1) // fails only if the client has gone
			}
		},
	}
	go func() { _ = r.sshd.Serve(listener) }() // always an error, at Close

	r.SSH = GitAccess{
		URL:    fmt.Sprintf("ssh://%s@%s/%s", gitUser, r.sshd.Addr, repoName),
		Secret: map[string][]byte{"identity": user.Identity, "known_hosts": host.KnownHosts(r)},
	}
	return nil
}

func (r *GitRemote) runSession(s ssh.Session) error {
	words := s.Command()
	if len(words) != 2 || words[0] != uploadPack && words[0] != receivePack {
		return fmt.Errorf("only %s and %s are served", uploadPack, receivePack)
	}
	if words[1] != "/"+repoName {
		return fmt.Errorf("fatal: '%s' does not appear to be a git repository", words[1])
	}
	if err := r.begin(words[0]); err != nil {
		return err
	}
	cmd := exec.CommandContext(s.Context(), r.git, strings.TrimPrefix(words[0], "git-"), r.Dir)
	cmd.Env, cmd.Stdout, cmd.Stderr = r.serverEnv(), s, s.Stderr()
	// With the session as Stdin, Run would wait for a client that waits for it.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, s) // git reports input that ends early
	}()
	return cmd.Run()
}
