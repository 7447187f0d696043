package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/forge"
	"syncset.dev/syncset/internal/gitops/git"
)

const firstErrandRetry, lastErrandRetry = 500 * time.Millisecond, 5 * time.Minute

// errand is work for a forge. It runs beside the repository's goroutine, so that a slow forge never delays git.
type errand struct {
	// key stays the same from one try to the next.
	key string
	// directories get the outcome in their condition. The first has the forge's settings.
	directories []*directory
	// run shares nothing with the repository's goroutine. done is then called on that, whatever the error.
	run  func(context.Context, forge.Forge) error
	done func(error)

	client forge.Forge
	err    error
}

// setback is an errand's last failure.
type setback struct {
	problem     problem.Problem
	directories []*directory
	delay       time.Duration
	retryAt     time.Time
}

// errands is a repository's dealings with its forge.
type errands struct {
	clients  map[endpoint]forge.Forge
	setbacks map[string]*setback
	// finished gets the errands that are under way, and is nil if there are none.
	finished chan []*errand
}

type endpoint struct {
	provider v1alpha1.ForgeProvider
	apiURL   string
}

func (r *repository) client(spec *v1alpha1.Forge) (forge.Forge, error) {
	key := endpoint{spec.Provider, spec.APIURL}
	if client, ok := r.clients[key]; ok {
		return client, nil
	}
	client, err := forge.New(r.configured, *spec)
	if err == nil {
		r.clients[key] = client
	}
	return client, err
}

// attend brings the checks up to date, and starts what the forge needs. It reports whether news is to be expected soon.
func (r *repository) attend(ctx context.Context, directories []*directory) (again bool) {
	directories = slices.DeleteFunc(slices.Clone(directories), (*directory).isClosed)
	for _, d := range directories {
		again = d.check() || again
	}
	if r.finished == nil {
		wanted := slices.Concat(r.farewellErrands(), r.requestErrands(directories))
		for _, d := range directories {
			wanted = append(wanted, d.ownErrands()...)
			again = again || d.awaitsHealth() && d.status.Merged.Result != v1alpha1.CheckFailed
		}
		r.dispatch(ctx, wanted)
		again = again || len(wanted)+len(r.deleted) > 0
	}
	for _, d := range directories {
		if d.reviewed() {
			d.judgeForge()
			d.publishReview()
		}
	}
	return again
}

// dispatch starts the errands that are not waiting for their next try.
func (r *repository) dispatch(ctx context.Context, wanted []*errand) {
	maps.DeleteFunc(r.setbacks, func(key string, _ *setback) bool {
		return !slices.ContainsFunc(wanted, func(e *errand) bool { return e.key == key })
	})
	var due []*errand
	for _, e := range wanted {
		if s := r.setbacks[e.key]; s == nil || time.Now().After(s.retryAt) {
			e.client, e.err = r.client(e.directories[0].forgeSpec)
			due = append(due, e)
		}
	}
	if len(due) == 0 {
		return
	}
	finished := make(chan []*errand, 1)
	r.finished = finished
	r.manager.running.Go(func() {
		down := map[forge.Forge]error{}
		for _, e := range due {
			if e.err = cmp.Or(e.err, down[e.client]); e.err == nil {
				if e.err = e.run(ctx, e.client); forge.Down(e.err) {
					down[e.client] = e.err
				}
			}
		}
		finished <- due
	})
}

func (r *repository) finish(done []*errand) {
	r.finished = nil
	for _, e := range done {
		e.done(e.err)
		for _, d := range e.directories {
			d.forgeAnswers = e.err == nil
		}
		if e.err == nil {
			delete(r.setbacks, e.key)
			continue
		}
		delay := firstErrandRetry
		if last := r.setbacks[e.key]; last != nil {
			delay = min(2*last.delay, lastErrandRetry)
		}
		if forge.Down(e.err) { // an outage is to be over within an interval of its end
			delay = min(delay, e.directories[0].interval())
		}
		r.setbacks[e.key] = &setback{problem.Of(git.ReasonRemoteFailed, e.err), e.directories, delay, time.Now().Add(delay)}
	}
}

// judgeForge keeps the last word on the forge until there is a new one.
func (d *directory) judgeForge() {
	for _, key := range slices.Sorted(maps.Keys(d.setbacks)) {
		if s := d.setbacks[key]; slices.Contains(s.directories, d) {
			d.forge = Condition{Problem: s.problem}
			return
		}
	}
	if d.forgeAnswers {
		d.forge = Condition{Ready: true, Problem: problem.New("Answered", "the forge has answered its last request")}
	}
}

// ownErrands are those that concern one target: to try new settings, and to say how its last merge has fared.
func (d *directory) ownErrands() (wanted []*errand) {
	if d.forgeSpec == nil {
		return nil
	}
	if !d.forgeAnswers {
		head, base := d.branches.expand(d.target, ""), d.branch
		wanted = append(wanted, &errand{
			key: "target " + d.target, directories: []*directory{d}, done: func(error) {},
			run: func(ctx context.Context, f forge.Forge) error { _, err := f.Find(ctx, head, base); return err },
		})
	}
	if !d.awaitsHealth() {
		return wanted
	}
	merged := d.status.Merged
	status := forge.Status{Context: "syncset/target/" + d.target, Result: v1alpha1.CheckPending, Description: "it is being applied"}
	if merged.Result != "" && d.complete {
		status.Result, status.Description = d.config.Load().Health()
	}
	if merged.Result != "" && (status.Result == merged.Result || status.Result == v1alpha1.CheckPending) {
		return wanted
	}
	status.Description = forge.Defuse(status.Description)
	commit, superseded := merged.Commit, d.superseded
	if status.Result == v1alpha1.CheckPending {
		superseded = nil
	}
	return append(wanted, &errand{
		key: "merge " + d.target, directories: []*directory{d},
		run: func(ctx context.Context, f forge.Forge) error {
			for _, earlier := range superseded {
				later := forge.Status{Context: status.Context, Result: status.Result, Description: fmt.Sprintf("as of %.7s: %s", commit, status.Description)}
				if err := f.SetStatus(ctx, earlier, later); err != nil {
					return err
				}
			}
			return f.SetStatus(ctx, commit, status)
		},
		done: func(err error) {
			if err == nil {
				merged.Result, d.superseded = status.Result, d.superseded[len(superseded):]
			}
		},
	})
}

func (d *directory) awaitsHealth() bool {
	return d.forgeSpec != nil && d.status.Merged != nil && d.status.Merged.Result != v1alpha1.CheckPassed
}
