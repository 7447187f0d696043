package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// untidy leaves to the hub all that it can, and is applied as it is written.
const untidy = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {}}, binaryData: {}, data: {motd: "Hello,\nwörld\n", debug: "yes"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: readers}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: User, name: rita}, {kind: ServiceAccount, name: web}]
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, creationTimestamp: null}
spec:
  replicas: 0
  serviceName: web
  selector: {matchLabels: &labels {app: web}}
  template:
    metadata: {labels: *labels, creationTimestamp: null}
    spec:
      nodeSelector:
      containers:
        - name: app
          image: app:1
          ports: [{containerPort: 80}]
          envFrom: [{secretRef: {name: db}}]
          resources: {requests: {cpu: 0.5, memory: 1024Mi}}
`

func manifestsOf(objects ...*Object) string {
	var text strings.Builder
	for _, obj := range objects {
		text.WriteString("---\n" + asJSON(obj.Object) + "\n")
	}
	return text.String()
}

// filesIn returns the files below a directory, with the digests of Secrets left out.
func filesIn(dir string) map[string]string {
	files, digests := map[string]string{}, regexp.MustCompile(`hmac-sha256:\w{32}`)
	for _, name := range append(must(fs.Glob(os.DirFS(dir), "*/*/*")), gitMarker) {
		files[name] = digests.ReplaceAllString(string(must(os.ReadFile(filepath.Join(dir, name)))), "digest")
	}
	return files
}

var _ = Describe("In a preview, render", func() {
	// A mirror has all of a target's entries, so it shares its hub with no other spec.
	BeforeEach(func(ctx SpecContext) { hub = StartHub(ctx, eu) })
	withRepo()

	It("writes, with no server, byte for byte what a mirror gets", func(ctx SpecContext) {
		statefulSets := Kind{APIVersion: "apps/v1", Kind: "StatefulSet"}
		set := SyncSet(Unique("app"), ConfigMaps, RoleBindings, Services, statefulSets).With("spec.transforms", YAML(`
			- {images: [{name: app, newTag: "2"}], labels: {tier: web}}
			- {match: {kind: ConfigMap}, set: [{path: /data/region, value: target.metadata.labels.region}]}`))
		hub.UseGit(ctx, eu, repo.File, `mode: Mirror`)
		hub.Apply(ctx, set, Namespaces.New(ns))
		hub.AwaitKinds(ctx, Services, statefulSets)
		Expect(errorOf(hub.CLI().WithStdin(untidy).Run(ctx, "diff", "-n", ns, "-f", "-"))).To(MatchError(ContainSubstring("exit status 1")))
		must(hub.Kubectl().WithStdin(untidy).Run(ctx, "apply", "-n", ns, "-f", "-"))
		Eventually(repo.Files(approved)).Should(HaveLen(5))
		Expect(repo.Reviewer.Checkout(ctx, approved)).To(Succeed())

		cli, dir := hub.CLI(), tempDir()
		cli.Kubeconfig = filepath.Join(dir, "missing")
		render := func(input string, flags ...string) (string, error) {
			return cli.WithStdin(input+manifestsOf(set, SyncTarget("eu"))).Run(ctx, append([]string{"render", "-f", "-", "-n", ns}, flags...)...)
		}
		Expect(render(manifestsOf(ConfigMap("stale")), "--output-dir", dir)).To(BeEmpty())
		Expect(render(untidy, "--target", "eu", "--output-dir", dir)).To(BeEmpty())
		Expect(filesIn(dir)).To(Equal(filesIn(repo.path("eu"))))

		Expect(render(untidy)).To(ContainSubstring("---\n" + filesIn(dir)[FileOf("", ConfigMap("settings"))] + "---\n"))
		Expect(render(untidy, "-o", "json")).To(SatisfyAll(ContainSubstring(`"password": "hmac-sha256:`), Not(MatchRegexp("hunter2|aHVudGVyMg"))))
		Expect(os.Remove(filepath.Join(dir, gitMarker))).To(Succeed())
		Expect(render(untidy, "--output-dir", dir)).Error().To(MatchError(ContainSubstring("name an empty directory")))
	})
})
