package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = workloads.Describe("a filter that reads the status", func() {
	const filter, placementFilter = "spec.resources[0].filter", "spec.placements[0].filter"
	var set, gadget *Object
	BeforeEach(func(ctx SpecContext) {
		gadgets := CustomKind("Gadget")
		eu.Define(ctx, gadgets)
		hub.Define(ctx, gadgets)
		set, gadget = SyncSet(Unique("app"), gadgets).With("spec.pruneGuard", "Disabled"), gadgets.New("db").With("spec.size", 1)
	})
	finish := func(ctx SpecContext) (copied *Object) {
		GinkgoHelper()
		copied = eu.Get(ctx, gadget)
		eu.As("operator").Set(ctx, gadget, "status", YAML(`{phase: Done, conditions: [{type: Ready, status: "True"}]}`))
		Eventually(hub.Object(gadget)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.phase", "Done")))
		return copied
	}
	settlesWith := func(copied *Object) {
		GinkgoHelper()
		hub.Gate.Reset()
		Consistently(eu.Object(gadget)).Should(BeSameAs(copied))
		Expect(hub.Requests(lab.Writes, lab.Resource("gadgets"), lab.In(ns))()).To(BeEmpty())
	}

	DescribeTable("does not see what comes from the copies", func(ctx SpecContext, field, expression string, hasManagers bool) {
		if !hasManagers {
			gadget = gadget.Without("spec")
		}
		hub.Apply(ctx, set.With(field, expression), gadget)
		settlesWith(finish(ctx))
	},
		Entry("at all", filter, `!has(object.status)`, true),
		Entry("on a source that has no managedFields", filter, `!has(object.status)`, false),
		Entry("in a field or a condition", placementFilter, `object.?status.?phase.orValue('') != 'Done' && !object.?status.?conditions.orValue([]).exists(c, c.type == 'Ready')`, true),
	)

	It("follows what someone else writes there", func(ctx SpecContext) {
		hub.Apply(ctx, set.With(filter, `object.?status.?approved.orValue(false) && object.status.conditions.exists(c, c.type == 'Audited')`), gadget)
		hub.As("approver").Set(ctx, gadget, "status", YAML(`{approved: true, conditions: [{type: Audited, status: "True"}]}`))
		settlesWith(finish(ctx))

		hub.As("approver").Set(ctx, gadget, "status.approved", false)
		Eventually(eu.Object(gadget)).ShouldNot(Exist())
	})

	It("is refused, and deletes nothing, where only our own status would let the source pass", func(ctx SpecContext) {
		hub.Apply(ctx, set, gadget)
		copied := finish(ctx)

		hub.Set(ctx, set, filter, `object.?status.?phase.orValue('') == 'Done'`)
		Eventually(hub.Object(gadget)).Should(HaveHealthOn(eu, "Held", filter, "SyncSet itself writes"))
		settlesWith(copied)

		hub.Set(ctx, set, filter, `object.status.conditions.exists(c, c.type == 'syncset.dev/Healthy')`)
		Eventually(hub.Object(set)).Should(BeUnready("InvalidSpec", filter, "SyncSet itself writes"))
		Expect(eu.Get(ctx, gadget)).To(BeSameAs(copied))
	})
})
