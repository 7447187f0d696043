package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/core/plan"
)

// costly is true, at a cost above a quick plan's quota and below the limit.
var costly = fmt.Sprintf("%[1]s.all(a, %[1]s.all(b, a + b >= 0))", "["+strings.Repeat("1,", 149)+"1]")

func TestAQuickPlanDefersOnlyTheCostlySet(t *testing.T) {
	for name, spec := range map[string]string{
		"a filter":             everywhere + `resources: [{apiVersion: v1, kind: ConfigMap, filter: "%s"}]`,
		"a placement's filter": configMaps + `placements: [{name: all, targetSelector: {}, filter: "%s"}]`,
		"a transform":          configMaps + everywhere + `transforms: [{set: [{path: /data/a, value: "string(%s)"}]}]`,
		"a name":               everywhere + `resources: [{apiVersion: v1, kind: ConfigMap, naming: {name: "string(%s)"}}]`,
		"what comes back": everywhere + `resources: [{apiVersion: v1, kind: ConfigMap,
			related: [{identifier: login, origin: Target, apiVersion: v1, kind: Secret, name: "string(%s)"}]}]`,
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), newHub(t, fmt.Sprintf(spec, costly), everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, filter: "1 < 2"}]`)
			full := h.plan(web(t, ""))
			h.Quick = true
			quick := h.plan(web(t, ""))

			g.Expect(full.Deferred).To(BeEmpty())
			g.Expect(quick.Deferred).To(HaveExactElements(BeIdenticalTo(h.Sets[0])))
			g.Expect(full.Outputs).To(HaveEach(HaveField("Hold", BeZero())))
			g.Expect(summarize(quick)).To(Equal("a:eu-1 a:eu-2 a:us-1 b:eu-1 b:eu-2 b:us-1"))
			g.Expect(quick.Outputs[:3]).To(HaveEach(And(HaveField("Entry", BeNil()), HaveField("Awaited", true),
				HaveField("Hold.ForTenant()", "its expressions are being evaluated"))))
			g.Expect(slices.EqualFunc(quick.Outputs[3:], full.Outputs[3:], plan.Output.Equal)).To(BeTrue())
		})
	}
}

func TestADeferredFilterIsNoAnswer(t *testing.T) {
	g, h := NewWithT(t), newHub(t, everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, filter: "!`+costly+`"}]`)
	g.Expect(h.plan(web(t, "")).Members).To(BeEmpty())

	h.Quick = true
	g.Expect(h.plan(web(t, "")).Deferred).To(HaveLen(1))
}

func TestOrdinaryExpressionsForManyTargetsAreNotDeferred(t *testing.T) {
	h := newHub(t, `resources: [{apiVersion: v1, kind: ConfigMap, filter: "object.metadata.name.startsWith('w')",
			naming: {name: "object.metadata.name + '-' + hash(object.metadata.namespace)"}}],
		placements: [{name: all, targetSelector: {}, filter: "object.metadata.labels.exists(k, k == 'tier') && target.metadata.labels.region in ['eu', 'us']"}],
		transforms: [{set: [{path: /data/host, value: "target.metadata.name + '.' + target.metadata.labels.region + '.example.com'"},
			{path: /data/labels, value: "object.metadata.labels.map(k, k + '=' + object.metadata.labels[k]).join(',')"}]}]`)
	h.Targets = nil
	for i := range 100 {
		h.Targets = append(h.Targets, target(fmt.Sprintf("eu-%02d", i), "eu"))
	}
	source := web(t, "labels: {app: web, team: shop, tier: front, version: v1}")
	full := h.plan(source)
	h.Quick = true

	g := NewWithT(t)
	g.Expect(full.Outputs).To(And(HaveLen(100), HaveEach(HaveField("Hold", BeZero()))))
	g.Expect(h.plan(source).Equal(full)).To(BeTrue())
}

func BenchmarkDeferredPlan(b *testing.B) {
	h := newHub(b, everywhere+`resources: [{apiVersion: v1, kind: ConfigMap, filter: "`+costly+`"}]`)
	h.Quick = true
	source := web(b, "")
	for b.Loop() {
		h.plan(source)
	}
}
