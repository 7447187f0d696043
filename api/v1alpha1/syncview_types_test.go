package v1alpha1

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAViewIsSeenElsewhereOnlyIfThatIsKnown(t *testing.T) {
	for name, tc := range map[string]struct {
		seenOn string
		pinned SyncTargetStatus
		want   bool
	}{
		"the same cluster":                 {seenOn: "a", pinned: SyncTargetStatus{ClusterID: "a"}},
		"another cluster":                  {seenOn: "a", pinned: SyncTargetStatus{ClusterID: "b"}, want: true},
		"a target that is not pinned yet":  {seenOn: "a"},
		"a view that names no cluster":     {pinned: SyncTargetStatus{ClusterID: "b"}},
		"a pin by another namespace of it": {seenOn: "a", pinned: SyncTargetStatus{ClusterID: "b", NamespaceUIDs: map[string]string{"shop": "b", "web": "a"}}},
	} {
		t.Run(name, func(t *testing.T) {
			view := TargetView{ClusterID: tc.seenOn}
			NewWithT(t).Expect(view.SeenElsewhere(&tc.pinned)).To(Equal(tc.want))
		})
	}
}
