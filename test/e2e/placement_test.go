package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Placement", Ordered, ContinueOnFailure, func() {
	const byRegion = `filter: 'target.metadata.labels.region == object.data.region'`
	var set, settings *Object

	withFleet()
	BeforeEach(func() {
		set, settings = SyncSet(Unique("app"), ConfigMaps), ConfigMap("settings", "region", "eu")
	})

	It("gives each target of overlapping placements one copy", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.placements", []any{Placement("europe", "eu"), Placement("west", "eu", "us")}), settings)

		Eventually(hub.Object(set)).Should(HaveValueAt("status.targets", ConsistOf(
			HaveKeyWithValue("name", "eu"),
			HaveKeyWithValue("name", "us"),
		)))
		Eventually(us.Names(ConfigMaps)).Should(ConsistOf("settings"))
		Expect(eu.Names(ConfigMaps)()).To(ConsistOf("settings"))
		Expect(eu.Requests(lab.Writes, lab.Resource("configmaps"), lab.In(ns))()).To(HaveLen(1))
		Expect(ap.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())
		before := eu.Get(ctx, settings)

		hub.Unset(ctx, set, "spec.placements[1]")

		Eventually(us.Object(settings)).ShouldNot(Exist())
		Expect(eu.Get(ctx, settings)).To(BeSameAs(before))
	})

	It("follows the targets' labels", func(ctx SpecContext) {
		hub.Sync(ctx, set.With("spec.placements", []any{Placement("west", "eu", "us")}), settings)
		Eventually(us.Object(settings)).Should(Exist())

		hub.Set(ctx, SyncTarget("ap"), "metadata.labels.region", "eu")
		hub.Set(ctx, SyncTarget("us"), "metadata.labels.region", "retired")

		Eventually(holders(settings)).Should(ConsistOf("ap", "eu"))
	})

	It("keeps a choice when a target joins, the controller restarts, or the record is lost", func(ctx SpecContext) {
		hub.Set(ctx, SyncTarget("ap"), "metadata.labels.region", "new")
		hub.Apply(ctx, placedOn(set, `count: 1`, "ap", "us"), settings)
		before := us.Get(ctx, settings)

		hub.Set(ctx, SyncTarget("ap"), "metadata.labels.region", "ap")
		Eventually(hub.Object(set)).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets", HaveLen(2))))
		hub.Delete(ctx, must(hub.Objects(SyncChoices)())...)
		Eventually(chosen).Should(ConsistOf("us"))

		hub.Stop(ctx)
		hub.Delete(ctx, must(hub.Objects(SyncChoices)())...)
		hub.Start(ctx)
		hub.Flush(ctx, us)

		Expect(chosen()).To(ConsistOf("us"))
		Expect(us.Object(settings)()).To(BeUntouchedSince(before))
		Expect(ap.Requests(lab.Writes, lab.In(ns))()).To(BeEmpty())
	})

	It("spreads a count across a label's values, also in a drain", func(ctx SpecContext) {
		for name, zone := range map[string]string{"ap": "east", "eu": "east", "us": "west"} {
			hub.Set(ctx, SyncTarget(name), "metadata.labels.zone", zone)
			DeferCleanup(func(ctx SpecContext) { hub.Unset(ctx, SyncTarget(name), "metadata.labels.zone") })
		}
		drain(ctx, ap, time.Now().Add(time.Hour)) // its answer shows that the labels have been seen
		hub.Apply(ctx, placedOn(set, `{count: 2, spreadBy: zone}`, "ap", "eu", "us"), settings)
		Eventually(holders(settings)).Should(ConsistOf("ap", "us"))

		drain(ctx, ap, time.Now())

		Eventually(holders(settings)).Should(ConsistOf("eu", "us"))
	})

	It("applies nothing before the choice is recorded", func(ctx SpecContext) {
		release := hub.Gate.Block(lab.Writes, lab.Resource("syncchoices"))
		DeferCleanup(release)
		hub.Apply(ctx, placedOn(set, `count: 2`, "ap", "eu", "us"), settings)
		Eventually(hub.Object(set)).Should(SatisfyAll(BeUnready("Progressing"), beMisplaced("Progressing", "being chosen")))
		Expect(holders(settings)()).To(BeEmpty())

		release()
		Eventually(holders(settings)).Should(ConsistOf("ap", "eu"))

		By("lowering the count")
		hub.Set(ctx, set, "spec.placements[0].count", 1)
		Eventually(holders(settings)).Should(ConsistOf("ap"))
	})

	It("spreads new groups evenly, and keeps each together", func(ctx SpecContext) {
		var sources []*Object
		for i := range 6 {
			sources = append(sources, settings.Named(fmt.Sprint("settings-", i)))
		}
		hub.Apply(ctx, placedOn(set, `{count: 1, groupBy: Object}`, "ap", "eu", "us"))
		hub.ApplyMany(ctx, sources)
		for _, target := range []*API{ap, eu, us} {
			Eventually(target.Names(ConfigMaps)).Should(HaveLen(2))
		}

		hub.Set(ctx, set, "spec.placements[0].groupBy", "Namespace")

		Eventually(chosen).Should(HaveLen(1))
		Eventually(func() []int {
			return []int{len(must(ap.Names(ConfigMaps)())), len(must(eu.Names(ConfigMaps)())), len(must(us.Names(ConfigMaps)()))}
		}).Should(ConsistOf(6, 0, 0))
	})

	It("chooses only a target that is Ready and serves the SyncSet's kinds", func(ctx SpecContext) {
		widgets := CustomKind("Widget")
		widget := widgets.New("big")
		hub.Define(ctx, widgets)
		us.Define(ctx, widgets)
		ap.Link.Cut()
		Eventually(hub.Object(SyncTarget("ap"))).Should(BeUnready("Unreachable"))

		hub.Apply(ctx, placedOn(SyncSet(Unique("app"), ConfigMaps, widgets), `count: 1`, "ap", "eu", "us"), settings)
		Eventually(holders(settings)).Should(ConsistOf("us"))
		hub.Apply(ctx, widget)
		Eventually(us.Object(widget)).Should(Exist())

		hub.Set(ctx, set, "spec.placements[0].count", 2)
		Eventually(hub.Object(set)).Should(beMisplaced("Unschedulable", "1 of 2", "ap is not Ready", "eu does not serve Widget"))
		eu.Define(ctx, widgets)
		Eventually(holders(settings)).Should(ConsistOf("eu", "us"))
	})

	It("chooses by the kind that a source has on the target", func(ctx SpecContext) {
		offers, parts := CustomKind("Offer"), CustomKind("Part")
		hub.Define(ctx, offers)
		us.Define(ctx, parts)

		hub.Apply(ctx, placedOn(SyncSet(Unique("app"), offers), `count: 1`, "eu", "us").With("spec.resources[0].as", parts), offers.New("big"))

		Eventually(us.Object(parts.New("big"))).Should(Exist())
	})

	It("follows a filter, and keeps the copy of a source that no target passes", func(ctx SpecContext) {
		hub.Apply(ctx, placedOn(set, byRegion, "ap", "eu", "us"), settings)
		Eventually(holders(settings)).Should(ConsistOf("eu"))
		hub.Set(ctx, settings, "data.region", "us")
		Eventually(holders(settings)).Should(ConsistOf("us"))

		hub.Set(ctx, settings, "data.region", "moon")

		Eventually(hub.Object(set)).Should(beMisplaced("Unschedulable", "settings", "no target passes its filter"))
		Eventually(hub.Object(Inventory("us"))).Should(HaveProblem(settings, "Held", "no target passes its filter"))
		Expect(us.Object(settings)()).To(HaveValueAt("data.region", "us"))
	})

	It("never puts a source on its group's target against the filter", func(ctx SpecContext) {
		stranger := ConfigMap("stranger", "region", "us")
		hub.Apply(ctx, placedOn(set, `{count: 1, `+byRegion+`}`, "eu", "us"), settings)
		Eventually(holders(settings)).Should(ConsistOf("eu"))

		hub.Apply(ctx, stranger)
		Eventually(hub.Object(set)).Should(BeUnready("Unschedulable", "stranger", "does not pass the filter"))
		Expect(holders(stranger)()).To(BeEmpty())

		hub.Set(ctx, settings, "data.region", "us")
		Eventually(holders(stranger)).Should(ConsistOf("us"))
		Eventually(holders(settings)).Should(ConsistOf("us"))
	})

	It("refuses a malformed placement at admission", func(ctx SpecContext) {
		for fields, complaint := range map[string]string{
			`count: -1`:           "count",
			`groupBy: Colour`:     "groupBy",
			`move: Never`:         "move",
			`failoverAfter: soon`: "failoverAfter",
			`failoverAfter: -5m`:  "positive duration",
			`after: one`:          "after itself",
		} {
			Expect(hub.TryApply(ctx, placedOn(set, fields, "eu"))).To(SatisfyAll(
				MatchError(apierrors.IsInvalid, "IsInvalid"), MatchError(ContainSubstring(complaint))), fields)
		}
	})

	It("names any other bad placement in a condition, and leaves the copies", func(ctx SpecContext) {
		const runaway = `'lists.range(100).map(a, lists.range(20000)).size() > 0'`
		good := set.With("spec.placements", []any{Placement("first", "eu"), Placement("second", "us")})
		hub.Sync(ctx, good, settings)
		before := us.Get(ctx, settings)
		second := func(field, value string) *Object { return good.With("spec.placements[1]."+field, YAML(value)) }

		for _, bad := range []struct {
			set  *Object
			says OmegaMatcher
		}{
			{second("after", "third"), BeUnready("InvalidSpec", "spec.placements[1].after", `no placement "third"`)},
			{second("after", "first").With("spec.placements[0].after", "second"), BeUnready("InvalidSpec", "cycle")},
			{second("filter", `'target.'`), BeUnready("InvalidSpec", "spec.placements[1].filter")},
			{second("filter", `object.data.missing == "x"`), BeUnready("Held", "spec.placements[1].filter", "missing")},
			{second("filter", runaway), BeUnready("Held", "spec.placements[1].filter", "cost")},
			{second("count", "2"), BeUnready("Unschedulable", "placement second", "1 of 2")},
			{second("targetSelector", `{matchLabels: {region: su}}`), SatisfyAll(
				beMisplaced("Unschedulable", "placement second selects no SyncTarget"), BeUnready("Held", "placement second has no target"))},
		} {
			hub.Apply(ctx, bad.set)
			Eventually(hub.Object(set)).Should(bad.says)
			Expect(us.Object(settings)()).To(BeUntouchedSince(before))
		}

		hub.Sync(ctx, good, settings)
		Expect(us.Object(settings)()).To(BeUntouchedSince(before))
	})
})
