package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/test/lab"
)

const (
	targets  = 50
	replicas = 3
	flaps    = 100
	// flapPeriod is long enough for each flap to be written, if nothing held the writes back.
	flapPeriod = 200 * time.Millisecond
)

// BenchmarkStatusWrites counts the writes to one Deployment on the hub and to its SyncView.
func BenchmarkStatusWrites(b *testing.B) {
	g, f := NewWithT(b), newFleet(b, targets)
	g.Expect(f.hub.Create(b.Context(), manifest(`{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: web},
		spec: {resources: [{apiVersion: apps/v1, kind: Deployment}], placements: [{name: all, targetSelector: {}}]}}`))).To(Succeed())
	g.Expect(f.hub.Create(b.Context(), manifest(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment,
		metadata: {namespace: default, name: web}, spec: {replicas: %d}}`, replicas)))).To(Succeed())
	version := 0
	f.rollOut(b, version)

	b.Run("rollout", func(b *testing.B) {
		f.gate.Reset()
		for b.Loop() {
			version++
			f.rollOut(b, version)
		}
		f.report(b, targets*(replicas+1), targets/2)
	})

	b.Run("flapping", func(b *testing.B) {
		g, target := NewWithT(b), f.targets[0]
		live, err := target.awaitVersion(b.Context(), version)
		g.Expect(err).NotTo(HaveOccurred())
		f.gate.Reset()
		for b.Loop() {
			pace := time.Tick(flapPeriod)
			for i := range int32(flaps) {
				<-pace
				g.Expect(target.setReady(b.Context(), live, replicas-1+i%2)).To(Succeed())
			}
			f.awaitHealthy(b)
		}
		f.report(b, flaps, flaps/2)
	})
}

// rollOut changes the source, and plays each target's controller, which readies one Pod at a time.
func (f *fleet) rollOut(b *testing.B, version int) {
	g, ctx := NewWithT(b), b.Context()
	change := fmt.Appendf(nil, `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": %q}]}}}}`, image(version))
	g.Expect(f.hub.Patch(ctx, web(), client.RawPatch(types.MergePatchType, change))).To(Succeed())
	var rolling errgroup.Group
	for _, target := range f.targets {
		rolling.Go(func() error {
			live, err := target.awaitVersion(ctx, version)
			for ready := int32(0); ready <= replicas && err == nil; ready++ {
				err = target.setReady(ctx, live, ready)
			}
			return err
		})
	}
	g.Expect(rolling.Wait()).To(Succeed())
	f.awaitHealthy(b)
}

func (f *fleet) awaitHealthy(b *testing.B) {
	NewWithT(b).Eventually(func(g Gomega) {
		source := web()
		g.Expect(f.hub.Get(b.Context(), client.ObjectKeyFromObject(source), source)).To(Succeed())
		g.Expect(source.Status.ObservedGeneration).To(Equal(source.Generation))
		g.Expect(source.Status.ReadyReplicas).To(BeEquivalentTo(targets * replicas))
		g.Expect(source.Status.Conditions).To(ContainElement(SatisfyAll(
			HaveField("Type", BeEquivalentTo(v1alpha1.ConditionHealthy)), HaveField("Status", corev1.ConditionTrue))))
	}, patience, 100*time.Millisecond).Should(Succeed())
}

// report fails if an iteration, in which the copies' statuses changed so often, took more writes than limit.
func (f *fleet) report(b *testing.B, changes, limit float64) {
	b.ReportMetric(changes, "changes/op")
	for unit, resource := range map[string]string{"source-writes/op": "deployments", "view-writes/op": "syncviews"} {
		writes := float64(len(f.gate.Requests(lab.Writes, lab.Resource(resource)))) / float64(b.N)
		if b.ReportMetric(writes, unit); writes > limit {
			b.Errorf("%v %s, which is more than %v", writes, unit, limit)
		}
	}
}

func web() *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
}

func image(version int) string { return fmt.Sprint("app:", version) }

func (w workspace) awaitVersion(ctx context.Context, version int) (*appsv1.Deployment, error) {
	live := web()
	return live, wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		err := w.Get(ctx, client.ObjectKeyFromObject(live), live)
		containers := live.Spec.Template.Spec.Containers
		return len(containers) > 0 && containers[0].Image == image(version), client.IgnoreNotFound(err)
	})
}

func (w workspace) setReady(ctx context.Context, live *appsv1.Deployment, ready int32) error {
	before := live.DeepCopy()
	live.Status = appsv1.DeploymentStatus{
		ObservedGeneration: live.Generation,
		Replicas:           replicas, UpdatedReplicas: replicas, ReadyReplicas: ready, AvailableReplicas: ready,
		Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
	}
	return w.Status().Patch(ctx, live, client.MergeFrom(before))
}
