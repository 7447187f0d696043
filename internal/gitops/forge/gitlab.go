package forge

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"syncset.dev/syncset/api/v1alpha1"
)

var gitLabStates = map[v1alpha1.CheckResult]gitlab.BuildStateValue{
	v1alpha1.CheckPending: gitlab.Pending, v1alpha1.CheckPassed: gitlab.Success, v1alpha1.CheckFailed: gitlab.Failed,
}

type gitLab struct {
	project string
	client  *gitlab.Client
}

// unlimited keeps the library from making a worker wait.
type unlimited struct{}

func (unlimited) Wait(context.Context) error { return nil }

func newGitLab(at address, t *transport, token string) (provider, error) {
	client, err := gitlab.NewClient(token, gitlab.WithBaseURL(at.api), gitlab.WithHTTPClient(&http.Client{Transport: t}),
		gitlab.WithoutRetries(), gitlab.WithCustomRetryMax(0), gitlab.WithCustomLimiter(unlimited{}))
	return gitLab{at.path(), client}, err
}

// fromGitLab takes a merge request for open while it is locked, since the merge may still fail.
func fromGitLab(request *gitlab.BasicMergeRequest) PullRequest {
	return newPull(request.IID, request.WebURL, request.State == "merged", request.State == "closed")
}

func (g gitLab) find(ctx context.Context, head, base string) (found *PullRequest, err error) {
	err = eachPage(func(page int) (bool, error) {
		requests, response, err := g.client.MergeRequests.ListProjectMergeRequests(g.project, &gitlab.ListProjectMergeRequestsOptions{
			State: new("opened"), SourceBranch: &head, TargetBranch: &base, ListOptions: gitlab.ListOptions{Page: int64(page), PerPage: 10},
		}, gitlab.WithContext(ctx))
		if err != nil {
			return false, err
		}
		for _, r := range requests {
			if r != nil && r.SourceBranch == head && r.TargetBranch == base && r.SourceProjectID == r.TargetProjectID {
				found = new(fromGitLab(r))
				return false, nil
			}
		}
		return response.NextPage != 0, nil
	})
	return found, err
}

func (g gitLab) open(ctx context.Context, head, base string, words Text) (PullRequest, error) {
	request, _, err := g.client.MergeRequests.CreateMergeRequest(g.project, &gitlab.CreateMergeRequestOptions{
		SourceBranch: &head, TargetBranch: &base, Title: &words.Title, Description: &words.Body,
	}, gitlab.WithContext(ctx))
	if err != nil || request == nil {
		return PullRequest{}, err
	}
	return fromGitLab(&request.BasicMergeRequest), nil
}

func (g gitLab) get(ctx context.Context, number int64) (PullRequest, error) {
	request, response, err := g.client.MergeRequests.GetMergeRequest(g.project, number, nil, gitlab.WithContext(ctx))
	if err != nil || request == nil {
		return PullRequest{}, err
	}
	pull := fromGitLab(&request.BasicMergeRequest)
	pull.etag = response.Header.Get("ETag")
	return pull, nil
}

func (g gitLab) update(ctx context.Context, number int64, options gitlab.UpdateMergeRequestOptions) error {
	_, _, err := g.client.MergeRequests.UpdateMergeRequest(g.project, number, &options, gitlab.WithContext(ctx))
	return err
}

func (g gitLab) edit(ctx context.Context, number int64, words Text) error {
	return g.update(ctx, number, gitlab.UpdateMergeRequestOptions{Title: &words.Title, Description: &words.Body})
}

func (g gitLab) label(ctx context.Context, number int64, labels []string) error {
	return g.update(ctx, number, gitlab.UpdateMergeRequestOptions{AddLabels: new(gitlab.LabelOptions(labels))})
}

func (g gitLab) ask(ctx context.Context, number int64, reviewer string) error {
	users, _, err := g.client.Users.ListUsers(&gitlab.ListUsersOptions{Username: &reviewer}, gitlab.WithContext(ctx))
	if err != nil {
		return err
	}
	if len(users) == 0 || users[0] == nil || !strings.EqualFold(users[0].Username, reviewer) {
		return cannotAsk(reviewer, "GitLab has no such user")
	}
	id := users[0].ID
	request, _, err := g.client.MergeRequests.GetMergeRequest(g.project, number, nil, gitlab.WithContext(ctx))
	if err != nil || slices.Contains(reviewerIDs(request), id) {
		return err
	}
	// The list replaces the one that is there.
	options := &gitlab.UpdateMergeRequestOptions{ReviewerIDs: new(append(reviewerIDs(request), id))}
	request, _, err = g.client.MergeRequests.UpdateMergeRequest(g.project, number, options, gitlab.WithContext(ctx))
	if err != nil || slices.Contains(reviewerIDs(request), id) {
		return err
	}
	return cannotAsk(reviewer, "GitLab ignores a user without access, and in its Free tier all but one")
}

func reviewerIDs(request *gitlab.MergeRequest) (ids []int64) {
	if request == nil {
		return nil
	}
	for _, user := range request.Reviewers {
		if user != nil {
			ids = append(ids, user.ID)
		}
	}
	return ids
}

func (g gitLab) comment(ctx context.Context, number int64, body string) error {
	_, _, err := g.client.Notes.CreateMergeRequestNote(g.project, number, &gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	return err
}

func (g gitLab) close(ctx context.Context, number int64) error {
	return g.update(ctx, number, gitlab.UpdateMergeRequestOptions{StateEvent: new("close")})
}

func (g gitLab) setStatus(ctx context.Context, commit string, status Status) error {
	_, _, err := g.client.Commits.SetCommitStatus(g.project, commit, &gitlab.SetCommitStatusOptions{
		State: gitLabStates[status.Result], Name: &status.Context, Description: &status.Description,
	}, gitlab.WithContext(ctx))
	if r, ok := errors.AsType[*refusal](err); ok && status.Result == v1alpha1.CheckPending && strings.Contains(r.words, "Cannot transition status") {
		return nil // it is pending already
	}
	return err
}
