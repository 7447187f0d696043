package plan

import (
	"errors"
	"fmt"
	"slices"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/summary"
)

// Claimant is who holds the Lease for a source's resource. Without a Lease, it has no name.
type Claimant struct {
	Name  string
	Epoch int32
	// Alive is true until the Lease lapses.
	Alive bool
}

// Coordination returns a source's instructions, which may be nil, and the claimant. It fails with ErrNotYet at first.
type Coordination func(Key) (*v1alpha1.Instructions, Claimant, error)

// ErrAwaited is a hold that a running coordinator is about to end.
var ErrAwaited = errors.New("its instructions are on their way")

// Rival says which older set gives one of the set's kinds to another coordinator, if any does.
func (s *Set) Rival(sets []*Set) string {
	for _, rule := range s.rules {
		if rival := s.rival(rule, sets); rival != "" {
			return rival
		}
	}
	return ""
}

// rival heeds only the oldest set that names a coordinator for the kind, as the coordinators do.
func (s *Set) rival(rule *Rule, sets []*Set) string {
	var oldest *Set
	named := rule.Coordinator
	for _, other := range sets {
		if rule.Coordinator == "" || other.Deleting() || other.Export() != s.Export() || other.Compare(s) > 0 {
			continue
		}
		i := slices.IndexFunc(other.Spec.Resources, func(r v1alpha1.Resource) bool {
			return r.Coordinator != "" && GVK(r.Kind).GroupKind() == rule.gvk.GroupKind()
		})
		if i >= 0 && (oldest == nil || other.Compare(oldest) < 0) {
			oldest, named = other, other.Spec.Resources[i].Coordinator
		}
	}
	if named == rule.Coordinator {
		return ""
	}
	return fmt.Sprintf("SyncSet %s gives %s to coordinator %s, and one kind has only one; name that instead of %s",
		oldest.Name, rule.gvk.GroupKind(), named, rule.Coordinator)
}

// Coordinated reports whether one of the set's resources names a coordinator.
func (s *Set) Coordinated() bool {
	return slices.ContainsFunc(s.rules, func(r *Rule) bool { return r.Coordinator != "" })
}

// instruct gives a member its instructions, or says why it has none that count.
func (m *maker) instruct(member *Member, v *version) error {
	name := member.Rule.Coordinator
	if name == "" || m.Coordination == nil {
		return nil
	}
	if rival := member.Set.rival(member.Rule, m.Sets); rival != "" {
		return errors.New(rival)
	}
	given, claimant, err := m.Coordination(v.Key)
	current := given != nil && given.SourceUID == v.UID && given.SourceGeneration == v.Generation && given.Epoch == claimant.Epoch &&
		(given.SourceResourceVersion == "" || given.SourceResourceVersion == v.ResourceVersion)
	switch {
	case err != nil:
		return err
	case claimant.Name != "" && claimant.Name != name && claimant.Alive:
		return fmt.Errorf("coordinator %s holds the Lease for its kind; stop that one, or name it instead of %s", claimant.Name, name)
	case claimant.Name != name, !current && !claimant.Alive:
		return fmt.Errorf("coordinator %s is not running, so there are no instructions; start it", name)
	case !current:
		return fmt.Errorf("coordinator %s: %w", name, ErrAwaited)
	case given.Error != "":
		return fmt.Errorf("coordinator %s: %s", name, given.Error)
	}
	for _, target := range given.Targets {
		if !slices.ContainsFunc(m.Targets, func(t *Target) bool { return t.Name == target.Name }) {
			return fmt.Errorf("coordinator %s instructs the unknown target %s; have it leave that out", name, target.Name)
		}
	}
	if _, err := summary.Compile("instructions.summarize", given.Summarize); err != nil {
		return fmt.Errorf("coordinator %s: %w", name, err)
	}
	member.Instructions, member.alive = given, claimant.Alive
	return nil
}

func (m *Member) instruction(target string) (v1alpha1.TargetInstruction, bool) {
	if m.Instructions != nil {
		if i := slices.IndexFunc(m.Instructions.Targets, func(t v1alpha1.TargetInstruction) bool { return t.Name == target }); i >= 0 {
			return m.Instructions.Targets[i], true
		}
	}
	return v1alpha1.TargetInstruction{}, false
}

// patchFor returns the coordinator's patch for a target, and fails if it has said nothing about that.
func (m *Member) patchFor(target string) (string, error) {
	instruction, ok := m.instruction(target)
	switch {
	case ok || m.Instructions == nil:
		return instruction.Patch, nil
	case m.alive:
		return "", fmt.Errorf("coordinator %s has said nothing about this target yet: %w", m.Rule.Coordinator, ErrAwaited)
	}
	return "", fmt.Errorf("coordinator %s is not running, so there are no instructions for this target; start it", m.Rule.Coordinator)
}

// Retains says why the coordinator's word keeps a copy on a target that the source has left, if it does.
func (m *Member) Retains(target string) string {
	switch instruction, _ := m.instruction(target); {
	case m.Rule.Coordinator != "" && m.Instructions == nil:
		return fmt.Sprintf("its removal waits for instructions from coordinator %s", m.Rule.Coordinator)
	case instruction.HoldRemoval:
		return fmt.Sprintf("coordinator %s holds its removal", m.Rule.Coordinator)
	}
	return ""
}

// Coordinator names the one that is to instruct the source, if any.
func (p *Plan) Coordinator() string {
	for _, m := range p.Members {
		if m.Rule.Coordinator != "" {
			return m.Rule.Coordinator
		}
	}
	return ""
}
