package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/crypto/ssh"

	"syncset.dev/syncset/internal/core/problem"
)

// The keys of Remote.Credentials, which are Flux's.
const (
	keyUsername   = "username"
	keyPassword   = "password"
	keyToken      = "bearerToken"
	keyAPIToken   = "token"
	keyCA         = "ca.crt"
	keyIdentity   = "identity"
	keyKnownHosts = "known_hosts"
)

const branchPrefix = "refs/heads/"

// Remote is how a repository is reached.
type Remote struct {
	// URL starts with https://, http://, ssh:// or file://, or has the form user@host:path.
	URL string
	// Credentials has username, password, bearerToken and ca.crt for HTTPS; and identity, with
	// password as its passphrase, and known_hosts for SSH.
	Credentials map[string][]byte
	// AllowFile permits file://, and with it any repository that the process can open.
	AllowFile bool
}

// APIToken returns the credential for the forge's API, if there is one. A key's passphrase is never sent anywhere.
func (r Remote) APIToken() string {
	password := r.Text(keyPassword)
	_, err := ssh.ParsePrivateKey(r.Credentials[keyIdentity])
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		password = ""
	}
	return cmp.Or(r.Text(keyAPIToken), password, r.Text(keyToken))
}

// ValidBranch returns an error unless git allows a branch of that name.
func ValidBranch(name string) error {
	if name == "HEAD" || strings.HasPrefix(name, "-") || plumbing.NewBranchReferenceName(name).Validate() != nil {
		return problem.New(ReasonInvalidSettings, "%q is not a valid branch name", name).WithHint("choose one that git check-ref-format --branch accepts")
	}
	return nil
}

// session is one visit to a remote: it lists the branches, and then may download or upload once.
type session interface {
	branches(ctx context.Context) (map[string]Hash, error)
	// download writes a pack. Even if it fails, it returns the commits that may be in it without their parents.
	download(ctx context.Context, q query, pack io.Writer) (shallows []Hash, err error)
	upload(ctx context.Context, u update, objects *parcel) error
	close()
}

// query asks for what wants reach within depth commits (zero: any number), but for what haves reach above shallows.
type query struct {
	wants, haves, shallows []Hash
	depth                  int
}

type update struct {
	branch    string
	old, next Hash
}

func (r *Repository) connect(ctx context.Context, remote Remote, service string) (session, map[string]Hash, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if time.Now().Before(r.pausedUntil) {
		return nil, nil, r.pausedBy
	}
	if err := r.open(); err != nil {
		return nil, nil, err
	}
	s, err := r.dial(ctx, remote, service)
	if err != nil {
		return nil, nil, err
	}
	branches, err := s.branches(ctx)
	if err != nil {
		s.close()
		return nil, nil, err
	}
	return s, branches, nil
}

func (r *Repository) dial(ctx context.Context, remote Remote, service string) (session, error) {
	address, err := ParseURL(remote.URL)
	if err != nil {
		return nil, err
	}
	l := &link{}
	switch address.Scheme {
	case "file":
		if !remote.AllowFile {
			return nil, problem.New(ReasonInvalidSettings, "this controller does not allow file://").WithHint("use an https:// or ssh:// URL")
		}
		return openLocal(address.Path, r)
	case "ssh":
		l.channel, err = dialSSH(ctx, l, remote, address, service, r.dir)
		address = &url.URL{Scheme: "https", Host: "ssh.invalid"} // go-git needs one, and the channel ignores it
	default:
		l.channel, err = dialHTTP(l, remote, address, service)
	}
	if err != nil {
		return nil, l.cause(err)
	}
	return newSmart(l, address, service)
}

// failed explains an error, and begins the pause that the server may have asked for with it.
func (r *Repository) failed(ctx context.Context, remote Remote, err error) error {
	if f, ok := errors.AsType[*failure](err); ok && f.retryAt.After(r.pausedUntil) {
		r.pausedBy, r.pausedUntil = f, f.retryAt
	}
	return remote.explain(ctx, err)
}

var scpLike = regexp.MustCompile(`^([^@/:\s]+)@([^@/:\s]+):(.+)$`)

// ParseURL never quotes the URL, in which someone may have put a password.
func ParseURL(raw string) (*url.URL, error) {
	address, err := url.Parse(raw)
	if parts := scpLike.FindStringSubmatch(raw); parts != nil {
		address, err = &url.URL{Scheme: "ssh", User: url.User(parts[1]), Host: parts[2], Path: parts[3]}, nil
	}
	if err == nil {
		if _, ok := address.User.Password(); ok {
			return nil, problem.New(ReasonInvalidSettings, "the URL holds a password").WithHint("move it to the key %s of the Secret", keyPassword)
		}
		if address.RawQuery != "" || address.Fragment != "" {
			return nil, problem.New(ReasonInvalidSettings, "the URL has a query or a fragment").WithHint("remove it")
		}
		hosted := address.Hostname() != ""
		switch address.Scheme {
		case "https", "http":
			if hosted {
				return address, nil
			}
		case "ssh":
			if hosted && address.Path != "" && !strings.HasPrefix(address.Path, "-") {
				return address, nil
			}
		case "file":
			if address.Host == "" && address.Path != "" {
				return address, nil
			}
		}
	}
	return nil, problem.New(ReasonInvalidSettings, "the URL is not valid").WithHint("write it as https://host/path, ssh://user@host/path or file:///path")
}

// Text returns a credential without the newline that editors and echo leave at its end.
func (r Remote) Text(key string) string {
	return strings.TrimRight(string(r.Credentials[key]), "\r\n")
}
