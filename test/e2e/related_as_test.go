package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// relationAs is a related object that is called a, and has another kind on the target.
func relationAs(origin string, onHub, onTarget Kind) string {
	return relation(origin, onHub, `name: "'a'", syncStatus: true, as: `+asJSON(onTarget))
}

func specifyRelatedAs(k *relatedKinds) {
	const inForms = "(?i)hunter|aHVudGVy"
	var web *Object

	BeforeEach(func() { web = k.gadgets.New("web") })

	for _, origin := range []string{"Hub", "Target"} {
		It("is imported under the hub's kind, travels with its status, and goes with its source, from the "+origin, func(ctx SpecContext) {
			pieces := CustomKind("Piece")
			pieces.APIVersion = strings.Replace(pieces.APIVersion, "/v1", "/v2", 1)
			from, to, original, copied := hub.API, eu, pieces.New("a"), k.parts.New("a")
			if origin == "Target" {
				from, to, original, copied = to, from, copied, original
			}
			hub.Sync(ctx, k.set(relationAs(origin, pieces, k.parts)), web)

			from.Apply(ctx, original.With("spec.size", "small"))
			from.Set(ctx, original, "status.phase", "New")
			Eventually(to.Object(copied)).Should(SatisfyAll(HaveValueAt("spec.size", "small"), HaveValueAt("status.phase", "New")))

			to.As("alice").Set(ctx, copied, "spec.size", "odd")
			to.Set(ctx, copied, "status.phase", "Forged")
			Eventually(to.Object(copied)).Should(SatisfyAll(HaveValueAt("spec.size", "small"), HaveValueAt("status.phase", "New")))
			Eventually(ctx, hub.CLI().Run).WithArguments("tree", "gadgets."+k.gadgets.gvk().Group+"/web", "-n", ns).
				Should(SatisfyAll(ContainSubstring("Part."), ContainSubstring("Piece.")))

			hub.Delete(ctx, web)
			Eventually(to.Object(copied)).ShouldNot(Exist())
			Expect(from.Object(original)()).To(Exist())
		})

		It("is a ConfigMap that becomes a Secret, and is written once for each change, from the "+origin, func(ctx SpecContext) {
			from, to, related := hub.API, eu, relation(origin, ConfigMaps, `name: "'a'", as: `+asJSON(Secrets))
			if origin == "Target" {
				from, to, related = to, from, relation(origin, Secrets, `name: "'a'", as: `+asJSON(ConfigMaps))
			}
			from.Apply(ctx, ConfigMap("a", "password", "aHVudGVyMg=="))

			hub.Sync(ctx, k.set(related), web)
			Eventually(to.Object(Secret("a"))).Should(HaveValueAt("data.password", []byte("hunter2")))

			hub.Set(ctx, web, "spec.size", "large")
			Eventually(eu.Object(web)).Should(HaveValueAt("spec.size", "large"))
			from.Set(ctx, ConfigMap("a"), "metadata.labels.tier", "gold")
			Eventually(to.Object(Secret("a"))).Should(HaveLabel("tier", "gold"))
			Expect(to.Requests(lab.Writes, lab.Resource("secrets"), lab.In(ns))()).To(HaveLen(2))
		})

		It("is a Secret that becomes a ConfigMap, and no refusal quotes it, from the "+origin, func(ctx SpecContext) {
			from, to, related := hub.API, eu, relation(origin, Secrets, `name: "'a'", as: `+asJSON(ConfigMaps))
			if origin == "Target" {
				from, to, related = to, from, relation(origin, ConfigMaps, `name: "'a'", as: `+asJSON(Secrets))
			}
			from.Apply(ctx, Secret("a", "password", "swordfish"))
			to.Apply(ctx, Namespaces.New(ns))
			to.Admit(ctx, func(obj *Object) error {
				if obj.At("data.password") == "aHVudGVyMg==" {
					return fmt.Errorf("weak: %v", obj.At("data"))
				}
				return nil
			}, "configmaps")
			hub.Sync(ctx, k.set(related), web)
			Eventually(to.Object(ConfigMap("a"))).Should(HaveValueAt("data.password", []byte("swordfish")))

			from.Apply(ctx, Secret("a", "password", "hunter2"))

			Eventually(hub.Object(web)).Should(HaveHealth("Failed", "withheld"))
			Expect(asJSON([]any{hub.Get(ctx, web), hub.Get(ctx, Inventory("eu")), must(hub.Objects(Events)())})).NotTo(MatchRegexp(inForms))
		})
	}

	It("replaces its copy when as changes, and stays while its held source refers to it", func(ctx SpecContext) {
		sending := func(as Kind) *Object {
			return k.set(relation("Hub", k.tags, `name: object.spec.uses, as: `+asJSON(as)))
		}
		hub.Apply(ctx, k.tags.New("a"))
		web = web.With("spec.uses", "a")
		hub.Sync(ctx, sending(k.notes), web)
		before := eu.Get(ctx, k.notes.New("a"))

		hub.Set(ctx, web, "spec.uses", "a/b")
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(before, "Held", "web still refers to it"))

		hub.Apply(ctx, sending(k.parts).With("spec.pruneGuard", "Disabled"))
		hub.Set(ctx, web, "spec.uses", "a")
		Eventually(eu.Object(k.parts.New("a"))).Should(Exist())
		Eventually(eu.Object(before)).ShouldNot(Exist())
	})

	It("is not sent as a kind of another scope", func(ctx SpecContext) {
		hub.Apply(ctx, k.parts.New("a"), k.set(relationAs("Hub", k.parts, ClusterRoles)), web)

		Eventually(hub.Object(web)).Should(HaveHealth("Held", "the same scope"))
	})

	It("is not returned as a kind of another scope", func(ctx SpecContext) {
		eu.Apply(ctx, k.parts.New("a"))

		hub.Apply(ctx, k.set(relationAs("Target", ClusterRoles, k.parts)), web)

		Eventually(hub.Object(web)).Should(HaveHealth("Held", "the same scope"))
	})
}

var _ = mirroring.Describe("a related Secret that is sent as another kind", func() {
	withRepo()

	It("is held once git is turned on, and neither git nor diff gets its value", func(ctx SpecContext) {
		const inForms = "(?i)hunter|aHVudGVy"
		set := SyncSet(Unique("app"), ServiceAccounts).With("spec.resources[0].related", YAML("["+relation("Hub", Secrets, `name: "'a'", as: `+asJSON(ConfigMaps))+"]"))
		hub.Apply(ctx, Secret("a", "password", "hunter2"))
		hub.Sync(ctx, set, ServiceAccounts.New("web"))
		before := eu.Get(ctx, ConfigMap("a"))
		Expect(runDiff(ctx, hub.CLI(), []*Object{Secret("a", "password", "hunter3")})).
			To(SatisfyAll(exitWith(1, "change ConfigMap "+ns+"/a"), HaveField("Output", Not(MatchRegexp(inForms)))))

		hub.UseGit(ctx, eu, repo.Password, "mode: Mirror")

		Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeGitReady(), HaveProblem(before, "Held", "related[0].as", "plain text")))
		repo.AwaitPolls(ctx)
		Expect(repo.Output("cat-file", "--batch-all-objects", "--batch")()).NotTo(MatchRegexp(inForms))
		Expect(eu.Object(before)()).To(BeUntouchedSince(before))
	})
})
