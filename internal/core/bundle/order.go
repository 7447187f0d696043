package bundle

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

type phase int

const (
	// definitions are CRDs and Namespaces, which wait for nothing.
	definitions phase = iota
	preHooks
	objects
	// dependents need the release's workloads: the custom resources of its own CRDs, and the webhooks and APIServices
	// that call its own Services. Any other custom resource is served from elsewhere, and a workload may need it, as
	// it needs the Secret of a Certificate.
	dependents
	postHooks
)

// Turn is when an object reaches a target, among those of its release.
type Turn struct {
	phase  phase
	weight int
}

// Compare puts the earlier turn first.
func (t Turn) Compare(other Turn) int {
	return cmp.Or(cmp.Compare(t.phase, other.phase), cmp.Compare(t.weight, other.weight))
}

// Before reports whether t comes earlier than other.
func (t Turn) Before(other Turn) bool { return t.Compare(other) < 0 }

func (m *Member) takeTurn(hook Hook) {
	switch kind := m.ID.GroupKind(); {
	case kind == crdKind, kind == schema.GroupKind{Kind: "Namespace"}:
		m.turn = Turn{phase: definitions}
	case hook.has("pre-install", "pre-upgrade"):
		m.turn, m.upgradeOnly = Turn{preHooks, hook.Weight}, !hook.has("pre-install")
	case hook.has("post-install", "post-upgrade"):
		m.turn = Turn{postHooks, hook.Weight}
	default:
		m.turn = Turn{phase: objects}
	}
}

// Dropped stands for an object that only an earlier revision has. It leaves when what may replace it arrives.
var Dropped = &Member{turn: Turn{phase: objects}}

// IsBody reports whether the member comes between the hooks.
func (m *Member) IsBody() bool { return m.turn.phase == objects || m.turn.phase == dependents }

// Turn returns the member's turn on a target. A hook that is meant for upgrades counts on the release being there,
// so on any other occasion it comes after the rest.
func (m *Member) Turn(upgrading bool) Turn {
	if m.upgradeOnly && !upgrading {
		return Turn{postHooks, m.turn.weight}
	}
	return m.turn
}

// Waits reports whether anything may come before a member. CRDs and Namespaces come first in any SyncSet, and so do not count.
func (r *Release) Waits(m *Member) bool { return m.upgradeOnly || r.first.Before(m.turn) }

// Need is what a member must have reached on a target before those of later turns follow.
type Need int

// The values of Need.
const (
	// Applied is enough for most. A claim, a load balancer or a Job may be waiting for what comes later.
	Applied Need = iota
	// Running is a workload's: to be healthy, or to have had its time. It too may be waiting for what comes later,
	// as one does that writes its CA into its webhooks before it reports ready.
	Running
	// Finished is that of a hook which runs once: to have succeeded.
	Finished
)

// Need returns the member's.
func (m *Member) Need() Need {
	switch kind := m.ID.GroupKind(); {
	case !m.IsBody() && (kind == jobKind || kind == podKind):
		return Finished
	case kind.Group == "apps" && slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}, kind.Kind):
		return Running
	}
	return Applied
}
