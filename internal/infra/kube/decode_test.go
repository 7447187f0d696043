package kube

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/unreadable"
)

func decodeAs[T any](g Gomega, text string) *T {
	var content map[string]any
	g.Expect(utiljson.Unmarshal([]byte(text), &content)).To(Succeed())
	obj := new(T)
	g.Expect(Decode(content, obj)).To(Succeed())
	return obj
}

func TestDecodeLeavesAGoodObjectAlone(t *testing.T) {
	g := NewWithT(t)

	target := decodeAs[v1alpha1.SyncTarget](g, `{"spec": {"evictAfter": "2031-01-01T01:00:00+01:00", "git": {"interval": "90s"}}}`)

	g.Expect(unreadable.Err(target)).To(Succeed())
	g.Expect(target.Spec.Suspend).To(BeFalse())
	g.Expect(target.Spec.EvictAfter.Time).To(BeTemporally("==", time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)))
	g.Expect(target.Spec.Git.Interval.Duration).To(Equal(90 * time.Second))
}

func TestDecodeKeepsWhatIsBesideABadTime(t *testing.T) {
	for _, bad := range []string{"2001-01-01t00:00:00z", "2001-01-01T00:00:00+25:00", "2001-01-01T00:00:00x5Z", ""} {
		g := NewWithT(t)

		target := decodeAs[v1alpha1.SyncTarget](g, `{"spec": {"evictAfter": "`+bad+`", "git": {"mode": "Review"}}, "status": {"clusterID": "c1"}}`)

		g.Expect(unreadable.Err(target)).To(MatchError(HavePrefix(`spec.evictAfter: "` + bad + `" cannot be read; write a time`)))
		g.Expect(target.Spec.Suspend).To(BeTrue())
		g.Expect(target.Spec.EvictAfter.Year()).To(BeNumerically(">", 9000))
		g.Expect(target.Spec.Git.Mode).To(Equal(v1alpha1.GitReview))
		g.Expect(target.Status.ClusterID).To(Equal("c1"))
	}
}

func TestDecodeNamesABadDurationInAList(t *testing.T) {
	g := NewWithT(t)

	set := decodeAs[v1alpha1.SyncSet](g, `{"spec": {"placements": [{"name": "a"}, {"name": "b", "failoverAfter": "1d"}]}}`)

	g.Expect(unreadable.Err(set)).To(MatchError(HavePrefix("spec.placements[1].failoverAfter: ")))
	g.Expect(set.Spec.Suspend).To(BeTrue())
	g.Expect(set.Spec.Placements).To(HaveLen(2))
}

func TestDecodeLetsNoIntegerWrapAround(t *testing.T) {
	for _, bad := range []string{"4294967297", "-4294967297", "1e30", "1.5"} {
		g := NewWithT(t)

		view := decodeAs[v1alpha1.SyncView](g, `{"spec": {"instructions": {"epoch": `+bad+`}}}`)

		g.Expect(unreadable.Err(view)).To(MatchError(HavePrefix("spec.instructions.epoch: ")))
		g.Expect(view.Spec.Instructions).To(BeNil())
	}
}

func TestDecodeKeepsTheRestOfABadStatus(t *testing.T) {
	g := NewWithT(t)

	inventory := decodeAs[v1alpha1.Inventory](g, `{"status": {
		"conditions": [{"type": "Ready", "lastTransitionTime": "2001-01-01t00:00:00z"}, {"type": "GitReady", "lastTransitionTime": "2001-01-01T00:00:00Z"}],
		"holds": [{"reason": "SourcesVanished", "count": 4294967296}]}}`)

	g.Expect(unreadable.Err(inventory)).To(Succeed())
	g.Expect(inventory.Status.Conditions).To(ConsistOf(HaveField("Type", "GitReady")))
	g.Expect(inventory.Status.Holds).To(ConsistOf(HaveField("Count", BeEquivalentTo(math.MaxInt32))))
}
