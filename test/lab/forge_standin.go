package lab

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gliderlabs/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	standInRepository = forgeOwner + "/inventories"
	// standInPageSize is so small that a client has to follow pages.
	standInPageSize = 2
)

// standIn is what the stand-ins for GitHub and GitLab share. It serves a remote's repository under an owner's name.
type standIn struct {
	remote    *GitRemote
	token     string
	pullsPath string
	api       *http.ServeMux
	https     *httptest.Server
	sshd      *ssh.Server

	mu            sync.Mutex
	pulls         []*pull
	checks        map[string]map[string]Status
	appTokens     []string
	requests      []ForgeRequest
	failure       int
	failureHeader http.Header
	loseAnswer    bool
}

type jsonObject = map[string]any

// endpoint returns a status and a body. It runs with the model locked.
type endpoint func(w http.Header, r *http.Request) (int, any)

func newStandIn(remote *GitRemote, provider v1alpha1.ForgeProvider, apiPath, pullsPath string) (*standIn, *Forge) {
	s := &standIn{remote: remote, token: rand.Text(), pullsPath: pullsPath, api: http.NewServeMux(), checks: map[string]map[string]Status{}}
	routes := http.NewServeMux()
	routes.Handle("/"+standInRepository+".git/", http.StripPrefix("/"+forgeOwner, http.HandlerFunc(s.serveGit)))
	routes.HandleFunc(apiPath+"/", s.serveAPI)
	s.https = httptest.NewUnstartedServer(routes)
	s.https.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.https.StartTLS()
	s.serveSSH()

	ca, token := caOf(s.https), []byte(s.token)
	return s, &Forge{
		Spec:  v1alpha1.Forge{Provider: provider, APIURL: s.https.URL + apiPath},
		HTTPS: GitAccess{URL: s.https.URL + "/" + standInRepository + ".git", Secret: map[string][]byte{"ca.crt": ca, "username": []byte(gitUser), "password": token}},
		SSH: GitAccess{URL: fmt.Sprintf("ssh://%s@%s/%s.git", gitUser, s.sshd.Addr, standInRepository), Secret: map[string][]byte{
			"ca.crt": ca, "token": token, "identity": remote.SSH.Secret["identity"],
			"known_hosts": []byte(knownhosts.Line([]string{s.sshd.Addr}, remote.sshd.HostSigners[0].PublicKey()) + "\n"),
		}},
		Repository: standInRepository, Reviewer: forgeReviewer, SecondReviewer: forgeSecond,
		host: s, bare: remote.Dir,
	}
}

func (s *standIn) close() {
	s.sshd.Close()
	s.https.CloseClientConnections()
	s.https.Close()
}

func (s *standIn) accepts(token string) bool {
	return token == s.token || slices.Contains(s.appTokens, token)
}

// serveGit looks at the branches first, so that it notices a deletion which the client goes on to undo.
func (s *standIn) serveGit(w http.ResponseWriter, r *http.Request) {
	err := s.current(r.Context(), func() error {
		if _, password, _ := r.BasicAuth(); s.accepts(password) {
			r.SetBasicAuth(gitUser, s.remote.password)
		}
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.remote.https.Config.Handler.ServeHTTP(w, r)
}

// ownedSession hides the owner's name from the remote.
type ownedSession struct{ ssh.Session }

func (s ownedSession) Command() []string {
	words := s.Session.Command()
	for i := range words {
		words[i] = strings.TrimPrefix(words[i], "/"+forgeOwner)
	}
	return words
}

func (s *standIn) serveSSH() {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		panic(err) // as httptest does
	}
	behind := s.remote.sshd
	s.sshd = &ssh.Server{
		Addr: listener.Addr().String(), HostSigners: behind.HostSigners, PublicKeyHandler: behind.PublicKeyHandler,
		Handler: func(session ssh.Session) {
			_ = s.current(session.Context(), func() error { return nil }) // git reports a broken repository
			behind.Handler(ownedSession{session})
		},
	}
	go func() { _ = s.sshd.Serve(listener) }() // always an error, at Close
}

func (s *standIn) serveAPI(w http.ResponseWriter, r *http.Request) {
	answer := httptest.NewRecorder()
	lose := false
	err := s.current(r.Context(), func() error {
		s.requests = append(s.requests, ForgeRequest{Method: r.Method, Path: r.URL.Path, Conditional: r.Header.Get("If-None-Match") != ""})
		if s.failure != 0 {
			maps.Copy(answer.Header(), s.failureHeader)
			writeAnswer(answer, r, s.failure, says(http.StatusText(s.failure)))
			return nil
		}
		s.api.ServeHTTP(answer, r)
		if s.loseAnswer && r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/access_tokens") {
			lose, s.loseAnswer = true, false
		}
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if lose {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // fails only if the client has gone
}

func (s *standIn) handle(pattern string, serve endpoint) {
	s.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		status, body := serve(w.Header(), r)
		writeAnswer(w, r, status, body)
	})
}

// onPull finds the pull request that a path's {number} names.
func (s *standIn) onPull(notFound string, serve func(*pull, *http.Request) (int, any)) endpoint {
	return func(_ http.Header, r *http.Request) (int, any) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(s.pulls) {
			return http.StatusNotFound, says(notFound)
		}
		return serve(s.pulls[number-1], r)
	}
}

// page returns one page of the pull requests that match, the newest first, and links to the next.
func (s *standIn) page(w http.Header, r *http.Request, match func(*pull) bool, show func(*pull) jsonObject) []jsonObject {
	all := []jsonObject{}
	for _, p := range slices.Backward(s.pulls) {
		if match(p) {
			all = append(all, show(p))
		}
	}
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	all = all[min(len(all), (page-1)*standInPageSize):]
	if len(all) > standInPageSize {
		query.Set("page", strconv.Itoa(page+1))
		w.Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.https.URL, r.URL.EscapedPath(), query.Encode()))
		w.Set("X-Next-Page", query.Get("page"))
		all = all[:standInPageSize]
	}
	return all
}

func writeAnswer(w http.ResponseWriter, r *http.Request, status int, body any) {
	data, _ := json.Marshal(body) // of maps, lists, strings and numbers
	if r.Method == http.MethodGet && status == http.StatusOK {
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(data))
		if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data) // to a recorder
}

func says(message any) jsonObject { return jsonObject{"message": message} }

func decoded(r *http.Request, into any) bool { return json.NewDecoder(r.Body).Decode(into) == nil }

// filter reports whether a query's parameter is absent, or has this value.
func filter(r *http.Request, name, value string) bool {
	return !r.URL.Query().Has(name) || r.URL.Query().Get(name) == value
}

func longer(text string, characters int) bool { return utf8.RuneCountInString(text) > characters }
