package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

func specifyRelatedStatus(k *relatedKinds) {
	const withStatus = `name: "'a'", syncStatus: true`
	var web, part *Object

	// sides returns where a related object is written, and where it is copied to.
	sides := func(origin string) (from, to *API) {
		if origin == "Hub" {
			return hub.API, eu
		}
		return eu, hub.API
	}
	statusWrites := func(api *API, name string) func() []lab.Request {
		return api.Requests(lab.Writes, lab.In(ns), lab.Named(name), func(r lab.Request) bool { return r.Subresource == "status" })
	}
	warnedOnce := ConsistOf(SatisfyAll(HaveValueAt("type", "Warning"), HaveValueAt("reason", "NoStatusSubresource"), HaveValueAt("count", 1)))

	BeforeEach(func() { web, part = k.gadgets.New("web"), k.parts.New("a").With("spec.size", "small") })

	for _, origin := range []string{"Hub", "Target"} {
		It("travels only with syncStatus, with the spec, and never back, from the "+origin, func(ctx SpecContext) {
			from, to := sides(origin)
			from.Apply(ctx, part)
			from.Set(ctx, part, "status.phase", "New")
			hub.Sync(ctx, k.set(relation(origin, k.parts, `name: "'a'"`)), web)
			from.Set(ctx, part, "spec.size", "medium")
			Eventually(to.Object(part)).Should(SatisfyAll(HaveValueAt("spec.size", "medium"), HaveNothingAt("status")))

			hub.Sync(ctx, k.set(relation(origin, k.parts, withStatus)), web)
			Eventually(to.Object(part)).Should(HaveValueAt("status.phase", "New"))

			By("changing both while a write is under way")
			to.Gate.Reset()
			release := to.Gate.Block(lab.Writes, lab.Named("a"))
			from.Set(ctx, part, "spec.size", "large")
			Eventually(to.Requests(lab.Writes, lab.Named("a"))).ShouldNot(BeEmpty())
			from.Set(ctx, part, "spec.size", "huge")
			from.Set(ctx, part, "status.phase", "Grown")
			release()
			Eventually(to.Object(part)).Should(SatisfyAll(HaveValueAt("spec.size", "huge"), HaveValueAt("status.phase", "Grown")))
			Expect(statusWrites(to, "a")()).To(HaveLen(1))

			written := from.Get(ctx, part)
			to.Set(ctx, part, "status.phase", "Forged")
			Eventually(to.Object(part)).Should(HaveValueAt("status.phase", "Grown"))
			Expect(from.Get(ctx, part)).To(BeUntouchedSince(written))

			from.Unset(ctx, part, "status")
			Eventually(to.Object(part)).Should(HaveNothingAt("status.phase"))
			Expect(hub.Objects(Events)()).To(BeEmpty())
		})

		It("earns one Warning where it has no subresource, and no request, from the "+origin, func(ctx SpecContext) {
			from, to := sides(origin)
			kind := map[string]Kind{"Hub": k.tags, "Target": k.notes}[origin]
			obj := kind.New("a")
			from.Apply(ctx, obj)
			from.Set(ctx, obj, "status.phase", "New")
			hub.Sync(ctx, k.set(relation(origin, kind, withStatus)), web)
			Eventually(hub.Events(web)).Should(warnedOnce)

			from.Set(ctx, obj, "status.phase", "Old")
			from.Set(ctx, obj, "spec.size", "large")

			Eventually(to.Object(obj)).Should(SatisfyAll(HaveValueAt("spec.size", "large"), HaveNothingAt("status")))
			Expect(statusWrites(to, "a")()).To(BeEmpty())
			Expect(hub.Events(web)()).To(warnedOnce)
		})

		It("tells a vanished object from a missing subresource, from the "+origin, func(ctx SpecContext) {
			from, to := sides(origin)
			release := to.Gate.Block(lab.Named("a"), func(r lab.Request) bool { return r.Subresource == "status" })
			from.Apply(ctx, part)
			from.Set(ctx, part, "status.phase", "New")
			hub.Apply(ctx, k.set(relation(origin, k.parts, withStatus)), web)
			Eventually(statusWrites(to, "a")).ShouldNot(BeEmpty())

			to.Delete(ctx, part)
			release()

			Eventually(to.Object(part)).Should(HaveValueAt("status.phase", "New"))
			Expect(hub.Events(web)()).NotTo(ContainElement(HaveValueAt("type", "Warning")))
		})
	}

	It("earns one Warning for a source without a subresource too", func(ctx SpecContext) {
		note := k.notes.New("a")
		hub.Sync(ctx, k.set().With("spec.resources[0].kind", k.notes.Kind), note)

		eu.Set(ctx, note, "status.phase", "New")
		Eventually(hub.Events(note)).Should(warnedOnce)
		eu.Set(ctx, note, "status.phase", "Old")
		hub.Set(ctx, note, "spec.size", "large")

		Eventually(eu.Object(note)).Should(HaveValueAt("spec.size", "large"))
		Expect(hub.Requests(lab.Writes, lab.Resource("notes"))()).To(BeEmpty())
		Expect(hub.Events(note)()).To(warnedOnce)
	})

	It("arrives once the destination has got its subresource", func(ctx SpecContext) {
		tag := k.tags.New("a")
		hub.Apply(ctx, tag)
		hub.Set(ctx, tag, "status.phase", "New")
		hub.Sync(ctx, k.set(relation("Hub", k.tags, withStatus)), web)
		Eventually(hub.Events(web)).Should(warnedOnce)

		eu.Apply(ctx, k.tags.CRD())

		Eventually(eu.Object(tag)).Should(HaveValueAt("status.phase", "New"))
	})
}
