package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/batch"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

// survey is what can be seen of a group on one target.
type survey struct {
	batch.Target
	cluster    *state.Cluster
	keyed      func(inventory.ID, inventory.Source, string) string
	has, wants content
}

// survey looks at the targets to which the placement is the first to bring some of the group, or on which some of it
// is still to be removed. Removals count only if they may begin. It is not sure until each target has been looked at once.
func (r *rolling) survey(removals bool) (targets []batch.Target, sure bool) {
	surveys := map[string]*survey{}
	of := func(c *state.Cluster) *survey {
		if surveys[c.Name] == nil {
			surveys[c.Name] = &survey{Target: batch.Target{Name: c.Name}, cluster: c, keyed: r.keyed, has: content{}, wants: content{"": {}}}
		}
		return surveys[c.Name]
	}
	for _, p := range r.members {
		for _, o := range p.Outputs {
			if c, ok := r.Clusters.Get(o.Target); ok && o.Set == r.set && r.set.Earliest(o.Via) == r.placement {
				r.copies++
				of(c).addOutput(o)
			}
		}
	}
	clusters := slices.DeleteFunc(r.Clusters.Values(), func(c *state.Cluster) bool {
		t := c.Target()
		return t == nil || r.set.Earliest(r.set.Matching(t)) != r.placement
	})
	gone := sets.New[inventory.Source]()
	for _, c := range clusters {
		if !c.LookedAt() {
			return nil, false
		}
		for _, row := range c.Results.List(state.Unwanted) {
			if r.removes(row, removals) {
				of(c).addRemoval(row)
				gone.Insert(row.Sources[0])
			}
		}
		if stored := r.stored.Status.Targets; len(r.members) == 0 && slices.ContainsFunc(stored, func(s v1alpha1.RolloutTarget) bool { return s.Name == c.Name }) {
			of(c) // it stays listed until the last of the group has gone everywhere
		}
	}
	for _, c := range clusters {
		for _, row := range r.unnoticed(c, gone) {
			of(c).addRemoval(row)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(surveys)) {
		s := surveys[name]
		if !s.cluster.LookedAt() {
			return nil, false
		}
		targets = append(targets, s.finish(r.Now()))
	}
	return targets, !r.keyUnread
}

// unnoticed returns a target's copies of sources that are gone, whose results are from before that. Without them,
// the first batch would be whichever targets noticed first.
func (r *rolling) unnoticed(c *state.Cluster, gone sets.Set[inventory.Source]) (rows []state.Row) {
	for source := range gone {
		for _, id := range c.CopiesOf.Keys(source) {
			if last, ok := c.Results.Get(id); ok && !last.Unwanted && slices.Contains(last.SyncSets, r.set.Name) && c.Rendered(id) == nil {
				rows = append(rows, state.Row{ID: id, Result: &state.Result{Copy: last.Copy}})
			}
		}
	}
	return rows
}

// removes reports whether a copy of the group waits for its batch in order to be removed, or is on its way out.
func (r *rolling) removes(row state.Row, mayBegin bool) bool {
	if !slices.Contains(row.SyncSets, r.set.Name) || len(row.Sources) == 0 || r.placement.GroupOf(row.Sources[0]) != r.group {
		return false
	}
	if row.Awaits != nil {
		return row.Awaits.Removal && mayBegin
	}
	p, _ := r.Plans.Get(row.Sources[0])
	return hasLost(r.set, p) && !row.Retained && (row.Waiting || row.Health == v1alpha1.Progressing || row.Health == v1alpha1.Failed || row.Health == v1alpha1.Unreachable)
}

func (s *survey) addOutput(o plan.Output) {
	c := s.cluster
	if o.Entry != nil {
		s.wants.add(s.keyed(o.ID, o.Entry.Source, o.Entry.Digest()))
	}
	digest := state.DigestOf(c.Rendered(o.ID))
	r, ok := c.Results.Get(o.ID)
	if !ok {
		r = &state.Result{Pending: true}
	}
	live := cmp.Or(r.Copy, c.Copy(o.ID)) // a result still has a Job that has run and gone
	if live != nil {
		s.has.add(s.keyed(o.ID, live.Source, live.Digest))
	}
	arrived, behind := live != nil && live.Digest == digest, r.Pending || r.Digest != digest
	s.Behind = s.Behind || !arrived
	switch {
	case behind:
		s.note(o.ID, v1alpha1.Progressing)
	case r.Health != v1alpha1.Healthy || !r.Current || !arrived:
		s.note(o.ID, healthOf(r))
		waits := r.Waiting || r.Unapproved
		s.Held = s.Held || waits && r.Ticket == nil || r.Health == v1alpha1.Held && c.Suspended()
		s.Failed = s.Failed || !waits && (r.Health == v1alpha1.Failed || r.Health == v1alpha1.Conflict)
	}
}

func (s *survey) addRemoval(row state.Row) {
	if row.Copy != nil {
		s.has.add(s.keyed(row.ID, row.Copy.Source, row.Copy.Digest))
	}
	s.Behind, s.Held, s.Failed = true, s.Held || row.Waiting, s.Failed || row.Health == v1alpha1.Failed
	s.Unhealthy = max(s.Unhealthy, row.ID.String()+" is still there")
}

// note keeps the same cause at each look.
func (s *survey) note(id inventory.ID, health v1alpha1.Health) {
	s.Unhealthy = max(s.Unhealthy, fmt.Sprintf("%s is %s", id, health))
}

func (s *survey) finish(now time.Time) batch.Target {
	c := s.cluster
	if s.Wants = s.wants.String(); len(s.has) > 0 {
		s.has.add("")
		s.Has = s.has.String()
	}
	switch closed, _ := c.Closed(now); {
	case c.Endpoint() == nil:
		s.Unable = "it does not answer"
	case c.Suspended():
		s.Unable = c.Standstill().Error()
	case c.GitMode() != v1alpha1.GitReview: // a review can begin at any time
		s.Unable = closed.Error()
	}
	return s.Target
}
