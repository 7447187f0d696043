package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("The sample of a canary and 20 targets", Ordered, func() {
	const batch = 2
	var (
		records       = Kind{APIVersion: SyncSets.APIVersion, Kind: "SyncRollout", ClusterScoped: true}
		set, settings *Object
		canary        *API
		production    []*API
		// busiest is the most targets that any version of the record had under way.
		busiest atomic.Int64
	)
	record := func() (*Object, error) {
		all, err := hub.Objects(records)()
		if i := slices.IndexFunc(all, func(r *Object) bool { return r.At("spec.placement") == "production" }); i >= 0 {
			return all[i], nil
		}
		return nil, err
	}
	awaitPhase := func(phase string) {
		GinkgoHelper()
		Eventually(record).Should(HaveValueAt("status.phase", phase))
	}
	rollout := func(code int, verb string, flags ...string) string {
		GinkgoHelper()
		return ExitsWith(code, Launch(hub.CLI(), append([]string{"rollout", verb, ns}, flags...)...))
	}
	skipSoak := func() {
		GinkgoHelper()
		awaitPhase("Soaking")
		Expect(rollout(0, "promote")).To(ContainSubstring("the rest of its soak is skipped"))
	}
	awaitEverywhere := func(connections string) {
		GinkgoHelper()
		awaitPhase("Complete")
		for _, target := range production {
			Expect(target.Object(settings)()).To(HaveValueAt("data.connections", connections), target.Name())
		}
		Eventually(hub.Object(set)).Should(BeReady())
		Expect(busiest.Load()).To(BeEquivalentTo(batch))
	}
	// written polls the production targets that were sent a write since forgetWrites.
	written := func() []*API {
		return slices.DeleteFunc(slices.Clone(production), func(t *API) bool { return len(t.Requests(lab.Writes, lab.In(ns))()) == 0 })
	}
	beTheFirst := func(n int) OmegaMatcher {
		names := func(targets []*API) (all []string) {
			for _, t := range targets {
				all = append(all, t.Name())
			}
			return all
		}
		return WithTransform(names, Equal(names(production[:min(n, len(production))])))
	}
	forgetWrites := func() {
		for _, target := range production {
			target.Gate.Reset()
		}
	}
	measure := func(phase string, n int) OmegaMatcher {
		return ContainSubstring("\nsyncset_rollouts{hub=%q,phase=%q} %d\n", hub.ID, phase, n)
	}

	BeforeAll(func(ctx SpecContext) {
		hub, set, settings = StartHub(ctx), SyncSets.New(ns), ConfigMap("settings")
		names := []string{"canary"}
		for n := range 20 {
			names = append(names, fmt.Sprintf("prod-%02d", n+1))
		}
		for _, workspace := range NewTenants(ctx, names...) {
			stage := "production"
			if workspace.Name() == "canary" {
				stage, canary = "canary", workspace.API
			} else {
				production = append(production, workspace.API)
			}
			hub.Apply(ctx, KubeconfigSecret(workspace.Name(), workspace.Kubeconfig()), SyncTarget(workspace.Name()).Labelled("stage", stage))
		}
		Eventually(hub.Objects(SyncTargets)).Should(HaveEach(BeReady()))

		versions := must(must(hub.resource(records.gvk(), "")).Watch(context.WithoutCancel(ctx), metav1.ListOptions{}))
		DeferCleanup(versions.Stop)
		go func() {
			for event := range versions.ResultChan() {
				if obj, ok := event.Object.(*unstructured.Unstructured); ok {
					var busy int64
					anyAt(&Object{*obj}, "status.targets", func(t map[string]any) bool {
						if t["state"] == "Updating" || t["state"] == "Failed" {
							busy++
						}
						return false
					})
					busiest.Store(max(busiest.Load(), busy))
				}
			}
		}()
	})

	It("soaks a first install on the canary until it is promoted", func(ctx SpecContext) {
		applySample(ctx, "checkout", "rollout/syncset.yaml", "rollout/app.yaml")
		Eventually(record).Should(HaveValueAt("status.message", ContainSubstring("soaks until")))
		Expect(canary.Object(settings)()).To(Exist())
		Expect(rollout(3, "status")).To(MatchRegexp(`(?s)Placement canary.*Placement production, after canary, revision \w+: Soaking.*prod-20 +Waiting .* Soak: `))
		Expect(hub.Controller.Metrics(ctx)).To(SatisfyAll(measure("Soaking", 1), measure("Stopped", 0)))
		Expect(rollout(1, "promote", "--revision=0000")).To(ContainSubstring("and not at 0000"))
		Expect(written()).To(beTheFirst(0))

		skipSoak()

		awaitEverywhere("50")
		Eventually(hub.Events(set)).Should(SatisfyAll(
			HaveEvent("RolloutSoaking"), HaveEvent("RolloutPromoted"), HaveEvent("BatchStarted", "prod-01, prod-02"), HaveEvent("RolloutComplete", "20 of 20")))
		Expect(rollout(3, "promote")).To(ContainSubstring("there is nothing to promote"))
		Expect(hub.CLI().Run(ctx, "__complete", "rollout", "promote", ns, "--placement", "p")).To(HavePrefix("production\n:4"))
	})

	It("holds a change while it is paused, and repairs meanwhile", func(ctx SpecContext) {
		rollout(0, "pause")
		Eventually(hub.Object(set)).Should(BeReady())
		hub.Set(ctx, settings, "data.connections", "80")
		awaitPhase("Paused")
		Expect(rollout(3, "promote")).To(ContainSubstring("a pause is never skipped"))

		for _, target := range []*API{canary, production[7]} {
			target.Delete(ctx, settings)
			Eventually(target.Object(settings)).Should(HaveValueAt("data.connections", "50"))
		}

		rollout(0, "resume")
		Eventually(canary.Object(settings)).Should(HaveValueAt("data.connections", "80"))
		Eventually(hub.Events(set)).Should(HaveEvent("RolloutPaused"))
	})

	It("takes the change to two targets at a time", func() {
		forgetWrites()
		var releases []func()
		for _, target := range production {
			releases = append(releases, target.Gate.Block(lab.Writes, lab.In(ns)))
		}
		skipSoak()

		for done := 0; done < len(production); done += batch {
			Eventually(written).Should(beTheFirst(done + batch))
			for _, release := range releases[done : done+batch] {
				release()
			}
		}

		awaitEverywhere("80")
	})

	It("stops a bad change at the first batch, and says where", func(ctx SpecContext) {
		forgetWrites()
		hub.Set(ctx, settings, "data.connections", "500")
		skipSoak()

		const where = "failed on prod-01, prod-02"
		Eventually(record).Should(SatisfyAll(HaveValueAt("status.phase", "Stopped"), HaveValueAt("status.message", ContainSubstring(where))))
		Expect(Manifest(rollout(3, "status", "-o=json"))).To(SatisfyAll(
			HaveValueAt("placements[1].phase", "Stopped"),
			HaveValueAt("placements[1].targets[1].state", "Failed"),
			HaveValueAt("placements[1].targets[2].waitsFor", "Correction"),
		))
		Expect(ExitsWith(3, Launch(hub.CLI(), "status"))).To(MatchRegexp(`RolloutStopped: SyncRollout .*\n.*%s.*\n +Mend: correct or revert`, where))
		Eventually(hub.Events(set)).Should(HaveWarning("RolloutStopped", "failed on prod-0"))
		Expect(hub.Controller.Metrics(ctx)).To(measure("Stopped", 1))
		Expect(os.ReadFile(filepath.Join(must(lab.Root()), "config", "prometheus", "alerts.yaml"))).To(ContainSubstring(`syncset_rollouts{phase="Stopped"} > 0`))
		Expect(written()).To(beTheFirst(batch))
	})

	It("is healed by the revert, which goes to no other target", func(ctx SpecContext) {
		hub.Set(ctx, settings, "data.connections", "80")
		skipSoak()

		awaitEverywhere("80")
		Expect(written()).To(beTheFirst(batch))
		Eventually(ctx, hub.Controller.Metrics).Should(SatisfyAll(measure("Complete", 2), measure("Stopped", 0)))
		Eventually(hub.Objects(Inventories)).Should(HaveEach(BeReady()))
		Expect(rollout(0, "status")).To(MatchRegexp(`prod-01 +Done +Healthy`))
	})
})
