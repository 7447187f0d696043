package ui

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"
)

// BehindToken serves a page only below a random path, since every user of a machine can reach its loopback.
// A cookie would not do: a browser sends it to all of a host's ports, and so to those users' servers too.
func BehindToken(page http.Handler) (path string, _ http.Handler) {
	token := rand.Text()
	path, page = "/"+token+"/", http.StripPrefix("/"+token, page)
	return path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch given, _, below := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
		case subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			http.Error(w, "the token is missing or out of date; open the whole address that `syncset ui` has printed", http.StatusForbidden)
		case !below: // the page's links are relative
			http.Redirect(w, r, path, http.StatusTemporaryRedirect)
		default:
			page.ServeHTTP(w, r)
		}
	})
}
