package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
)

func TestTheViewOfAThousandFailingTargetsStaysUnderAMebibyte(t *testing.T) {
	g, long := NewWithT(t), strings.Repeat("x", 1024)
	views := make([]view, 1000)
	for i := range views {
		views[i].TargetView = v1alpha1.TargetView{
			Name: fmt.Sprint("target-", i), State: v1alpha1.ViewActive, Health: v1alpha1.Failed, Message: long, Hint: long, Digest: long[:32],
			Pod: &v1alpha1.PodFinding{Name: "web", Detail: long}, Status: &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"a": %q, "b": %q}`, long[:480], long)},
		}
	}
	stored, err := json.Marshal(forStorage(views))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(stored)).To(BeNumerically("<", 1<<20))
	g.Expect(forStorage(views[:2])).To(HaveEach(HaveField("Message", long)))
}

func TestAStoredViewIsHealthyAfterARestartButNotForTheNextTargetOfItsName(t *testing.T) {
	for clusterID, want := range map[string]v1alpha1.Health{"eu": v1alpha1.Healthy, "": v1alpha1.Progressing} {
		g, h := NewWithT(t), synced(t)
		before := viewOfCopy(h.On("eu"), web.ID, 1, nil)
		obj := h.API.SyncTargets.Get("eu").DeepCopy()
		obj.Status.ClusterID = clusterID

		after := viewOfCopy(state.NewCluster(obj, h.Hub, h.API, h.Rules, h.Plans), web.ID, 1, &before.TargetView)

		g.Expect(before.Health).To(Equal(v1alpha1.Healthy))
		g.Expect(after.Health).To(Equal(want), "with the cluster %q pinned", clusterID)
	}
}
