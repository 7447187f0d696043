package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"syncset.dev/syncset/api/v1alpha1"
)

type giteaRepository struct {
	*Gitea
	// path is owner/name, and route its path in the API.
	path, route string
}

// NewRepository makes an empty, private repository whose default branch is main.
func (g *Gitea) NewRepository(ctx context.Context) (*Forge, error) {
	name := fmt.Sprintf("fleet-%d", g.names.Add(1))
	if err := g.API(ctx, http.MethodPost, "/orgs/"+forgeOwner+"/repos", jsonObject{"name": name, "private": true, "default_branch": "main"}, nil); err != nil {
		return nil, err
	}
	path, token := forgeOwner+"/"+name, []byte(g.tokens[giteaBot])
	return &Forge{
		Spec:  v1alpha1.Forge{Provider: v1alpha1.ForgeGitea, APIURL: g.URL + "/api/v1"},
		HTTPS: GitAccess{URL: g.URL + "/" + path + ".git", Secret: map[string][]byte{"ca.crt": g.ca, "username": []byte(giteaBot), "password": token}},
		SSH: GitAccess{URL: fmt.Sprintf("ssh://%s@%s/%s.git", gitUser, g.sshAddress, path), Secret: map[string][]byte{
			"ca.crt": g.ca, "token": token, "identity": g.user.Identity, "known_hosts": g.knownHosts(),
		}},
		Repository: path, Reviewer: forgeReviewer, SecondReviewer: forgeSecond, Team: forgeOwner + "/" + forgeTeam, SigningKey: g.SigningKey,
		host: &giteaRepository{Gitea: g, path: path, route: "/repos/" + path},
		bare: filepath.Join(g.home, "repositories", forgeOwner, name+".git"),
	}, nil
}

// giteaList reads all pages. The path ends where another parameter may follow.
func giteaList[T any](ctx context.Context, g *Gitea, path string) (all []T, err error) {
	for page := 1; ; page++ {
		var items []T
		if err := g.API(ctx, http.MethodGet, fmt.Sprintf("%spage=%d", path, page), nil, &items); err != nil || len(items) == 0 {
			return all, err
		}
		all = append(all, items...)
	}
}

type giteaPull struct {
	Number             int64
	URL                string `json:"html_url"`
	Title, Body, State string
	Merged             bool
	// Label stays the branch's name when the branch has gone.
	Head, Base struct{ Label string }
	Labels     []struct{ Name string }
	Users      []struct{ Login string } `json:"requested_reviewers"`
	Teams      []struct{ Name string }  `json:"requested_reviewers_teams"`
}

func (r *giteaRepository) pullRequests(ctx context.Context) (all []PullRequest, err error) {
	// An empty repository has no list of pull requests.
	var repository struct{ Empty bool }
	if err := r.API(ctx, http.MethodGet, r.route, nil, &repository); err != nil || repository.Empty {
		return nil, err
	}
	pulls, err := giteaList[giteaPull](ctx, r.Gitea, r.route+"/pulls?state=all&sort=oldest&")
	if err != nil {
		return nil, err
	}
	for _, p := range pulls {
		// The list leaves out the teams that were asked.
		if err := r.API(ctx, http.MethodGet, fmt.Sprintf("%s/pulls/%d", r.route, p.Number), nil, &p); err != nil {
			return nil, err
		}
		one := PullRequest{Number: p.Number, URL: p.URL, Head: p.Head.Label, Base: p.Base.Label, Title: p.Title, Body: p.Body, State: pullOpen}
		if p.Merged {
			one.State = pullMerged
		} else if p.State == "closed" {
			one.State = pullClosed
		}
		for _, label := range p.Labels {
			one.Labels = append(one.Labels, label.Name)
		}
		for _, user := range p.Users {
			one.Reviewers = append(one.Reviewers, user.Login)
		}
		for _, team := range p.Teams {
			one.Reviewers = append(one.Reviewers, forgeOwner+"/"+team.Name)
		}
		var comments []struct{ Body string }
		if err := r.API(ctx, http.MethodGet, fmt.Sprintf("%s/issues/%d/comments", r.route, p.Number), nil, &comments); err != nil {
			return nil, err
		}
		for _, comment := range comments {
			one.Comments = append(one.Comments, comment.Body)
		}
		all = append(all, one)
	}
	slices.SortFunc(all, func(a, b PullRequest) int { return cmp.Compare(a.Number, b.Number) })
	return all, nil
}

// merge waits while Gitea checks the pull request, which it does in the background after each push.
func (r *giteaRepository) merge(ctx context.Context, number int64) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		last = r.API(ctx, http.MethodPost, fmt.Sprintf("%s/pulls/%d/merge", r.route, number), jsonObject{"Do": "merge"}, nil)
		return last == nil || !strings.Contains(last.Error(), "try again later"), nil
	})
	return errors.Join(err, last)
}

func (r *giteaRepository) closePullRequest(ctx context.Context, number int64) error {
	return r.API(ctx, http.MethodPatch, fmt.Sprintf("%s/pulls/%d", r.route, number), jsonObject{"state": "closed"}, nil)
}

// proposeFromFork makes an owner for the fork, since each may have only one.
func (r *giteaRepository) proposeFromFork(ctx context.Context, head, base string) error {
	owner := fmt.Sprintf("fork-%d", r.names.Add(1))
	if err := r.API(ctx, http.MethodPost, "/orgs", jsonObject{"username": owner}, nil); err != nil {
		return err
	}
	if err := r.API(ctx, http.MethodPost, r.route+"/forks", jsonObject{"organization": owner}, nil); err != nil {
		return err
	}
	return r.API(ctx, http.MethodPost, r.route+"/pulls", jsonObject{"head": owner + ":" + head, "base": base, "title": "From a fork"}, nil)
}

func (r *giteaRepository) statuses(ctx context.Context, commit string) (map[string]Status, error) {
	type status struct {
		ID                           int64
		Context, Status, Description string
	}
	all, err := giteaList[status](ctx, r.Gitea, r.route+"/statuses/"+commit+"?sort=highestindex&")
	slices.SortFunc(all, func(a, b status) int { return cmp.Compare(a.ID, b.ID) })
	latest := map[string]Status{}
	for _, s := range all {
		latest[s.Context] = Status{State: s.Status, Description: s.Description}
	}
	return latest, err
}

func (r *giteaRepository) newReviewer(ctx context.Context) (Reviewer, error) {
	dir, err := os.MkdirTemp(r.dir, "clone-")
	if err != nil {
		return Reviewer{}, err
	}
	// In a file, the token stays out of the errors that quote a command.
	settings := fmt.Appendf(nil, "[http]\nsslCAInfo = %q\nextraHeader = Authorization: token %s\n", dir+".crt", r.tokens[forgeReviewer])
	if err := errors.Join(os.WriteFile(dir+".crt", r.ca, 0o600), os.WriteFile(dir+".config", settings, 0o600)); err != nil {
		return Reviewer{}, err
	}
	_, err = runGit(ctx, dir, "-c", "init.defaultBranch=main", "clone", "--template=", "--config", "include.path="+dir+".config", r.URL+"/"+r.path+".git", ".")
	return Reviewer{Dir: dir}, err
}

func (r *giteaRepository) addWebhook(ctx context.Context, url, secret string) error {
	return r.API(ctx, http.MethodPost, r.route+"/hooks", jsonObject{
		"type": "gitea", "active": true, "events": []string{"push", "delete", "pull_request"},
		"config": jsonObject{"url": url, "content_type": "json", "secret": secret},
	}, nil)
}

func (r *giteaRepository) close() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = r.API(ctx, http.MethodDelete, r.route, nil, nil) // the server may have been stopped first
}
