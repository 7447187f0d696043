package e2e

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// withFleet gives the specs of an Ordered container one hub with eu, us and ap. Each has a new ns,
// and finds the targets as they were registered, and no SyncSets.
func withFleet() {
	BeforeAll(func(ctx SpecContext) { hub = StartHub(ctx, eu, us, ap) })
	BeforeEach(func() { ns = newNamespace() })
	AfterEach(func(ctx SpecContext) {
		if !hub.Controller.Running() {
			hub.Start(ctx)
		}
		for _, set := range must(hub.Objects(SyncSets)()) {
			hub.Set(ctx, set, "spec.deletionPolicy", "Orphan")
			hub.Delete(ctx, set)
		}
		for _, target := range []*API{eu, us, ap} {
			target.Link.Restore()
			target.Gate.Open()
			Expect(hub.merge(ctx, Manifest(fmt.Sprintf(`
				apiVersion: syncset.dev/v1alpha1
				kind: SyncTarget
				metadata: {name: %s, labels: {region: %[1]s}}
				spec: {unschedulable: null, evictAfter: null, git: null}`, target.Name())))).To(Succeed())
		}
		Eventually(hub.Objects(SyncTargets)).Should(HaveEach(BeReady()))
		Eventually(hub.Objects(SyncSets)).Should(BeEmpty())
		Eventually(hub.Objects(SyncChoices)).Should(BeEmpty())
		Eventually(hub.Objects(SyncRollouts)).Should(BeEmpty())
		Eventually(hub.Released).Should(BeEmpty())
	})
}

// placedOn has one placement, called one, with further fields in YAML. Ties go by name: ap, eu, us.
func placedOn(set *Object, fields string, targets ...string) *Object {
	set = set.With("spec.placements", []any{Placement("one", targets...)})
	for field, value := range Manifest(fields).Object {
		set = set.With("spec.placements[0]."+field, value)
	}
	return set
}

// brokenOn keeps the Pods of a SyncSet's Deployments from starting on a target.
func brokenOn(set *Object, target *API) *Object {
	return set.With("spec.transforms", YAML(fmt.Sprintf(`
		- targetSelector: {matchLabels: {region: %s}}
		  images: [{name: app, newTag: broken}]`, target.Name())))
}

func cordon(ctx context.Context, target *API) {
	GinkgoHelper()
	hub.Set(ctx, SyncTarget(target.Name()), "spec.unschedulable", true)
	awaitSeen(target)
}

func drain(ctx context.Context, target *API, at time.Time) {
	GinkgoHelper()
	hub.Set(ctx, SyncTarget(target.Name()), "spec.evictAfter", at.UTC().Format(time.RFC3339))
	awaitSeen(target)
}

// awaitSeen waits for a condition about the SyncTarget's present generation.
func awaitSeen(target *API) {
	GinkgoHelper()
	Eventually(hub.Object(SyncTarget(target.Name()))).Should(BeReady())
}

// chosen polls the targets of all SyncChoices, with one item for each group on each.
func chosen() (targets []any, err error) {
	choices, err := hub.Objects(SyncChoices)()
	for _, choice := range choices {
		names, _ := choice.At("status.targets").([]any)
		targets = append(targets, names...)
	}
	return targets, err
}

// holders polls the names of the targets that have a copy.
func holders(source *Object) func() ([]string, error) {
	return func() (names []string, err error) {
		for _, target := range []*API{ap, eu, us} {
			obj, err := target.Object(source)()
			if err != nil {
				return nil, err
			}
			if obj != nil {
				names = append(names, target.Name())
			}
		}
		return names, nil
	}
}

// viewStates polls a source's views, each as in "eu Active Healthy".
func viewStates(source *Object) func() ([]string, error) {
	return func() (states []string, err error) {
		views, err := hub.Objects(SyncViews)()
		views = slices.DeleteFunc(views, func(v *Object) bool {
			return v.At("spec.source.namespace") != ns || v.At("spec.source.name") != source.GetName()
		})
		for _, view := range views {
			anyAt(view, "status.targets", func(t map[string]any) bool {
				states = append(states, fmt.Sprint(t["name"], " ", t["state"], " ", t["health"]))
				return false
			})
		}
		return states, err
	}
}

func beMisplaced(reason string, words ...string) types.GomegaMatcher {
	return haveCondition("Placed", map[string]string{"status": "False", "reason": reason}, words)
}

func rolloutStatus(ctx context.Context, deployment *Object, flag string) (string, error) {
	return hub.Kubectl().Run(ctx, "rollout", "status", "-n", ns, "deployment/"+deployment.GetName(), flag)
}
