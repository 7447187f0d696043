package git

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 5

type httpChannel struct {
	client        *http.Client
	base          *url.URL
	service       string
	authorization string
	body          io.ReadCloser
}

func dialHTTP(remote Remote, address *url.URL, service string) (channel, error) {
	authorization, err := remote.authorization(address)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca := remote.Credentials[keyCA]; len(ca) > 0 {
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, failf(ReasonInvalidSettings, "%s in the Secret holds no certificate; give it in PEM", keyCA)
		}
	}
	return &httpChannel{
		client: &http.Client{
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config},
			CheckRedirect: checkRedirect,
		},
		base:          &url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath},
		service:       service,
		authorization: authorization,
	}, nil
}

// authorization is the header's value, or empty.
func (r Remote) authorization(address *url.URL) (string, error) {
	username, password, token := r.text(keyUsername), r.text(keyPassword), r.text(keyToken)
	switch {
	case username == "" && password == "" && token == "":
		return "", nil
	case address.Scheme != "https":
		return "", failf(ReasonInvalidSettings, "credentials are not sent over plain http://; use an https:// URL")
	case token != "" && password != "":
		return "", failf(ReasonInvalidSettings, "the Secret has both %s and %s; remove one", keyToken, keyPassword)
	case strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "", failf(ReasonInvalidSettings, "%s in the Secret holds a space or an unprintable character; give the token alone", keyToken)
	case token != "":
		return "Bearer " + token, nil
	}
	// Forges that take a token as the password accept any name, but not none.
	username = cmp.Or(username, address.User.Username(), "git")
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password)), nil
}

// checkRedirect follows a repository that was renamed, but only on its own server.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || !strings.EqualFold(next.URL.Host, first.URL.Host) {
		return quoting(ReasonInvalidSettings, "the server redirects to another", next.URL.Scheme+"://"+next.URL.Host, "if the repository has moved there, change the URL")
	}
	if first.Method != http.MethodGet || len(via) > maxRedirects {
		return failf(ReasonRemoteFailed, "the server keeps redirecting; use the repository's final URL")
	}
	return nil
}

func (c *httpChannel) greeting(ctx context.Context) (io.Reader, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base.JoinPath("info", "refs").String()+"?service="+c.service, nil)
	if err != nil {
		return nil, err
	}
	return c.do(request, "advertisement")
}

func (c *httpChannel) exchange(ctx context.Context, body *io.SectionReader) (io.Reader, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(c.service).String(), body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = body.Size()
	request.Header.Set("Content-Type", c.mediaType("request"))
	request.Header.Set("Accept", c.mediaType("result"))
	return c.do(request, "result")
}

func (c *httpChannel) mediaType(part string) string { return "application/x-" + c.service + "-" + part }

func (c *httpChannel) do(request *http.Request, expected string) (io.Reader, error) {
	if c.body != nil {
		// Only a response that was read to its end leaves its connection for the next request.
		_, _ = io.CopyN(io.Discard, c.body, maxTranscript)
		_ = c.body.Close()
	}
	// Some forges serve git only to agents of this name.
	request.Header.Set("User-Agent", "git/syncset")
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	response, err := c.client.Do(request) //nolint:bodyclose // The next request or close closes it.
	if err != nil {
		return nil, err
	}
	c.body = response.Body
	if response.StatusCode != http.StatusOK {
		return nil, statusFailure(response)
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), c.mediaType(expected)) {
		return nil, failf(ReasonRepositoryNotFound, "the server answers with a page, not as git does; use the repository's clone URL, and check the credentials")
	}
	if path, ok := strings.CutSuffix(response.Request.URL.Path, "/info/refs"); ok && response.Request.Response != nil {
		c.base.Path, c.base.RawPath = path, ""
	}
	return response.Body, nil
}

func statusFailure(response *http.Response) error {
	// Forges explain themselves to git in plain text. Other pages tend to differ at each try.
	var words []byte
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		words, _ = io.ReadAll(io.LimitReader(response.Body, maxTranscript))
	}
	switch code := response.StatusCode; code {
	case http.StatusUnauthorized:
		return quoting(ReasonAuthenticationFailed, "authentication failed", string(words), "put a valid username and password, or bearerToken, in the Secret")
	case http.StatusForbidden:
		return quoting(ReasonAuthenticationFailed, "access is denied", string(words), mendAccess)
	case http.StatusNotFound, http.StatusGone:
		return notFound(string(words))
	case http.StatusRequestEntityTooLarge:
		return failf(ReasonPushRefused, "the request is too large for the server; raise its limit or use SSH")
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return failf(ReasonRemoteUnreachable, "the server answers %d %s; check that it is up", code, http.StatusText(code))
	default:
		return failf(ReasonRemoteFailed, "the server answers %d %s; check its log", code, http.StatusText(code))
	}
}

func (c *httpChannel) close() {
	if c.body != nil {
		_ = c.body.Close()
	}
	c.client.CloseIdleConnections()
}
