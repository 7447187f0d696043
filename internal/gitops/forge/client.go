package forge

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/gitops/git"
)

// The limits are in bytes, and so within those that the forges count in characters.
const (
	maxTitle   = 255
	maxContext = 255
	maxURL     = 2048
)

// maxPages ends a listing of a server whose pages never end.
const maxPages = 500

// provider is one forge's API, through its own library.
type provider interface {
	find(ctx context.Context, head, base string) (*PullRequest, error)
	open(ctx context.Context, head, base string, words Text) (PullRequest, error)
	get(ctx context.Context, number int64) (PullRequest, error)
	edit(ctx context.Context, number int64, words Text) error
	label(ctx context.Context, number int64, labels []string) error
	ask(ctx context.Context, number int64, reviewer string) error
	comment(ctx context.Context, number int64, body string) error
	close(ctx context.Context, number int64) error
	setStatus(ctx context.Context, commit string, status Status) error
}

// client does what is the same for all providers.
type client struct {
	provider  provider
	transport *transport
	app       *app // or nil

	maxBody, maxDescription int
}

// New returns the API of a remote's repository. It sends nothing. Of spec, only Provider and APIURL count.
func New(remote git.Remote, spec v1alpha1.Forge) (Forge, error) {
	at, err := locate(remote.URL, spec)
	if err != nil {
		return nil, err
	}
	c := &client{maxBody: 65535, maxDescription: 255}
	if c.transport, err = newTransport(remote, at); err != nil {
		return nil, err
	}
	token := remote.APIToken()
	if spec.Provider == v1alpha1.ForgeGitHub {
		if c.app, err = newApp(remote, at, c.transport); err != nil {
			return nil, err
		}
	}
	switch {
	case c.app != nil:
	case token == "":
		return nil, problem.New(git.ReasonInvalidSettings, "there is no token for the API of %s", spec.Provider).WithHint("put one in the key token of the Secret of secretRef")
	case strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
		return nil, problem.New(git.ReasonInvalidSettings, "the API token holds a space or an unprintable character").WithHint("give the token alone, in the key token of the Secret")
	}

	switch spec.Provider {
	case v1alpha1.ForgeGitHub:
		c.maxDescription = 140
		c.provider, err = newGitHub(at, c.transport, c.app, token)
	case v1alpha1.ForgeGitLab:
		c.maxBody = 1_000_000
		c.provider, err = newGitLab(at, c.transport, token)
	case v1alpha1.ForgeGitea:
		c.provider = newGitea(at, c.transport, token)
	}
	if err != nil {
		return nil, problem.Of(git.ReasonInvalidSettings, err)
	}
	return c, nil
}

func (c *client) Find(ctx context.Context, head, base string) (*PullRequest, error) {
	found, err := c.provider.find(ctx, head, base)
	if found == nil || err != nil {
		return nil, c.explain(ctx, err)
	}
	pull, err := c.checked(ctx, *found, nil)
	if err != nil {
		return nil, err
	}
	return &pull, nil
}

func (c *client) Open(ctx context.Context, head, base string, words Text) (PullRequest, error) {
	pull, err := c.provider.open(ctx, head, base, c.clip(words))
	return c.checked(ctx, pull, err)
}

func (c *client) Refresh(ctx context.Context, known PullRequest) (PullRequest, error) {
	pull, err := c.provider.get(ifNoneMatch(ctx, known.etag), known.Number)
	if errors.Is(err, errNotModified) {
		return known, nil
	}
	return c.checked(ctx, pull, err)
}

func (c *client) Edit(ctx context.Context, number int64, words Text) error {
	return c.explain(ctx, c.provider.edit(ctx, number, c.clip(words)))
}

// Assign asks one reviewer at a time, so that a wrong name is known and keeps nobody else from being asked.
func (c *client) Assign(ctx context.Context, number int64, labels, reviewers []string) error {
	var first error
	if len(labels) > 0 {
		if first = c.explain(ctx, c.provider.label(ctx, number, labels)); first != nil && !is(first, ReasonRefused) {
			return first
		}
	}
	for _, reviewer := range reviewers {
		err := c.provider.ask(ctx, number, reviewer)
		if refusal, ok := errors.AsType[*refusal](err); ok && is(err, ReasonRefused, git.ReasonRepositoryNotFound) {
			err = cannotAsk(reviewer, refusal.words)
		}
		if err != nil && !is(err, ReasonRefused) {
			return c.explain(ctx, err)
		}
		if first == nil {
			first = c.explain(ctx, err)
		}
	}
	return first
}

func (c *client) Comment(ctx context.Context, number int64, body string) error {
	return c.explain(ctx, c.provider.comment(ctx, number, text.Clip(body, c.maxBody)))
}

func (c *client) Close(ctx context.Context, number int64) error {
	err := c.provider.close(ctx, number)
	if is(err, ReasonRefused) {
		if pull, err := c.provider.get(ctx, number); err == nil && pull.State != Open {
			return nil
		}
	}
	return c.explain(ctx, err)
}

func (c *client) SetStatus(ctx context.Context, commit string, status Status) error {
	status.Context, status.Description = text.Clip(status.Context, maxContext), text.Clip(status.Description, c.maxDescription)
	return c.explain(ctx, c.provider.setStatus(ctx, commit, status))
}

func (c *client) clip(words Text) Text {
	return Text{Title: text.Clip(words.Title, maxTitle), Body: text.Clip(words.Body, c.maxBody)}
}

// checked passes on only what is fit for a status and for a link on a page.
func (c *client) checked(ctx context.Context, pull PullRequest, err error) (PullRequest, error) {
	if err == nil && pull.Number <= 0 {
		err = c.transport.notAnAPI()
	}
	if err != nil {
		return PullRequest{}, c.explain(ctx, err)
	}
	page, err := url.Parse(pull.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" || page.Host == "" || page.User != nil || len(pull.URL) > maxURL {
		pull.URL = ""
	} else {
		pull.URL = page.String()
	}
	return pull, nil
}

// explain drops what the libraries wrap around a problem.
func (c *client) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if p, ok := errors.AsType[problem.Problem](err); ok {
		return p
	}
	return c.transport.api.Explain(ctx, err)
}

func newPull(number int64, page string, merged, closed bool) PullRequest {
	pull := PullRequest{PullRequest: v1alpha1.PullRequest{Number: number, URL: page}, State: Open}
	if merged {
		pull.State = Merged
	} else if closed {
		pull.State = Closed
	}
	return pull
}

// eachPage reads pages, from the first, for as long as there are more.
func eachPage(read func(page int) (more bool, err error)) error {
	for page := 1; page <= maxPages; page++ {
		if more, err := read(page); !more || err != nil {
			return err
		}
	}
	return problem.New(git.ReasonRemoteFailed, "the forge's list has more than %d pages", maxPages).WithHint("check that forge.apiURL leads to its API")
}

// usersAndTeams sorts a reviewer into one of the lists that GitHub and Gitea take. Both know a team by its name alone.
func usersAndTeams(at address, reviewer string) (users, teams []string, err error) {
	organization, team, ok := strings.Cut(reviewer, "/")
	if !ok {
		return []string{reviewer}, nil, nil
	}
	if !strings.EqualFold(organization, at.owner) {
		return nil, nil, cannotAsk(reviewer, "the repository belongs to "+at.owner)
	}
	return nil, []string{team}, nil
}
