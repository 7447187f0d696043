package bundle_test

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
)

func TestTheHistoryKeepsTheLastTenChangesOfContent(t *testing.T) {
	g := NewWithT(t)
	var spec v1alpha1.BundleSpec
	record := func(digest, part string) int64 {
		spec.BundleContent = v1alpha1.BundleContent{Digest: digest, Parts: []string{part}}
		g.Expect(bundle.Recorded(spec)).To(BeFalse())
		spec = bundle.Record(spec, time.Time{})
		g.Expect(bundle.Recorded(spec)).To(BeTrue())
		return bundle.Latest(spec).Revision
	}
	for i := 1; i <= 11; i++ {
		g.Expect(record(strconv.Itoa(i), strconv.Itoa(i))).To(BeEquivalentTo(i))
	}
	g.Expect(spec.History).To(HaveLen(bundle.KeptRevisions))
	g.Expect([]bool{bundle.Uses(spec, "1"), bundle.Uses(spec, "2")}).To(HaveExactElements(false, true))

	before := spec
	g.Expect(record("11", "recompressed")).To(BeEquivalentTo(11))
	g.Expect(bundle.Latest(before).Parts).To(ConsistOf("11"), "a cached row must not change")
	g.Expect(record("5", "5")).To(BeEquivalentTo(12), "a rollback is a new revision")
}
