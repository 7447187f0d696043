package git

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/text"
)

// The reasons that Reason returns.
const (
	ReasonInvalidSettings      = "InvalidSettings"
	ReasonAuthenticationFailed = "AuthenticationFailed"
	ReasonUntrustedHost        = "UntrustedHost"
	ReasonRepositoryNotFound   = "RepositoryNotFound"
	ReasonRemoteUnreachable    = "RemoteUnreachable"
	ReasonRemoteFailed         = "RemoteFailed"
	ReasonRateLimited          = "RateLimited"
	ReasonPushRefused          = "PushRefused"
	ReasonBranchMoved          = "BranchMoved"
	ReasonPathConflict         = "PathConflict"
	ReasonTooLarge             = "TooLarge"
	ReasonStorageFailed        = "StorageFailed"
	ReasonGitFailed            = "GitFailed"
)

var (
	// ErrMoved says that a branch is not where Push was told it is.
	ErrMoved = errors.New("the branch has moved")
	// ErrTooLarge says that a file or a directory is over its limit.
	ErrTooLarge = errors.New("too large")
)

const (
	mendAccess  = "give the credentials in the Secret the right to read and write the repository"
	mendHostKey = "get the server's keys with ssh-keyscan, verify them and put them there"

	maxTranscript = 16 << 10 // bytes of a server's words that are read
	maxQuote      = 500      // bytes of them that are passed on
	maxCause      = 400
)

// Reason is a condition's reason for an error of this package. It is empty for nil.
func Reason(err error) string {
	if errors.Is(err, ErrTooLarge) {
		return ReasonTooLarge
	}
	return problem.Of(ReasonGitFailed, err).Reason
}

// failure is a problem with what an exchange adds to it. It is fit for a condition once it has been through explain.
type failure struct {
	problem.Problem
	quote   string    // words that are not ours
	is      error     // a sentinel or a context's error
	retryAt time.Time // the server wants no request before
}

func (f *failure) Error() string        { return f.Unwrap().Error() }
func (f *failure) Is(target error) bool { return errors.Is(f.is, target) }

// Unwrap returns the problem, with the quote in its message.
func (f *failure) Unwrap() error {
	p := f.Problem
	if f.quote != "" {
		p.Message += " (" + f.quote + ")"
	}
	return p
}

func quoting(reason, cause, quote, hint string) *failure {
	return &failure{Problem: problem.Problem{Reason: reason, Message: cause, Hint: hint}, quote: quote}
}

func moved(branch string) error {
	return &failure{Problem: problem.New(ReasonBranchMoved, "someone else has moved branch %s", branch).WithHint("fetch it and try again"), is: ErrMoved}
}

func refused(branch, words string) error {
	return quoting(ReasonPushRefused, "the server refuses the push to branch "+branch, words, "allow these credentials to push there, or choose another branch")
}

func notFound(words string) *failure {
	return quoting(ReasonRepositoryNotFound, "the repository is not found", words, "check the URL, and that the credentials may see it")
}

func storageFailure(err error) error {
	return quoting(ReasonStorageFailed, "the clone cannot be kept", innermost(err).Error(), "give the controller a writable temporary directory with free space")
}

var (
	saysNotFound = regexp.MustCompile(`(?i)not found|not be found|not exist|no such|not appear to be a git repo`)
	saysDenied   = regexp.MustCompile(`(?i)denied|permission|read.only|not allowed|unauthorized|forbidden`)
)

// turnedAway classifies a refusal for which the protocol has only prose.
func turnedAway(words string) error {
	switch {
	case saysNotFound.MatchString(words):
		return notFound(words)
	case saysDenied.MatchString(words):
		return quoting(ReasonAuthenticationFailed, "access is denied", words, mendAccess)
	}
	return quoting(ReasonRemoteFailed, "the server gave up", words, "check its log")
}

// Explain words the failure of another exchange with the repository's host, as this package words its own.
func (r Remote) Explain(ctx context.Context, err error) problem.Problem {
	return problem.Of(ReasonGitFailed, r.explain(ctx, err))
}

// Quote makes a server's words one short line that holds no credential.
func (r Remote) Quote(words string) string { return text.Clip(tidy(r.redact(words)), maxQuote) }

// explain makes an error name the remote, read the same at each try, stay short and hold no credential.
func (r Remote) explain(ctx context.Context, err error) error {
	f := *classify(ctx, err)
	f.quote = r.Quote(f.quote)
	f.Message = text.Clip(f.Message, maxCause)
	if address, err := ParseURL(r.URL); err == nil {
		if f.Reason == ReasonAuthenticationFailed {
			f.Hint += r.peculiarity(address)
		}
		address.User = nil
		f.Message = text.Clip(address.String(), maxCause) + ": " + f.Message
	}
	return &f
}

// peculiarity adds to a hint what only some forges ask of credentials.
func (r Remote) peculiarity(address *url.URL) string {
	switch host := address.Hostname(); {
	case address.Scheme == "ssh" && (strings.HasSuffix(host, "dev.azure.com") || strings.HasSuffix(host, ".visualstudio.com")):
		return "; Azure DevOps takes only RSA keys"
	case address.Scheme == "ssh":
		return ""
	case r.Text(keyToken) != "":
		return "; GitLab takes a token only as the password, not as bearerToken"
	case strings.Contains(host, "bitbucket"):
		return "; a Bitbucket access token needs the username x-token-auth"
	}
	return ""
}

func classify(ctx context.Context, err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if p, ok := errors.AsType[problem.Problem](err); ok {
		return &failure{Problem: p}
	}
	const mendNetwork = "check the URL, the network and that the server is up"
	if ctx.Err() != nil {
		return &failure{Problem: problem.New(ReasonRemoteUnreachable, "the server did not finish in time").WithHint(mendNetwork), is: ctx.Err()}
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		words := bad.Err.Error()
		if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
			words = "expired or not yet valid" // the original tells the time
		}
		return quoting(ReasonUntrustedHost, "the server's certificate is not trusted", words, "put its authority in the key ca.crt of the Secret, or correct the certificate")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return quoting(ReasonRemoteUnreachable, "the host's name does not resolve", "", "check the URL and DNS")
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return quoting(ReasonStorageFailed, "a file of the repository cannot be used", innermost(err).Error(), "check permissions and free space")
	}
	op, network := errors.AsType[*net.OpError](err)
	if network && op.Op != "read" && op.Op != "write" {
		return quoting(ReasonRemoteUnreachable, "the server cannot be reached", innermost(err).Error(), mendNetwork)
	}
	// Timing decides in which of these ways one fault shows.
	if network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, packp.ErrEmptyInput) {
		return quoting(ReasonRemoteUnreachable, "the connection broke", "", mendNetwork)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return quoting(ReasonRemoteFailed, "the exchange failed", err.Error(), "check the URL and the server's log")
}

// innermost drops the wrappers, which name ephemeral ports and temporary files.
func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// redact removes the credentials that a server may echo.
func (r Remote) redact(text string) string {
	// A name this long is a token in the place of one.
	const tokenLength = 20
	var secrets []string
	names := []string{r.Text(keyUsername)}
	if address, err := ParseURL(r.URL); err == nil {
		header, _ := r.authorization(address)
		_, value, _ := strings.Cut(header, " ")
		secrets, names = append(secrets, value), append(names, address.User.Username())
	}
	secrets = append(secrets, r.Text(keyPassword), r.Text(keyToken), r.Text(keyAPIToken))
	for _, name := range names {
		if len(name) >= tokenLength || r.Text(keyPassword) == "" && name != "git" {
			secrets = append(secrets, name)
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

var (
	// decoration is colours, and progress that a later line overwrites.
	decoration = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|[^\r\n]*[0-9]%[^\r\n]*\r`)
	// ephemeral is commits, git's quarantine directories and the ends of a connection.
	ephemeral = regexp.MustCompile(`\b[0-9a-f]{40}\b|incoming-\w{6}|\S+:\d+->\S+:\d+`)
)

// tidy makes one printable line.
func tidy(text string) string {
	text = ephemeral.ReplaceAllString(decoration.ReplaceAllString(text, ""), "…")
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(text, "")) {
		if words := strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) }); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, " / ")
}

// transcript keeps the start of what a server says.
type transcript struct{ text []byte }

func (t *transcript) Write(p []byte) (int, error) {
	t.text = append(t.text, p[:min(len(p), maxTranscript-len(t.text))]...)
	return len(p), nil
}

func (t *transcript) String() string { return string(t.text) }
