package lab

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	gitLabMaxLine        = 255
	gitLabMaxDescription = 1 << 20
	gitLabMaxNote        = 1_000_000
)

var (
	gitLabStates   = map[string]string{pullOpen: "opened", pullMerged: "merged", pullClosed: "closed"}
	gitLabStatuses = map[string]string{"pending": "pending", "success": "success", "failed": "failure"}
)

type gitLab struct{ *standIn }

// NewGitLab serves a remote's repository as GitLab's REST API describes it.
func NewGitLab(remote *GitRemote) *Forge {
	s, f := newStandIn(remote, v1alpha1.ForgeGitLab, "/api/v4", "-/merge_requests")
	g := gitLab{s}
	g.handle("GET /api/v4/users", g.admit(g.users))
	for route, serve := range map[string]endpoint{
		"GET merge_requests":                 g.list,
		"POST merge_requests":                g.create,
		"GET merge_requests/{number}":        g.onPull("404 Not found", g.get),
		"PUT merge_requests/{number}":        g.onPull("404 Not found", g.update),
		"POST merge_requests/{number}/notes": g.onPull("404 Not found", g.note),
		"POST statuses/{commit}":             g.status,
	} {
		g.handle(strings.Replace(route, " ", " /api/v4/projects/{project}/", 1), g.admit(serve))
	}
	return f
}

func (g gitLab) admit(serve endpoint) endpoint {
	return func(w http.Header, r *http.Request) (int, any) {
		if !g.accepts(cmp.Or(r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))) {
			return http.StatusUnauthorized, says("401 Unauthorized")
		}
		if project := r.PathValue("project"); project != "" && !strings.EqualFold(project, standInRepository) {
			return http.StatusNotFound, says("404 Project Not Found")
		}
		return serve(w, r)
	}
}

func gitLabInvalid(field string) (int, any) {
	return http.StatusBadRequest, says(jsonObject{field: []string{"is invalid"}})
}

func gitLabUsers(names []string) []jsonObject {
	users := []jsonObject{}
	for _, name := range names {
		users = append(users, jsonObject{"id": slices.Index(forgeUsers, name) + 1, "username": name})
	}
	return users
}

func (g gitLab) users(_ http.Header, r *http.Request) (int, any) {
	return http.StatusOK, gitLabUsers(slices.DeleteFunc(slices.Clone(forgeUsers), func(name string) bool { return !filter(r, "username", name) }))
}

func (g gitLab) show(p *pull) jsonObject {
	return jsonObject{
		"id": 1000 + p.Number, "iid": p.Number, "web_url": p.URL, "state": gitLabStates[p.State], "title": p.Title, "description": p.Body,
		"source_branch": p.Head, "target_branch": p.Base, "source_project_id": p.source, "target_project_id": repositoryID,
		"sha": p.headTip, "labels": append([]string{}, p.Labels...), "reviewers": gitLabUsers(p.Reviewers),
	}
}

func (g gitLab) list(w http.Header, r *http.Request) (int, any) {
	return http.StatusOK, g.page(w, r, func(p *pull) bool {
		return (filter(r, "state", "all") || filter(r, "state", gitLabStates[p.State])) && filter(r, "source_branch", p.Head) && filter(r, "target_branch", p.Base)
	}, g.show)
}

func (g gitLab) create(_ http.Header, r *http.Request) (int, any) {
	var in struct {
		Head               string `json:"source_branch"`
		Base               string `json:"target_branch"`
		Title, Description string
	}
	switch {
	case !decoded(r, &in) || in.Title == "" || longer(in.Title, gitLabMaxLine):
		return gitLabInvalid("title")
	case longer(in.Description, gitLabMaxDescription):
		return gitLabInvalid("description")
	}
	p, err := g.open(r.Context(), repositoryID, in.Head, in.Base, in.Title, in.Description)
	switch {
	case errors.Is(err, errDuplicate):
		return http.StatusConflict, says([]string{fmt.Sprintf("Another open merge request already exists for this source branch: !%d", p.Number)})
	case errors.Is(err, errNoBranch):
		return gitLabInvalid("source_branch")
	case err != nil:
		return http.StatusInternalServerError, says(err.Error())
	}
	return http.StatusCreated, g.show(p)
}

func (g gitLab) get(p *pull, _ *http.Request) (int, any) { return http.StatusOK, g.show(p) }

func (g gitLab) update(p *pull, r *http.Request) (int, any) {
	in := struct {
		Title, Description string
		AddLabels          string `json:"add_labels"`
		ReviewerIDs        []int  `json:"reviewer_ids"`
		StateEvent         string `json:"state_event"`
	}{Title: p.Title, Description: p.Body}
	switch {
	case !decoded(r, &in) || in.Title == "" || longer(in.Title, gitLabMaxLine):
		return gitLabInvalid("title")
	case longer(in.Description, gitLabMaxDescription):
		return gitLabInvalid("description")
	}
	p.Title, p.Body = in.Title, in.Description
	p.Labels = union(p.Labels, strings.FieldsFunc(in.AddLabels, func(c rune) bool { return c == ',' })...)
	if in.ReviewerIDs != nil {
		p.Reviewers = nil
	}
	for _, id := range in.ReviewerIDs {
		if id >= 1 && id <= len(forgeUsers) {
			p.Reviewers = union(p.Reviewers, forgeUsers[id-1])
		}
	}
	if in.StateEvent == "close" && p.State == pullOpen {
		p.State = pullClosed
	}
	return http.StatusOK, g.show(p)
}

func (g gitLab) note(p *pull, r *http.Request) (int, any) {
	var in struct{ Body string }
	if !decoded(r, &in) || in.Body == "" || longer(in.Body, gitLabMaxNote) {
		return gitLabInvalid("note")
	}
	p.Comments = append(p.Comments, in.Body)
	return http.StatusCreated, jsonObject{"id": len(p.Comments), "body": in.Body}
}

// status lets any state follow one that has ended, as a new job, and refuses to enqueue a job twice.
func (g gitLab) status(_ http.Header, r *http.Request) (int, any) {
	var in struct{ State, Name, Context, Description string }
	if !decoded(r, &in) || gitLabStatuses[in.State] == "" {
		return http.StatusBadRequest, jsonObject{"error": "state does not have a valid value"}
	}
	commit, name := r.PathValue("commit"), cmp.Or(in.Name, in.Context, "default")
	switch {
	case !g.hasCommit(r.Context(), commit):
		return http.StatusNotFound, says("404 Commit Not Found")
	case longer(name, gitLabMaxLine):
		return gitLabInvalid("name")
	case longer(in.Description, gitLabMaxLine):
		return gitLabInvalid("description")
	case in.State == "pending" && g.checks[commit][name].State == "pending":
		return http.StatusBadRequest, says("Cannot transition status via :enqueue from :pending")
	}
	g.setStatus(commit, name, Status{State: gitLabStatuses[in.State], Description: in.Description})
	return http.StatusCreated, jsonObject{"sha": commit, "status": in.State, "name": name, "description": in.Description}
}
