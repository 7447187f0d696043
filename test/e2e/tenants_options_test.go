package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// tenantOptions adds the specs of what a provider can set. Each SyncSet selects only its spec's namespace.
func tenantOptions(s *service) {
	var (
		alice, bob *Tenant
		set        *Object
	)
	BeforeEach(func(ctx SpecContext) {
		alice, bob = s.alice, s.bob
		// The service's own SyncSet selects every namespace. It goes once the export has its kind.
		alice.AwaitKinds(ctx, s.databases)
		bob.AwaitKinds(ctx, s.databases)
		Expect(ignoreAbsent(hub.delete(ctx, s.set))).To(Succeed())
		Eventually(hub.Object(s.set)).ShouldNot(Exist())
		set = TenantSet(ns, s.export, s.databases).With("spec.resources[0].related", []any{YAML(credentialsFromTarget)})
	})

	It("get copies by naming and as another kind, which keep their names", func(ctx SpecContext) {
		caches := Kind{APIVersion: s.databases.APIVersion, Kind: "Cache"}
		set = TenantSet(ns, s.export, caches).With("spec.resources[0].as", s.databases).
			With("spec.resources[0].naming", YAML(`{namespace: "'$ns-' + hash(workspace.name)", name: "workspace.path.replace(':', '.')"}`))
		first, second := caches.New("first"), caches.New("second")
		hub.Apply(ctx, set)

		alice.Apply(ctx, first)

		host := MatchRegexp(`^root\.%s\.%s-[0-9a-f]+\.svc$`, alice.Path()[len("root:"):], ns)
		Eventually(alice.Object(first)).Should(HaveValueAt("status.host", host))
		configure(ctx, set.With("spec.resources[0].naming", YAML(`name: object.metadata.name`)))
		alice.Apply(ctx, second, first.With("spec.size", "large"))
		Eventually(eu.Object(alice.CopyOf(s.databases.New("second")))).Should(Exist())
		Eventually(alice.Object(first)).Should(SatisfyAll(HaveValueAt("status.observedGeneration", 2), HaveValueAt("status.host", host)))
	})

	It("are heard through annotations only where those are allowed", func(ctx SpecContext) {
		db := s.database("orders").Annotated("patch.syncset.dev/eu", `[{"op": "add", "path": "/spec/size", "value": "huge"}]`).
			Annotated("syncset.dev/prune", "disabled")
		hub.Apply(ctx, set)
		Expect(s.serve(ctx, alice, db)).To(HaveNothingAt("spec.size"))
		kept := s.serve(ctx, bob, db)
		alice.Delete(ctx, db)
		Eventually(eu.Object(alice.CopyOf(db))).ShouldNot(Exist())

		hub.Apply(ctx, set.With("spec.allowAnnotations", true))

		Eventually(eu.Object(kept)).Should(HaveValueAt("spec.size", "huge"))
		bob.Delete(ctx, db)
		Eventually(bob.Object(db)).ShouldNot(Exist())
		Expect(eu.Object(kept)()).To(BeReleased(kept))
	})

	It("have their namespaces labelled, and the targets hidden", func(ctx SpecContext) {
		const enforce = "pod-security.kubernetes.io/enforce"
		db, namespace := s.database("orders"), Namespaces.New(alice.ID+"-"+ns)
		set = set.With("spec.tenants", YAML(`{hideTargets: true, namespaceLabels: {`+enforce+`: restricted}}`))
		hub.Apply(ctx, set)
		s.serve(ctx, alice, db)
		Expect(eu.Object(namespace)()).To(HaveLabel(enforce, "restricted"))

		allow := eu.Gate.Deny(lab.Writes, lab.In(namespace.GetName()))
		alice.Set(ctx, db, "spec.size", "large")

		named := WithTransform(asJSON, MatchRegexp(`\beu\b`))
		Eventually(alice.Object(db)).Should(SatisfyAll(HaveHealth("Failed"), Not(named)))
		Eventually(alice.Events(db)).Should(SatisfyAll(HaveWarning("Failed", "<target>"), Not(named)))
		Expect(alice.Object(Secrets.New("orders"))()).NotTo(named)
		allow()
		hub.Delete(ctx, set)
		Eventually(eu.Object(namespace)).Should(Or(Not(Exist()), HaveValueAt("status.phase", "Terminating")))
	})

	It("bring RBAC only by the provider's choice, and for their own namespaces", func(ctx SpecContext) {
		binding := RoleBindings.New("robots").With("roleRef", YAML(`{apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}`)).
			With("subjects", []any{YAML(`{kind: ServiceAccount, name: robot, namespace: kube-system}`)})
		set = TenantSet(ns, s.export, RoleBindings)
		hub.Apply(ctx, set)
		alice.Bind(ctx, hub.API, s.export, "events", "secrets", "configmaps", "logicalclusters", "rolebindings")

		alice.Apply(ctx, binding)

		Eventually(alice.Events(binding)).Should(HaveWarning("Held", "tenants.allowPrivileged"))
		Expect(eu.Object(alice.CopyOf(binding))()).NotTo(Exist())
		hub.Apply(ctx, set.With("spec.tenants.allowPrivileged", true))
		Eventually(eu.Object(alice.CopyOf(binding))).Should(HaveValueAt("subjects[0].namespace", alice.ID+"-kube-system"))
	})

	It("are told of their bad input, which harms nobody else", func(ctx SpecContext) {
		set = set.With("spec.resources[0].naming.name", "object.spec.secretName").
			With("spec.resources[0].related[0].targetNamespace", "object.spec.?from.orValue(object.metadata.namespace)").
			With("spec.placements[0].count", 1).With("spec.placements[0].filter", "int(object.spec.?copies.orValue('1')) > 0")
		bad := map[string]*Object{
			"cannot be a name":                 s.database("slash").With("spec.secretName", "a/b"),
			"yields nothing":                   s.database("empty").With("spec.secretName", ""),
			"is outside this workspace's part": s.database("curious").With("spec.secretName", "orders").With("spec.from", bob.ID+"-"+ns),
			"spec.placements[0].filter":        s.database("uncountable").With("spec.copies", "many"),
		}
		for _, db := range bad {
			alice.Apply(ctx, db)
		}

		hub.Apply(ctx, set)

		s.serve(ctx, bob, s.database("orders"))
		for words, db := range bad {
			Eventually(alice.Object(db)).Should(HaveHealth("Held", words))
		}
		Expect(alice.Names(Secrets)()).To(BeEmpty())
		Expect(eu.Object(Namespaces.New(alice.ID + "-" + ns))()).NotTo(Exist())
		Expect(bob.Object(s.database("orders"))()).NotTo(mention(alice.ID))
		alice.Delete(ctx, bad["yields nothing"])
		Eventually(alice.Object(bad["yields nothing"])).ShouldNot(Exist())
	})

	It("learn only that a name is taken, and get it once it is free", func(ctx SpecContext) {
		set = TenantSet(ns, s.export, s.databases, ConfigMaps)
		set = set.With("spec.resources[0].naming.namespace", "'"+ns+"'").With("spec.resources[1].naming.namespace", "'"+ns+"'")
		db, settings := s.databases.New("orders"), ConfigMap("settings")
		hub.Apply(ctx, set)
		bob.Apply(ctx, db.With("spec.owner", "bob"), settings)
		Eventually(bob.Object(db)).Should(HaveValueAt("status.host", Not(BeEmpty())))
		eu.Get(ctx, settings)

		alice.Apply(ctx, db.With("spec.owner", "alice"), settings)

		Eventually(alice.Object(db)).Should(SatisfyAll(HaveHealth("Conflict", "is taken"), HaveNothingAt("status.host"), Not(mention(bob.ID))))
		Eventually(alice.Events(settings)).Should(SatisfyAll(HaveWarning("Conflict", "is taken"), Not(mention(bob.ID))))
		Expect(bob.Object(db)()).To(HaveHealth("Healthy"))
		copied := eu.Get(ctx, db)
		Expect(copied).To(HaveValueAt("spec.owner", "bob"))
		bob.Delete(ctx, db)
		Eventually(eu.Object(db)).Should(SatisfyAll(HaveValueAt("spec.owner", "alice"), Not(BeSameAs(copied))))
		Eventually(alice.Object(db)).Should(HaveHealth("Healthy"))
	})

	It("are not told whose copy a rollout waits for", func(ctx SpecContext) {
		hub.Register(ctx, us)
		DeferCleanup(func(ctx SpecContext) {
			hub.Delete(ctx, SyncTarget("us"))
			Eventually(hub.Object(SyncTarget("us"))).ShouldNot(Exist())
		})
		set = set.With("spec.resources[0].health.current", "object.metadata.name != 'stuck'").
			With("spec.placements", []any{Placement("canary", "eu"), Placement("rest", "us")}).With("spec.placements[1].after", "canary")
		us.Define(ctx, s.databases)
		bob.Apply(ctx, s.database("stuck"))
		hub.Apply(ctx, set)

		alice.Apply(ctx, s.database("orders"))

		Eventually(alice.Object(s.database("orders"))).Should(SatisfyAll(HaveHealth("Held", "some tenant"), Not(mention(bob.ID))))
	})

	It("keep the copies and Secrets that api-syncagent made", func(ctx SpecContext) {
		const cleanup = "syncagent.kcp.io/cleanup"
		agents := func(db *Object) *Object {
			alice.Apply(ctx, db.With("metadata.finalizers", []string{cleanup}))
			copied := db.In(alice.ID).Named("4f2a-"+db.GetName()).Labelled("syncagent.kcp.io/remote-object-cluster", alice.ID).
				Annotated("syncagent.kcp.io/remote-object-namespace", ns).Annotated("syncagent.kcp.io/remote-object-name", db.GetName())
			eu.As("api-syncagent").Apply(ctx, copied)
			return eu.Get(ctx, copied)
		}
		db, deleted := s.database("orders"), s.database("deleted")
		copied, doomed := agents(db), agents(deleted)
		alice.Apply(ctx, Secret("orders", "password", "stale"))
		secret := alice.Get(ctx, Secrets.New("orders"))
		tuning := ConfigMap("orders", "buffers", "1Gi")
		for _, related := range []*Object{tuning, tuning.Named("deleted")} {
			alice.Apply(ctx, related.With("metadata.finalizers", []string{cleanup}))
			eu.As("api-syncagent").Apply(ctx, related.In(alice.ID))
		}
		tuned := eu.Get(ctx, tuning.In(alice.ID))
		alice.Delete(ctx, deleted, tuning.Named("deleted"))

		hub.Apply(ctx, set.With("spec.adopt", true).
			With("spec.resources[0].related[1]", YAML(`{identifier: tuning, origin: Hub, apiVersion: v1, kind: ConfigMap, name: object.spec.secretName}`)))

		Eventually(alice.Object(db)).Should(SatisfyAll(beFinalized(), HaveHealth("Healthy"), HaveValueAt("status.host", HavePrefix("4f2a-orders."))))
		Eventually(alice.Object(secret)).Should(SatisfyAll(BeSameAs(secret), HaveValueAt("data", eu.Get(ctx, secret.In(alice.ID)).At("data"))))
		Eventually(alice.Object(deleted)).ShouldNot(Exist())
		Eventually(eu.Object(doomed)).ShouldNot(Exist())
		Eventually(alice.Object(tuning)).Should(haveNoFinalizer())
		Expect(eu.Object(tuned)()).To(SatisfyAll(BeSameAs(tuned), BeCopyOf(hub)))
		Eventually(alice.Object(tuning.Named("deleted"))).ShouldNot(Exist())

		hub.Restart(ctx)
		alice.Set(ctx, db, "spec.size", "large")
		Eventually(eu.Object(copied)).Should(SatisfyAll(BeSameAs(copied), BeCopyOf(hub), HaveValueAt("spec.size", "large")))
		Expect(eu.Object(alice.CopyOf(db))()).NotTo(Exist())
	})
}
