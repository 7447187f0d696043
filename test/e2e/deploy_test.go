package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("config/default", Ordered, func() {
	var (
		root       string
		built      []*Object
		deployment *Object
	)
	const container = "spec.template.spec.containers[0]."
	find := func(kind, name string) *Object {
		return built[slices.IndexFunc(built, func(o *Object) bool { return o.GetKind() == kind && o.GetName() == name })]
	}

	BeforeAll(func(ctx SpecContext) {
		root = must(lab.Root())
		resources := must(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), filepath.Join(root, "config", "default")))
		for _, resource := range resources.Resources() {
			obj := &Object{}
			Expect(obj.UnmarshalJSON(must(resource.MarshalJSON()))).To(Succeed())
			built = append(built, obj)
		}
		hub = NewPlainHub(ctx)
		must(hub.Kubectl().WithStdin(string(must(resources.AsYaml()))).Run(ctx, "apply", "--server-side", "--validate=strict", "-f", "-"))
		DeferCleanup(func(ctx SpecContext) {
			hub.Delete(ctx, slices.DeleteFunc(built, func(o *Object) bool { return o.GetKind() == CRDs.Kind || o.GetKind() == Namespaces.Kind })...)
		})
		deployment = hub.Get(ctx, find("Deployment", "syncset"))
	})

	It("has every CRD of a hub, and a Pod that the restricted standard admits", func(ctx SpecContext) {
		Expect(built).To(WithTransform(func(all []*Object) []*Object {
			return slices.DeleteFunc(slices.Clone(all), func(o *Object) bool { return o.GetKind() != CRDs.Kind })
		}, HaveLen(len(must(filepath.Glob(filepath.Join(root, "config", "crd", "syncset.dev_*.yaml")))))))
		Expect(deployment).To(SatisfyAll(
			HaveValueAt(container+"securityContext.readOnlyRootFilesystem", true),
			HaveValueAt(container+"volumeMounts[0].mountPath", "/tmp"),
			HaveValueAt(container+"resources.limits.memory", Not(BeEmpty())),
			HaveValueAt(container+"env[0].name", "SYNCSET_MEMORY_LIMIT"),
			HaveValueAt(container+"env[0].valueFrom.resourceFieldRef.resource", "limits.memory"),
		))

		admit := func(pod *Object) error {
			_, err := hub.Kubectl().WithStdin(string(must(pod.MarshalJSON()))).Run(ctx, "create", "--dry-run=server", "-f", "-")
			return err
		}
		pod := Kind{APIVersion: "v1", Kind: "Pod"}.New("syncset").In(systemNamespace).With("spec", deployment.At("spec.template.spec"))
		Eventually(admit).WithArguments(pod.Without("spec.securityContext")).Should(MatchError(ContainSubstring("restricted")))
		Expect(admit(pod)).To(Succeed())
	})

	It("gives the controller's own arguments the rights to lead, sync, review and prune, and no kind unasked", func(ctx SpecContext) {
		// The lab passes these two flags itself, with addresses on loopback.
		listeners := []any{
			fmt.Sprint("--metrics-bind-address=:", deployment.At(container+"ports[0].containerPort")),
			fmt.Sprint("--health-probe-bind-address=:", deployment.At(container+"ports[1].containerPort")),
		}
		Expect(deployment).To(SatisfyAll(HaveValueAt(container+"args[0]", "run"), HaveValueAt(container+"args", ContainElements(listeners...))))
		account := fmt.Sprint(deployment.At("spec.template.spec.serviceAccountName"))
		hub.Link.Token = strings.TrimSpace(must(hub.Kubectl().Run(ctx, "-n", systemNamespace, "create", "token", account)))
		hub.ID = string(hub.Get(ctx, Namespaces.New("kube-system")).GetUID())
		hub.Controller = hub.NewController()
		hub.Controller.Args = nil
		for _, arg := range deployment.At(container + "args").([]any)[1:] {
			if !slices.Contains(listeners, arg) {
				hub.Controller.Args = append(hub.Controller.Args, arg.(string))
			}
		}
		hub.Start(ctx)
		for _, probe := range []string{"livenessProbe", "readinessProbe"} {
			Expect(deployment).To(HaveValueAt(container+probe+".httpGet.port", deployment.At(container+"ports[1].name")))
			Eventually(ctx, hub.Controller.Probe).WithArguments(fmt.Sprint(deployment.At(container + probe + ".httpGet.path"))).Should(Equal("ok"))
		}
		hub.Register(ctx, us)
		Expect(hub.Controller.Metrics(ctx)).To(MatchRegexp(`(?m)^leader_election_master_status\{.*\} 1$`))

		set, web, login := SyncSet(Unique("app"), Deployments, Secrets), Deployment("web", 1), Secret("login", "password", "first")
		hub.Apply(ctx, set, web, login)
		Eventually(hub.Object(set)).Should(HaveCondition("Ready", "False", "deployments", "forbidden"))

		By("granting the kinds; the hub runs no controllers, so a cluster that does aggregates the roles")
		sources, workloads := find("ClusterRole", "syncset-sources"), Manifest(string(must(os.ReadFile(filepath.Join(root, "config", "sources", "workloads.yaml")))))
		us.Apply(ctx, sources, workloads)
		DeferCleanup(func(ctx SpecContext) { us.Delete(ctx, sources, workloads) })
		Eventually(us.Object(sources)).Should(HaveValueAt("rules", Not(BeEmpty())))
		hub.Set(ctx, sources, "rules", us.Get(ctx, sources).At("rules"))
		Eventually(hub.Object(web)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.readyReplicas", 1)))
		Eventually(hub.Object(set)).Should(BeReady())
		logged := len(hub.Controller.Log())

		us.As("alice").Set(ctx, login, "data.password", []byte("edited"))
		Eventually(hub.Events(login)).Should(HaveEvent("DriftRepaired", "alice"))

		repo := NewRepo(ctx)
		hub.UseGit(ctx, us, repo.Token, `mode: Mirror`)
		Eventually(repo.Files(approved)).Should(ContainElement(ContainSubstring("login")))
		hub.UseGit(ctx, us, repo.Token, `mode: Review`)
		Eventually(hub.Object(SyncTarget("us"))).Should(BeGitReady())
		hub.Set(ctx, login, "data.password", []byte("second"))
		Eventually(repo.Branches()).Should(HaveLen(2))
		repo.Approve(ctx, slices.DeleteFunc(must(repo.Branches()()), func(b string) bool { return b == approved })[0], 1)
		Eventually(us.Object(login)).Should(HaveValueAt("data.password", []byte("second")))
		hub.Unset(ctx, SyncTarget("us"), "spec.git")

		hub.Delete(ctx, set)
		Eventually(hub.Object(set)).ShouldNot(Exist())
		Expect(us.Object(web)()).NotTo(Exist())
		hub.Delete(ctx, SyncTarget("us"))
		Eventually(hub.Object(SyncTarget("us"))).ShouldNot(Exist())
		hub.Stop(ctx)
		Expect(hub.Controller.Log()[logged:]).NotTo(ContainSubstring("forbidden"))
	})
})

var _ = It("config/agent and config/agent-gateway build into what a server accepts", func(ctx SpecContext) {
	config, overlay := filepath.Join(must(lab.Root()), "config"), must(filepath.EvalSymlinks(tempDir()))
	build := func(dir string) string {
		return string(must(must(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)).AsYaml()))
	}
	Expect(os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), fmt.Appendf(nil, `
resources: [%[1]s/default]
components: [%[1]s/agent-gateway]
configMapGenerator: [{name: syncset-agent-gateway, namespace: syncset-system, literals: ["url=https://hub.example.com:8444"]}]
`, must(filepath.Rel(overlay, config))), 0o600)).To(Succeed())
	gateway := build(overlay)
	Expect(gateway).To(SatisfyAll(ContainSubstring("--agent-bind-address=:8444"), MatchRegexp(`key: url\s+name: syncset-agent-gateway-\w+`)))

	us.Apply(ctx, Namespaces.New(ns))
	for document := range strings.SplitSeq(gateway+"\n---\n"+build(filepath.Join(config, "agent")), "\n---\n") {
		if obj := Manifest(document); slices.Contains([]string{"Deployment", "Service", "Secret", "Role", "RoleBinding"}, obj.GetKind()) {
			Expect(us.CreateDryRun(ctx, obj.In(ns))).To(Succeed())
		}
	}
})
