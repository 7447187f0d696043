package controllers

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/infra/watch"
)

func TestASecretWakesOnlyTheTargetsThatItConcerns(t *testing.T) {
	specs := map[string]string{
		"eu":   `kubeconfig: {secretRef: {namespace: ops, name: eu}}, git: {secretRef: {namespace: ops, name: git}}`,
		"us":   `kubeconfig: {secretRef: {namespace: ops, name: us}}, git: {secretRef: {namespace: ops, name: git}}`,
		"ship": `agent: {}`,
		"shop": `agent: {}`,
	}
	written := func(h *hub, name types.NamespacedName) { h.api.Secrets.Objects.Set(name, &corev1.Secret{}) }
	listed := func(h *hub, name types.NamespacedName) {
		h.api.Secrets.States.Set(state.SecretQuery(name), watch.State{Live: true})
	}
	inOps := func(name string) types.NamespacedName { return types.NamespacedName{Namespace: "ops", Name: name} }
	agentKey := types.NamespacedName(v1alpha1.AgentSecret("ship"))
	for name, tc := range map[string]struct {
		event  func(*hub, types.NamespacedName)
		secret types.NamespacedName
		woken  []string
	}{
		"a kubeconfig":               {written, inOps("eu"), []string{"eu"}},
		"its list":                   {listed, inOps("eu"), []string{"eu"}},
		"shared credentials for git": {written, inOps("git"), []string{"eu", "us"}},
		"an agent's key":             {written, agentKey, []string{"ship"}},
		"the list of all such keys":  {listed, agentKey, []string{"ship", "shop"}},
		"one that no target names":   {written, inOps("other"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := unstarted(t)
			for target, spec := range specs {
				obj := &v1alpha1.SyncTarget{}
				statetest.New(t).Decode("metadata: {name: "+target+"}, spec: {"+spec+"}", obj)
				h.api.SyncTargets.Objects.Set(target, obj)
			}
			h.target = statetest.Queue[string](t)

			tc.event(h, tc.secret)

			woken := slices.DeleteFunc(h.api.SyncTargets.Objects.Keys(), func(target string) bool { return !h.target.Has(target) })
			NewWithT(t).Expect(woken).To(ConsistOf(tc.woken))
		})
	}
}
