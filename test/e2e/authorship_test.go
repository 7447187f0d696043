package e2e

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// send gives a manifest to a command of kubectl on the hub.
func send(ctx context.Context, command string, obj *Object) {
	GinkgoHelper()
	must(hub.Kubectl().WithStdin(asJSON(obj.Object)).Run(ctx, append(strings.Fields(command), "--validate=false", "-f", "-")...))
}

// scaleAs sets the replicas through the scale subresource, as an autoscaler does.
func scaleAs(ctx context.Context, api *API, manager string, obj *Object, replicas int) {
	GinkgoHelper()
	must(api.Kubectl().Run(ctx, "patch", obj.GetKind(), obj.GetName(), "-n", ns, "--subresource=scale", "--type=merge",
		"--field-manager="+manager, "-p", fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas)))
}

// awaitEntry returns a copy once it has all that its source has now. It passes a label through, and takes that off again.
func awaitEntry(ctx context.Context, source *Object) *Object {
	GinkgoHelper()
	hub.As("labeller").Set(ctx, source, "metadata.labels.passing", "yes")
	Eventually(eu.Object(source)).Should(HaveLabel("passing", "yes"))
	hub.As("labeller").Unset(ctx, source, "metadata.labels.passing")
	Eventually(eu.Object(source)).Should(HaveNothingAt("metadata.labels.passing"))
	return eu.Get(ctx, source)
}

func haveEntryOf(earlier *Object) types.GomegaMatcher {
	const digest = "copy.syncset.dev/digest"
	return SatisfyAll(BeSameAs(earlier), HaveAnnotation(digest, earlier.GetAnnotations()[digest]))
}

// The hub runs no controllers, so the specs do their part.
var _ = Describe("On a Kubernetes hub,", Ordered, ContinueOnFailure, func() {
	var (
		statefulSets = Kind{APIVersion: "apps/v1", Kind: "StatefulSet"}
		endpoints    = Kind{APIVersion: "v1", Kind: "Endpoints"}
		pods         = Kind{APIVersion: "v1", Kind: "Pod"}
	)
	const (
		replicas  = "spec.replicas"
		container = "spec.template.spec.containers[0]"
	)
	unscaled := func(name string) *Object { return Deployment(name, 1).Without(replicas) }

	BeforeAll(func(ctx SpecContext) {
		hub = NewPlainHub(ctx)
		hub.Start(ctx)
		hub.Register(ctx, eu)
		hub.Apply(ctx, ServiceAccounts.New("default"),
			SyncSet("app", Deployments, statefulSets, Services, Claims, endpoints, pods).With("spec.transforms", YAML(`
				- match: {name: repeated}
				  set: [{path: /spec/template/spec/containers/0/env/-, value: "{'name': 'PATH', 'value': '$(PATH):/opt'}"}]`)))
	})

	Describe("replicas", func() {
		DescribeTable("that the author leaves out are the target's", func(ctx SpecContext, name, command string) {
			web := unscaled(name)
			send(ctx, command, web)
			eu.Get(ctx, web)

			scaleAs(ctx, eu, "autoscaler", web, 2)

			Expect(awaitEntry(ctx, web)).To(HaveValueAt(replicas, 2))
		},
			Entry("in a client-side apply", "client", "apply"),
			Entry("in a server-side apply", "server", "apply --server-side"),
			Entry("in a create, as by Helm or a typed client", "created", "create"),
		)

		DescribeTable("of 1 are kept up if the author states them", func(ctx SpecContext, name, command string) {
			web := Deployment(name, 1)
			send(ctx, command, web)
			eu.Get(ctx, web)

			eu.As("kubectl-edit").Set(ctx, web, replicas, 0)

			Eventually(eu.Object(web)).Should(HaveValueAt(replicas, 1))
		},
			Entry("in a client-side apply", "one-client", "apply"),
			Entry("in a server-side apply", "one-server", "apply --server-side"),
		)

		It("arrive when they are lowered to 1 by an update", func(ctx SpecContext) {
			web := Deployment("lowered", 2)
			send(ctx, "create --field-manager=helm", web)
			Eventually(eu.Object(web)).Should(HaveValueAt(replicas, 2))

			hub.As("helm").Set(ctx, web, replicas, 1)

			Eventually(eu.Object(web)).Should(HaveValueAt(replicas, 1))
		})

		It("follow a person's kubectl scale, and not the hub's autoscaler, whatever that is called", func(ctx SpecContext) {
			db := Deployment("db", 1).With("kind", statefulSets.Kind)
			hub.Apply(ctx, db)
			must(hub.Kubectl().Run(ctx, "scale", "statefulset/db", "-n", ns, "--replicas=2"))
			Eventually(eu.Object(db)).Should(HaveValueAt(replicas, 2))

			hub.As("minikubelet").Set(ctx, db, "status.collisionCount", 1)
			scaleAs(ctx, hub.API, "minikubelet", db, 7)

			Expect(awaitEntry(ctx, db)).NotTo(HaveValueAt(replicas, 7))
		})

		It("are not those of the hub's autoscaler when a server-side apply leaves them out", func(ctx SpecContext) {
			web := unscaled("open")
			hub.Apply(ctx, web)

			scaleAs(ctx, hub.API, "kube-controller-manager", web, 7)

			Expect(awaitEntry(ctx, web)).To(HaveValueAt(replicas, 1))
		})

		It("stay the author's when the hub's autoscaler takes them over", func(ctx SpecContext) {
			web := Deployment("taken", 2)
			send(ctx, "apply", web)
			before := eu.Get(ctx, web)

			scaleAs(ctx, hub.API, "kube-controller-manager", web, 7)

			Expect(awaitEntry(ctx, web)).To(SatisfyAll(HaveValueAt(replicas, 2), haveEntryOf(before)))
		})

		It("can be replaced by a patch for one target though the author leaves them out", func(ctx SpecContext) {
			web := unscaled("patched").Annotated("patch.syncset.dev/eu", `[{"op": "replace", "path": "/spec/replicas", "value": 0}]`)

			hub.Apply(ctx, web)

			Eventually(eu.Object(web)).Should(HaveValueAt(replicas, 0))
		})
	})

	It("a list that repeats a key gives a copy with the same meaning", func(ctx SpecContext) {
		web := Deployment("repeated", 0).
			With(container+".env", YAML(`[{name: A, value: first}, {name: B, value: "$(A)"}, {name: A, value: last}, {name: PATH, value: /bin}]`)).
			With(container+".ports", YAML(`[{name: health, containerPort: 80}, {name: http, containerPort: 80}]`)).
			With(container+".readinessProbe.tcpSocket.port", "health").
			With("spec.template.spec.hostAliases", YAML(`[{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]`)).
			With("spec.template.spec.imagePullSecrets", YAML(`[{name: registry}, {name: registry}]`))

		hub.Apply(ctx, Secret("registry"))
		send(ctx, "create", web)

		Eventually(eu.Object(web)).Should(SatisfyAll(
			HaveValueAt(container+".env", YAML(`[{name: B, value: first}, {name: A, value: last}, {name: PATH, value: "/bin:/opt"}]`)),
			HaveValueAt(container+".ports", YAML(`[{name: http, containerPort: 80, protocol: TCP}]`)),
			HaveValueAt(container+".readinessProbe.tcpSocket.port", 80),
			HaveValueAt("spec.template.spec.hostAliases", YAML(`[{ip: 10.0.0.1, hostnames: [a, b]}]`)),
		))
	})

	It("a webhook's copy keeps the CA that the target injects", func(ctx SpecContext) {
		const bundle = "webhooks[0].clientConfig.caBundle"
		webhooks := Kind{APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration", ClusterScoped: true}
		webhook := func(name string) *Object { // with no rules, it is never called
			return webhooks.New(Unique(name)).Labelled("spec", ns).With("webhooks", YAML(`
				- {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: $ns, name: a}}}`))
		}
		placeholder := webhook("placeholder").With(bundle, "Cg==").Annotated("cert-manager.io/inject-ca-from", "a/b")
		injected, own := webhook("injected"), webhook("own").With(bundle, []byte("the author's"))
		hub.Apply(ctx, placeholder, injected, own)
		hub.As("kube-webhook-certgen").Set(ctx, injected, bundle, []byte("the hub's"))
		hub.Apply(ctx, SyncSet("webhooks", webhooks).With("spec.resources[0].selector.matchLabels.spec", ns))

		for _, source := range []*Object{placeholder, injected} {
			Expect(eu.Get(ctx, source)).To(HaveNothingAt(bundle))
			eu.As("injector").Set(ctx, source, bundle, []byte("the target's"))
			Expect(awaitEntry(ctx, source)).To(HaveValueAt(bundle, []byte("the target's")))
		}
		Expect(eu.Get(ctx, own)).To(HaveValueAt(bundle, []byte("the author's")))
	})

	It("the volume that a controller binds stays behind, whatever that is called", func(ctx SpecContext) {
		bound := Claim("bound")
		hub.Apply(ctx, bound)
		eu.Get(ctx, bound)

		hub.As("minikubelet").Set(ctx, bound, "spec.volumeName", "of-the-hub")

		Expect(awaitEntry(ctx, bound)).To(HaveNothingAt("spec.volumeName"))
	})

	It("generated Endpoints are no sources though they have no label, and written ones are", func(ctx SpecContext) {
		written := endpoints.New("written").With("subsets", YAML(`[{addresses: [{ip: 10.1.2.3}], ports: [{port: 80}]}]`))
		send(ctx, "create --field-manager=kube-controller-manager", endpoints.New("empty"))
		send(ctx, "create --field-manager=minikubelet", written.Named("generated").
			With("subsets[0].addresses[0].targetRef", YAML(`{kind: Pod, name: web}`)))

		send(ctx, "create", written)

		awaitEntry(ctx, written)
		Expect(eu.Names(endpoints)()).To(ConsistOf("written"))
	})

	Describe("a restore changes no copy", func() {
		balancer := func(name string) *Object {
			return Services.New(name).With("spec", YAML(`{type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}`))
		}
		// restore returns the copies from before. The controller is stopped, since it would see a deletion.
		restore := func(ctx context.Context, putBack func(saved *Object), sources ...*Object) (copies []*Object) {
			GinkgoHelper()
			for _, source := range sources {
				copies = append(copies, awaitEntry(ctx, source))
			}
			hub.Stop(ctx)
			for _, source := range sources {
				saved := hub.Get(ctx, source)
				hub.Unset(ctx, source, "metadata.finalizers")
				hub.Delete(ctx, source)
				putBack(saved)
			}
			hub.Start(ctx)
			return copies
		}

		It("of a Service, a claim or a Pod, by kubectl create or apply, with or without managedFields", func(ctx SpecContext) {
			headless := Services.New("headless").With("spec", YAML(`{clusterIP: None, ports: [{port: 80}]}`))
			claim := Claim("restored")
			pod := pods.New("restored").With("spec", YAML(`{schedulerName: none, containers: [{name: app, image: "app:1"}]}`))
			sources := []*Object{balancer("create"), balancer("create-managed"), balancer("apply"), balancer("apply-managed"), headless, claim, pod}
			eu.Get(ctx, ServiceAccounts.New("default"))
			hub.Apply(ctx, sources...)
			hub.As("kube-controller-manager").Set(ctx, claim, "spec.storageClassName", "of-the-hub")
			hub.As("kube-controller-manager").Set(ctx, claim, "spec.volumeName", "of-the-hub")
			hub.As("kube-controller-manager").Set(ctx, claim, "metadata.annotations[pv.kubernetes.io/bound-by-controller]", "yes")

			copies := restore(ctx, func(saved *Object) {
				name, managed := strings.CutSuffix(saved.GetName(), "-managed")
				if !managed {
					saved = saved.Without("metadata.managedFields")
				}
				if name == "apply" {
					send(ctx, "apply", saved)
				} else {
					send(ctx, "create", saved)
				}
			}, sources...)

			for i, source := range sources {
				after := awaitEntry(ctx, source)
				Expect(after).To(HaveValueAt("spec", copies[i].At("spec")))
				if source != claim { // its entry has the hub's class now, for new copies alone
					Expect(after).To(haveEntryOf(copies[i]))
				}
			}
		})

		It("of what the author chose, or the hub's autoscaler, if the applied export has managedFields", func(ctx SpecContext) {
			pinned := balancer("pinned").With("spec.ipFamilies", []string{"IPv4"})
			web := unscaled("scaled")
			hub.Apply(ctx, pinned, web)
			scaleAs(ctx, hub.API, "kube-controller-manager", web, 7)

			copies := restore(ctx, func(saved *Object) { send(ctx, "apply", saved) }, pinned, web)

			Expect(awaitEntry(ctx, pinned)).To(haveEntryOf(copies[0]))
			Expect(awaitEntry(ctx, web)).To(SatisfyAll(haveEntryOf(copies[1]), HaveValueAt(replicas, 1)))
		})

		It("by Velero, before or after it has put the managedFields back", func(ctx SpecContext) {
			service := balancer("velero")
			send(ctx, "apply", service)
			var managedFields any

			copies := restore(ctx, func(saved *Object) {
				managedFields = saved.At("metadata.managedFields")
				must(hub.As("velero-server").PutBack(ctx, saved.Without("spec.clusterIP").Without("spec.clusterIPs").
					Labelled("velero.io/backup-name", "nightly").Labelled("velero.io/restore-name", "monday")))
			}, service)

			Expect(awaitEntry(ctx, service)).To(haveEntryOf(copies[0]))
			hub.As("velero-server").Set(ctx, service, "metadata.managedFields", managedFields)
			Expect(awaitEntry(ctx, service)).To(haveEntryOf(copies[0]))
		})
	})
})
