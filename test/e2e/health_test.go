package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = applying.Describe("health expressions", func() {
	It("judge the copy, are asked again when edited, and cause no event", func(ctx SpecContext) {
		databases := CustomKind("Database")
		db := databases.New("db")
		hub.Define(ctx, databases)
		eu.Define(ctx, databases)
		set := SyncSet(Unique("app"), databases).With("spec.resources[0].health", YAML(`
			current: object.status.phase == "Running"
			failed: object.status.phase == "Broken"`))
		hub.Apply(ctx, set, db)
		Eventually(eu.Object(db)).Should(Exist())
		Eventually(hub.Object(db)).Should(HaveHealthOn(eu, "Progressing"))

		for _, step := range [][2]string{{"Running", "Healthy"}, {"Broken", "Failed"}, {"Resting", "Progressing"}} {
			eu.Set(ctx, db, "status.phase", step[0])
			Eventually(hub.Object(db)).Should(SatisfyAll(HaveValueAt("status.phase", step[0]), HaveHealthOn(eu, step[1])))
		}

		hub.Set(ctx, set, "spec.resources[0].health.current", `object.status.phase == "Resting"`)
		Eventually(hub.Object(db)).Should(HaveHealthOn(eu, "Healthy"))
		Expect(hub.Events(db)()).To(BeEmpty())

		hub.Set(ctx, set, "spec.resources[0].health.current", `object.status.phase ==`)
		Eventually(hub.Object(set)).Should(BeUnready("InvalidSpec", "spec.resources[0].health.current"))
		Expect(eu.Get(ctx, db)).To(BeCopyOf(hub))
	})
})
