package e2e

import (
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

func havePassword(password string) OmegaMatcher {
	return HaveValueAt("data.password", base64.StdEncoding.EncodeToString([]byte(password)))
}

func specifyReturns(k *relatedKinds) {
	const named = `name: object.spec.secret`
	var set, db, login *Object

	BeforeEach(func() {
		set, db, login = k.set(relation("Target", Secrets, named)), k.gadgets.New("db").With("spec.secret", "login"), Secret("login", "password", "first")
	})

	It("appears without the target's bookkeeping, follows its origin, is repaired, and goes with its source", func(ctx SpecContext) {
		hub.Sync(ctx, set, db)
		owner := map[string]any{"apiVersion": "v1", "kind": "Namespace", "name": ns, "uid": eu.Get(ctx, Namespaces.New(ns)).GetUID()}

		eu.As("operator").Apply(ctx, login.Labelled("stage", "new").With("metadata.ownerReferences", []any{owner}).With("metadata.finalizers", []string{"example.com/keep"}))
		Expect(hub.Get(ctx, login)).To(SatisfyAll(
			havePassword("first"), HaveLabel("stage", "new"), HaveNothingAt("metadata.ownerReferences"), HaveNothingAt("metadata.finalizers"),
		))

		hub.As("alice").Set(ctx, login, "metadata.labels.team", "shop")
		eu.As("operator").Apply(ctx, Secret("login", "password", "second"))
		Eventually(hub.Object(login)).Should(SatisfyAll(havePassword("second"), HaveValueAt("metadata.labels", YAML(`{team: shop}`))))

		hub.As("alice").Unset(ctx, login, "data")
		Eventually(hub.Object(login)).Should(havePassword("second"))

		origin := eu.Get(ctx, login)
		hub.Delete(ctx, db)
		Eventually(hub.Object(login)).ShouldNot(Exist())
		Expect(eu.Get(ctx, login)).To(BeUntouchedSince(origin))
	})

	It("is named by the copy's status, or found by a selector in another namespace", func(ctx SpecContext) {
		set = k.set(
			relation("Target", Secrets, `name: "object.metadata.name + '-login'", targetName: object.status.secret`),
			relation("Target", ConfigMaps, `selector: {}, targetNamespace: "'$ns-operator'"`),
		)
		eu.Apply(ctx, login, ConfigMap("ca").In(ns+"-operator"))
		eu.Get(ctx, ConfigMap("kube-root-ca.crt").In(ns+"-operator"))
		hub.Apply(ctx, set, db)
		Eventually(hub.Object(db)).Should(HaveHealth("Held", "related secret", "targetName"))

		eu.Set(ctx, db, "status.secret", "login")

		Eventually(hub.Object(login.Named("db-login"))).Should(havePassword("first"))
		Eventually(hub.Names(ConfigMaps)).Should(ConsistOf("ca"))
		Eventually(hub.Object(db)).Should(HaveHealth("Healthy"))
	})

	It("never overwrites what has its name on the hub", func(ctx SpecContext) {
		hub.Apply(ctx, Secret("login", "password", "mine"))
		mine := hub.Get(ctx, login)
		eu.Apply(ctx, login)

		hub.Apply(ctx, set, db)
		Eventually(hub.Object(db)).Should(HaveHealth("Conflict", "login exists on the hub"))
		Expect(hub.Get(ctx, login)).To(BeUntouchedSince(mine))

		hub.Delete(ctx, login)
		Eventually(hub.Object(login)).Should(havePassword("first"))
		Eventually(hub.Object(db)).Should(HaveHealth("Healthy"))
	})

	It("stays with its target when another offers it too, until target in its name resolves that", func(ctx SpecContext) {
		both := func(set *Object) *Object { return set.With("spec.placements[0]", Placement("both", "eu", "us")) }
		us.Apply(ctx, Secret("login", "password", "us"))
		hub.Sync(ctx, both(set), db)
		first := hub.Get(ctx, login)

		eu.Apply(ctx, Secret("login", "password", "eu"))
		Eventually(hub.Object(db)).Should(SatisfyAll(HaveHealthOn(eu, "Conflict", "use target in its name"), HaveHealthOn(us, "Healthy")))
		hub.Apply(ctx, db.Annotated("patch.syncset.dev/us", "nonsense"))
		Eventually(hub.Object(db)).Should(HaveHealthOn(us, "Held"))

		hub.Apply(ctx, db, both(k.set(relation("Target", Secrets, `name: "'login-' + target.metadata.name", targetName: object.spec.secret`))))
		Eventually(hub.Object(login.Named("login-eu"))).Should(havePassword("eu"))
		Eventually(hub.Object(login.Named("login-us"))).Should(havePassword("us"))
		Eventually(hub.Object(db)).Should(HaveHealth("Healthy"))
		Expect(hub.Get(ctx, login)).To(SatisfyAll(havePassword("us"), BeUntouchedSince(first)))
	})

	It("that two sources share stays until the last one goes", func(ctx SpecContext) {
		eu.Apply(ctx, login)
		hub.Sync(ctx, set, db)
		first := hub.Get(ctx, login)
		hub.Sync(ctx, set, db, db.Named("replica"))

		hub.Delete(ctx, db)
		Eventually(hub.Object(login)).Should(SatisfyAll(BeSameAs(first), HaveAnnotation("returned.syncset.dev/source", HaveSuffix("/replica"))))

		hub.Delete(ctx, db.Named("replica"))
		Eventually(hub.Object(login)).ShouldNot(Exist())
	})

	It("outlasts a wiped target, and never travels back, as a source or as a dependency", func(ctx SpecContext) {
		db = db.With("spec.template.spec", YAML(`{containers: [], imagePullSecrets: [{name: login}]}`))
		eu.Apply(ctx, login)
		hub.Sync(ctx, set, db)
		returned, wiped := hub.Get(ctx, login), eu.Get(ctx, db)

		eu.Delete(ctx, login, db)
		hub.Sync(ctx, SyncSet(Unique("secrets"), Secrets), Secret("plain"))

		Eventually(eu.Object(db)).Should(Not(BeSameAs(wiped)))
		Expect(eu.Names(Secrets)()).To(ConsistOf("plain"))
		Expect(us.Names(Secrets)()).To(ConsistOf("plain"))
		Expect(hub.Get(ctx, login)).To(BeUntouchedSince(returned))
	})

	It("stays under deletionPolicy: Orphan", func(ctx SpecContext) {
		set = k.set(relation("Target", Secrets, named+`, deletionPolicy: Orphan`), relation("Target", ConfigMaps, named))
		eu.Apply(ctx, login, ConfigMap("login"))
		hub.Sync(ctx, set, db)
		returned := hub.Get(ctx, login)
		hub.Get(ctx, ConfigMap("login"))

		hub.Delete(ctx, db)

		Eventually(hub.Names(ConfigMaps)).Should(BeEmpty())
		Expect(hub.Get(ctx, login)).To(BeUntouchedSince(returned))
	})

	It("that the hub refuses is reported on its source, and tried again", func(ctx SpecContext) {
		allow := hub.Gate.Deny(lab.Writes, lab.Resource("secrets"))
		eu.Apply(ctx, login)
		hub.Apply(ctx, set, db)
		Eventually(hub.Object(db)).Should(HaveHealth("Failed", "login cannot be written on the hub"))

		allow()

		Eventually(hub.Object(db)).Should(HaveHealth("Healthy"))
		Expect(hub.Get(ctx, login)).To(havePassword("first"))
	})

	It("goes or stays by what happened while the controller was down", func(ctx SpecContext) {
		eu.Apply(ctx, login, ConfigMap("login"))
		hub.Sync(ctx, k.set(relation("Target", Secrets, named), relation("Target", ConfigMaps, named)), db)
		returned := hub.Get(ctx, login)
		hub.Get(ctx, ConfigMap("login"))

		hub.Stop(ctx)
		hub.Apply(ctx, k.set(relation("Target", Secrets, named+`, deletionPolicy: Orphan`), relation("Target", ConfigMaps, named)))
		hub.Delete(ctx, db)
		hub.Start(ctx)

		Eventually(hub.Names(ConfigMaps)).Should(BeEmpty())
		Eventually(eu.Object(db)).ShouldNot(Exist())
		Expect(hub.Get(ctx, login)).To(BeUntouchedSince(returned))
	})
}
