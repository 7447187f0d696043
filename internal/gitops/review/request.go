package review

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/forge"
	"syncset.dev/syncset/internal/gitops/git"
)

const (
	checkContext = "syncset/check"
	// A forge closes a deleted branch's pull requests a moment later. One that we had opened by then would pass for declined.
	afterDeletion = 5 * time.Second

	nothingLeft = "Nothing is left to propose on this branch."
	howToReopen = "Declined. These changes are not proposed again until their sources change, or `syncset review reopen` asks for that."
)

// request is the pull request of one proposal branch, and what the forge has been told of it.
type request struct {
	// pull has no number until there is one.
	pull forge.PullRequest
	// commit was the branch's when the pull request was last seen open, which was at polled.
	commit string
	polled time.Time

	text              forge.Text
	labels, reviewers []string
	// checked is the commit that was given status.
	checked string
	status  forge.Status
}

// farewell is a pull request whose branch has gone, or that was declined.
type farewell struct {
	*request
	proposer *directory
	branch   string
	comment  string
}

// retire ends the pull request of a branch that has been deleted.
func (d *directory) retire(branch, comment string) {
	if d.forgeSpec == nil {
		return
	}
	if p := d.proposal(branch); d.requests[branch] != nil || p != nil && p.PullRequest != nil {
		d.farewells = append(d.farewells, &farewell{d.requestOf(branch, []*directory{d}), d, branch, comment})
		for _, other := range d.manager.all() {
			if p := other.proposalIn(d.repository, branch); p != nil {
				p.PullRequest = nil
			}
		}
	}
	delete(d.requests, branch)
	d.deleted[branch] = time.Now()
}

func (d *directory) proposalIn(r *repository, branch string) *v1alpha1.Proposal {
	if d.repository != r {
		return nil
	}
	return d.proposal(branch)
}

func (r *repository) farewellErrands() (wanted []*errand) {
	r.farewells = slices.DeleteFunc(r.farewells, func(f *farewell) bool { return f.pull.Number == 0 || f.proposer.forgeSpec == nil })
	for _, f := range r.farewells {
		pull, comment := f.pull, f.comment
		wanted = append(wanted, &errand{
			key: fmt.Sprint("farewell ", pull.Number), directories: []*directory{f.proposer},
			run: func(ctx context.Context, client forge.Forge) error {
				pull, err := client.Refresh(ctx, pull)
				if err == nil && pull.State == forge.Open {
					err = client.Close(ctx, pull.Number)
				}
				if err != nil || pull.State == forge.Merged {
					return err
				}
				return client.Comment(ctx, pull.Number, comment)
			},
			done: func(err error) {
				if !forge.Down(err) {
					r.farewells = slices.DeleteFunc(r.farewells, func(other *farewell) bool { return other == f })
				}
			},
		})
	}
	return wanted
}

// requestOf starts from what the Inventories have recorded.
func (r *repository) requestOf(branch string, directories []*directory) *request {
	if r.requests[branch] == nil {
		q := &request{}
		for _, d := range directories {
			if p := d.proposal(branch); p != nil && p.PullRequest != nil {
				if q.pull.PullRequest = *p.PullRequest; d.forgeAnswers { // or a restart would ask those who have approved
					q.labels, q.reviewers = assignees(directories)
				}
			}
		}
		r.requests[branch] = q
	}
	return r.requests[branch]
}

// requestErrands keeps one pull request, and one commit status, for each proposal branch.
func (r *repository) requestErrands(directories []*directory) (wanted []*errand) {
	proposers := map[string][]*directory{}
	for _, d := range directories {
		for _, p := range d.status.Proposals {
			if d.forgeSpec != nil {
				proposers[p.Branch] = append(proposers[p.Branch], d)
			}
		}
	}
	maps.DeleteFunc(r.requests, func(branch string, _ *request) bool { return proposers[branch] == nil })
	maps.DeleteFunc(r.deleted, func(_ string, at time.Time) bool { return time.Since(at) > afterDeletion })
	poked := r.poked.Swap(false)
	for _, branch := range slices.Sorted(maps.Keys(proposers)) {
		q := r.requestOf(branch, proposers[branch])
		if poked {
			q.polled = time.Time{}
		}
		wanted = append(wanted, r.keepOpen(branch, q, proposers[branch]), r.postCheck(branch, q, proposers[branch]), assign(branch, q, proposers[branch]))
	}
	return slices.DeleteFunc(wanted, func(e *errand) bool { return e == nil })
}

func (r *repository) postCheck(branch string, q *request, directories []*directory) *errand {
	current := r.proposals[branch]
	if current == nil {
		return nil
	}
	check, commit := joinChecks(branch, directories), current.commit.String()
	status := forge.Status{Context: checkContext, Result: check.Result, Description: forge.Defuse(check.Message)}
	if q.checked == commit && q.status == status {
		return nil
	}
	return &errand{
		key: "check " + branch, directories: directories,
		run: func(ctx context.Context, f forge.Forge) error { return f.SetStatus(ctx, commit, status) },
		done: func(err error) {
			if err == nil {
				q.checked, q.status = commit, status
			}
		},
	}
}

// keepOpen returns nil if the pull request is as it should be, and has been looked at within the interval.
func (r *repository) keepOpen(branch string, q *request, directories []*directory) *errand {
	want, offered := *q, map[*directory]fingerprints{}
	want.polled = time.Now()
	current := r.proposals[branch]
	if current != nil {
		want.commit, want.text = current.commit.String(), description(current.message, joinChecks(branch, directories))
		for _, d := range directories {
			offered[d] = d.offered[branch]
		}
	}
	_, justDeleted := r.deleted[branch]
	closing := slices.ContainsFunc(r.farewells, func(f *farewell) bool { return f.branch == branch })
	if q.pull.Number == 0 && (current == nil || justDeleted || closing) ||
		q.pull.Number != 0 && want.commit == q.commit && want.text == q.text && time.Since(q.polled) < directories[0].interval() {
		return nil
	}
	next, base := *q, directories[0].branch
	return &errand{
		key: "pull request " + branch, directories: directories,
		run: func(ctx context.Context, f forge.Forge) error { return next.become(ctx, f, want, branch, base) },
		done: func(error) {
			seen := next.polled.Equal(want.polled)
			if *q = next; r.requests[branch] != q {
				return // it has been retired meanwhile
			}
			if seen && q.pull.State != forge.Open {
				r.ended(branch, q, directories)
				return
			}
			for _, d := range directories {
				if p := d.proposal(branch); p != nil {
					if p.PullRequest = nil; q.pull.Number != 0 {
						p.PullRequest = new(q.pull.PullRequest)
					}
					if shown, ok := offered[d]; ok && seen {
						d.shown[branch] = shown
					}
				}
			}
		},
	}
}

func assignees(directories []*directory) (labels, reviewers []string) {
	for _, d := range directories {
		labels, reviewers = append(labels, d.forgeSpec.Labels...), append(reviewers, d.forgeSpec.Reviewers...)
	}
	slices.Sort(labels)
	slices.Sort(reviewers)
	return slices.Compact(labels), slices.Compact(reviewers)
}

// assign is an errand of its own, so that a misspelt reviewer delays nothing else.
func assign(branch string, q *request, directories []*directory) *errand {
	number := q.pull.Number
	labels, reviewers := assignees(directories)
	if number == 0 || slices.Equal(labels, q.labels) && slices.Equal(reviewers, q.reviewers) {
		return nil
	}
	return &errand{
		key: "reviewers " + branch, directories: directories,
		run: func(ctx context.Context, f forge.Forge) error { return f.Assign(ctx, number, labels, reviewers) },
		done: func(err error) {
			if err == nil && q.pull.Number == number {
				q.labels, q.reviewers = labels, reviewers
			}
		},
	}
}

// become takes the pull request as far towards want as it can, and notes each step.
func (q *request) become(ctx context.Context, f forge.Forge, want request, head, base string) error {
	if err := q.look(ctx, f, want.text, head, base); err != nil {
		return err
	}
	if q.commit, q.polled = want.commit, want.polled; q.pull.State != forge.Open {
		return nil
	}
	if q.text != want.text {
		if err := f.Edit(ctx, q.pull.Number, want.text); err != nil {
			return err
		}
		q.text = want.text
	}
	return nil
}

// look reads the pull request. It opens one only if the forge has none, since an earlier answer may have been lost.
func (q *request) look(ctx context.Context, f forge.Forge, text forge.Text, head, base string) error {
	if q.pull.Number != 0 {
		pull, err := f.Refresh(ctx, q.pull)
		if err == nil {
			q.pull = pull
		}
		if git.Reason(err) != git.ReasonRepositoryNotFound || text == (forge.Text{}) {
			return err
		}
	}
	found, err := f.Find(ctx, head, base)
	if err != nil {
		return err
	}
	*q = request{} // the repository is there, so an earlier one has been deleted
	if found != nil {
		q.pull = *found
		return nil
	}
	pull, err := f.Open(ctx, head, base, text)
	if err == nil {
		q.pull, q.text = pull, text
	}
	return err
}

// ended takes in a merge or a refusal. The branch gets no new pull request until a pass has rebuilt it.
func (r *repository) ended(branch string, q *request, directories []*directory) {
	for _, d := range directories {
		if p := d.proposal(branch); p != nil {
			if q.pull.State == forge.Closed {
				d.decline(v1alpha1.Decline{Reason: v1alpha1.DeclineClosed, Commit: p.Commit, PullRequest: new(q.pull.PullRequest)}, d.shown[branch])
			}
			p.PullRequest = nil
			delete(d.shown, branch)
			d.publish()
		}
	}
	if q.pull.State == forge.Closed {
		r.farewells = append(r.farewells, &farewell{q, directories[0], branch, howToReopen})
	}
	delete(r.requests, branch)
	delete(r.proposals, branch)
	r.wake()
}
