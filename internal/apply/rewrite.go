package apply

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// rewrite applies the entry over an object that was just read. It undoes the additions, takes over from
// earlier deployers, and clears away what else stands in the entry's way, as far as that is ours to remove.
func (a *attempt) rewrite(ctx context.Context, live *unstructured.Unstructured, undo []field) (*unstructured.Unstructured, error) {
	live, err := a.recorded(ctx, live)
	if err != nil {
		return nil, err
	}
	t := transfer{take: a.inheritance(live, a.adopting)}
	staged := a.Hub.transferred(live, t)
	t.yield = a.handover(staged)
	if err := staysHeadless(a.body(staged), live, a.Hub.ownFields(staged)); err != nil {
		return nil, err
	}
	if t, err = a.prove(ctx, live, t, undo); err != nil {
		return nil, err
	}
	if c := a.Hub.Observe(live); len(a.stuck) > 0 && len(a.stuck) == len(undo) && c.Carries(a.entry) && len(a.lost(&c)) == 0 {
		return live, nil
	}

	obj, refusal := a.overwrite(ctx, live, t)
	if !isOutdated(refusal) && !isRefusal(refusal) {
		return obj, refusal
	}
	if !t.isEmpty() && !a.trying {
		// The transfer is made, and only the apply was refused.
		id, uid := a.entry.ID(), live.GetUID()
		if live, err = a.Endpoint.Get(ctx, a.Resource, id.Namespace, id.Name); err != nil || live == nil || live.GetUID() != uid {
			return nil, refusal
		}
		t = transfer{}
	}
	// Versions are restated only where the server fails without, since it alone knows how their fields correspond.
	if t.migrate = isOutdated(refusal); !t.migrate {
		if t, err = a.clear(ctx, live, t, refusal); err != nil {
			return nil, err
		}
	}
	return a.overwrite(ctx, live, t)
}

// prove adds to t the additions that can be undone. A transfer is rehearsed before it is made, since a field
// that is ours and cannot be removed would fail every later apply.
func (a *attempt) prove(ctx context.Context, live *unstructured.Unstructured, t transfer, undo []field) (transfer, error) {
	whole := t.and(undo)
	if len(whole.take) == 0 {
		return t, nil
	}
	_, refusal := a.rehearse(ctx, live, whole)
	if !isRefusal(refusal) {
		return whole, refusal
	}
	cleared, clash := a.clear(ctx, live, whole, refusal)
	if clash == nil {
		return cleared, nil
	}
	stuck, err := fewest(near(undo, refusal), func(stuck []field) error {
		_, err := a.rehearse(ctx, live, t.and(except(undo, stuck)))
		return err
	})
	switch _, contested := errors.AsType[*clashError](clash); {
	case len(stuck) > 0:
		a.stuck = stuck
		return t.and(except(undo, stuck)), nil
	case err != nil:
		return t, err
	case a.adopting || contested:
		return t, clash
	}
	// The fault is the entry's, or the rehearsal's. An apply that takes nothing tells which.
	a.stuck = undo
	return transfer{yield: t.yield}, nil
}
