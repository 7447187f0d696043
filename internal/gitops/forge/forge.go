// Package forge keeps pull requests and commit statuses on GitHub, GitLab, and Gitea or Forgejo.
package forge

import (
	"context"

	"syncset.dev/syncset/api/v1alpha1"
)

// Forge is one repository's API. Its errors are problems that are fit for a condition. It is safe for concurrent use.
type Forge interface {
	// Find returns the open pull request from one of the repository's own branches into another, or nil.
	Find(ctx context.Context, head, base string) (*PullRequest, error)
	// Open opens one, and fails if there is one already.
	Open(ctx context.Context, head, base string, text Text) (PullRequest, error)
	// Refresh reads one again, with a request that is conditional if an earlier Refresh returned known.
	Refresh(ctx context.Context, known PullRequest) (PullRequest, error)
	// Edit replaces the title and the description.
	Edit(ctx context.Context, number int64, text Text) error
	// Assign adds labels and asks for reviews. It takes nothing away.
	Assign(ctx context.Context, number int64, labels, reviewers []string) error
	// Comment adds a comment.
	Comment(ctx context.Context, number int64, body string) error
	// Close closes one. That it is closed or merged already is no error.
	Close(ctx context.Context, number int64) error
	// SetStatus sets a commit status. That it is set already is no error.
	SetStatus(ctx context.Context, commit string, status Status) error
}

// PullRequest is a pull request, or a merge request.
type PullRequest struct {
	v1alpha1.PullRequest
	State State

	etag string
}

// State says whether a pull request has ended, and how.
type State string

// The values of State.
const (
	Open   State = "Open"
	Merged State = "Merged"
	Closed State = "Closed"
)

// Text is the words of a pull request. What exceeds a forge's limits is cut off.
type Text struct{ Title, Body string }

// Status is a commit status. A description that exceeds a forge's limit is cut off.
type Status struct {
	Context, Description string
	Result               v1alpha1.CheckResult
}
