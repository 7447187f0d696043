package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"syncset.dev/syncset/coordinator"
)

var _ = Describe("A coordinator of a kind with a status but no generation", func() {
	It("is asked about an edit, which diff can preview, before that reaches a target", func(ctx SpecContext) {
		hub = NewPlainHub(ctx)
		hub.Start(ctx)
		hub.Register(ctx, eu)
		decide := make(chan struct{})
		coordinate(hub.API, "painter", Services, func(ctx context.Context, r coordinator.Request[corev1.ConfigMap]) (coordinator.Instructions, error) {
			color := r.Source.Labels["color"]
			if color == "red" {
				select {
				case <-decide:
				case <-ctx.Done():
				}
			}
			patch := []coordinator.Operation{{Op: "add", Path: "/metadata/labels/painted", Value: color}}
			return coordinator.Instructions{Targets: map[string]coordinator.Instruction{"eu": {Patch: patch}}}, nil
		})
		web := Services.New("web").With("spec.ports", YAML(`[{port: 80}]`))
		hub.Sync(ctx, coordinatedBy(SyncSet("app", Services), "painter"), web.Labelled("color", "blue"))
		before := eu.Get(ctx, web)

		Expect(runDiff(ctx, hub.CLI(), []*Object{web.Labelled("color", "red")}, "--hub-id="+hub.ID)).To(exitWith(1, "eu: change Service", "color: red"))

		hub.Apply(ctx, web.Labelled("color", "red"))

		Eventually(hub.Object(web)).Should(HaveHealth("Progressing", "on their way"))
		Expect(eu.Get(ctx, web)).To(BeUntouchedSince(before))
		close(decide)
		Eventually(eu.Object(web)).Should(SatisfyAll(HaveLabel("color", "red"), HaveLabel("painted", "red")))
	})
})
