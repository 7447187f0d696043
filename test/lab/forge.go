package lab

import (
	"context"
	"net/http"

	"syncset.dev/syncset/api/v1alpha1"
)

// The people of every forge.
const (
	forgeOwner    = "platform"
	forgeTeam     = "operators"
	forgeReviewer = "rita"
	forgeSecond   = "sam"
)

// Forge is one repository on a forge, as its reviewer sees it. It is a real Gitea's, or a stand-in's.
type Forge struct {
	// Spec has the provider and the API's URL.
	Spec v1alpha1.Forge
	// HTTPS and SSH have the API's token and ca.crt in their Secrets.
	HTTPS, SSH GitAccess
	// App is a GitHub App's access over HTTPS. Only the stand-in for GitHub has it.
	App GitAccess
	// Repository is its path, as owner/name.
	Repository string
	// Reviewer and SecondReviewer are users who can be asked for a review.
	Reviewer, SecondReviewer string
	// Team can be asked too, as org/team. GitLab has none.
	Team string
	// SigningKey is the line of authorized_keys whose key signs merges. Only Gitea has it.
	SigningKey string

	host forgeHost
	bare string
}

// forgeHost is what differs between Gitea and the stand-ins.
type forgeHost interface {
	pullRequests(ctx context.Context) ([]PullRequest, error)
	merge(ctx context.Context, number int64) error
	closePullRequest(ctx context.Context, number int64) error
	proposeFromFork(ctx context.Context, head, base string) error
	statuses(ctx context.Context, commit string) (map[string]Status, error)
	newReviewer(ctx context.Context) (Reviewer, error)
	close()
}

// PullRequest is a pull request, or a merge request.
type PullRequest struct {
	Number                       int64
	URL, Head, Base, Title, Body string
	// State is Open, Merged or Closed.
	State string
	// Reviewers has users, and teams as org/team.
	Labels, Reviewers, Comments []string
}

const (
	pullOpen   = "Open"
	pullMerged = "Merged"
	pullClosed = "Closed"
)

// Status is a commit status.
type Status struct {
	// State is pending, success or failure.
	State       string
	Description string
}

// ForgeRequest is a request to a stand-in's API.
type ForgeRequest struct {
	Method, Path string
	// Conditional says that it had If-None-Match.
	Conditional bool
}

// PullRequests returns those of all states, the oldest first.
func (f *Forge) PullRequests(ctx context.Context) ([]PullRequest, error) {
	return f.host.pullRequests(ctx)
}

// Merge merges a pull request with a merge commit, and keeps its branch.
func (f *Forge) Merge(ctx context.Context, number int64) error { return f.host.merge(ctx, number) }

// ClosePullRequest closes one without a merge, and keeps its branch.
func (f *Forge) ClosePullRequest(ctx context.Context, number int64) error {
	return f.host.closePullRequest(ctx, number)
}

// ProposeFromFork makes a new fork, and opens a pull request from its copy of the branch head.
func (f *Forge) ProposeFromFork(ctx context.Context, head, base string) error {
	return f.host.proposeFromFork(ctx, head, base)
}

// Statuses returns a commit's latest status for each context.
func (f *Forge) Statuses(ctx context.Context, commit string) (map[string]Status, error) {
	return f.host.statuses(ctx, commit)
}

// NewReviewer makes a clone whose pushes the forge notices.
func (f *Forge) NewReviewer(ctx context.Context) (Reviewer, error) { return f.host.newReviewer(ctx) }

// Git runs git in the bare repository, for reading, and returns its output without the last newline.
func (f *Forge) Git(ctx context.Context, args ...string) (string, error) {
	// Git discovers no repository that belongs to another user.
	return runGit(ctx, f.bare, append([]string{"--git-dir=."}, args...)...)
}

// Close ends a stand-in's servers, but not its [GitRemote]. On Gitea it deletes the repository.
func (f *Forge) Close() { f.host.close() }

// AddWebhook has Gitea post pushes and changes of pull requests to a loopback URL.
func (f *Forge) AddWebhook(ctx context.Context, url, secret string) error {
	return f.host.(*giteaRepository).addWebhook(ctx, url, secret)
}

// Requests returns what a stand-in's API has been sent. A reviewer goes around it.
func (f *Forge) Requests() (requests []ForgeRequest) {
	f.onStandIn(func(s *standIn) { requests = append(requests, s.requests...) })
	return requests
}

// Fail has a stand-in's API give this answer to every request until Recover. Git still works.
func (f *Forge) Fail(status int, header http.Header) {
	f.onStandIn(func(s *standIn) { s.failure, s.failureHeader = status, header.Clone() })
}

// Recover undoes Fail.
func (f *Forge) Recover() { f.Fail(0, nil) }

// LoseNextAnswer has a stand-in do the next write to the repository, and then break the connection.
func (f *Forge) LoseNextAnswer() { f.onStandIn(func(s *standIn) { s.loseAnswer = true }) }

// RevokeAppTokens ends the tokens that the stand-in for GitHub has given to its App.
func (f *Forge) RevokeAppTokens() { f.onStandIn(func(s *standIn) { s.appTokens = nil }) }

func (f *Forge) onStandIn(do func(*standIn)) {
	s := f.host.(*standIn)
	s.mu.Lock()
	defer s.mu.Unlock()
	do(s)
}
