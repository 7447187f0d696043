package git

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"syncset.dev/syncset/internal/core/problem"
)

const (
	maxRedirects = 5
	// defaultPause follows a 429 without Retry-After. maxPause keeps a mistaken header from stopping git for good.
	defaultPause, maxPause = time.Minute, time.Hour
)

type httpChannel struct {
	transport     *http.Transport
	service       string
	authorization string
	body          io.ReadCloser
}

func dialHTTP(l *link, remote Remote, address *url.URL, service string) (channel, error) {
	authorization, err := remote.authorization(address)
	if err != nil {
		return nil, err
	}
	config, err := remote.TLSConfig()
	if err != nil {
		return nil, err
	}
	return &httpChannel{
		transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: l.dial, TLSClientConfig: config},
		service:       service,
		authorization: authorization,
	}, nil
}

// TLSConfig trusts the system's authorities, and those of the Secret.
func (r Remote) TLSConfig() (config *tls.Config, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if ca := r.Credentials[keyCA]; len(ca) > 0 {
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, problem.New(ReasonInvalidSettings, "%s in the Secret holds no certificate", keyCA).WithHint("give it in PEM")
		}
	}
	return config, nil
}

// authorization is the header's value, or empty.
func (r Remote) authorization(address *url.URL) (string, error) {
	username, password, token := r.Text(keyUsername), r.Text(keyPassword), r.Text(keyToken)
	if password == "" && token == "" && address.Scheme == "https" {
		password = r.Text(keyAPIToken)
	}
	switch {
	case username == "" && password == "" && token == "":
		return "", nil
	case address.Scheme != "https":
		return "", problem.New(ReasonInvalidSettings, "credentials are not sent over plain http://").WithHint("use an https:// URL")
	case token != "" && password != "":
		return "", problem.New(ReasonInvalidSettings, "the Secret has both %s and %s", keyToken, keyPassword).WithHint("remove one")
	case strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "", problem.New(ReasonInvalidSettings, "%s in the Secret holds a space or an unprintable character", keyToken).WithHint("give the token alone")
	case token != "":
		return "Bearer " + token, nil
	}
	// Forges that take a token as the password accept any name, but not none.
	username = cmp.Or(username, address.User.Username(), "git")
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password)), nil
}

// checkRedirect follows a repository that was renamed, but only on its own server: every request gets the credentials.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || !strings.EqualFold(next.URL.Host, first.URL.Host) {
		return quoting(ReasonInvalidSettings, "the server redirects to another", next.URL.Scheme+"://"+next.URL.Host, "if the repository has moved there, change the URL")
	}
	if len(via) > maxRedirects {
		return problem.New(ReasonRemoteFailed, "the server keeps redirecting").WithHint("use the repository's final URL")
	}
	return nil
}

func (c *httpChannel) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.body != nil {
		// Only a response that was read to its end leaves its connection for the next request.
		_, _ = io.CopyN(io.Discard, c.body, maxTranscript)
		_ = c.body.Close()
	}
	request = request.Clone(request.Context())
	// Some forges serve git only to agents of this name.
	request.Header.Set("User-Agent", "git/syncset")
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	c.body = response.Body
	if response.StatusCode/100 == 3 && response.Header.Get("Location") != "" {
		return response, nil
	}
	if response.StatusCode != http.StatusOK {
		f := statusFailure(response)
		f.retryAt = RetryAt(response, time.Now())
		return nil, f
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-"+c.service+"-") {
		return nil, problem.New(ReasonRepositoryNotFound, "the server answers with a page, not as git does").WithHint("use the repository's clone URL, and check the credentials")
	}
	return response, nil
}

// RetryAt is when the server wants the next request, or zero.
func RetryAt(response *http.Response, now time.Time) time.Time {
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 64); err == nil {
		return now.Add(time.Duration(min(seconds, uint64(maxPause.Seconds()))) * time.Second)
	}
	if date, err := http.ParseTime(header); err == nil {
		sent, err := http.ParseTime(response.Header.Get("Date")) // the server's clock need not be ours
		if err != nil {
			sent = now
		}
		return now.Add(min(date.Sub(sent), maxPause))
	}
	if response.StatusCode == http.StatusTooManyRequests {
		return now.Add(defaultPause)
	}
	return time.Time{}
}

func statusFailure(response *http.Response) *failure {
	// Forges explain themselves to git in plain text. Other pages tend to differ at each try.
	var words []byte
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		words, _ = io.ReadAll(io.LimitReader(response.Body, maxTranscript))
	}
	answer := fmt.Sprintf("the server answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return quoting(ReasonAuthenticationFailed, "authentication failed", string(words), "put a valid username and password, or bearerToken, in the Secret")
	case http.StatusForbidden:
		return quoting(ReasonAuthenticationFailed, "access is denied", string(words), mendAccess)
	case http.StatusNotFound, http.StatusGone:
		return notFound(string(words))
	case http.StatusTooManyRequests:
		return quoting(ReasonRateLimited, "the server answers 429 Too Many Requests, and is left alone for as long as it asks", "", "raise its limit, or spec.git.interval")
	case http.StatusRequestEntityTooLarge:
		return quoting(ReasonPushRefused, "the request is too large for the server", "", "raise its limit or use SSH")
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return quoting(ReasonRemoteUnreachable, answer, "", "check that it is up")
	default:
		return quoting(ReasonRemoteFailed, answer, "", "check its log")
	}
}

func (c *httpChannel) close() {
	if c.body != nil {
		_ = c.body.Close()
	}
	c.transport.CloseIdleConnections()
}
