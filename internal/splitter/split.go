// Package splitter is the replica splitter: a coordinator that divides a source's replicas among its targets.
package splitter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/coordinator"
)

const maxWeight = 1_000_000

// share is one target's part.
type share struct {
	coordinator.View
	weight int64
	// last is -1 if the target has had none.
	last, next int64
}

// split instructs each target to run its share of total, which stands at the JSON pointer path.
func split(total int64, path string, views []coordinator.View) (map[string]coordinator.Instruction, error) {
	var staying, leaving []*share
	for _, view := range views {
		s := &share{View: view, weight: 1, last: lastShare(view, path)}
		if text, ok := view.Labels[v1alpha1.LabelWeight]; ok {
			var err error
			if s.weight, err = strconv.ParseInt(text, 10, 64); err != nil || s.weight < 0 || s.weight > maxWeight {
				return nil, fmt.Errorf("the label %s of SyncTarget %s is no weight; make it a whole number from 0 to %d", v1alpha1.LabelWeight, view.Target, maxWeight)
			}
		}
		if view.State == v1alpha1.ViewLeaving {
			leaving = append(leaving, s)
		} else {
			staying = append(staying, s)
		}
	}
	handingOver := !isSplit(staying, leaving)
	apportion(total, staying)

	// No share shrinks while another has yet to grow or to become healthy, or while there is no other.
	growing := len(staying) == 0 || slices.ContainsFunc(staying, func(s *share) bool {
		return s.next > max(s.last, 0) || s.next == s.last && s.lacking()
	})
	// A second change can cut a share that has never been healthy. That one shrinks, and the others wait for it.
	waiting := handingOver && slices.ContainsFunc(staying, (*share).lacking)

	instructions := map[string]coordinator.Instruction{}
	for _, s := range slices.Concat(staying, leaving) {
		replicas := s.next
		if ailing := s.Current && s.Health != v1alpha1.Healthy; growing || waiting && !ailing {
			replicas = max(s.next, min(s.last, total))
		}
		if s.State != v1alpha1.ViewLeaving || replicas > 0 {
			instructions[s.Target] = coordinator.Instruction{Patch: []coordinator.Operation{{Op: "add", Path: path, Value: replicas}}, HoldRemoval: true}
		}
	}
	return instructions, nil
}

// lacking reports whether the target is to run replicas that it may not have.
func (s *share) lacking() bool {
	return s.next > 0 && (!s.Current || s.Health != v1alpha1.Healthy)
}

// isSplit reports whether the last shares are the split of some total, so that only the total can have changed.
func isSplit(staying, leaving []*share) bool {
	var total int64
	for _, s := range slices.Concat(staying, leaving) {
		total += max(s.last, 0)
	}
	apportion(total, staying)
	return !slices.ContainsFunc(staying, func(s *share) bool { return s.next != max(s.last, 0) })
}

func lastShare(view coordinator.View, path string) int64 {
	if view.Last != nil && len(view.Last.Patch) == 1 && view.Last.Patch[0].Path == path {
		if replicas, ok := view.Last.Patch[0].Value.(int64); ok {
			return replicas
		}
	}
	return -1
}

// apportion gives each its whole part, and the rest to the largest remainders. Ties go by name, so
// that the result depends on nothing that it changes.
func apportion(total int64, shares []*share) {
	var weights int64
	for _, s := range shares {
		weights += s.weight
	}
	if weights == 0 {
		for _, s := range shares {
			s.weight, weights = 1, weights+1
		}
	}
	rest := total
	for _, s := range shares {
		s.next = total * s.weight / weights
		rest -= s.next
	}
	ranked := slices.SortedFunc(slices.Values(shares), func(a, b *share) int {
		return cmp.Or(cmp.Compare(total*b.weight%weights, total*a.weight%weights), cmp.Compare(a.Target, b.Target))
	})
	for _, s := range ranked[:min(int(rest), len(ranked))] {
		s.next++
	}
}
