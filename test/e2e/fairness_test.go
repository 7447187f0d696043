package e2e

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
)

var _ = Describe("A SyncSet with a busy neighbour", func() {
	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)
		staged := SyncSet("staged", ConfigMaps).With("spec.placements", []any{Placement("canary", "eu"), Placement("rest", "us")})
		hub.Apply(ctx, placedOn(SyncSet("counted", Secrets), "{count: 1, groupBy: Object}", "eu", "us"))
		hub.Sync(ctx, staged.With("spec.placements[1].after", "canary"), ConfigMap("settings", "color", "blue"), ConfigMap("red"), ConfigMap("green"))
	})

	// carriesOn makes an edit that is rolled out, deletes the ConfigMap named after the color, and has a Secret placed.
	carriesOn := func(ctx context.Context, color string) {
		GinkgoHelper()
		settings, old, placed := ConfigMap("settings", "color", color), ConfigMap(color), Secret(color)
		hub.Apply(ctx, settings, placed)
		hub.Delete(ctx, old)
		Eventually(holders(placed)).Should(HaveLen(1))
		for _, target := range []*API{eu, us} {
			Eventually(target.Object(settings)).Should(HaveValueAt("data.color", color))
			Eventually(target.Object(old)).ShouldNot(Exist())
		}
	}

	It("is edited, pruned, placed and rolled out while the other's expressions exhaust their cost, also after a restart", func(ctx SpecContext) {
		// Each placement spends the whole limit on each target, so that a hundred objects outlast the spec many times over.
		endless := fmt.Sprintf("%[1]s.all(a, %[1]s.all(b, %[1]s.all(c, a + b + c > 0)))", "["+strings.Repeat("1,", 99)+"1]")
		costly, objects := SyncSet("costly", ConfigMaps).With("spec.source.namespaces", []string{Unique("costly")}), numbered(100)
		for i := range 8 {
			costly = costly.With(fmt.Sprintf("spec.placements[%d]", i), map[string]any{"name": fmt.Sprint("p", i), "targetSelector": struct{}{}, "filter": endless})
		}
		for i, obj := range objects {
			objects[i] = obj.In(Unique("costly"))
		}
		hub.ApplyMany(ctx, objects)
		hub.Apply(ctx, costly)
		beEvaluating := HaveValueAt("status.targets", ContainElement(HaveKeyWithValue("held", BeNumerically("<", len(objects))))) // there is no count of none
		Eventually(hub.Object(costly)).Should(beEvaluating)

		carriesOn(ctx, "red")
		Expect(hub.Object(costly)()).To(beEvaluating)

		hub.Restart(ctx)
		carriesOn(ctx, "green")
		Expect(hub.Object(costly)()).To(beEvaluating)
	})

	It("is edited, pruned, placed and rolled out during a tenant's steady flood", func(ctx SpecContext) {
		export, loud, objects := Unique("flood"), NewTenants(ctx, "loud")[0], numbered(40)
		hub.Apply(ctx, TenantSet("tenants", export, ConfigMaps).With("spec.placements", []any{Placement("one", "eu")}))
		loud.Bind(ctx, hub.API, export, "configmaps")
		loud.ApplyMany(ctx, objects)

		flooding, stop := context.WithCancel(ctx)
		defer stop()
		var flood errgroup.Group
		flood.SetLimit(4)
		ended := make(chan error, 1)
		go func() {
			for i := 0; flooding.Err() == nil; i++ {
				flood.Go(func() error { return loud.TryApply(ctx, objects[i%len(objects)].With("data.edit", strconv.Itoa(i))) })
			}
			ended <- flood.Wait()
		}()
		Eventually(eu.Object(loud.CopyOf(objects[0]))).Should(HaveValueAt("data.edit", Not(BeNil())))

		carriesOn(ctx, "red")

		stop()
		Expect(<-ended).To(Succeed(), "the flood went on throughout")
	})
})
