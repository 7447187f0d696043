package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

// numbered returns n ConfigMaps.
func numbered(n int) []*Object {
	objects := make([]*Object, n)
	for i := range objects {
		objects[i] = ConfigMap(fmt.Sprintf("item-%04d", i), "color", "blue")
	}
	return objects
}

var _ = Describe("One bad object of a hundred", func() {
	BeforeEach(func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		hub.ApplyMany(ctx, numbered(99))
	})

	It("blocks no other when it is invalid, and arrives once it is mended", func(ctx SpecContext) {
		set := SyncSet("app", ConfigMaps, Deployments)
		web := Deployment("web", 1)
		hub.Apply(ctx, set, web.With("spec.template.metadata.labels.app", "other"))

		Eventually(eu.Names(ConfigMaps)).Should(HaveLen(99))
		Eventually(hub.Object(web)).Should(HaveHealthOn(eu, "Failed", "`selector` does not match"))
		Eventually(hub.Object(set)).Should(BeUnready("Failed"))

		hub.Apply(ctx, web)

		Eventually(hub.Object(web)).Should(HaveHealth("Healthy"))
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("blocks no other when it is forbidden, and arrives once it is allowed", func(ctx SpecContext) {
		set, forbidden := SyncSet("app", ConfigMaps), ConfigMap("forbidden")
		allow := eu.Gate.Deny(lab.Writes, lab.Named("forbidden"))
		hub.Apply(ctx, forbidden, set)

		Eventually(eu.Names(ConfigMaps)).Should(HaveLen(99))
		Eventually(hub.Events(forbidden)).Should(HaveWarning("Failed", "denied by the gate"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(forbidden, "Failed", "denied by the gate"))

		allow()

		Eventually(eu.Object(forbidden)).Should(Exist())
		Eventually(hub.Object(set)).Should(BeReady())
	})

	It("blocks no other when the target lacks its kind, and arrives once the kind does", func(ctx SpecContext) {
		widgets := CustomKind("Widget")
		widget := widgets.New("knob")
		hub.Define(ctx, widgets)
		hub.Apply(ctx, widget, SyncSet("app", ConfigMaps, widgets))

		Eventually(eu.Names(ConfigMaps)).Should(HaveLen(99))
		Eventually(hub.Object(widget)).Should(HaveHealthOn(eu, "Failed", "Widget"))

		eu.Define(ctx, widgets)

		Eventually(eu.Object(widget)).Should(Exist())
		Eventually(hub.Object(Inventory("eu"))).Should(HaveNothingAt("status.problems"))
	})
})

var _ = Describe("A target that stalls", func() {
	It("delays no other, and catches up afterwards", func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)
		settings := ConfigMap("settings", "color", "blue")
		hub.Sync(ctx, SyncSet("app", ConfigMaps), settings)

		us.Link.Stall()
		hub.ApplyMany(ctx, numbered(50))
		hub.Set(ctx, settings, "data.color", "red")

		Eventually(eu.Names(ConfigMaps)).Should(HaveLen(51))
		Eventually(eu.Object(settings)).Should(HaveValueAt("data.color", "red"))

		us.Link.Restore()

		Eventually(us.Names(ConfigMaps)).Should(HaveLen(51))
		Eventually(us.Object(settings)).Should(HaveValueAt("data.color", "red"))
	})
})
