package git_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	sshd "github.com/gliderlabs/ssh"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/test/lab"
)

// serve starts another HTTPS server. All servers of httptest have one certificate.
func (w *world) serve(handler http.HandlerFunc) git.Remote {
	server := httptest.NewTLSServer(handler)
	w.t.Cleanup(server.Close)
	return git.Remote{URL: server.URL + "/inventories.git", Credentials: w.server.Password.Secret}
}

// proxy passes requests on to the world's server.
func (w *world) proxy() *httputil.ReverseProxy {
	target, err := url.Parse(strings.TrimSuffix(w.server.Password.URL, "/inventories.git"))
	w.must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(w.server.Password.Secret["ca.crt"])
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return proxy
}

func (w *world) listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// moveTo is the world's remote at another address, where it trusts the host key.
func (w *world) moveTo(listener net.Listener, key ssh.PublicKey) git.Remote {
	address, err := url.Parse(w.remote.URL)
	w.must(err)
	address.Host = listener.Addr().String()
	access := lab.GitAccess{URL: address.String(), Secret: w.remote.Credentials}
	return remoteOf(access.With("known_hosts", []byte(knownhosts.Line([]string{address.Host}, key))))
}

func TestRedirectToAnotherServer(t *testing.T) {
	w := newWorld(t, "https")
	var requests atomic.Int32
	other := w.serve(func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	remote := w.serve(func(rw http.ResponseWriter, r *http.Request) {
		http.Redirect(rw, r, other.URL+"/info/refs?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
	})
	w.Expect(w.fetchError(remote)).To(haveReason(git.ReasonInvalidSettings, "redirects"))
	w.Expect(requests.Load()).To(BeZero())
}

func TestRenamedRepository(t *testing.T) {
	w := newWorld(t, "https")
	proxy := w.proxy()
	w.remote = w.serve(func(rw http.ResponseWriter, r *http.Request) {
		if rest, ok := strings.CutPrefix(r.RequestURI, "/old.git"); ok {
			http.Redirect(rw, r, "/inventories.git"+rest, http.StatusMovedPermanently)
			return
		}
		proxy.ServeHTTP(rw, r)
	})
	w.remote.URL = strings.Replace(w.remote.URL, "inventories", "old", 1)
	w.theyPush(files{"a": "1"})
	w.Expect(w.advance(w.fetch()["main"], files{"a": "2"})).To(Equal(w.tip("main")))
}

func TestServerThatIsNotGit(t *testing.T) {
	w := newWorld(t, "https")
	w.Expect(w.fetchError(w.serve(func(rw http.ResponseWriter, _ *http.Request) { fmt.Fprint(rw, "<html>Sign in") }))).
		To(haveReason(git.ReasonRepositoryNotFound, "clone URL"))
	w.Expect(w.fetchError(w.serve(func(rw http.ResponseWriter, r *http.Request) { http.Redirect(rw, r, r.RequestURI, http.StatusFound) }))).
		To(haveReason(git.ReasonRemoteFailed, "keeps redirecting"))
	w.Expect(w.fetchError(w.serve(func(rw http.ResponseWriter, r *http.Request) {
		http.Error(rw, "refused "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))).To(haveReason(git.ReasonAuthenticationFailed, "(refused Basic ***)"))
}

// A list that is cut short must not pass for one without some branch, nor a pack for a whole one.
func TestResponsesThatAreCutShort(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t, "https")
			tip := w.theyPush(files{"a": "1"})
			var keep atomic.Int64
			proxy := w.proxy()
			proxy.ModifyResponse = func(r *http.Response) error {
				body, err := io.ReadAll(r.Body)
				if n := int(keep.Load()); r.Request.Method == method && n < 0 {
					body = body[:len(body)+n]
				} else if r.Request.Method == method {
					body = body[:n]
				}
				r.Header.Del("Content-Length")
				r.Body = io.NopCloser(bytes.NewReader(body))
				return err
			}
			remote := w.serve(proxy.ServeHTTP)
			cuts := map[string][]int64{http.MethodGet: {0, 2, 30, 34, 100, -4}, http.MethodPost: {0, 2, 8, 20, 100, -40}}
			for _, n := range cuts[method] {
				keep.Store(n)
				w.Expect(w.fetchError(remote)).To(SatisfyAny(haveReason(git.ReasonRemoteUnreachable), haveReason(git.ReasonRemoteFailed)), "cut at %d", n)
				w.Expect(w.repo.Describe(tip)).Error().To(HaveOccurred())
			}
			w.Expect(w.content(w.fetch()["main"])).To(Equal(files{"a": "1"}))
		})
	}
}

func TestCancelAStalledHandshake(t *testing.T) {
	over(t, func(w *world) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		listener := w.listen()
		go func() {
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
				_, _ = conn.Read(make([]byte, 1))
				cancel()
				_, _ = io.Copy(io.Discard, conn)
			}
		}()
		w.Expect(w.repo.Fetch(ctx, w.moveTo(listener, newECDSA(w).PublicKey()), all)).Error().
			To(SatisfyAll(MatchError(context.Canceled), haveReason(git.ReasonRemoteUnreachable)))
	}, "https", "ssh")
}

func TestCancelAStalledPush(t *testing.T) {
	over(t, func(w *world) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		returned := make(chan struct{})
		defer close(returned)
		w.server.BeforePush(func() {
			cancel()
			<-returned
			runtime.Goexit() // no git may start while its directory is being removed
		})
		w.Expect(w.repo.Push(ctx, w.remote, "main", none, w.commit(none, files{"a": "1"}))).To(MatchError(context.Canceled))
	}, "https", "ssh")
}

func TestServerThatHangsUp(t *testing.T) {
	over(t, func(w *world) {
		listener := w.listen()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = conn.Read(make([]byte, 1))
				_ = conn.Close()
			}
		}()
		remote := w.moveTo(listener, newECDSA(w).PublicKey())
		err := w.fetchError(remote)
		w.Expect(err).To(haveReason(git.ReasonRemoteUnreachable))
		w.Expect(w.fetchError(remote)).To(MatchError(err.Error()))
	}, "https", "ssh")
}

func TestServerWithSeveralHostKeys(t *testing.T) {
	w := newWorld(t, "ssh")
	key, err := lab.NewSSHKey()
	w.must(err)
	ed25519, err := ssh.ParsePrivateKey(key.Identity)
	w.must(err)
	listener, commands := w.listen(), make(chan []string, 1)
	server := &sshd.Server{HostSigners: []sshd.Signer{newECDSA(w), ed25519}, Handler: func(s sshd.Session) {
		commands <- s.Command()
		fmt.Fprint(s, "0000")
	}}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	for _, signer := range server.HostSigners {
		remote := w.moveTo(listener, signer.PublicKey())
		remote.URL = strings.Replace(remote.URL, "/inventories", "/~rita/it's%20mine!", 1)
		w.Expect(w.repo.Fetch(t.Context(), remote, all)).To(BeEmpty())
		w.Expect(commands).To(Receive(Equal([]string{"git-upload-pack", "~rita/it's mine!.git"})))
	}
}

func TestShortFormOfAnSSHURL(t *testing.T) {
	w := newWorld(t, "ssh")
	// The host is not in known_hosts, so nothing is dialled.
	w.remote.URL = "git@git.invalid:team/inventories.git"
	w.Expect(w.fetchError(w.remote)).To(haveReason(git.ReasonUntrustedHost, "no key for git.invalid;"))
}

func TestRateLimit(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		t.Run(method, func(t *testing.T) {
			w := newWorld(t, "https")
			tip := w.theyPush(files{"a": "1"})
			retryAfter := make(chan string, 1)
			var requests atomic.Int32
			proxy := w.proxy()
			w.remote = w.serve(func(rw http.ResponseWriter, r *http.Request) {
				if requests.Add(1); r.Method != method || len(retryAfter) == 0 {
					proxy.ServeHTTP(rw, r)
					return
				}
				rw.Header().Set("Retry-After", <-retryAfter)
				rw.WriteHeader(http.StatusTooManyRequests)
			})
			limited := haveReason(git.ReasonRateLimited, "429")

			retryAfter <- "0"
			w.Expect(w.fetchError(w.remote)).To(limited)
			w.Expect(w.fetch()).To(HaveKeyWithValue("main", tip))

			retryAfter <- "3600"
			err := w.push("main", tip, w.commit(tip, files{"a": "2"}))
			w.Expect(err).To(limited)
			before := requests.Load()
			w.Expect(w.push("other", none, tip)).To(limited)
			w.must(w.repo.Close())
			w.Expect(w.fetchError(w.remote)).To(MatchError(err.Error()))
			w.Expect(requests.Load()).To(Equal(before))
		})
	}
}
