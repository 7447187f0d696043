package lab

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	gitHubAppID          = "4711"
	gitHubInstallationID = "815"
	gitHubMaxTitle       = 256
	gitHubMaxBody        = 65536
	gitHubMaxDescription = 140
)

var gitHubAppKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // only for a size that is not allowed
	}
	return key
})

type gitHub struct{ *standIn }

// NewGitHub serves a remote's repository as GitHub Enterprise's REST API describes it.
func NewGitHub(remote *GitRemote) *Forge {
	s, f := newStandIn(remote, v1alpha1.ForgeGitHub, "/api/v3", "pull")
	g := gitHub{s}
	g.handle("POST /api/v3/app/installations/{installation}/access_tokens", g.exchange)
	for route, serve := range map[string]endpoint{
		"GET pulls":            g.list,
		"POST pulls":           g.create,
		"GET pulls/{number}":   g.onPull("Not Found", g.get),
		"PATCH pulls/{number}": g.onPull("Not Found", g.update),
		"POST pulls/{number}/requested_reviewers": g.onPull("Not Found", g.ask),
		"POST issues/{number}/labels":             g.onPull("Not Found", g.label),
		"POST issues/{number}/comments":           g.onPull("Not Found", g.comment),
		"POST statuses/{commit}":                  g.status,
	} {
		g.handle(strings.Replace(route, " ", " /api/v3/repos/{owner}/{name}/", 1), g.admit(serve))
	}
	f.Team = forgeOwner + "/" + forgeTeam
	f.App = GitAccess{URL: f.HTTPS.URL, Secret: map[string][]byte{
		"ca.crt": caOf(s.https), "githubAppID": []byte(gitHubAppID), "githubAppInstallationID": []byte(gitHubInstallationID),
		"githubAppPrivateKey": pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(gitHubAppKey())}),
	}}
	return f
}

func (g gitHub) admit(serve endpoint) endpoint {
	return func(w http.Header, r *http.Request) (int, any) {
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); scheme != "Bearer" && scheme != "token" || !g.accepts(token) {
			return http.StatusUnauthorized, says("Bad credentials")
		}
		if !strings.EqualFold(r.PathValue("owner")+"/"+r.PathValue("name"), standInRepository) {
			return http.StatusNotFound, says("Not Found")
		}
		return serve(w, r)
	}
}

func (g gitHub) exchange(_ http.Header, r *http.Request) (int, any) {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims,
		func(*jwt.Token) (any, error) { return &gitHubAppKey().PublicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
	if err != nil || claims.Issuer != gitHubAppID || claims.ExpiresAt == nil || time.Until(claims.ExpiresAt.Time) > 10*time.Minute {
		return http.StatusUnauthorized, says("A JSON web token could not be decoded")
	}
	if r.PathValue("installation") != gitHubInstallationID {
		return http.StatusNotFound, says("Not Found")
	}
	token := "ghs_" + rand.Text()
	g.appTokens = append(g.appTokens, token)
	return http.StatusCreated, jsonObject{"token": token, "expires_at": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)}
}

func gitHubInvalid(format string, args ...any) (int, any) {
	return http.StatusUnprocessableEntity, jsonObject{"message": "Validation Failed", "errors": []jsonObject{{"code": "custom", "message": fmt.Sprintf(format, args...)}}}
}

func gitHubUnparsable() (int, any) { return http.StatusBadRequest, says("Problems parsing JSON") }

func gitHubState(p *pull) string {
	if p.State == pullOpen {
		return "open"
	}
	return "closed"
}

// listed is a pull request as a list has it, which is without the field merged.
func (g gitHub) listed(p *pull) jsonObject {
	users, teams := []jsonObject{}, []jsonObject{}
	for _, name := range p.Reviewers {
		if _, team, ok := strings.Cut(name, "/"); ok {
			teams = append(teams, jsonObject{"slug": team})
		} else {
			users = append(users, jsonObject{"login": name})
		}
	}
	return jsonObject{
		"number": p.Number, "html_url": p.URL, "state": gitHubState(p), "title": p.Title, "body": p.Body,
		"head":                jsonObject{"ref": p.Head, "sha": p.headTip, "repo": jsonObject{"id": p.source}},
		"base":                jsonObject{"ref": p.Base, "sha": p.baseTip, "repo": jsonObject{"id": repositoryID}},
		"requested_reviewers": users, "requested_teams": teams,
	}
}

func (g gitHub) whole(p *pull) jsonObject {
	shown := g.listed(p)
	shown["merged"] = p.State == pullMerged
	return shown
}

// list has the forks belong to the repository's own organization, so that head does not tell them apart.
func (g gitHub) list(w http.Header, r *http.Request) (int, any) {
	state := cmp.Or(r.URL.Query().Get("state"), "open")
	return http.StatusOK, g.page(w, r, func(p *pull) bool {
		return (state == "all" || state == gitHubState(p)) && filter(r, "head", forgeOwner+":"+p.Head) && filter(r, "base", p.Base)
	}, g.listed)
}

func (g gitHub) create(_ http.Header, r *http.Request) (int, any) {
	var in struct{ Head, Base, Title, Body string }
	if !decoded(r, &in) {
		return gitHubUnparsable()
	}
	if in.Title == "" || longer(in.Title, gitHubMaxTitle) || longer(in.Body, gitHubMaxBody) {
		return gitHubInvalid("title or body is missing or too long")
	}
	if g.reaches(r.Context(), "refs/heads/"+in.Base, "refs/heads/"+in.Head) {
		return gitHubInvalid("No commits between %s and %s", in.Base, in.Head)
	}
	p, err := g.open(r.Context(), repositoryID, in.Head, in.Base, in.Title, in.Body)
	switch {
	case errors.Is(err, errDuplicate):
		return gitHubInvalid("A pull request already exists for %s:%s.", forgeOwner, in.Head)
	case errors.Is(err, errNoBranch):
		return gitHubInvalid("head or base is invalid")
	case err != nil:
		return http.StatusInternalServerError, says(err.Error())
	}
	return http.StatusCreated, g.whole(p)
}

func (g gitHub) get(p *pull, _ *http.Request) (int, any) { return http.StatusOK, g.whole(p) }

func (g gitHub) update(p *pull, r *http.Request) (int, any) {
	in := struct{ Title, Body, State string }{Title: p.Title, Body: p.Body}
	switch {
	case !decoded(r, &in):
		return gitHubUnparsable()
	case in.Title == "" || longer(in.Title, gitHubMaxTitle) || longer(in.Body, gitHubMaxBody):
		return gitHubInvalid("title or body is missing or too long")
	case in.State != "" && p.State == pullMerged:
		return gitHubInvalid("state cannot be changed. The pull request has been merged.")
	case in.State == "closed":
		p.State = pullClosed
	}
	p.Title, p.Body = in.Title, in.Body
	return http.StatusOK, g.whole(p)
}

func (g gitHub) ask(p *pull, r *http.Request) (int, any) {
	var in struct {
		Users []string `json:"reviewers"`
		Teams []string `json:"team_reviewers"`
	}
	if !decoded(r, &in) {
		return gitHubUnparsable()
	}
	if slices.ContainsFunc(in.Users, func(user string) bool { return !slices.Contains(forgeUsers, user) }) ||
		slices.ContainsFunc(in.Teams, func(team string) bool { return team != forgeTeam }) {
		return http.StatusUnprocessableEntity, says("Reviews may only be requested from collaborators.")
	}
	p.Reviewers = union(p.Reviewers, in.Users...)
	for _, team := range in.Teams {
		p.Reviewers = union(p.Reviewers, forgeOwner+"/"+team)
	}
	return http.StatusCreated, g.listed(p)
}

func (g gitHub) label(p *pull, r *http.Request) (int, any) {
	var names []string
	if !decoded(r, &names) {
		return gitHubUnparsable()
	}
	if slices.ContainsFunc(names, func(name string) bool { return longer(name, 50) }) {
		return gitHubInvalid("name is too long (maximum is 50 characters)")
	}
	p.Labels = union(p.Labels, names...)
	labels := []jsonObject{}
	for _, name := range p.Labels {
		labels = append(labels, jsonObject{"name": name})
	}
	return http.StatusOK, labels
}

func (g gitHub) comment(p *pull, r *http.Request) (int, any) {
	var in struct{ Body string }
	if !decoded(r, &in) {
		return gitHubUnparsable()
	}
	if in.Body == "" || longer(in.Body, gitHubMaxBody) {
		return gitHubInvalid("body is missing or too long")
	}
	p.Comments = append(p.Comments, in.Body)
	return http.StatusCreated, jsonObject{"id": len(p.Comments), "body": in.Body}
}

func (g gitHub) status(_ http.Header, r *http.Request) (int, any) {
	var in struct{ State, Context, Description string }
	commit := r.PathValue("commit")
	switch {
	case !decoded(r, &in):
		return gitHubUnparsable()
	case !g.hasCommit(r.Context(), commit):
		return http.StatusUnprocessableEntity, says("No commit found for SHA: " + commit)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, in.State):
		return gitHubInvalid("state is not included in the list")
	case longer(in.Description, gitHubMaxDescription):
		return gitHubInvalid("description is too long (maximum is %d characters)", gitHubMaxDescription)
	case strings.ContainsFunc(in.Description, func(c rune) bool { return c > 0xffff }):
		return gitHubInvalid("description doesn't accept 4-byte Unicode")
	}
	g.setStatus(commit, cmp.Or(in.Context, "default"), Status{State: in.State, Description: in.Description})
	return http.StatusCreated, jsonObject{"state": in.State, "context": in.Context, "description": in.Description}
}
