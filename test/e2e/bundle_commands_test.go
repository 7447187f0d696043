package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("The commands for Bundles", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) { hub = StartHub(ctx, eu, us) })
	BeforeEach(func() { ns = newNamespace() })

	bundles := Kind{APIVersion: SyncSets.APIVersion, Kind: "Bundle", ClusterScoped: true}
	syncset := func(code int, args ...string) string {
		GinkgoHelper()
		return ExitsWith(code, Launch(hub.CLI(), args...))
	}
	// apply gives the Bundle of the spec's name so many ConfigMaps of one color.
	apply := func(code int, color string, count int, args ...string) string {
		GinkgoHelper()
		var manifests strings.Builder
		for i := range count {
			fmt.Fprintf(&manifests, "--- {apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {color: %s}}\n", i, color)
		}
		return ExitsWith(code, Launch(hub.CLI().WithStdin(manifests.String()), append([]string{"apply", ns, "-f", "-"}, args...)...))
	}
	haveColor := func(color string) OmegaMatcher { return HaveValueAt("data.color", color) }
	partOf := func(revision *Object) *Object {
		return Secrets.New(fmt.Sprintf("syncset-bundle-%s-%s", ns, revision.At("spec.parts[0]"))).In(systemNamespace)
	}

	It("install, preview, upgrade, repair and roll back a release", func(ctx SpecContext) {
		first := ConfigMap("c0")
		Expect(apply(0, "blue", 1, "-n", ns, "--to", "region=eu", "-m", "first")).To(ContainSubstring(" on eu: Healthy: 1 of 1"))
		Expect(eu.Object(first)()).To(haveColor("blue"))

		By("widening the selector of a SyncSet that has gained a transform")
		hub.Set(ctx, SyncSets.New(ns), "spec.transforms", YAML(`[{set: [{path: /data/target, value: target.metadata.name}]}]`))
		Expect(apply(0, "blue", 1, "--to", "all")).To(ContainSubstring("revision 1 is unchanged"))
		Expect(us.Object(first)()).To(HaveValueAt("data.target", "us"))

		By("previewing")
		before := hub.Get(ctx, bundles.New(ns))
		Expect(apply(0, "green", 1, "--dry-run", "--to", "region=eu")).To(SatisfyAll(
			MatchRegexp(`(?s)eu: change ConfigMap.*\+  color: green.*us: prune ConfigMap`), Not(ContainSubstring("-  target: eu")),
		))
		Expect(hub.Object(before)()).To(HaveValueAt("spec", before.At("spec")))

		By("upgrading without -n")
		Expect(apply(0, "green", 1)).To(ContainSubstring("go to " + ns + "; the last apply used that"))
		Expect(us.Object(first)()).To(haveColor("green"))

		By("repairing what a new controller could not read")
		hub.Delete(ctx, partOf(hub.Get(ctx, before)))
		hub.Restart(ctx)
		Eventually(hub.Object(SyncSets.New(ns))).Should(BeUnready("InvalidSpec", "is missing"))
		Eventually(hub.Object(before)).Should(HaveCondition("Ready", "False", "is missing"))
		Expect(syncset(3, "wait", "bundle/"+ns)).To(ContainSubstring("is missing"))
		Expect(apply(0, "green", 1)).To(ContainSubstring("revision 2 is unchanged, and its parts are repaired"))

		By("rolling back")
		Expect(syncset(1, "rollback", ns, "7")).To(ContainSubstring("keeps: 1, 2"))
		syncset(0, "rollback", ns)
		Expect(us.Object(first)()).To(haveColor("blue"))
		Expect(syncset(0, "history", ns)).To(MatchRegexp(`\n1 .* first\n2 .*\n3 \(current\) .* rollback to revision 1\n$`))
	})

	It("say what goes nowhere or awaits confirmation, and overwrite no edited placement", func(ctx SpecContext) {
		Expect(apply(0, "blue", 11, "-n", ns)).To(ContainSubstring("no SyncSet names it"))
		Expect(apply(0, "blue", 11, "--to", "region=ue", "--wait=false")).To(ContainSubstring("no target matches region=ue"))
		apply(0, "blue", 11, "--to", "region=eu")

		apply(0, "blue", 1, "--wait=false")
		waiting := Launch(hub.CLI(), "wait", "bundle/"+ns)
		Eventually(waiting.Out.Contents).Should(ContainSubstring("10 await confirmation; undo the edit to keep the copies, or run `syncset prune eu"))
		hub.Prune(ctx, "--confirm")
		ExitsWith(0, waiting)

		hub.Set(ctx, SyncSets.New(ns), "spec.placements[0].count", 1)
		secrets := must(hub.Kubectl().Run(ctx, "get", "secrets", "-n", systemNamespace, "-o", "name"))
		Expect(apply(1, "red", 1, "--to", "all")).To(ContainSubstring("edited by hand; leave out --to"))
		Expect(hub.Kubectl().Run(ctx, "get", "secrets", "-n", systemNamespace, "-o", "name")).To(Equal(secrets))
	})

	It("print the sample for kubectl, and uninstall it with no controller", func(ctx SpecContext) {
		sample := string(must(os.ReadFile(filepath.Join(must(lab.Root()), "samples", "greeter", "greeter.yaml"))))
		greetings, role := CustomKind("Greeting"), ClusterRoles.New(ns+"-view")
		DeferCleanup(func(ctx SpecContext) { Expect(ignoreAbsent(eu.delete(ctx, role))).To(Succeed()) })
		printer := hub.CLI().WithStdin(strings.ReplaceAll(sample, "greeter", ns))
		printed := must(printer.Run(ctx, "apply", ns, "-f", "-", "-n", ns, "--to", "region=eu", "-o", "yaml"))

		must(hub.Kubectl().WithStdin(printed).Run(ctx, "apply", "-f", "-"))
		syncset(0, "wait", "bundle/"+ns)
		welcome := must(eu.Object(greetings.New("welcome"))())
		Expect(welcome).To(Exist())
		Expect(printer.Run(ctx, "apply", ns, "-f", "-", "--to", "region=eu")).To(ContainSubstring("revision 1 is unchanged"))

		part := partOf(hub.Get(ctx, bundles.New(ns)))
		hub.Stop(ctx)
		Expect(syncset(1, "uninstall")).To(ContainSubstring("the Bundles "))
		syncset(0, "uninstall", "--release-copies")
		Expect(hub.Object(part)()).NotTo(Exist())
		Expect(eu.Object(welcome)()).To(BeReleased(welcome))
	})
})
