package e2e

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// told matches the advice to run kubectl with some verb in a place, and captures the arguments.
func told(verb, place string) string { return "`kubectl ([^`]*" + verb + "[^`]*)` on " + place }

// runAsTold runs the command of the first such advice in some words, which may hold other advice too.
func runAsTold(ctx context.Context, api *API, words, advice string) {
	GinkgoHelper()
	command := regexp.MustCompile(advice).FindStringSubmatch(words)
	Expect(command).NotTo(BeEmpty(), words)
	must(api.Kubectl().Run(ctx, strings.Fields(strings.ReplaceAll(command[1], "'", ""))...))
}

var _ = Describe("A hint", Ordered, func() {
	var set, settings *Object
	status := func(ctx context.Context) func() string {
		return func() string {
			out, _ := hub.CLI().Command(ctx, "status").Output() // it exits with 3 until all is well
			return string(out)
		}
	}
	follow := func(ctx context.Context, api *API, verb, place string) {
		GinkgoHelper()
		var words string
		advice := "Mend: .*" + told(verb, place)
		Eventually(func() string { words = status(ctx)(); return words }).Should(MatchRegexp(advice))
		runAsTold(ctx, api, words, advice)
	}

	BeforeAll(func(ctx SpecContext) {
		hub, set, settings = StartHub(ctx, eu), SyncSet("app", ConfigMaps), ConfigMap("settings", "color", "blue")
	})

	It("has the command that frees a name, and the cluster to run it on", func(ctx SpecContext) {
		eu.Apply(ctx, Namespaces.New(ns), ConfigMap("settings", "color", "theirs"))
		hub.Apply(ctx, set, settings)
		follow(ctx, eu, "delete", "target eu")
		Eventually(eu.Object(settings)).Should(BeCopyOf(hub))
	})

	It("has the command that ends a suspension", func(ctx SpecContext) {
		hub.Set(ctx, set, "spec.suspend", true)
		follow(ctx, hub.API, "patch", "the hub")
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("comes with the warning of a transform that matches nothing, for as long as it does", func(ctx SpecContext) {
		idle := set.With("spec.transforms", YAML(`[{match: {name: banner}, labels: {a: b}}, {targetSelector: {matchLabels: {a: b}}, labels: {a: b}}]`))
		const unmatched, untargeted = "spec.transforms[0].match matches no object", "spec.transforms[1].targetSelector matches no SyncTarget"
		Expect(runDiff(ctx, hub.CLI(), []*Object{idle}).Output).To(SatisfyAll(ContainSubstring(unmatched), ContainSubstring(untargeted)))

		hub.Apply(ctx, idle)
		Eventually(status(ctx)).Should(SatisfyAll(
			ContainSubstring("Warnings (1)"), ContainSubstring(unmatched), ContainSubstring(untargeted), ContainSubstring("`kubectl edit syncset/app` on the hub"),
		))
		Eventually(hub.Object(set)).Should(BeReady())

		hub.Apply(ctx, ConfigMap("banner"))
		hub.Set(ctx, SyncTarget("eu"), "metadata.labels.a", "b")
		Eventually(status(ctx)).Should(SatisfyAll(ContainSubstring("2/2"), Not(ContainSubstring("Warnings"))))
	})
})

var _ = It("A restored hub rotates to an account of its own with the same rights, and says how to remove the earlier one", func(ctx SpecContext) {
	file := filepath.Join(tempDir(), "eu")
	Expect(os.WriteFile(file, []byte(eu.Kubeconfig()), 0o600)).To(Succeed())
	target := func(args ...string) string {
		GinkgoHelper()
		out, err := hub.CLI().Command(ctx, append([]string{"target", args[0], "eu", "--target-kubeconfig=" + file}, args[1:]...)...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", out)
		return string(out)
	}
	credentials := Secrets.New("target-eu").In(systemNamespace)
	hub = StartHub(ctx)
	target("add", "--namespaces="+ns, "--cluster-role=cluster-admin")
	stored := hub.Get(ctx, credentials)
	earlier := ServiceAccounts.New(stored.GetLabels()["syncset.dev/account"]).In("syncset-access")
	hub.Stop(ctx)

	hub = StartHub(ctx)
	kubeconfig := must(base64.StdEncoding.DecodeString(stored.At("data.kubeconfig").(string)))
	hub.Apply(ctx, credentials.Labelled("syncset.dev/account", earlier.GetName()).With("stringData.kubeconfig", string(kubeconfig)),
		SyncTarget("eu").With("spec.namespaces", []string{ns}).With("spec.kubeconfig.secretRef.name", "target-eu"))
	said := target("rotate")
	Expect(said).To(ContainSubstring("is bound to cluster-admin in namespace " + ns))
	Expect(eu.Object(earlier)()).To(Exist())

	runAsTold(ctx, eu, said, told("delete", "target eu"))
	Expect(eu.Object(earlier)()).NotTo(Exist())
	Expect(eu.Names(RoleBindings)()).To(HaveLen(1))
	hub.Sync(ctx, SyncSet("app", ConfigMaps), ConfigMap("settings"))
})
