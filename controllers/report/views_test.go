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

func TestAStoredViewHoldsAfterARestartButNotForTheNextTargetOfItsName(t *testing.T) {
	for name, tc := range map[string]struct {
		clusterID, seenOn string
		stored, want      v1alpha1.Health
		finished          bool
		current, pending  bool
	}{
		"a restart":               {clusterID: "eu", stored: v1alpha1.Healthy, want: v1alpha1.Healthy, current: true, pending: true},
		"a new target":            {stored: v1alpha1.Healthy, want: v1alpha1.Progressing},
		"once that is stored":     {stored: v1alpha1.Progressing, want: v1alpha1.Progressing, pending: true},
		"a Job that has finished": {stored: v1alpha1.Healthy, finished: true, want: v1alpha1.Healthy, current: true, pending: true},
		"one that finished here":  {seenOn: "eu", stored: v1alpha1.Healthy, finished: true, want: v1alpha1.Healthy, current: true, pending: true},
		"one that did elsewhere":  {seenOn: "us", stored: v1alpha1.Healthy, finished: true, want: v1alpha1.Progressing},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), synced(t)
			p, _ := h.Plans.Get(web)
			stored := &v1alpha1.SyncView{}
			stored.Status.Targets = forStorage(sources(t, h).viewsOf(web, p, nil))
			was := &stored.Status.Targets[0]
			was.Health, was.Finished, was.ClusterID = tc.stored, tc.finished, tc.seenOn
			obj := h.API.SyncTargets.Get("eu").DeepCopy()
			obj.Status.ClusterID = tc.clusterID
			h.Clusters.Set("eu", state.NewCluster(obj, h.Hub, h.API, h.Rules, h.Plans))

			views := sources(t, h).viewsOf(web, p, stored)

			g.Expect(views).To(HaveLen(1))
			g.Expect(views[0].Health).To(Equal(tc.want))
			g.Expect(views[0].current).To(Equal(tc.current), "current")
			g.Expect(views[0].pending).To(Equal(tc.pending), "pending")
		})
	}
}
