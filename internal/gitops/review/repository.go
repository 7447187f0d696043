package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/forge"
	"syncset.dev/syncset/internal/gitops/git"
)

const (
	// A burst has ended after quiet without a proposed change, and is cut off after longestBurst.
	quiet        = 250 * time.Millisecond
	longestBurst = 5 * time.Second
	// While a check or a merge is open, it is looked at less and less often, between these bounds.
	firstLook, lastLook = 100 * time.Millisecond, 2 * time.Second
	// idleLook notices that a failure has been mended.
	idleLook = 30 * time.Second
)

// repository is one clone and the goroutine that alone uses it, so a dead remote delays no other.
type repository struct {
	manager *Manager
	access  access
	stop    context.CancelFunc
	woken   chan struct{}

	// poked asks for the pull requests to be polled now.
	poked atomic.Bool

	clone git.Repository
	// remote is configured, but with a GitHub App's token where that is the credential.
	configured, remote git.Remote
	// tips are the remote's branches, as last seen.
	tips map[string]git.Hash
	// proposals and requests are by branch, and deleted says when one went.
	proposals map[string]*proposal
	requests  map[string]*request
	deleted   map[string]time.Time
	farewells []*farewell
	errands
}

func startRepository(m *Manager, key access) *repository {
	ctx, stop := context.WithCancel(m.ctx)
	r := &repository{manager: m, access: key, stop: stop, woken: make(chan struct{}, 1)}
	r.proposals, r.requests, r.deleted = map[string]*proposal{}, map[string]*request{}, map[string]time.Time{}
	r.clients, r.setbacks = map[endpoint]forge.Forge{}, map[string]*setback{}
	m.running.Go(func() {
		select {
		case <-m.begun:
			r.run(ctx)
		case <-ctx.Done():
		}
	})
	return r
}

func (r *repository) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

func (r *repository) run(ctx context.Context) {
	defer r.discard(ctx)
	for backoff := quiet; ctx.Err() == nil; {
		directories, wait := r.admit(), time.Hour
		for _, d := range directories {
			wait = min(wait, d.interval())
		}
		if r.pass(ctx, directories) {
			backoff = quiet
		} else {
			wait, backoff = min(wait, backoff), min(2*backoff, time.Hour)
		}
		if r.clone.Bloated() {
			r.discard(ctx)
		}
		r.rest(ctx, wait, directories)
	}
}

func (r *repository) discard(ctx context.Context) {
	if err := r.clone.Close(); err != nil {
		log.FromContext(ctx).Error(err, "Cannot remove a clone")
	}
	for _, d := range r.manager.all() {
		if d.repository == r {
			for id := range d.pending { // their blobs were in the clone
				d.touch(id)
			}
		}
	}
}

// rest returns when the next pass is due: after wait, after a burst, or once a directory has all of its proposed changes.
// Meanwhile it attends to the checks and the forge.
func (r *repository) rest(ctx context.Context, wait time.Duration, directories []*directory) {
	due, woken := time.After(wait), false
	var calm, look <-chan time.Time
	pause := firstLook
	attend := func() {
		if look = time.After(idleLook); r.attend(ctx, directories) {
			look, pause = time.After(pause), min(2*pause, lastLook)
		}
	}
	for attend(); ; {
		if calm == nil && slices.ContainsFunc(directories, (*directory).awaitsChanges) {
			calm = time.After(quiet)
		}
		select {
		case <-ctx.Done():
			return
		case <-due:
			return
		case <-look:
			attend()
		case done := <-r.finished:
			r.finish(done)
			attend()
		case <-r.woken:
			if calm = time.After(quiet); !woken {
				due, woken = time.After(longestBurst), true
			}
		case <-calm:
			if calm = nil; woken || slices.ContainsFunc(directories, func(d *directory) bool { return d.awaitsChanges() && d.config.Load().Complete() }) {
				return
			}
		}
	}
}

// admit returns the repository's directories whose settings are sound, and reports on the others.
func (r *repository) admit() []*directory {
	var admitted []*directory
	all := r.manager.all()
	for i, d := range all {
		if d.repository != r {
			continue
		}
		d.forgetTouched()
		config := d.config.Load()
		refusal := validate(*config)
		if j := slices.IndexFunc(all[:i], func(older *directory) bool { return older.overlaps(d.location) }); j >= 0 {
			refusal = problem.New("PathOverlap", "spec.git.path overlaps that of SyncTarget %s", all[j].target).WithHint("give each its own directory")
		}
		if d.unreachable = refusal; !refusal.IsZero() {
			d.publish()
			continue
		}
		d.follow(config)
		admitted = append(admitted, d)
	}
	if len(admitted) > 0 {
		r.authenticate(admitted)
	}
	return admitted
}

// authenticate takes in the Secret, which all of the directories name. With a new one, the forge is tried anew.
func (r *repository) authenticate(directories []*directory) {
	credentials := directories[len(directories)-1].config.Load().Credentials
	if r.configured.URL != "" && !maps.EqualFunc(credentials, r.configured.Credentials, bytes.Equal) {
		clear(r.clients)
		clear(r.setbacks)
		for _, d := range directories {
			d.forgeAnswers = false
		}
	}
	r.configured = git.Remote{URL: r.access.url, Credentials: credentials, AllowFile: r.manager.options.AllowFile}
}

func (r *repository) fetch(ctx context.Context, directories []*directory) (err error) {
	r.remote = r.configured
	for _, d := range directories {
		if spec := d.config.Load().Target.Spec.Git.Forge; spec != nil {
			if client, unusable := r.client(spec); unusable == nil { // git may work all the same
				r.remote, err = forge.GitRemote(ctx, client, r.configured)
			}
			break
		}
	}
	if err != nil {
		return err
	}
	r.tips, err = r.clone.Fetch(ctx, r.remote, func(branch string) bool {
		return slices.ContainsFunc(directories, func(d *directory) bool { return d.branch == branch || d.proposesOn(branch) })
	})
	if err == nil && len(r.tips) == 0 {
		err = r.found(ctx, directories)
	}
	return err
}

// pass fetches, reads what is new, and pushes what is proposed. It reports whether all of that worked.
func (r *repository) pass(ctx context.Context, directories []*directory) bool {
	if len(directories) == 0 {
		return true
	}
	err := r.fetch(ctx, directories)
	if ctx.Err() != nil || errors.Is(err, git.ErrMoved) {
		return false
	}
	for _, d := range directories {
		if d.unreachable = problemOf(err); err == nil {
			d.unreachable = problemOf(d.read(ctx))
		}
		d.publish()
	}
	if err != nil {
		return false
	}
	settled := r.write(ctx, directories)
	if ctx.Err() != nil {
		return false
	}
	for _, d := range directories {
		d.publish()
		settled = settled && cmp.Or(d.unreachable, d.unwritable).IsZero()
	}
	return settled
}

func problemOf(err error) problem.Problem { return problem.Of(git.Reason(err), err) }

// restate gives an error another reason and a subject, and keeps its hint.
func restate(reason, subject string, err error) problem.Problem {
	p := problem.Of(reason, err)
	return problem.Problem{Reason: reason, Message: subject + ": " + p.Message, Hint: p.Hint}
}
