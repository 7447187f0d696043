package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// Memory is what one try leaves for the next. Losing it costs a request or a repair, never a takeover.
type Memory struct {
	// UID is the copy that Proof is about.
	UID types.UID
	Proof
	// ignore is what Proof leaves out.
	ignore []string
	// refused is the last digest that the server refused.
	refused string
	// irreversible are the additions that the server does not let us undo, under digest.
	irreversible []string
	// replacing are the list items that were reported to stand where the entry's should.
	replacing []string
	// taken is true if the name was someone else's at the last try.
	taken bool
	fight *fight
	// defaced is when the server last stored the entry without our marks.
	defaced time.Time
}

// Proof says that a copy has carried an entry.
type Proof struct {
	digest string
	// enough is a set of managed fields that is known to be all that the entry gives us.
	enough unique.Handle[string]
}

// Outcome is the result of one try.
type Outcome struct {
	// Object is the copy, if the server sent it.
	Object *unstructured.Unstructured
	// Health and Problem are set unless the copy is converged.
	Health  v1alpha1.Health
	Problem problem.Problem
	// Blocked is true if it is Progressing only once something on the target has gone.
	Blocked bool
	// Repaired says what drift was undone.
	Repaired string
	// Left says what drift stays on a copy that has its entry.
	Left problem.Problem
	// Retry asks for another try with backoff, and RetryAfter for one at a certain time.
	Retry      bool
	RetryAfter time.Duration
	Memory     Memory
}

// Converged reports whether c, which may be nil, needs no write to be the entry. It sends no request.
func (h Hub) Converged(entry *inventory.Entry, c *Copy, m Memory) bool {
	if c == nil || c.Terminating || !c.Carries(entry) {
		return false
	}
	g := goal{h, entry}
	if len(m.additions(g, c).undo) > 0 {
		return false
	}
	return m.digest == entry.Digest() && m.enough == c.fields && slices.Equal(m.ignore, entry.Policy.Ignore) || g.covered(c)
}

// additions returns those of a copy, with what earlier tries have learnt about them.
func (m Memory) additions(g goal, c *Copy) additions {
	return g.additions(c).leaving(func(f field) bool {
		return m.UID == c.UID && m.digest == g.entry.Digest() && slices.Contains(m.irreversible, f.pointer)
	})
}

// Converge makes the entry's copy equal to it. c is the copy as the watch has it, or nil.
func (t Target) Converge(ctx context.Context, entry *inventory.Entry, c *Copy, m Memory) Outcome {
	a := &attempt{Target: t, goal: goal{t.Hub, entry}, now: time.Now(), Outcome: Outcome{Memory: m}}
	a.Memory.taken, a.Memory.refused = false, ""
	if err := a.run(ctx, c, m); err != nil {
		a.Health, a.Problem = explain(err, Subject(entry.ID(), entry.Source))
		a.Retry, a.Repaired, a.Memory.fight = true, "", m.fight // a repair that failed was undone by nobody
		a.Blocked = apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
		if isRefusal(err) {
			a.Memory.refused = entry.Digest()
		}
	} else if f := a.Memory.fight; a.Health == "" && f.raging(a.now) {
		a.Health, a.Problem, a.Repaired, a.RetryAfter = v1alpha1.Conflict, f.problem(), "", time.Second
	}
	return a.Outcome
}

type attempt struct {
	Target
	goal
	Outcome
	now time.Time
	// adopting is true if the object is not ours yet, and rehearsed if the write was only a rehearsal.
	adopting, rehearsed bool
	// stuck are the additions that proved irreversible.
	stuck []field
}

// run tries the ways that need no read, and then the one that does.
func (a *attempt) run(ctx context.Context, c *Copy, m Memory) error {
	var obj *unstructured.Unstructured
	var err error
	switch {
	case a.Hub.Converged(a.entry, c, m):
		a.remember(c)
		return nil
	case a.now.Sub(m.defaced) < peace:
		a.deface(m.defaced)
		return nil
	case c == nil && !m.taken && m.digest != a.entry.Digest():
		if obj, err = a.create(ctx, a.entry); !isStale(err) && !isImmutable(err) {
			return a.wrote(obj, err)
		}
	case c != nil && m.refused != a.entry.Digest() && a.isPlainUpdate(c) && !bundle.RunsAnew(a.entry):
		if obj, err = a.update(ctx, c); !isStale(err) && !isRefusal(err) && !isOutdated(err) && !errors.Is(err, errCare) {
			return a.wrote(obj, err)
		}
	}
	return a.inspect(ctx)
}

// isPlainUpdate reports whether the entry has changed, and one apply brings the copy in line with it.
func (a *attempt) isPlainUpdate(c *Copy) bool {
	return c.Marked && !c.Terminating && c.Digest != a.entry.Digest() && len(a.entry.Policy.Ignore) == 0 && !c.inherited && len(a.additions(c).undo) == 0
}

func (a *attempt) inspect(ctx context.Context) error {
	id := a.entry.ID()
	live, err := a.Endpoint.Get(ctx, a.Resource, id.Namespace, id.Name)
	if err != nil {
		return err
	}
	if live == nil {
		if a.Memory.digest == a.entry.Digest() && !a.mayRepair(drift{}) {
			return nil
		}
		return a.wrote(a.create(ctx, a.entry))
	}

	c := a.Hub.Observe(live)
	var obstacle problem.Problem
	switch obstacle, a.adopting = a.Hub.obstacle(live, &c, a.entry, a.Memory.UID); {
	case !obstacle.IsZero():
		a.Health, a.Problem, a.Retry, a.Memory = v1alpha1.Conflict, obstacle, true, Memory{taken: true}
		return nil
	case c.Terminating:
		a.Health, a.Problem, a.Retry = v1alpha1.Progressing, problem.New("Terminating", "it will be created again once it is gone; %s", c.Departure()), true
		a.Blocked = true
		return nil
	case a.Hub.Converged(a.entry, &c, a.Memory):
		return a.wrote(live, nil) // the watch is behind
	}
	lost, added := a.lost(&c), a.additions(&c)
	undo := added.undo
	unchanged := c.Digest == a.entry.Digest() || a.Memory.UID == c.UID && a.Memory.digest == a.entry.Digest()
	drifted := unchanged && !a.adopting && len(lost)+len(undo) > 0
	switch {
	case !unchanged && c.Marked && c.Digest != "" && bundle.RunsAnew(a.entry):
		return a.recreate(ctx, &c)
	case drifted && a.entry.Policy.ReportDrift:
		return a.report(ctx, live, &c, lost, undo)
	case drifted && !a.mayRepair(a.Hub.driftOf(a.object(), live, lost, undo)):
		return nil
	case a.entry.Policy.ReportDrift: // a new entry brings its own items back, and they must not be there twice
		undo = slices.DeleteFunc(undo, func(f field) bool { return !slices.Contains(a.Memory.replacing, f.path()) })
	}
	obj, err := a.rewrite(ctx, live, undo)
	if drifted && len(a.stuck) > 0 {
		if a.Repaired, undo = "", except(undo, a.stuck); len(lost)+len(undo) > 0 {
			a.Repaired = a.Hub.driftOf(a.object(), live, lost, undo).String()
		}
	}
	if isImmutable(err) && a.entry.Policy.Recreate && c.Marked {
		if len(added.keys) > 0 {
			return problem.New("NotReplaced", "it is not replaced, since %s, which may be the only copy", addition(added.keys)).
				WithHint("add it to <source>, or remove it from the copy with <edit copy>")
		}
		return a.recreate(ctx, &c)
	}
	return a.wrote(obj, err)
}

// mayRepair reports whether d is to be undone now, and says why if it is not.
func (a *attempt) mayRepair(d drift) bool {
	if a.entry.Policy.ReportDrift {
		a.Health, a.Problem = v1alpha1.Degraded, d.reported()
		return false
	}
	if a.Memory.fight, a.RetryAfter = a.Memory.fight.next(d, a.now); a.RetryAfter > 0 {
		a.Health, a.Problem = v1alpha1.Conflict, a.Memory.fight.problem()
		return false
	}
	a.Repaired = d.String()
	return true
}

func (a *attempt) deface(at time.Time) {
	a.Health = v1alpha1.Conflict
	a.Problem = problem.New("MarksChanged", "an admission webhook changes the copy's marks").WithHint("have that webhook on <target> leave syncset.dev labels and annotations alone")
	a.Memory.defaced, a.RetryAfter = at, peace-a.now.Sub(at)
}

func (a *attempt) recreate(ctx context.Context, c *Copy) error {
	if err := a.replaceable(ctx, a.entry); err != nil {
		return err
	}
	if err := a.Delete(ctx, a.entry.ID(), c); err != nil {
		return fmt.Errorf("deleting the copy to replace it: %w", err)
	}
	a.Repaired, a.Memory = "", Memory{}
	obj, err := a.create(ctx, a.entry)
	if apierrors.IsConflict(err) {
		a.Health, a.Problem, a.Retry = v1alpha1.Progressing, problem.New("Replacing", "the old copy is being deleted, to be replaced"), true
		return nil
	}
	return a.wrote(obj, err)
}

func (a *attempt) wrote(obj *unstructured.Unstructured, err error) error {
	if err != nil {
		return err
	}
	if a.Object = obj; a.rehearsed {
		return nil
	}
	c := a.Hub.Observe(obj)
	if a.remember(&c); !c.Carries(a.entry) {
		a.deface(a.now)
	}
	return nil
}

// remember notes that c has the entry, and what stays on it besides.
func (a *attempt) remember(c *Copy) {
	m := &a.Memory
	if m.UID != c.UID || m.digest != a.entry.Digest() {
		m.irreversible = nil
	}
	m.irreversible = append(slices.Clip(m.irreversible), pointersTo(a.stuck)...)
	m.UID, m.digest, m.enough, m.ignore = c.UID, a.entry.Digest(), c.fields, a.entry.Policy.Ignore

	switch added := m.additions(a.goal, c); {
	case len(added.undo) == 0:
		a.Left, m.replacing = added.left(), nil
	case a.entry.Policy.ReportDrift:
		a.Left = addition(added.undo).reported()
	default: // it was edited during the write
		a.Health, a.Problem, a.Retry = v1alpha1.Progressing, errChanged, true
	}
}
