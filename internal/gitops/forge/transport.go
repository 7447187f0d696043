package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/internal/infra/fence"
)

const (
	userAgent = "syncset"
	// maxAnswer has room for a page of pull requests with the longest descriptions.
	maxAnswer = 16 << 20

	requestTimeout = 30 * time.Second
	// idleTimeout lets a client be dropped without being closed.
	idleTimeout = 90 * time.Second
	// defaultPause follows a rate limit that names no end. maxPause keeps a mistaken header from lasting for good.
	defaultPause, maxPause = time.Minute, time.Hour
)

var errNotModified = errors.New("not modified")

type etagKey struct{}

// ifNoneMatch makes the requests of ctx conditional, which not every library can. They may end in errNotModified.
func ifNoneMatch(ctx context.Context, etag string) context.Context {
	return context.WithValue(ctx, etagKey{}, etag)
}

// transport lies under all three libraries. They see only successes and safe redirects; all else is a problem.
type transport struct {
	next http.RoundTripper
	// api has the API's URL and the repository's credentials.
	api        git.Remote
	repository string
	now        func() time.Time
	timeout    time.Duration

	mu          sync.Mutex
	pausedUntil time.Time
	pausedBy    problem.Problem
}

func newTransport(remote git.Remote, at address) (*transport, error) {
	config, err := remote.TLSConfig()
	if err != nil {
		return nil, err
	}
	return &transport{
		next: fence.Transport(&http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config,
			TLSHandshakeTimeout: requestTimeout, IdleConnTimeout: idleTimeout,
		}),
		api:        git.Remote{URL: at.api, Credentials: remote.Credentials},
		repository: at.path(), now: time.Now, timeout: requestTimeout,
	}, nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.paused(); err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // a RoundTripper must, also when it fails
		}
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	defer cancel()
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", userAgent)
	if etag, _ := ctx.Value(etagKey{}).(string); etag != "" && request.Method == http.MethodGet {
		request.Header.Set("If-None-Match", etag)
	}

	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, t.api.Explain(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return nil, t.api.Explain(ctx, err)
	}
	if err := t.judge(request, response, body); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (t *transport) judge(request *http.Request, response *http.Response, body []byte) error {
	now, status := t.now(), response.StatusCode
	until := retryAt(response, now)
	if status >= http.StatusBadRequest {
		r := t.classify(request, status, body, !until.IsZero())
		if r.Reason == git.ReasonRateLimited && until.IsZero() {
			until = now.Add(defaultPause)
		}
		if status >= http.StatusInternalServerError {
			t.pause(until, r.Problem)
		} else {
			t.pause(until, t.rateLimited())
		}
		return r
	}
	t.pause(until, t.rateLimited())
	switch {
	case status == http.StatusNotModified && request.Header.Get("If-None-Match") != "":
		return errNotModified
	case status >= http.StatusMultipleChoices:
		return t.checkRedirect(request, response)
	case len(body) > maxAnswer:
		return t.problem(git.ReasonRemoteFailed, "the forge's answer is too large", "check that forge.apiURL leads to its API")
	case status != http.StatusNoContent && !json.Valid(body), isTokenExchange(request) && !bytes.Contains(body, []byte(`"token"`)):
		return t.notAnAPI()
	}
	return nil
}

// checkRedirect follows a repository that was renamed, but only on its own server: every request gets the token.
func (t *transport) checkRedirect(request *http.Request, response *http.Response) error {
	const hint = "if the repository has moved, change the URL or forge.apiURL"
	next, err := response.Location()
	switch {
	case err != nil:
		return t.notAnAPI()
	case next.Scheme != request.URL.Scheme || !strings.EqualFold(next.Host, request.URL.Host):
		return t.problem(git.ReasonInvalidSettings, "the server redirects to another"+aside(t.api.Quote(next.Scheme+"://"+next.Host)), hint)
	case request.Method != http.MethodGet && response.StatusCode != http.StatusTemporaryRedirect && response.StatusCode != http.StatusPermanentRedirect:
		// The client would go on with a GET, and take its success for the write's.
		return t.problem(git.ReasonInvalidSettings, "the server redirects a write", hint)
	}
	return nil
}

// retryAt is when the forge wants the next request, or zero. GitHub says so with the last one that it allows.
func retryAt(response *http.Response, now time.Time) time.Time {
	reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil || response.Header.Get("X-RateLimit-Remaining") != "0" || response.Header.Get("Retry-After") != "" {
		return git.RetryAt(response, now)
	}
	sent, err := http.ParseTime(response.Header.Get("Date")) // the server's clock need not be ours
	if err != nil {
		sent = now
	}
	return now.Add(min(time.Unix(reset, 0).Sub(sent), maxPause))
}

func (t *transport) pause(until time.Time, by problem.Problem) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if until.After(t.pausedUntil) {
		t.pausedUntil, t.pausedBy = until, by
	}
}

func (t *transport) paused() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.now().Before(t.pausedUntil) {
		return t.pausedBy
	}
	return nil
}
