package v1alpha1

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAViewIsSeenElsewhereOnlyIfThatIsKnown(t *testing.T) {
	whole := func(id string) SyncTargetStatus { return SyncTargetStatus{ClusterID: id} }
	confined := func(id, system string) SyncTargetStatus {
		uids := map[string]string{"shop": id}
		if system != "" {
			uids["kube-system"] = system
		}
		return SyncTargetStatus{ClusterID: id, NamespaceUIDs: uids}
	}
	for name, tc := range map[string]struct {
		then, now SyncTargetStatus
		want      bool
	}{
		"the same cluster":                    {then: whole("a"), now: whole("a")},
		"another cluster":                     {then: whole("a"), now: whole("b"), want: true},
		"a target that is not pinned yet":     {then: whole("a")},
		"a view that names no cluster":        {now: whole("b")},
		"pinned again with fewer rights":      {then: whole("a"), now: confined("shop", "")},
		"pinned again with more":              {then: confined("shop", ""), now: whole("a")},
		"pinned again by another namespace":   {then: confined("shop", ""), now: confined("web", "")},
		"kube-system became readable":         {then: whole("a"), now: confined("shop", "a")},
		"kube-system is readable and differs": {then: confined("shop", "a"), now: confined("web", "b"), want: true},
	} {
		t.Run(name, func(t *testing.T) {
			view := TargetView{ClusterID: tc.then.ExactClusterID()}
			NewWithT(t).Expect(view.SeenElsewhere(tc.now.ExactClusterID())).To(Equal(tc.want))
		})
	}
}
