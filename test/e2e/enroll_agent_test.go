package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("syncset target, with an agent or few rights,", func() {
	const agents, pod = "syncset-agent", "spec.template.spec."
	// target returns what a command that succeeds has printed, and what it has said.
	target := func(ctx context.Context, args ...string) (printed, said string) {
		GinkgoHelper()
		var out, words bytes.Buffer
		cmd := hub.CLI().Command(ctx, append([]string{"target"}, args...)...)
		cmd.Stdout, cmd.Stderr = &out, &words
		Expect(cmd.Run()).To(Succeed(), words.String)
		return out.String(), words.String()
	}
	via := func(a *API) string { return "--target-kubeconfig=" + a.Kubectl().Kubeconfig }
	takeAgents := func(ctx context.Context) {
		address := must(lab.FreeAddress())
		hub = NewHub(ctx)
		hub.Start(ctx, "--agent-bind-address="+address, "--agent-url=https://"+address)
	}
	// obey runs each kubectl command that was advised.
	obey := func(ctx context.Context, a *API, said string) {
		GinkgoHelper()
		advice := strings.Split(said, "run there `kubectl ")[1:]
		Expect(advice).NotTo(BeEmpty())
		for _, rest := range advice {
			command, _, _ := strings.Cut(rest, "`")
			must(a.Kubectl().Run(ctx, strings.Fields(command)...))
		}
	}
	bindings := func(ctx context.Context, a *API, label string) []string {
		return strings.Fields(must(a.Kubectl().Run(ctx, "get", "clusterrolebindings,rolebindings", "-A", "-l="+label,
			`-o=jsonpath={range .items[?(@.roleRef.kind=="ClusterRole")]}{.metadata.namespace}/{.roleRef.name} {end}`)))
	}
	verifier := Secrets.New("syncset-agent-key-edge").In(systemNamespace)

	It("prints manifests whose agent joins, is rotated, narrowed and removed", func(ctx SpecContext) {
		takeAgents(ctx)
		apply := func(manifests string) *Object {
			must(eu.Kubectl().WithStdin(manifests).Run(ctx, "apply", "--validate=strict", "-f", "-"))
			return eu.Get(ctx, Manifest(manifests[strings.LastIndex(manifests, "\n---\n")+len("\n---\n"):]))
		}
		// start does what a kubelet would.
		start := func(deployment *Object) *lab.Program {
			dir, endpoint := tempDir(), eu.Endpoint
			secret := eu.Get(ctx, Secrets.New(deployment.At(pod+"volumes[0].secret.secretName").(string)).In(agents))
			for key, value := range secret.At("data").(map[string]any) {
				Expect(os.WriteFile(filepath.Join(dir, key), must(base64.StdEncoding.DecodeString(value.(string))), 0o600)).To(Succeed())
			}
			endpoint.Token = strings.TrimSpace(must(eu.Kubectl().Run(ctx, "-n", agents, "create", "token", deployment.At(pod+"serviceAccountName").(string))))
			args := []string{"--namespace=" + agents}
			for _, arg := range deployment.At(pod + "containers[0].args").([]any) {
				args = append(args, strings.Replace(arg.(string), deployment.At(pod+"containers[0].volumeMounts[0].mountPath").(string), dir, 1))
			}
			program := filepath.Join(filepath.Dir(hub.CLI().Path), deployment.At(pod+"containers[0].command[0]").(string))
			agent := must(lab.StartProgram(dir, endpoint, program, args...))
			DeferCleanup(agent.Stop)
			Eventually(agent.Log).Should(ContainSubstring("Connected"))
			return agent
		}

		manifests, said := target(ctx, "add", "edge", "--agent", "-l", "region=eu", "--image=example.com/syncset:v1", "--allow-mounts")
		Expect(said).To(SatisfyAll(ContainSubstring("about to get cluster-admin"), ContainSubstring("--namespaces")))
		deployment := apply(manifests)
		label, key := "syncset.dev/agent="+deployment.GetName(), Secrets.New(deployment.GetName()).In(agents)
		admit := func(p *Object) error { return eu.CreateDryRun(ctx, p) }
		asPod := Kind{APIVersion: "v1", Kind: "Pod"}.New("agent").In(agents).With("spec", deployment.At("spec.template.spec"))
		Eventually(admit).WithArguments(asPod.Without("spec.securityContext")).Should(MatchError(ContainSubstring("restricted")))
		Expect(admit(asPod)).To(Succeed())

		first := start(deployment)
		Eventually(hub.Object(SyncTarget("edge"))).Should(SatisfyAll(BeReady(), HaveLabel("region", "eu")))
		settings := ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, SyncSet("app", ConfigMaps), settings)
		Expect(hub.CLI().Run(ctx, "target", "list")).To(MatchRegexp(`edge +Connected .* Agent `))
		joined := eu.Get(ctx, key)
		apply(manifests)
		Expect(eu.Get(ctx, key)).To(HaveValueAt("data", SatisfyAll(HaveLen(1), Equal(joined.At("data")))))

		By("rotating")
		old := hub.Get(ctx, verifier).At("data.publicKey")
		manifests, _ = target(ctx, "rotate", "edge")
		Expect(manifests).NotTo(ContainSubstring("\n---\n"), "all but the join may have been changed by the cluster's owner")
		Expect(hub.Get(ctx, verifier)).To(HaveValueAt("data.publicKey", old))
		must(eu.Kubectl().WithStdin(manifests).Run(ctx, "apply", "--validate=strict", "-f", "-"))
		start(deployment)
		Eventually(first.Log).Should(ContainSubstring("knows neither"))
		hub.Set(ctx, settings, "data.color", "red")
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))

		By("narrowing, after which its own Role has to do for its key")
		manifests, said = target(ctx, "add", "edge", "--agent", "--namespaces="+ns)
		narrowed := apply(manifests)
		obey(ctx, eu, said)
		Expect(bindings(ctx, eu, label)).To(ConsistOf(ns + "/admin"))
		Expect(narrowed.At("spec.template.spec")).To(Equal(deployment.At("spec.template.spec")))
		Expect(hub.Get(ctx, SyncTarget("edge"))).To(HaveValueAt("spec.namespaces", ConsistOf(ns)))
		start(narrowed)

		By("widening and removing")
		manifests, _ = target(ctx, "add", "edge", "--agent", "--all-namespaces")
		last := start(apply(manifests))
		Eventually(hub.Object(SyncTarget("edge"))).Should(BeReady())
		said, _ = target(ctx, "remove", "edge")
		Expect(hub.Object(verifier)()).NotTo(Exist())
		Eventually(last.Log).Should(MatchRegexp(`(?s)msg=Connected.*Not connected`))
		obey(ctx, eu, said)
		Expect(eu.Kubectl().Run(ctx, "get", "deployments,secrets,rolebindings", "-A", "-o=name")).NotTo(ContainSubstring(deployment.GetName()))
	})

	It("changes from a kubeconfig to an agent and back, and keeps the SyncTarget", func(ctx SpecContext) {
		takeAgents(ctx)
		team, join, stored := NewWorkspace(ctx, "team"), filepath.Join(tempDir(), "join"), Secrets.New("target-edge").In(systemNamespace)
		target(ctx, "add", "edge", via(team))
		before := hub.Get(ctx, SyncTarget("edge"))
		same := SatisfyAll(BeReady(), HaveValueAt("metadata.uid", before.At("metadata.uid")), HaveValueAt("status.clusterID", before.At("status.clusterID")))
		Expect(hub.CLI().Run(ctx, "target", "rotate", "edge")).Error().To(MatchError(ContainSubstring("--target-context")))
		Expect(hub.CLI().Run(ctx, "target", "add", "edge", "--agent", "--join-file="+filepath.Join(join, "absent"))).Error().To(MatchError(ContainSubstring("the hub is unchanged")))
		Expect(hub.Object(verifier)()).NotTo(Exist())

		printed, said := target(ctx, "add", "edge", "--agent", "--join-file="+join)
		Expect(printed).To(BeEmpty())
		Expect(hub.Object(stored)()).NotTo(Exist())
		obey(ctx, team, said)
		Expect(bindings(ctx, team, "syncset.dev/account")).To(BeEmpty())
		DeferCleanup(must(lab.StartProgram(tempDir(), team.Endpoint, hub.CLI().Path, "agent", "--join-file="+join)).Stop)
		Eventually(hub.Object(before)).Should(SatisfyAll(same, HaveNothingAt("spec.kubeconfig"), HaveValueAt("status.agent.version", Not(BeEmpty()))))
		Expect(hub.CLI().Run(ctx, "target", "rotate", "edge")).Error().To(MatchError(ContainSubstring("--join-file")))
		used := must(os.ReadFile(join))
		target(ctx, "rotate", "edge", "--join-file="+join)
		Expect(os.ReadFile(join)).NotTo(Equal(used))

		said, _ = target(ctx, "add", "edge", via(team))
		Expect(said).To(ContainSubstring("can no longer connect"))
		Expect(hub.Object(verifier)()).NotTo(Exist())
		Expect(hub.Get(ctx, before)).To(SatisfyAll(same, HaveNothingAt("spec.agent")))
	})

	It("changes nothing on a hub that takes no agents", func(ctx SpecContext) {
		hub = NewHub(ctx)
		Expect(hub.CLI().Run(ctx, "target", "add", "edge", "--agent")).Error().To(MatchError(ContainSubstring("--agent-bind-address and --agent-url")))
		Expect(hub.Names(SyncTargets)()).To(BeEmpty())
		Expect(hub.Object(verifier)()).NotTo(Exist())
	})

	DescribeTable("binds a role in each of --namespaces, and in no other", func(ctx SpecContext, open func(context.Context) *API) {
		hub = NewHub(ctx)
		cluster, a, b := open(ctx), ns+"-a", ns+"-b"
		add := func(flags ...string) []string {
			target(ctx, append([]string{"add", "shop", via(cluster), "--wait=false"}, flags...)...)
			account := hub.Get(ctx, Secrets.New("target-shop").In(systemNamespace)).GetLabels()["syncset.dev/account"]
			return bindings(ctx, cluster, "syncset.dev/account="+account)
		}
		Expect(add(fmt.Sprintf("--namespaces=%s,%s", a, b))).To(ConsistOf(a+"/admin", b+"/admin"))
		Expect(add("--all-namespaces")).To(ConsistOf("/cluster-admin"))
		Expect(hub.Get(ctx, SyncTarget("shop"))).To(HaveNothingAt("spec.namespaces"))
		Expect(add("--namespaces=" + b)).To(ConsistOf(b + "/admin"))
		Expect(add()).To(ConsistOf(b + "/admin"))
		Expect(hub.Get(ctx, SyncTarget("shop"))).To(HaveValueAt("spec.namespaces", ConsistOf(b)))

		target(ctx, "rotate", "shop", via(cluster))
		target(ctx, "remove", "shop", via(cluster))
		Expect(cluster.Kubectl().Run(ctx, "-n", b, "get", "rolebindings", "-o=name")).To(BeEmpty())
	},
		Entry("on a cluster", func(context.Context) *API { return us }),
		Entry("in a workspace", func(ctx context.Context) *API { return NewWorkspace(ctx, "team") }),
	)
})
