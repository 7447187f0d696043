package forge

import (
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/git"
)

const secretToken = "s3cr3t-t0k3n"

// scripted is a client whose server does as a test says, and whose clock stands still.
type scripted struct {
	*WithT
	*client
	server   *httptest.Server
	requests atomic.Int64
	now      time.Time
}

func withEachProvider(t *testing.T, name string, serve http.HandlerFunc, check func(*scripted)) {
	for provider := range apiPaths {
		t.Run(name+"/"+string(provider), func(t *testing.T) {
			s := &scripted{WithT: NewWithT(t), now: time.Now()}
			s.server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				s.requests.Add(1)
				serve(w, r)
			}))
			defer s.server.Close()
			f, err := New(git.Remote{URL: s.server.URL + "/o/r.git", Credentials: map[string][]byte{
				"token": []byte(secretToken), "ca.crt": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw}),
			}}, v1alpha1.Forge{Provider: provider})
			s.Expect(err).NotTo(HaveOccurred())
			s.client = f.(*client)
			s.transport.now = func() time.Time { return s.now }
			check(s)
		})
	}
}

func answer(status int, header http.Header, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), header)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var first = PullRequest{PullRequest: v1alpha1.PullRequest{Number: 1}}

func TestAnswersBecomeProblems(t *testing.T) {
	for _, c := range []struct {
		status             int
		body, reason, says string
	}{
		{401, `{"message":"no ` + secretToken + `"}`, git.ReasonAuthenticationFailed, "(no ***)"},
		{403, `{"error":"insufficient_scope","error_description":"not ghs_abc123"}`, git.ReasonAuthenticationFailed, "(insufficient_scope: not …)"},
		{404, `{}`, git.ReasonRepositoryNotFound, "o/r"},
		{400, `{"message":{"title":["is long","is odd"],"body":["is bad"]}}`, ReasonRefused, "(body is bad: title is long, is odd)"},
		{422, `{"message":"Failed","errors":[{"message":"a\nb"}]}`, ReasonRefused, "(Failed: a / b)"},
		{409, `{"message":"` + strings.Repeat("x", 5000) + `"}`, ReasonRefused, "xxx"},
		{500, `{"message":"at 2031-01-02T03:04:05Z, request ID AB12:CD34"}`, git.ReasonRemoteFailed, "(at …, …)"},
		{502, `<html>a proxy's page</html>`, git.ReasonRemoteUnreachable, "status 502;"},
		{200, `<html>sign in</html>`, git.ReasonRemoteFailed, "forge.apiURL"},
		{200, `{}`, git.ReasonRemoteFailed, "forge.apiURL"},
		{200, `null`, git.ReasonRemoteFailed, "forge.apiURL"},
		{200, `"` + strings.Repeat("x", maxAnswer) + `"`, git.ReasonRemoteFailed, "too large"},
	} {
		withEachProvider(t, strconv.Itoa(c.status), answer(c.status, nil, c.body), func(s *scripted) {
			_, err := s.Refresh(t.Context(), first)
			s.Expect(err).To(failWith(c.reason, c.says))
			s.Expect(len(err.Error())).To(BeNumerically("<", 800))
			s.Expect(s.requests.Load()).To(BeEquivalentTo(1))
		})
	}
}

func TestNoAnswer(t *testing.T) {
	withEachProvider(t, "silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, func(s *scripted) {
		s.transport.timeout = 50 * time.Millisecond
		s.Expect(errorOf(s.Refresh(t.Context(), first))).To(SatisfyAll(failWith(git.ReasonRemoteUnreachable, "in time"), Satisfy(Down)))
	})
}

func TestPauses(t *testing.T) {
	sent := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	spent := func(d time.Duration) http.Header {
		return http.Header{"Date": {sent.Format(http.TimeFormat)}, "X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(sent.Add(d).Unix())}}
	}
	for name, c := range map[string]struct {
		serve  http.HandlerFunc
		reason string
		pause  time.Duration
	}{
		"429":              {answer(429, nil, ""), git.ReasonRateLimited, time.Minute},
		"Retry-After":      {answer(403, http.Header{"Retry-After": {"7"}}, ""), git.ReasonRateLimited, 7 * time.Second},
		"maintenance":      {answer(503, http.Header{"Retry-After": {"90"}}, ""), git.ReasonRemoteUnreachable, 90 * time.Second},
		"secondary limit":  {answer(403, nil, `{"message":"You have exceeded a secondary rate limit"}`), git.ReasonRateLimited, time.Minute},
		"reset":            {answer(403, spent(10*time.Minute), ""), git.ReasonRateLimited, 10 * time.Minute},
		"a mistaken reset": {answer(429, spent(1000*time.Hour), ""), git.ReasonRateLimited, time.Hour},
	} {
		withEachProvider(t, name, c.serve, func(s *scripted) {
			_, err := s.Refresh(t.Context(), first)
			s.Expect(err).To(SatisfyAll(failWith(c.reason), Satisfy(Down)))
			s.now = s.now.Add(c.pause - time.Second)
			s.Expect(s.Comment(t.Context(), 1, "A note")).To(Equal(err))
			s.Expect(s.requests.Load()).To(BeEquivalentTo(1))
			s.now = s.now.Add(time.Second)
			s.Expect(s.Comment(t.Context(), 1, "A note")).To(Equal(err))
			s.Expect(s.requests.Load()).To(BeEquivalentTo(2))
		})
	}
	withEachProvider(t, "the last request", answer(201, spent(time.Minute), `{}`), func(s *scripted) {
		s.Expect(s.Comment(t.Context(), 1, "A note")).To(Succeed())
		s.Expect(s.Comment(t.Context(), 1, "A note")).To(failWith(git.ReasonRateLimited))
		s.Expect(s.requests.Load()).To(BeEquivalentTo(1))
	})
}

func TestRedirects(t *testing.T) {
	other := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host got a request") }))
	defer other.Close()
	withEachProvider(t, "to another host", answer(307, http.Header{"Location": {other.URL}}, ""), func(s *scripted) {
		s.Expect(errorOf(s.Refresh(t.Context(), first))).To(failWith(git.ReasonInvalidSettings, other.URL))
	})

	moved := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.URL.Path != "/moved" {
				http.Redirect(w, r, "/moved", status)
			} else if r.Method == http.MethodGet || strings.Contains(string(body), "A note") {
				_, _ = io.WriteString(w, `{"number":1,"iid":1}`)
			}
		}
	}
	withEachProvider(t, "301", moved(301), func(s *scripted) {
		s.Expect(s.Refresh(t.Context(), first)).To(HaveField("State", Open))
		s.Expect(s.Comment(t.Context(), 1, "A note")).To(failWith(git.ReasonInvalidSettings, "redirects a write"))
	})
	withEachProvider(t, "307", moved(307), func(s *scripted) {
		s.Expect(s.Comment(t.Context(), 1, "A note")).To(Succeed())
	})
}

func TestOnlyWebLinksArePassedOn(t *testing.T) {
	withEachProvider(t, "script", answer(200, nil, `{"number":1,"iid":1,"html_url":"javascript:alert(1)","web_url":"javascript://x/%0aalert(1)"}`), func(s *scripted) {
		s.Expect(s.Refresh(t.Context(), first)).To(HaveField("PullRequest", v1alpha1.PullRequest{Number: 1}))
	})
}
