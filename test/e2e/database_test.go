package e2e

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("The database sample", func() {
	It("serves two tenants from two clusters", func(ctx SpecContext) {
		databases := CustomKind("Database")
		group := databases.gvk().Group
		hub = StartProvider(ctx, eu, us)
		sample := func(file string) *Object {
			text := string(must(os.ReadFile(filepath.Join(must(lab.Root()), "samples", "database", file))))
			return Manifest(strings.NewReplacer("db.example.com", group, "root:provider", hub.Path()).Replace(text))
		}
		for _, cluster := range []*API{eu, us} {
			cluster.Apply(ctx, sample("crd.yaml"))
			cluster.AwaitKinds(ctx, databases)
			cluster.Operate(databases)
		}
		set, orders, credentials := sample("syncset.yaml"), sample("database.yaml"), Secrets.New("orders-credentials").In("default")
		hub.Apply(ctx, set)
		tenants := NewTenants(ctx, "alice", "bob")
		Eventually(hub.Object(set)).Should(BeReady())

		for _, t := range tenants {
			Eventually(ctx, t.TryApply).WithArguments(sample("binding.yaml")).Should(Succeed())
			t.Apply(ctx, orders)
		}

		var homes []string
		for _, t := range tenants {
			host := "orders." + t.ID + "-default.svc"
			Eventually(t.Object(orders)).Should(SatisfyAll(HaveHealth("Healthy"), HaveValueAt("status.host", host)))
			Eventually(t.Object(credentials)).Should(HaveValueAt("data.host", []byte(host)))
			homes = append(homes, must(holders(t.CopyOf(orders))())...)
		}
		Expect(homes).To(ConsistOf("eu", "us"))

		alice := tenants[0]
		Eventually(alice.Object(orders)).Should(beFinalized()) // that is written beside the copy, and may come after its health
		alice.Delete(ctx, orders)
		Eventually(alice.Object(orders)).ShouldNot(Exist())
		Expect(holders(alice.CopyOf(orders))()).To(BeEmpty())
		Expect(alice.Object(credentials)()).NotTo(Exist())
		Expect(hub.Controller.Log()).NotTo(ContainSubstring("forbidden"))
	})
})
