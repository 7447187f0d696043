package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/forge"
	"syncset.dev/syncset/internal/gitops/git"
)

// Note tells a cluster's owner that a target is no longer under Review.
type Note struct {
	Target string
	// Settings are those under which it was.
	Settings    *v1alpha1.Git
	Credentials map[string][]byte
	// Removed is true if the SyncTarget is being deleted.
	Removed bool
	// Due reports whether Review is still off.
	Due func() bool
}

func (n Note) words() (subject, body string) {
	if n.Removed {
		return n.Target + ": the target was removed", "Its SyncTarget was deleted. Nothing that is merged here reaches the cluster any more."
	}
	return n.Target + ": Review was turned off", "The hub now applies its changes to the cluster without a review, including any that were proposed here."
}

// Leave puts a note on each of the target's proposals, as a commit and as a comment that closes its pull request.
// If there is no proposal, it starts a branch. It may be tried again.
func (m *Manager) Leave(ctx context.Context, n Note) (err error) {
	remote := git.Remote{URL: n.Settings.URL, Credentials: n.Credentials, AllowFile: m.options.AllowFile}
	if n.Settings.Forge == nil {
		_, err = m.commitNote(ctx, n, remote)
		return err
	}
	client, unusable := forge.New(remote, *n.Settings.Forge)
	if unusable == nil {
		if remote, err = forge.GitRemote(ctx, client, remote); err != nil {
			return err
		}
	}
	proposals, err := m.commitNote(ctx, n, remote)
	if unusable != nil {
		return cmp.Or(err, unusable)
	}
	for _, branch := range proposals {
		err = cmp.Or(err, m.commentNote(ctx, n, client, branch))
	}
	return err
}

// commitNote returns the branches that may have a pull request of the target's.
func (m *Manager) commitNote(ctx context.Context, n Note, remote git.Remote) (proposals []string, err error) {
	author, err := authorOf(n.Settings, remote)
	if err != nil {
		return nil, err
	}
	var clone git.Repository
	defer func() { err = cmp.Or(err, clone.Close()) }()
	branches, approved := template(n.Settings.ProposalBranch), n.Settings.Branch
	proposes, fallback := branches.pattern(n.Target), branches.expand(n.Target, "")
	if m.othersProposeOn(n, fallback) { // they would rebuild it
		fallback = "syncset/" + n.Target
	}
	tips, err := clone.Fetch(ctx, remote, func(branch string) bool {
		return branch == approved || branch == fallback || proposes.MatchString(branch)
	})
	if err != nil || tips[approved].IsZero() {
		return nil, err
	}
	ours := func(c git.Commit) bool {
		return c.Ours && slices.Contains(trailers(c.Message, trailerHub), m.options.HubID) && slices.Contains(trailers(c.Message, trailerTarget), n.Target)
	}
	var own []string
	for _, branch := range slices.Sorted(maps.Keys(tips)) {
		if last, err := clone.Describe(tips[branch]); err == nil && proposes.MatchString(branch) && ours(last) {
			if proposals = append(proposals, branch); !m.othersProposeOn(n, branch) {
				own = append(own, branch)
			}
		}
	}
	if len(own) == 0 && fallback != approved {
		own, proposals = []string{fallback}, append(proposals, fallback)
	}
	subject, body := n.words()
	for _, branch := range own {
		parent := cmp.Or(tips[branch], tips[approved])
		last, err := clone.Describe(parent)
		if err != nil {
			return nil, err
		}
		if !n.Due() || !tips[branch].IsZero() && strings.HasPrefix(last.Message, subject+"\n") {
			continue
		}
		message := fmt.Sprintf("%s\n\n%s\n\n%s: %s\n", subject, body, trailerTarget, n.Target)
		if tips[branch].IsZero() || ours(last) { // a note does not make somebody else's commits ours to replace
			message += fmt.Sprintf("%s: %s\n", trailerHub, m.options.HubID)
		}
		commit, err := clone.Commit(parent, nil, author, message)
		if err == nil {
			err = clone.Push(ctx, remote, branch, tips[branch], commit)
		}
		if err != nil {
			return nil, err
		}
	}
	return proposals, nil
}

func (m *Manager) commentNote(ctx context.Context, n Note, client forge.Forge, branch string) error {
	pull, err := client.Find(ctx, branch, n.Settings.Branch)
	if err != nil || pull == nil || !n.Due() {
		return err
	}
	subject, body := n.words()
	if err := client.Comment(ctx, pull.Number, forge.Defuse(subject)+". "+body); err != nil || m.othersProposeOn(n, branch) {
		return err
	}
	return client.Close(ctx, pull.Number)
}

func (m *Manager) othersProposeOn(n Note, branch string) bool {
	return slices.ContainsFunc(m.all(), func(d *directory) bool {
		return d.target != n.Target && d.url == n.Settings.URL && d.reviewed() &&
			template(d.config.Load().Target.Spec.Git.ProposalBranch).pattern(d.target).MatchString(branch)
	})
}
