package vault

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"syncset.dev/syncset/inventory"
)

// shelf knows the versions that are stored for one target, so that a start lists them once and not
// once for each Secret. Values are always read from the hub.
type shelf struct {
	store  store
	target string

	mu sync.Mutex
	// versions is by Secret and then by name, and nil until it has been listed.
	versions map[inventory.ID]map[string]version
	// clock is the latest time on any version.
	clock time.Time
}

func (s *shelf) propose(ctx context.Context, id inventory.ID, want values) error {
	v, have, err := s.read(ctx, id, slices.Collect(maps.Keys(want)))
	if err != nil {
		return err
	}
	if !maps.EqualFunc(have, want, bytes.Equal) {
		v.proposed = s.now()
		if err := s.write(ctx, v, want); err != nil {
			return err
		}
	}
	return s.trim(ctx, id)
}

// approve makes the version with these digests the latest. pick chooses its values from those
// that it is offered, or fails if one is missing.
func (s *shelf) approve(ctx context.Context, id inventory.ID, digests []string, pick func(values) (values, error)) error {
	v, have, err := s.read(ctx, id, digests)
	if err != nil {
		return err
	}
	if _, err := pick(have); err != nil {
		// A mix of versions becomes one of its own, which outlasts those that it was made from.
		if have, err = s.store.allValues(ctx, s.target, id); err != nil {
			return err
		}
		if have, err = pick(have); err != nil {
			return err
		}
		v.approved = s.now()
		if err := s.write(ctx, v, have); err != nil {
			return err
		}
	} else if s.latest(id).name != v.name {
		v.approved = s.now()
		if v, err = s.store.stamp(ctx, v); err != nil {
			return err
		}
		s.note(v)
	}
	return s.trim(ctx, id)
}

// read returns the version with these digests, and its values if it is stored.
func (s *shelf) read(ctx context.Context, id inventory.ID, digests []string) (version, values, error) {
	if s.versions == nil {
		if err := s.reload(ctx); err != nil {
			return version{}, nil, err
		}
	}
	v, have, err := s.store.get(ctx, newVersion(s.target, id, digests))
	if err == nil {
		s.note(v)
	}
	return v, have, err
}

func (s *shelf) write(ctx context.Context, v version, content values) error {
	// Stored values are immutable, so a version that has the wrong ones must go first.
	if v.stored() {
		if err := s.store.delete(ctx, v); err != nil {
			return err
		}
	}
	v, err := s.store.create(ctx, v, content)
	if err == nil {
		s.note(v)
	}
	return err
}

// trim drops a Secret's versions beyond the last approved and the last proposed ones.
func (s *shelf) trim(ctx context.Context, id inventory.ID) error {
	var approved, proposed []version
	for _, v := range s.versions[id] {
		if v.approved.IsZero() {
			proposed = append(proposed, v)
		} else {
			approved = append(approved, v)
		}
	}
	slices.SortFunc(approved, func(a, b version) int { return b.approved.Compare(a.approved) })
	slices.SortFunc(proposed, func(a, b version) int { return b.proposed.Compare(a.proposed) })
	return s.drop(ctx, slices.Concat(approved[min(len(approved), keptVersions):], proposed[min(len(proposed), keptVersions):]))
}

func (s *shelf) drop(ctx context.Context, versions []version) error {
	for _, v := range versions {
		if err := s.store.delete(ctx, v); err != nil {
			return err
		}
		delete(s.versions[v.id], v.name)
	}
	return nil
}

func (s *shelf) reload(ctx context.Context) error {
	versions, err := s.store.list(ctx, s.target)
	if err != nil {
		return err
	}
	s.versions = map[inventory.ID]map[string]version{}
	for _, v := range versions {
		s.note(v)
	}
	return nil
}

// note takes in what the hub has said about a version.
func (s *shelf) note(v version) {
	if !v.stored() {
		delete(s.versions[v.id], v.name)
		return
	}
	if s.versions[v.id] == nil {
		s.versions[v.id] = map[string]version{}
	}
	s.versions[v.id][v.name] = v
	s.clock = slices.MaxFunc([]time.Time{s.clock, v.proposed, v.approved}, time.Time.Compare)
}

// latest returns the version of a Secret that was approved last, or the zero version.
func (s *shelf) latest(id inventory.ID) (latest version) {
	for _, v := range s.versions[id] {
		if v.approved.After(latest.approved) {
			latest = v
		}
	}
	return latest
}

// now is later than every stored time, even if the last leader's clock was ahead.
func (s *shelf) now() time.Time {
	return slices.MaxFunc([]time.Time{time.Now().UTC(), s.clock.Add(time.Nanosecond)}, time.Time.Compare)
}
