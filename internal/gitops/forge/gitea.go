package forge

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"
	"k8s.io/utils/keymutex"

	"syncset.dev/syncset/api/v1alpha1"
)

const (
	giteaPageSize = 50
	labelColor    = "#ededed"
)

var giteaStates = map[v1alpha1.CheckResult]gitea.StatusState{
	v1alpha1.CheckPending: gitea.StatusPending, v1alpha1.CheckPassed: gitea.StatusSuccess, v1alpha1.CheckFailed: gitea.StatusFailure,
}

// labelling has the clients of one repository take turns, since Gitea lets two labels have the same name.
var labelling = keymutex.NewHashed(256)

// giteaAPI serves Forgejo too.
type giteaAPI struct {
	address
	http  *http.Client
	token string
}

func newGitea(at address, t *transport, token string) provider {
	return giteaAPI{at, &http.Client{Transport: t}, token}
}

// client is made for each call, since the library keeps the context in it.
func (g giteaAPI) client(ctx context.Context) *gitea.Client {
	// Without a version to ask for, nothing here can fail.
	client, _ := gitea.NewClient(strings.TrimSuffix(g.api, apiPaths[v1alpha1.ForgeGitea]),
		gitea.SetGiteaVersion(""), gitea.SetHTTPClient(g.http), gitea.SetToken(g.token), gitea.SetContext(ctx))
	return client
}

func fromGitea(pull *gitea.PullRequest) PullRequest {
	return newPull(pull.Index, pull.HTMLURL, pull.HasMerged, pull.State == gitea.StateClosed)
}

func (g giteaAPI) find(ctx context.Context, head, base string) (found *PullRequest, err error) {
	err = eachPage(func(page int) (bool, error) {
		pulls, response, err := g.client(ctx).ListRepoPullRequests(g.owner, g.name, gitea.ListPullRequestsOptions{
			State: gitea.StateOpen, ListOptions: gitea.ListOptions{Page: page, PageSize: giteaPageSize},
		})
		if err != nil {
			return false, err
		}
		for _, p := range pulls {
			if p != nil && p.Head != nil && p.Base != nil && p.Head.Ref == head && p.Base.Ref == base && p.Head.RepoID == p.Base.RepoID {
				found = new(fromGitea(p))
				return false, nil
			}
		}
		return response.NextPage != 0, nil
	})
	return found, err
}

func (g giteaAPI) open(ctx context.Context, head, base string, words Text) (PullRequest, error) {
	pull, _, err := g.client(ctx).CreatePullRequest(g.owner, g.name, gitea.CreatePullRequestOption{Head: head, Base: base, Title: words.Title, Body: words.Body})
	if err != nil {
		return PullRequest{}, err
	}
	return fromGitea(pull), nil
}

func (g giteaAPI) get(ctx context.Context, number int64) (PullRequest, error) {
	answer, response, err := g.client(ctx).GetPullRequest(g.owner, g.name, number)
	if err != nil {
		return PullRequest{}, err
	}
	pull := fromGitea(answer)
	pull.etag = response.Header.Get("ETag")
	return pull, nil
}

func (g giteaAPI) edit(ctx context.Context, number int64, words Text) error {
	_, _, err := g.client(ctx).EditPullRequest(g.owner, g.name, number, gitea.EditPullRequestOption{Title: words.Title, Body: &words.Body})
	return err
}

func (g giteaAPI) label(ctx context.Context, number int64, labels []string) error {
	ids, err := g.labelIDs(g.client(ctx), labels)
	if err == nil {
		_, _, err = g.client(ctx).AddIssueLabels(g.owner, g.name, number, gitea.IssueLabelsOption{Labels: ids})
	}
	return err
}

// labelIDs creates the labels that neither the repository nor its organization has, as GitHub and GitLab do.
func (g giteaAPI) labelIDs(client *gitea.Client, names []string) (ids []int64, err error) {
	labelling.LockKey(g.api + g.path())
	defer func() { _ = labelling.UnlockKey(g.api + g.path()) }() // never fails

	missing := slices.Clone(names)
	search := func(list func(gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error)) error {
		return eachPage(func(page int) (bool, error) {
			labels, _, err := list(gitea.ListOptions{Page: page, PageSize: giteaPageSize})
			for _, label := range labels {
				if label != nil && slices.Contains(missing, label.Name) {
					ids = append(ids, label.ID)
					missing = slices.DeleteFunc(missing, func(name string) bool { return name == label.Name })
				}
			}
			return len(labels) > 0 && len(missing) > 0, err // these lists have no link to a next page
		})
	}
	err = search(func(page gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return client.ListRepoLabels(g.owner, g.name, gitea.ListLabelsOptions{ListOptions: page})
	})
	if err != nil || len(missing) == 0 {
		return ids, err
	}
	err = search(func(page gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return client.ListOrgLabels(g.owner, gitea.ListOrgLabelsOptions{ListOptions: page})
	})
	// The owner may be a user, and the token need not have the right to read organizations.
	if err != nil && (Down(err) || !answered(err, http.StatusNotFound, http.StatusForbidden)) {
		return nil, err
	}
	for _, name := range missing {
		label, _, err := client.CreateLabel(g.owner, g.name, gitea.CreateLabelOption{Name: name, Color: labelColor})
		if err != nil {
			return nil, err
		}
		ids = append(ids, label.ID)
	}
	return ids, nil
}

func (g giteaAPI) ask(ctx context.Context, number int64, reviewer string) error {
	users, teams, err := usersAndTeams(g.address, reviewer)
	if err == nil {
		_, err = g.client(ctx).CreateReviewRequests(g.owner, g.name, number, gitea.PullReviewRequestOptions{Reviewers: users, TeamReviewers: teams})
	}
	return err
}

func (g giteaAPI) comment(ctx context.Context, number int64, body string) error {
	_, _, err := g.client(ctx).CreateIssueComment(g.owner, g.name, number, gitea.CreateIssueCommentOption{Body: body})
	return err
}

func (g giteaAPI) close(ctx context.Context, number int64) error {
	_, _, err := g.client(ctx).EditPullRequest(g.owner, g.name, number, gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	return err
}

func (g giteaAPI) setStatus(ctx context.Context, commit string, status Status) error {
	_, _, err := g.client(ctx).CreateStatus(g.owner, g.name, commit, gitea.CreateStatusOption{
		State: giteaStates[status.Result], Context: status.Context, Description: status.Description,
	})
	return err
}
