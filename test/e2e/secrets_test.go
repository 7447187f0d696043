package e2e

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = applying.Describe("a rejected Secret has no value in a status, an event or the log", func() {
	const password = "correct-horse-staple"
	var set, credentials, copied *Object

	BeforeEach(func() {
		set, credentials = SyncSet(Unique("app"), Secrets), Secret("credentials", "password", password)
		copied = credentials
	})

	isWithheld := func(health string, words ...string) {
		GinkgoHelper()
		Eventually(hub.Object(set)).Should(BeUnready(health, words...))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(copied, health))
		Eventually(hub.Events(credentials)).Should(HaveWarning(health))
		said := hub.Controller.Log()
		for _, kind := range []Kind{SyncSets, Inventories, SyncViews, Events} {
			said += asJSON(must(hub.Objects(kind)()))
		}
		Expect(said).NotTo(ContainSubstring(password))
		Expect(said).NotTo(ContainSubstring(base64.StdEncoding.EncodeToString([]byte(password))))
	}

	It("when a webhook quotes it", func(ctx SpecContext) {
		eu.Admit(ctx, func(obj *Object) error { return fmt.Errorf("%s (%v) is weak", password, obj.At("data")) }, "secrets")

		hub.Apply(ctx, set, credentials)

		isWithheld("Failed", "admit.example.com")
	})

	It("when the server's validation quotes it", func(ctx SpecContext) {
		// The padding of the encoded value makes it an invalid label.
		hub.Apply(ctx, credentials.Labelled("tier", "web"), set.With("spec.transforms", YAML(`
			- patches:
			  - patch: '[{"op": "copy", "from": "/data/password", "path": "/metadata/labels/copied"}]'`)))

		isWithheld("Failed", "metadata.labels")
	})

	Context("that is sent as another kind,", func() {
		BeforeEach(func() {
			set = set.With("spec.resources[0].as", ConfigMaps).With("spec.transforms", YAML(`[{set: [{path: /type, value: "null"}]}]`))
			copied = ConfigMap("credentials")
		})

		It("when a webhook quotes it", func(ctx SpecContext) {
			eu.Admit(ctx, func(obj *Object) error { return fmt.Errorf("%v is weak", obj.At("data")) }, "configmaps")

			hub.Apply(ctx, set, credentials)

			isWithheld("Failed", "admit.example.com")
		})

		It("when a health expression fails on it", func(ctx SpecContext) {
			hub.Apply(ctx, credentials, set.With("spec.resources[0].health.current", `{"a": true}[object.data.password]`))

			Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(copied, "Degraded", "health.current", "withheld"))
		})

		It("when a related object's name fails on it", func(ctx SpecContext) {
			hub.Apply(ctx, credentials, set.With("spec.resources[0].related", YAML(
				`[{identifier: a, origin: Hub, apiVersion: v1, kind: ConfigMap, name: "'a'", targetName: "{'a': 'b'}[object.data.password]"}]`)))

			isWithheld("Held", "targetName")
		})
	})

	It("when a filter fails on it", func(ctx SpecContext) {
		hub.Apply(ctx, credentials, set.With("spec.resources[0].filter", `{"a": true}[object.data.password]`))

		isWithheld("Held", "filter")
	})
})
