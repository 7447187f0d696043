package order

import (
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/gitops/review"
	"syncset.dev/syncset/inventory"
)

const reader = `apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web}, ` +
	`spec: {template: {spec: {containers: [{name: app, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: local}}]}]}}}`

func settings(color, annotations string) string {
	return `apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: settings, annotations: {` + annotations + `}}, data: {color: ` + color + `}`
}

func (f *fixture) configure(manifests ...string) []inventory.Source {
	sources := f.SetBundle("addon", manifests...)
	f.Release("app", statetest.Everywhere+`bundles: [{name: addon, restartOnChange: true}]`)
	return sources
}

func TestPodsRollAfterTheirConfigurationHasArrived(t *testing.T) {
	f := setUp(t)
	for _, color := range []string{"blue", "red"} {
		f.configure(reader, settings(color, ""))
		f.Expect(f.steps()).To(Equal([][]string{{"settings"}, {"web"}}))
	}
}

func TestPodsDoNotWaitForWhatWaitsForThem(t *testing.T) {
	f := setUp(t)
	f.configure(reader, settings("blue", "helm.sh/hook: post-install"))

	f.Expect(f.steps()).To(Equal([][]string{{"web"}, {"settings"}}))
}

func TestPodsRollAfterTheirConfigurationHasGone(t *testing.T) {
	f := setUp(t)
	sources := f.configure(reader, settings("blue", ""))
	web, config := sources[0], sources[1].ID
	f.steps()
	statetest.Change(f.eu.Copies.Objects, web.ID, func(c *state.Copy) { c.Needs = []inventory.ID{config} })

	f.configure(reader)
	f.Expect(f.eu.BehindReferrer(config)).NotTo(Succeed(), "an earlier gate may yet hold the workload")
	f.Expect(f.steps()).To(BeEmpty())
	f.Expect(f.obstacle(web)).To(HaveSuffix("ConfigMap shop/settings has yet to be pruned"))
	f.Expect(f.eu.BehindReferrer(config)).To(Succeed())

	f.eu.Copies.Objects.Delete(config)
	f.Expect(f.steps()).To(Equal([][]string{{"web"}}))
}

func TestPodsDoNotRollForAMergeThatLacksTheirConfiguration(t *testing.T) {
	f := setUp(t)
	merge := func(source inventory.Source) {
		f.eu.Git.Files.Set(source.ID, review.File{Entry: f.eu.Rendered(source.ID).Entry})
	}
	sources := f.configure(reader, settings("blue", ""))
	web, config := sources[0], sources[1]
	f.steps()
	merge(config)
	f.SetTarget("eu", "git: {mode: Review}")
	f.configure(reader, settings("red", ""))
	obstacle := func() string {
		f.admit()
		f.answer()
		f.admit()
		return f.obstacle(web)
	}

	merge(web)
	f.Expect(obstacle()).To(HaveSuffix("ConfigMap shop/settings awaits review"))
	merge(config)
	f.Expect(obstacle()).To(HaveSuffix("ConfigMap shop/settings is Progressing"))
	f.Sync("eu", config)
	f.Expect(obstacle()).To(BeEmpty())
}
