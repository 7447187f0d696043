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
		"the same cluster":                    {then: whole("uid-a"), now: whole("uid-a")},
		"another cluster":                     {then: whole("uid-a"), now: whole("uid-b"), want: true},
		"a target that is not pinned yet":     {then: whole("uid-a")},
		"a view that names no cluster":        {now: whole("uid-b")},
		"pinned again with fewer rights":      {then: whole("uid-a"), now: confined("uid-shop", "")},
		"pinned again with more":              {then: confined("uid-shop", ""), now: whole("uid-a")},
		"pinned again by another namespace":   {then: confined("uid-shop", ""), now: confined("uid-web", "")},
		"kube-system became readable":         {then: whole("uid-a"), now: confined("uid-shop", "uid-a")},
		"kube-system is readable and differs": {then: confined("uid-shop", "uid-a"), now: confined("uid-web", "uid-b"), want: true},
		"the same workspace, confined":        {then: whole("2w1kw2o5"), now: confined("2w1kw2o5", "uid-a")},
		"another confined workspace":          {then: confined("2w1kw2o5", ""), now: confined("4cckwwlm", ""), want: true},
	} {
		t.Run(name, func(t *testing.T) {
			view := TargetView{ClusterID: tc.then.ExactClusterID()}
			NewWithT(t).Expect(view.SeenElsewhere(tc.now.ExactClusterID())).To(Equal(tc.want))
		})
	}
}
