//go:build chaos

package chaos

import (
	"math/rand/v2"
	"time"

	. "github.com/onsi/gomega"
)

// failuresOutside are the faults of machines that a leader lives through.
func (w *world) failuresOutside() []kind {
	onTarget := func(subject string, do func(*target) func(time.Duration)) func(*rand.Rand) fault {
		return func(dice *rand.Rand) fault {
			t := pick(dice, w.targets...)
			return fault{t.Name, []string{subject + t.Name}, do(t)}
		}
	}
	return []kind{
		{"take git away", 22, always("git", between(w.review.remote.Down, w.review.remote.Up))},
		{"compact etcd", 22, always("etcd", func(time.Duration) { w.compact() })},
		{"cut a target's link", 36, onTarget("link ", func(t *target) func(time.Duration) { return between(t.link.Cut, t.link.Restore) })},
		{"stall a target's link", 36, onTarget("link ", func(t *target) func(time.Duration) { return between(t.link.Stall, t.link.Restore) })},
		{"cut the tunnel", 12, always("tunnel", between(w.entrance.Cut, w.entrance.Restore))},
		{"stall the tunnel", 12, always("tunnel", func(lasting time.Duration) { between(w.entrance.Stall, w.entrance.Restore)(10 * lasting) })}, // at times past its pings
		{"restart the agent", 12, always("agent", between(w.agent.Kill, func() { w.Expect(w.agent.Start()).To(Succeed()) }))},
		{"restart a target", 3, onTarget("server ", func(t *target) func(time.Duration) { return w.restart(t.Name) })},
	}
}

// failuresInside may cost a leader its Lease.
func (w *world) failuresInside() []kind {
	return []kind{
		{"cut the hub's link", 6, always("hub link", between(w.hubLink.Cut, w.hubLink.Restore))},
		{"stall the hub's link", 6, always("hub link", between(w.hubLink.Stall, w.hubLink.Restore))},
		{"restart the hub", 1, always("kcp", w.restart("kcp"))},
		{"kill the leader", 6, always("leader", between(w.killLeader, w.revive))},
		{"pause the leader", 6, always("leader", func(lasting time.Duration) {
			defer w.pauseLeader()()
			<-time.After(5 * lasting) // often past its Lease
		})},
	}
}

func always(subject string, do func(time.Duration)) func(*rand.Rand) fault {
	return func(*rand.Rand) fault { return fault{subjects: []string{subject}, do: do} }
}

func between(begin, end func()) func(time.Duration) {
	return func(lasting time.Duration) {
		begin()
		<-time.After(lasting)
		end()
	}
}

func (w *world) restart(name string) func(time.Duration) {
	return func(time.Duration) { w.Expect(w.servers.Restart(w.t.Context(), name)).To(Succeed()) }
}
