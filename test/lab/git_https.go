package lab

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"path/filepath"
)

func (r *GitRemote) serveHTTPS() {
	// Clients that hang up, or do not trust the certificate, are routine here.
	quiet := log.New(io.Discard, "", 0)
	backend := &cgi.Handler{
		Path: r.git, Args: []string{"http-backend"}, Logger: quiet, Stderr: io.Discard,
		Env: append(r.serverEnv(), "GIT_PROJECT_ROOT="+filepath.Dir(r.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+gitUser),
	}
	r.https = httptest.NewUnstartedServer(r.admit(backend))
	r.https.Config.ErrorLog = quiet
	r.https.StartTLS()

	url := r.https.URL + "/" + repoName
	ca := caOf(r.https)
	r.Password = GitAccess{URL: url, Secret: map[string][]byte{"ca.crt": ca, "username": []byte(gitUser), "password": []byte(r.password)}}
	r.Token = GitAccess{URL: url, Secret: map[string][]byte{"ca.crt": ca, "bearerToken": []byte(r.token)}}
}

func (r *GitRemote) admit(backend http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		user, password, _ := req.BasicAuth()
		if (user != gitUser || password != r.password) && req.Header.Get("Authorization") != "Bearer "+r.token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "the credentials are wrong", http.StatusUnauthorized)
			return
		}
		if err := r.begin(req.URL.Query().Get("service")); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		// CGI needs the length of a body, and packs come in chunks.
		body, err := io.ReadAll(req.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, req)
	}
}
