package vault_test

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"syncset.dev/syncset/inventory"
	"syncset.dev/syncset/test/lab"
)

func (h *hub) versions(n int) (entries []*inventory.Entry) {
	for i := range n {
		entries = append(entries, h.secret("db", "password", strconv.Itoa(i)))
	}
	return entries
}

func TestRestartWritesNothingAndListsOnce(t *testing.T) {
	h := newHub(t)
	v, other := h.versions(3), h.secret("cache", "a", "1")
	h.release(v[0], v[1], other)
	h.propose(v[2])

	h.restart()
	h.gate.Reset()
	h.approve(v[1], other, h.with(other, "web", "metadata", "labels", "tier"))
	h.propose(v[0], v[2], other)
	h.Expect(h.gate.Requests(lab.Writes)).To(BeEmpty())
	h.Expect(h.gate.Requests(lab.Verb("list"))).To(HaveLen(1))
}

func TestProposalsDisplaceOnlyProposals(t *testing.T) {
	h := newHub(t)
	v := h.versions(8)
	h.release(v[0])
	h.propose(v[1:5]...)
	h.restart()
	h.propose(v[5:]...)

	h.Expect(h.stored("values")).To(HaveLen(6))
	h.expectGone(v[1], v[2])
	h.approve(v[0], v[3], v[7])
}

func TestLastFiveApprovalsStay(t *testing.T) {
	h := newHub(t)
	v := h.versions(8)
	h.propose(v[7])
	h.release(v[:5]...)
	h.approve(v[0]) // a revert
	h.restart()
	h.release(v[5], v[6])

	h.Expect(h.stored("values")).To(HaveLen(6))
	h.expectGone(v[1], v[2])
	h.approve(v[0], v[3], v[7])
}

func TestMixOutlastsItsVersions(t *testing.T) {
	h := newHub(t)
	first, mix := h.secret("db", "a", "1", "b", "1"), h.secret("db", "a", "1", "b", "2")
	h.release(first, h.secret("db", "a", "2", "b", "2"))
	h.approve(mix)
	h.release(h.versions(4)...)

	h.expectGone(first)
	h.approve(mix)
}

func TestAnotherLeadersApprovalIsNotDropped(t *testing.T) {
	h := newHub(t)
	v := h.versions(6)
	h.propose(v[:5]...)
	stale := h.Vault
	h.restart()
	h.approve(v[0])

	h.Expect(stale.Propose(h.ctx, "eu", v[5])).To(MatchError(ContainSubstring("cannot delete")))
	h.Expect(stale.Propose(h.ctx, "eu", v[5])).To(Succeed())
	h.approve(v[0], v[5])
}

func TestConcurrentProposalsStayBounded(t *testing.T) {
	h := newHub(t)
	var proposals errgroup.Group
	for _, entry := range h.versions(8) {
		for _, target := range []string{"eu", "eu", "us"} {
			proposals.Go(func() error { return h.Propose(h.ctx, target, entry) })
		}
	}
	h.Expect(proposals.Wait()).To(Succeed())
	h.Expect(h.stored("values")).To(HaveLen(10))
}

func TestSweepKeepsWhatIsUsedOrLatelyApproved(t *testing.T) {
	h := newHub(t)
	used, pending, withdrawn := h.secret("used", "a", "1"), h.secret("pending", "a", "1"), h.secret("withdrawn", "a", "1")
	inUse := func(id inventory.ID) bool { return id == used.ID() || id == pending.ID() }
	h.release(used)
	h.propose(pending, withdrawn)
	h.Expect(h.Sweep(h.ctx, "eu", inUse)).To(Succeed())
	h.expectGone(withdrawn)

	var removed []*inventory.Entry
	for i := range 101 {
		removed = append(removed, h.secret("removed-"+strconv.Itoa(i), "a", "1"))
	}
	h.release(removed...)
	h.restart()
	h.Expect(h.Sweep(h.ctx, "eu", inUse)).To(Succeed())
	h.Expect(h.stored("values")).To(HaveLen(102))
	h.expectGone(removed[0])
	h.approve(used, pending, removed[1])
}

func TestForgetLeavesOtherTargets(t *testing.T) {
	h := newHub(t)
	v := h.versions(2)
	h.release(v[0])
	h.propose(v[1])
	h.Expect(h.Propose(h.ctx, "us", v[0])).To(Succeed())

	h.Expect(h.Forget(h.ctx, "eu")).To(Succeed())
	h.restart()
	h.expectGone(v...)
	h.Expect(h.Open(h.ctx, "us", h.seal(v[0]))).To(Satisfy(v[0].Equal))
}
