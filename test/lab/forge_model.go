package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// forgeUsers can be asked for a review. A user's id is its index plus one.
var forgeUsers = []string{forgeReviewer, forgeSecond}

// The ids of the repository, and of every fork.
const (
	repositoryID = 1
	forkID       = 2
)

var (
	errNoBranch  = errors.New("no such branch")
	errDuplicate = errors.New("there is one already")
)

// pull is a stand-in's pull request.
type pull struct {
	PullRequest
	// source is the id of the repository that has the head branch.
	source int
	// headTip and baseTip are where the branches were last seen.
	headTip, baseTip string
}

func (s *standIn) branches(ctx context.Context) (map[string]string, error) {
	out, err := s.remote.Git(ctx, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		name, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = tip
	}
	return tips, err
}

func (s *standIn) reaches(ctx context.Context, tip, commit string) bool {
	_, err := s.remote.Git(ctx, "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

func (s *standIn) hasCommit(ctx context.Context, commit string) bool {
	found, err := s.remote.Git(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{commit}")
	return err == nil && found == commit
}

// notice ends the pull requests whose branches have been merged by a push, or deleted.
func (s *standIn) notice(ctx context.Context) error {
	follows := func(p *pull) bool { return p.State == pullOpen && p.source == repositoryID }
	if !slices.ContainsFunc(s.pulls, follows) {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // a git that was killed would read as a no
	tips, err := s.branches(ctx)
	if err != nil {
		return err
	}
	for _, p := range s.pulls {
		head, base := tips[p.Head], tips[p.Base]
		if !follows(p) || head == p.headTip && base == p.baseTip {
			continue
		}
		if head != "" {
			p.headTip = head
		}
		switch {
		case s.reaches(ctx, base, p.headTip) && !s.reaches(ctx, p.baseTip, p.headTip):
			p.State = pullMerged
		case head == "" || base == "":
			p.State = pullClosed
		}
		p.baseTip = base
	}
	return nil
}

// open returns the other pull request with errDuplicate.
func (s *standIn) open(ctx context.Context, source int, head, base, title, body string) (*pull, error) {
	tips, err := s.branches(ctx)
	if err != nil {
		return nil, err
	}
	if tips[head] == "" || tips[base] == "" {
		return nil, errNoBranch
	}
	for _, p := range s.pulls {
		if p.State == pullOpen && source == repositoryID && p.source == source && p.Head == head && p.Base == base {
			return p, errDuplicate
		}
	}
	number := int64(len(s.pulls) + 1)
	p := &pull{source: source, headTip: tips[head], baseTip: tips[base], PullRequest: PullRequest{
		Number: number, URL: fmt.Sprintf("%s/%s/%s/%d", s.https.URL, standInRepository, s.pullsPath, number),
		Head: head, Base: base, Title: title, Body: body, State: pullOpen,
	}}
	s.pulls = append(s.pulls, p)
	return p, nil
}

func (s *standIn) setStatus(commit, name string, status Status) {
	if s.checks[commit] == nil {
		s.checks[commit] = map[string]Status{}
	}
	s.checks[commit][name] = status
}

func union(list []string, more ...string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// current runs do with the model locked, and up to date with the branches.
func (s *standIn) current(ctx context.Context, do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.notice(ctx); err != nil {
		return err
	}
	return do()
}

func (s *standIn) pullRequests(ctx context.Context) (all []PullRequest, err error) {
	err = s.current(ctx, func() error {
		for _, p := range s.pulls {
			one := p.PullRequest
			one.Labels, one.Reviewers, one.Comments = slices.Clone(p.Labels), slices.Clone(p.Reviewers), slices.Clone(p.Comments)
			all = append(all, one)
		}
		return nil
	})
	return all, err
}

func (s *standIn) end(ctx context.Context, number int64, state string, do func(*pull) error) error {
	return s.current(ctx, func() error {
		if number < 1 || number > int64(len(s.pulls)) || s.pulls[number-1].State != pullOpen {
			return fmt.Errorf("pull request %d is not open", number)
		}
		err := do(s.pulls[number-1])
		if err == nil {
			s.pulls[number-1].State = state
		}
		return err
	})
}

func (s *standIn) merge(ctx context.Context, number int64) error {
	return s.end(ctx, number, pullMerged, func(p *pull) error {
		clone, err := s.remote.NewReviewer(ctx)
		if err != nil {
			return err
		}
		return clone.Merge(ctx, p.Head, p.Base)
	})
}

func (s *standIn) closePullRequest(ctx context.Context, number int64) error {
	return s.end(ctx, number, pullClosed, func(*pull) error { return nil })
}

func (s *standIn) proposeFromFork(ctx context.Context, head, base string) error {
	return s.current(ctx, func() error {
		_, err := s.open(ctx, forkID, head, base, "From a fork", "")
		return err
	})
}

func (s *standIn) statuses(_ context.Context, commit string) (map[string]Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	statuses := map[string]Status{}
	maps.Copy(statuses, s.checks[commit])
	return statuses, nil
}

func (s *standIn) newReviewer(ctx context.Context) (Reviewer, error) {
	return s.remote.NewReviewer(ctx)
}
