package cluster

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/target"
)

const kubeconfig = `kubeconfig: {secretRef: {namespace: syncset-system, name: eu, key: kubeconfig}}`

// probed returns links to which eu's kubeconfig has given an answer, which may be nil.
func probed(h *statetest.Hub, probe *target.Probe) *Links {
	name := state.SecretsOf(h.SetTarget("eu", kubeconfig))[0]
	h.API.Secrets.Objects.Set(name, &corev1.Secret{Data: map[string][]byte{"kubeconfig": []byte("eu")}})
	p := &prober{kubeconfig: []byte("eu"), stop: func() {}, run: &run{}}
	p.run.last.Store(probe)
	return &Links{Hub: h.Hub, API: h.API, Connections: rate.NewLimiter(rate.Inf, 0), probers: map[string]*prober{"eu": p}}
}

func TestATargetIsUsedOnlyWhileItsOwnClusterAnswers(t *testing.T) {
	for name, tc := range map[string]struct{ pinned, answers, reason string }{
		"its own":          {"eu", "eu", ""},
		"a new one":        {"", "ap", ""},
		"none":             {"eu", "", "Unreachable"},
		"another":          {"eu", "ap", "ClusterChanged"},
		"the hub":          {"", "hub", "DuplicateCluster"},
		"another target's": {"", "us", "DuplicateCluster"},
	} {
		t.Run(name, func(t *testing.T) {
			g, h, probe := NewWithT(t), statetest.New(t, "us"), &target.Probe{}
			if tc.answers != "" {
				probe.Endpoint = &kube.Endpoint{}
				probe.Cluster = &kube.Fingerprint{Identity: kube.Identity{ID: tc.answers}, UIDs: map[string]string{metav1.NamespaceSystem: tc.answers}}
			}
			links := probed(h, probe)
			statetest.Change(h.API.SyncTargets.Objects, "eu", func(obj *v1alpha1.SyncTarget) { obj.Status.ClusterID = tc.pinned })

			link := links.link(t.Context(), h.API.SyncTargets.Get("eu"))

			g.Expect(link.Problem.Reason).To(Equal(tc.reason))
			g.Expect(link.Endpoint != nil).To(Equal(tc.reason == ""))
		})
	}
}

func TestAllThatIsKeptOfATargetGoesWithIt(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t, "eu")
	var lifetime context.Context
	c := h.On("eu")
	h.Clusters.Delete("eu")
	r := &Targets{
		API: h.API, Rules: h.Rules, Clusters: h.Clusters, Progress: h.Progress, Teardown: statetest.Teardown{}, Links: probed(h, nil),
		Git: review.NewManager(t.Context(), review.Options{}), Queue: statetest.Queue[string](t), Lifetime: t.Context(),
		Start: func(ctx context.Context, _ *v1alpha1.SyncTarget) *state.Cluster { lifetime = ctx; return c },
	}
	rows := func() []int {
		g.Expect(r.Reconcile(t.Context(), "eu")).To(Succeed())
		return []int{h.Clusters.Len(), h.Rules.Targets.Len(), h.API.Secrets.States.Len(), len(r.running), len(r.Links.probers)}
	}
	statetest.Change(h.API.SyncTargets.Objects, "eu", func(obj *v1alpha1.SyncTarget) { obj.DeletionTimestamp = new(metav1.Now()) })
	h.API.Choices.Objects.Set("web", &v1alpha1.SyncChoice{Status: v1alpha1.SyncChoiceStatus{Targets: []string{"eu"}}})
	g.Expect(rows()).To(HaveEach(1))

	h.API.SyncTargets.Objects.Delete("eu")
	g.Expect(rows()).To(HaveEach(0))
	g.Expect(lifetime.Err()).To(HaveOccurred(), "its workers are stopped")
	g.Expect(h.Rules.DeletedTargets.Keys()).To(ConsistOf("eu"), "while a choice names it")

	h.API.Choices.Objects.Delete("web")
	rows()
	g.Expect(h.Rules.DeletedTargets.Keys()).To(BeEmpty())
}

func TestTheWaitForAnAgentIsNoOutageAlsoOnceItIsGivenUp(t *testing.T) {
	g, h := NewWithT(t), statetest.New(t, "eu")
	h.SetSyncSet("app", statetest.ConfigMaps+`placements: [{name: all, targetSelector: {}, failoverAfter: 1m}]`)
	r, silent := &Targets{Rules: h.Rules, Queue: statetest.Queue[string](t)}, down(problem.New(reasonUnreachable, "it is silent"))
	way := func(agent *v1alpha1.Agent) {
		statetest.Change(h.API.SyncTargets.Objects, "eu", func(obj *v1alpha1.SyncTarget) { obj.Spec.Agent = agent })
	}
	downFor := func() time.Duration { return r.standing(h.API.SyncTargets.Get("eu"), nil).Down }

	way(&v1alpha1.Agent{})
	reportAt(t, h, 0, silent, v1alpha1.ConditionReady).LastTransitionTime.Time = time.Now().Add(-time.Hour)
	g.Expect(downFor()).To(BeZero())

	way(nil)
	g.Expect(downFor()).To(BeZero(), "before the kubeconfig has been probed")
	ready := reportAt(t, h, 1, silent, v1alpha1.ConditionReady)
	g.Expect(downFor()).To(BeZero(), "the outage has only just begun")
	ready.LastTransitionTime.Time = time.Now().Add(-time.Hour)
	g.Expect(downFor()).To(Equal(time.Minute))
}
