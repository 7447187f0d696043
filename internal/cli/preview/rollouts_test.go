package preview_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/cli/preview"
)

func syncTarget(name, labels, spec string) string {
	return fmt.Sprintf("{%skind: SyncTarget, metadata: {name: %s, labels: {%s}}, spec: {kubeconfig: {secretRef: {namespace: a, name: b}}, %s}}", ours, name, labels, spec)
}

func TestRenderSpreadsACount(t *testing.T) {
	g := NewWithT(t)
	for target, files := range map[string]int{"x1": 1, "x2": 0, "y1": 1, "eu": 0} {
		got, err := render(t, preview.RenderOptions{Target: target},
			syncSet(configMaps+"placements: [{name: two, targetSelector: {}, count: 2, spreadBy: zone}]"), configMap("a"),
			syncTarget("x1", "zone: north", ""), syncTarget("x2", "zone: north", ""), syncTarget("y1", "zone: south", ""))

		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(got.Files).To(HaveLen(files), target)
	}
}

func TestRenderRefusesInvalidWindows(t *testing.T) {
	_, err := render(t, preview.RenderOptions{Target: "eu"}, syncSet(configMaps+everywhere), syncTarget("ap", "", `windows: [{schedule: "0 0 30 2 *", duration: 1h}]`))

	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("SyncTarget ap: spec.windows[0].schedule")))
}

func TestRenderHasZerosForAKeyedDigest(t *testing.T) {
	g := NewWithT(t)
	got, err := render(t, preview.RenderOptions{Target: "eu"},
		syncSet("resources: [{apiVersion: apps/v1, kind: Deployment, restartOnChange: true}], "+everywhere),
		"{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app, envFrom: [{secretRef: {name: db}}]}]}}}}")

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got.Failures).To(BeEmpty())
	g.Expect(string(got.Files[0].Data)).To(MatchRegexp(`syncset.dev/config-digest: "?hmac-sha256:0{32}`))
}
