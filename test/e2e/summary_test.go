package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/test/lab"
)

func specifySummaries(gadgets *Kind) {
	const summarize = "metadata.annotations[syncset.dev/summarize]"
	var set, gadget *Object

	BeforeEach(func() { set, gadget = SyncSet(Unique("app"), *gadgets), gadgets.New("db") })
	report := func(ctx SpecContext, target *API, status string) {
		GinkgoHelper()
		Eventually(target.Object(gadget)).Should(Exist())
		target.As("operator").Set(ctx, gadget, "status", YAML(status))
	}
	view := func() (*Object, error) {
		views, err := hub.Objects(SyncViews)()
		for _, v := range views {
			if v.At("spec.source.namespace") == ns {
				return v, err
			}
		}
		return nil, err
	}

	It("is promoted, summarized, promoted and cleared as targets come and go", func(ctx SpecContext) {
		on := func(targets ...string) *Object {
			return set.With("spec.placements", []any{Placement("some", targets...)}).With("spec.pruneGuard", "Disabled")
		}
		hub.Apply(ctx, on("eu"), gadget)
		report(ctx, eu, `{replicas: 1, url: eu, conditions: [{type: Ready, status: "True"}]}`)
		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveValueAt("status.url", "eu"), HaveCondition("Ready", "True")))

		hub.Apply(ctx, on("eu", "us"))
		report(ctx, us, `{replicas: 2, url: us, conditions: [{type: Ready, status: "False", reason: DiskFull}]}`)
		Eventually(hub.Object(gadget)).Should(SatisfyAll(
			HaveValueAt("status.replicas", 3), HaveNothingAt("status.url"), HaveCondition("Ready", "False", "us: DiskFull"),
		))
		Eventually(view).Should(SatisfyAll(
			HaveValueAt("status.targets[0].status.url", "eu"), HaveValueAt("status.targets[0].health", "Healthy"),
			HaveValueAt("status.targets[1].status.url", "us"), HaveValueAt("status.targets[1].health", "Degraded"),
		))

		hub.Apply(ctx, on("eu"))
		Eventually(hub.Object(gadget)).Should(SatisfyAll(
			HaveValueAt("status.replicas", 1), HaveValueAt("status.url", "eu"), HaveCondition("Ready", "True"), LackCondition("target.syncset.dev/us"),
		))

		hub.Delete(ctx, set)
		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveNothingAt("status.url"), HaveNothingAt("status.replicas"), HaveNothingAt("status.conditions")))
		Eventually(view).ShouldNot(Exist())
	})

	It("follows the SyncSet's rules, and over them the source's", func(ctx SpecContext) {
		hub.Apply(ctx, set.With("spec.resources[0].summarize", YAML(`
			- {field: status, rule: Promote, target: us}
			- {field: status.internal, rule: None}
			- {field: status.size, rule: Sum}
			- {field: status.urls, expression: "views.filter(v, has(v.status.url)).map(v, v.name + '=' + v.status.url)"}`)), gadget)
		report(ctx, eu, `{size: 1, url: a, internal: x}`)
		report(ctx, us, `{size: 2, url: b, internal: x}`)
		Eventually(hub.Object(gadget)).Should(SatisfyAll(
			HaveValueAt("status.url", "b"), HaveValueAt("status.size", 3), HaveValueAt("status.urls", YAML(`[eu=a, us=b]`)), HaveNothingAt("status.internal"),
		))

		hub.Set(ctx, gadget, summarize, `[{"field": "status.size", "rule": "Min"}]`)
		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveValueAt("status.size", 1), HaveValueAt("status.url", "b")))
	})

	It("names a bad rule, and leaves the fields and the copies as they are", func(ctx SpecContext) {
		rule := func(text string) *Object { return set.With("spec.resources[0].summarize", []any{YAML(text)}) }
		for _, text := range []string{`{field: status.size, rule: Mean}`, `{field: spec.size, rule: Sum}`, `{field: status.size}`} {
			Expect(hub.TryApply(ctx, rule(text))).To(MatchError(apierrors.IsInvalid, "IsInvalid"), text)
		}
		hub.Apply(ctx, rule(`{field: status.internal, rule: None}`).With("spec.placements", []any{Placement("one", "eu")}), gadget)
		report(ctx, eu, `{size: 1, internal: x}`)
		Eventually(hub.Object(gadget)).Should(HaveHealth("Healthy"))
		before := eu.Get(ctx, gadget)
		asBefore := SatisfyAll(HaveValueAt("status.size", 1), HaveNothingAt("status.internal"))

		for text, reason := range map[string]string{
			`[{"field": "status.size", "rule": "Mean"}]`:                       `"Mean" is unknown`,
			`[{"field": "status.size", "expression": "lists.range(2000000)"}]`: "cost limit",
			`[{"field": "status.size", "expression": "'large'"}]`:              "must be of type integer",
		} {
			hub.Set(ctx, gadget, summarize, text)
			Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveHealth("Held", reason), asBefore))
		}
		hub.Unset(ctx, gadget, summarize)
		Eventually(hub.Object(gadget)).Should(HaveHealth("Healthy"))

		hub.Set(ctx, set, "spec.resources[0].summarize[1]", YAML(`{field: status.size, expression: "1 +"}`))
		Eventually(hub.Object(set)).Should(HaveCondition("Ready", "False", "spec.resources[0].summarize[1].expression"))
		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveHealth("Held"), asBefore))
		Expect(eu.Get(ctx, gadget)).To(BeUntouchedSince(before))

		hub.Delete(ctx, set)
		Eventually(hub.Object(set)).ShouldNot(Exist())
	})

	It("cuts a large status in its view, says so, and then writes no more", func(ctx SpecContext) {
		hub.Apply(ctx, set, gadget)
		report(ctx, eu, `{url: <a>}`)
		report(ctx, us, `{url: <b>}`)
		Eventually(view).Should(HaveValueAt("status.health", "Healthy"))

		eu.As("operator").Set(ctx, gadget, "status.log", strings.Repeat("x", 100<<10))

		Eventually(view).Should(SatisfyAll(
			HaveValueAt("status.targets[0].truncated", true),
			HaveValueAt("status.targets[0].status", YAML(`{url: <a>}`)),
			HaveNothingAt("status.targets[1].truncated"),
		))
		hub.Gate.Reset()
		Consistently(hub.Requests(lab.Writes, lab.Resource("syncviews"))).Should(BeEmpty())
	})
}
