package forge

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-github/v88/github"

	"syncset.dev/syncset/api/v1alpha1"
)

var gitHubStates = map[v1alpha1.CheckResult]string{
	v1alpha1.CheckPending: "pending", v1alpha1.CheckPassed: "success", v1alpha1.CheckFailed: "failure",
}

type gitHub struct {
	address
	client *github.Client
}

func newGitHub(at address, t *transport, app *app, token string) (provider, error) {
	options := []github.ClientOptionsFunc{github.WithURLs(new(at.api+"/"), nil), github.WithDisableRateLimitCheck()}
	if app != nil {
		options = append(options, github.WithTransport(app))
	} else {
		options = append(options, github.WithTransport(t), github.WithAuthToken(token))
	}
	client, err := github.NewClient(options...)
	return gitHub{at, client}, err
}

func fromGitHub(pull *github.PullRequest) PullRequest {
	return newPull(int64(pull.GetNumber()), pull.GetHTMLURL(), pull.GetMerged(), pull.GetState() == "closed")
}

func (g gitHub) find(ctx context.Context, head, base string) (found *PullRequest, err error) {
	err = eachPage(func(page int) (bool, error) {
		pulls, response, err := g.client.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{
			State: "open", Head: g.owner + ":" + head, Base: base, ListOptions: github.ListOptions{Page: page, PerPage: 50},
		})
		if err != nil {
			return false, err
		}
		for _, pull := range pulls {
			from, into := pull.GetHead(), pull.GetBase()
			if from.GetRef() == head && into.GetRef() == base && from.GetRepo().GetID() == into.GetRepo().GetID() {
				found = new(fromGitHub(pull))
				return false, nil
			}
		}
		return response.NextPage != 0, nil
	})
	return found, err
}

func (g gitHub) open(ctx context.Context, head, base string, words Text) (PullRequest, error) {
	pull, _, err := g.client.PullRequests.Create(ctx, g.owner, g.name, &github.NewPullRequest{Head: &head, Base: &base, Title: &words.Title, Body: &words.Body})
	return fromGitHub(pull), err
}

func (g gitHub) get(ctx context.Context, number int64) (PullRequest, error) {
	answer, response, err := g.client.PullRequests.Get(ctx, g.owner, g.name, int(number))
	if err != nil {
		return PullRequest{}, err
	}
	pull := fromGitHub(answer)
	pull.etag = response.Header.Get("ETag")
	return pull, nil
}

func (g gitHub) edit(ctx context.Context, number int64, words Text) error {
	_, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{Title: &words.Title, Body: &words.Body})
	return err
}

func (g gitHub) label(ctx context.Context, number int64, labels []string) error {
	_, _, err := g.client.Issues.AddLabelsToIssue(ctx, g.owner, g.name, int(number), labels)
	return err
}

func (g gitHub) ask(ctx context.Context, number int64, reviewer string) error {
	users, teams, err := usersAndTeams(g.address, reviewer)
	if err != nil {
		return err
	}
	pull, _, err := g.client.PullRequests.RequestReviewers(ctx, g.owner, g.name, int(number), github.ReviewersRequest{Reviewers: users, TeamReviewers: teams})
	// A team may be replaced by its members at once, and a bot is listed under another name.
	if err != nil || len(teams) > 0 || strings.HasSuffix(reviewer, "[bot]") {
		return err
	}
	if !slices.ContainsFunc(pull.RequestedReviewers, func(user *github.User) bool { return strings.EqualFold(user.GetLogin(), reviewer) }) {
		return cannotAsk(reviewer, "GitHub ignores the name")
	}
	return nil
}

func (g gitHub) comment(ctx context.Context, number int64, body string) error {
	_, _, err := g.client.Issues.CreateComment(ctx, g.owner, g.name, int(number), &github.IssueComment{Body: &body})
	return err
}

func (g gitHub) close(ctx context.Context, number int64) error {
	_, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{State: new("closed")})
	return err
}

func (g gitHub) setStatus(ctx context.Context, commit string, status Status) error {
	// GitHub refuses a description with characters of four bytes.
	description := strings.Map(func(c rune) rune {
		if c > 0xffff {
			return '\ufffd'
		}
		return c
	}, status.Description)
	_, _, err := g.client.Repositories.CreateStatus(ctx, g.owner, g.name, commit, github.RepoStatus{
		State: new(gitHubStates[status.Result]), Context: &status.Context, Description: &description,
	})
	return err
}
