package plan_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
)

func TestAHoldIsPublicAndHasItsHint(t *testing.T) {
	g := NewWithT(t)
	hold := newHub(t, everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, filter: "object.absent"}]`).item(web(t, "")).Hold

	g.Expect(hold.Message).To(Equal("SyncSet a: spec.resources[0].filter: no such key: absent"))
	g.Expect(hold.Hint).To(HavePrefix("test for it with has()"))
	g.Expect(hold.ForTenant()).To(Equal(hold.Error()))
}

func TestAHoldKeepsTheAudienceOfAFailedRead(t *testing.T) {
	blind := problem.New("Blind", "robot cannot list Secrets").Summarized("ask the provider")
	for err, want := range map[error]string{blind: "Secret shop/login: ask the provider", plan.ErrNotYet: "Secret shop/login: its kind is being listed"} {
		h := newHub(t, everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, related: [{identifier: login, origin: Hub, apiVersion: v1, kind: Secret, name: "'login'"}]}]`)
		h.Find = func(plan.Key, string) ([]*plan.Object, error) { return nil, err }
		hold := h.plan(web(t, "")).Outputs[0].Hold
		NewWithT(t).Expect([]string{hold.Error(), hold.ForTenant()}).To(HaveExactElements("Secret shop/login: "+err.Error(), want))
	}
}

func TestAnInvalidSetHasAHintForOperators(t *testing.T) {
	invalid := problem.Of("", newHub(t, configMaps+everywhere+`transforms: [{set: [{path: /data/a, value: "1 +"}]}]`).Sets[0].Err)
	NewWithT(t).Expect(invalid).To(And(
		HaveField("Reason", "InvalidSpec"), HaveField("Hint", "correct the CEL expression"), HaveField("Audience", problem.Operators)))
}
