package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
)

// Memory is what one try leaves for the next. Losing it costs a request or a repair, never a takeover.
type Memory struct {
	// uid is the copy that last carried the entry with digest.
	uid    types.UID
	digest string
	// enough is a set of managed fields that is known to be all that the entry gives us, under ignore.
	enough unique.Handle[string]
	ignore []string
	// taken is true if the name was someone else's at the last try.
	taken bool
	fight *fight
	// defaced is when the server last stored the entry without our marks.
	defaced time.Time
}

// Outcome is the result of one try.
type Outcome struct {
	// Object is the copy, if the server sent it.
	Object *unstructured.Unstructured
	// Health and Message are set unless the copy is converged.
	Health  v1alpha1.Health
	Message string
	// Repaired says what drift was undone.
	Repaired string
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
	if m.digest == entry.Digest() && m.enough == c.fields && slices.Equal(m.ignore, entry.Policy.Ignore) {
		return true
	}
	return len(h.lost(entry, c)) == 0
}

// lost returns the fields of the entry that we no longer hold.
func (h Hub) lost(entry *inventory.Entry, c *Copy) []string {
	return slices.DeleteFunc(c.ownFields().lacks(h.desired(entry, false)), func(pointer string) bool {
		return within(pointer, entry.Policy.Ignore)
	})
}

// Converge makes the entry's copy equal to it. c is the copy as the watch has it, or nil.
func (t Target) Converge(ctx context.Context, entry *inventory.Entry, c *Copy, m Memory) Outcome {
	a := &attempt{Target: t, entry: entry, now: time.Now(), Outcome: Outcome{Memory: m}}
	a.Memory.taken = false
	if err := a.run(ctx, c, m); err != nil {
		a.Health, a.Message = explain(err, Subject(entry.ID(), entry.Source))
		a.Retry, a.Repaired = true, ""
	} else if f := a.Memory.fight; a.Health == "" && f.raging(a.now) {
		a.Health, a.Message, a.Repaired, a.RetryAfter = v1alpha1.Conflict, f.String(), "", time.Second
	}
	return a.Outcome
}

type attempt struct {
	Target
	Outcome
	entry *inventory.Entry
	now   time.Time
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
		obj, err = a.create(ctx, a.entry)
	case c != nil && c.Marked && !c.Terminating && c.Digest != a.entry.Digest() && len(a.entry.Policy.Ignore) == 0:
		obj, err = a.update(ctx, a.entry, c)
	default:
		return a.inspect(ctx)
	}
	if isStale(err) || isImmutable(err) {
		return a.inspect(ctx)
	}
	return a.wrote(obj, err)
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
	obstacle, adopting := a.Hub.obstacle(live, &c, a.entry, a.Memory.uid)
	switch {
	case obstacle != "":
		a.Health, a.Message, a.Retry, a.Memory = v1alpha1.Conflict, obstacle, true, Memory{taken: true}
		return nil
	case c.Terminating:
		a.Health, a.Message, a.Retry = v1alpha1.Progressing, "it will be created again once it is gone; "+c.Departure(), true
		return nil
	case a.Hub.Converged(a.entry, &c, a.Memory):
		return a.wrote(live, nil) // the watch is behind
	}
	unchanged := c.Digest == a.entry.Digest() || a.Memory.uid == c.UID && a.Memory.digest == a.entry.Digest()
	if lost := a.Hub.lost(a.entry, &c); unchanged && !adopting && len(lost) > 0 {
		desired := a.Hub.desired(a.entry, false)
		differs := func(pointer string) bool {
			return !agrees(desired.Object, live.Object, strings.Split(pointer, "/")[1:])
		}
		undone := a.entry.Policy.ReportDrift && c.Marked && !slices.ContainsFunc(lost, differs) // by hand, so the fields are still not ours
		if undone || !a.mayRepair(a.Hub.driftOf(desired, live, lost)) {
			return a.remark(ctx, live, &c, lost)
		}
	}
	obj, err := a.overwrite(ctx, a.entry, live, &c, adopting)
	if isImmutable(err) && a.entry.Policy.Recreate && c.Marked {
		return a.recreate(ctx, &c)
	}
	return a.wrote(obj, err)
}

// mayRepair reports whether d is to be undone now, and says why if it is not.
func (a *attempt) mayRepair(d drift) bool {
	if a.entry.Policy.ReportDrift {
		a.Health, a.Message = v1alpha1.Degraded, fmt.Sprintf("drifted: %s; drift: Report leaves it so", d)
		return false
	}
	if a.Memory.fight, a.RetryAfter = a.Memory.fight.next(d, a.now); a.RetryAfter > 0 {
		a.Health, a.Message = v1alpha1.Conflict, a.Memory.fight.String()
		return false
	}
	a.Repaired = d.String()
	return true
}

// remark brings a drifted copy's marks up to date, since they decide about its removal, and leaves the drift.
func (a *attempt) remark(ctx context.Context, live *unstructured.Unstructured, c *Copy, drifted []string) (err error) {
	if a.entry.Policy.ReportDrift && c.Marked && !c.Carries(a.entry) {
		entry := *a.entry
		entry.Policy.Ignore = slices.Concat(entry.Policy.Ignore, drifted)
		a.Object, err = a.overwrite(ctx, &entry, live, c, false)
	}
	return err
}

func (a *attempt) deface(at time.Time) {
	a.Health, a.Message = v1alpha1.Conflict, "an admission webhook changes the copy's marks; have it leave syncset.dev labels and annotations alone"
	a.Memory.defaced, a.RetryAfter = at, peace-a.now.Sub(at)
}

func (a *attempt) recreate(ctx context.Context, c *Copy) error {
	if err := a.replaceable(ctx, a.entry); err != nil {
		return err
	}
	if err := a.Delete(ctx, a.entry.ID(), c); err != nil {
		return errors.Join(errors.New("deleting the copy to replace it"), err)
	}
	a.Repaired, a.Memory = "", Memory{}
	obj, err := a.create(ctx, a.entry)
	if apierrors.IsConflict(err) {
		a.Health, a.Message, a.Retry = v1alpha1.Progressing, "the old copy is being deleted, to be replaced", true
		return nil
	}
	return a.wrote(obj, err)
}

func (a *attempt) wrote(obj *unstructured.Unstructured, err error) error {
	if err == nil {
		c := a.Hub.Observe(obj)
		a.Object = obj
		if a.remember(&c); !c.Carries(a.entry) {
			a.deface(a.now)
		}
	}
	return err
}

func (a *attempt) remember(c *Copy) {
	m := &a.Memory
	m.uid, m.digest, m.enough, m.ignore = c.UID, a.entry.Digest(), c.fields, a.entry.Policy.Ignore
}
