package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// narrowClaim accepts a claim for only the objects that are meant to be shared, in the way that the server has for it.
func (t *Tenant) narrowClaim(ctx context.Context, export, resource string) {
	GinkgoHelper()
	binding := APIBindings.New(export)
	narrow := func(claim string) {
		t.Set(ctx, binding, claim, YAML(fmt.Sprintf(`{resource: %s, state: Accepted, resourceSelector: [{namespace: shared}]}`, resource)))
	}
	newer := Kind{APIVersion: "apis.kcp.io/v1alpha2", Kind: APIBindings.Kind, ClusterScoped: true}.New(export)
	if must(t.Object(newer)()) != nil {
		binding, narrow = newer, func(claim string) { t.Set(ctx, newer, claim+".selector", YAML(`matchLabels: {shared: "yes"}`)) }
	}
	for i := range t.Get(ctx, binding).At("spec.permissionClaims").([]any) {
		if claim := fmt.Sprintf("spec.permissionClaims[%d]", i); t.Get(ctx, binding).At(claim+".resource") == resource {
			narrow(claim)
		}
	}
}

var _ = Describe("A tenant", Ordered, ContinueOnFailure, func() {
	var (
		s      *service
		alice  *Tenant
		db     *Object
		claims = []string{"events", "secrets", "configmaps"}
	)
	BeforeAll(func(ctx SpecContext) {
		s, alice = startService(ctx), NewTenants(ctx, "alice")[0]
		hub.Apply(ctx, s.set.With("spec.resources[1]", YAML(`{apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {sync: "on"}}}`)))
		alice.Bind(ctx, hub.API, s.export, claims...)
	})
	BeforeEach(func() {
		ns = newNamespace()
		db = s.database("orders")
	})
	// expectDiscretion checks that only operators read the words, once the tenant's object has the health.
	expectDiscretion := func(health string, words ...string) {
		GinkgoHelper()
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(alice.CopyOf(db), health, words...))
		Eventually(alice.Object(db)).Should(HaveHealth(health))
		for _, word := range words {
			Consistently(alice.Object(db)).ShouldNot(mention(word))
			Expect(alice.Events(db)()).NotTo(mention(word))
		}
	}

	It("that narrows a claim withholds it, and loses no copy", func(ctx SpecContext) {
		settings := ConfigMap("settings", "color", "blue").Labelled("sync", "on")
		alice.Apply(ctx, settings)
		copied := eu.Get(ctx, alice.CopyOf(settings))

		alice.narrowClaim(ctx, s.export, "configmaps")
		Eventually(hub.Object(s.set)).Should(HaveCondition("ClaimsAccepted", "False", "configmaps is not accepted in full"))
		alice.Set(ctx, settings, "data.color", "red") // kcp v0.26 hides it only now

		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(copied, "Held", "configmaps is not accepted in full"))
		Expect(eu.Object(copied)()).To(BeSameAs(copied))

		alice.Bind(ctx, hub.API, s.export, "events", "secrets")
		alice.Bind(ctx, hub.API, s.export, claims...)
		Eventually(eu.Object(copied)).Should(SatisfyAll(BeSameAs(copied), HaveValueAt("data.color", "red")))
	})

	It("does not read why the target forbids a write", func(ctx SpecContext) {
		DeferCleanup(eu.Gate.Deny(lab.Writes, lab.Named("orders")))

		alice.Apply(ctx, db)

		Eventually(alice.Events(db)).Should(HaveWarning("Failed", "ask the provider"))
		expectDiscretion("Failed", "denied by the gate")
	})

	It("does not read why the target forbids a watch", func(ctx SpecContext) {
		s.serve(ctx, alice, db)
		allow := eu.Gate.Deny(lab.Resource("databases"), lab.Verb("list", "watch"))

		eu.Gate.EndWatches(lab.Resource("databases"))

		expectDiscretion("Failed", "denied by the gate")
		allow()
		Eventually(alice.Object(db)).Should(HaveHealth("Healthy"))
	})

	It("does not read why an object cannot be returned", func(ctx SpecContext) {
		DeferCleanup(eu.Gate.Deny(lab.Resource("secrets"), lab.Verb("get"), lab.In(alice.CopyOf(db).GetNamespace())))

		alice.Apply(ctx, db)

		expectDiscretion("Degraded", "denied by the gate")
	})

	It("does not read who changed its copy", func(ctx SpecContext) {
		copied := s.serve(ctx, alice, db)

		eu.As("night-shift").Set(ctx, copied, "spec.secretName", "other")

		Eventually(alice.Events(db)).Should(SatisfyAll(HaveEvent("DriftRepaired"), Not(mention("night-shift"))))
	})

	It("reads why the target finds its object invalid", func(ctx SpecContext) {
		ns = alice.CopyOf(db).GetNamespace() // for the webhook
		eu.Admit(ctx, func(obj *Object) error {
			if obj.At("spec.size") == "huge" {
				return errors.New("huge is no size")
			}
			return nil
		}, "databases")

		alice.Apply(ctx, db.With("spec.size", "huge"))

		Eventually(alice.Object(db)).Should(HaveHealth("Failed", "huge is no size"))
	})

	It("reads nothing about git", func(ctx SpecContext) {
		repo := NewRepo(ctx)
		hub.UseGit(ctx, eu, repo.Password, `mode: Review`)
		Eventually(hub.Object(SyncTarget("eu"))).Should(BeGitReady())

		alice.Apply(ctx, db)

		Eventually(alice.Object(db)).Should(HaveHealth("Held", "awaiting review"))
		expectDiscretion("Held", proposal)

		repo.Down()
		expectDiscretion("Held", must(url.Parse(repo.Password.URL)).Host)
	})
})
