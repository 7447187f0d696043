package e2e

import (
	"context"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/infra/parts"
	"syncset.dev/syncset/test/lab"
)

// clusterWidePolicies is a kind on eu that has neither namespaces nor a status to wait for.
func clusterWidePolicies(ctx context.Context) Kind {
	GinkgoHelper()
	policies := CustomKind("Policy")
	policies.ClusterScoped = true
	eu.Apply(ctx, policies.CRD().Without("spec.versions[0].subresources"))
	eu.AwaitKinds(ctx, policies)
	return policies
}

var _ = workloads.Describe("a Bundle's content", func() {
	It("gets its history when it comes as plain objects, and ten revisions are kept", func(ctx SpecContext) {
		name := Unique("settings")
		release := Bundles.New(name)
		hub.Apply(ctx, BundleSet(name))
		Eventually(hub.Object(BundleSet(name))).Should(BeUnready("InvalidSpec", "there is no Bundle "+name))

		var first *Object
		for revision := 1; revision <= 11; revision++ {
			packed := Pack(ConfigMap("settings", "revision", strconv.Itoa(revision)))
			part := Manifest(asJSON(parts.Secret(name, packed.Parts[0], packed.Data[packed.Parts[0]])))
			if hub.Apply(ctx, part, release.With("spec", packed.BundleContent)); revision == 1 {
				first = part
			}
			Eventually(hub.Object(release)).Should(HaveValueAt("spec.history", ContainElement(HaveKeyWithValue("revision", BeEquivalentTo(revision)))))
		}

		Eventually(hub.Object(release)).Should(SatisfyAll(BeReady(), HaveValueAt("status.revision", 11), HaveValueAt("spec.history", HaveLen(10))))
		Expect(eu.Object(ConfigMap("settings"))()).To(HaveValueAt("data.revision", "11"))
		Eventually(hub.Object(first)).ShouldNot(Exist())
		Expect(hub.Parts(name)()).To(HaveLen(10))
	})

	It("loses the namespace that it gives to a kind which has none on the target", func(ctx SpecContext) {
		name, policies := Unique("policies"), clusterWidePolicies(ctx)

		hub.Revise(ctx, name, policies.New("strict").In(ns))
		hub.Apply(ctx, BundleSet(name))

		Eventually(hub.Object(Bundles.New(name))).Should(SatisfyAll(BeReady(), HaveValueAt("status.targets[0].total", 1)))
		before := eu.Get(ctx, policies.New("strict"))
		hub.Restart(ctx)
		eu.As("alice").Delete(ctx, before)
		Eventually(eu.Object(before)).Should(Exist())
		Expect(eu.Requests(lab.Verb("delete"))()).To(BeEmpty())
		hub.Delete(ctx, BundleSet(name))
		Eventually(eu.Object(before)).ShouldNot(Exist())
	})
})

var _ = workloads.Describe("a SyncSet with dependsOn", func() {
	It("names others without a cycle, arrives once they are healthy, and leaves before them", func(ctx SpecContext) {
		after := func(set, other *Object) *Object {
			return set.With("spec.dependsOn", []map[string]string{{"name": other.GetName()}})
		}
		base, operator, settings := BundleSet(Unique("base")), Deployment("operator", 1), ConfigMap("settings")
		app := after(SyncSet(Unique("app"), ConfigMaps), base)
		hub.Apply(ctx, app, settings)
		Eventually(hub.Object(app)).Should(BeUnready("InvalidSpec", "there is no SyncSet "+base.GetName()))

		hub.Revise(ctx, base.GetName(), operator.With(Image, lab.BrokenImage))
		hub.Apply(ctx, after(base, app))
		for _, set := range []*Object{app, base} {
			Eventually(hub.Object(set)).Should(BeUnready("InvalidSpec", "is a cycle"))
		}

		hub.Apply(ctx, base)
		Eventually(eu.Object(operator)).Should(Exist())
		Eventually(hub.Object(app)).Should(BeUnready("Progressing", "waiting for SyncSet "+base.GetName(), "operator"))
		Expect(eu.Object(settings)()).NotTo(Exist())

		hub.Revise(ctx, base.GetName(), operator)
		Eventually(hub.Object(app)).Should(BeReady())

		hub.Delete(ctx, base)
		Eventually(hub.Object(base)).Should(HaveCondition("Ready", "False", app.GetName()+" depends on it"))
		Expect(eu.Object(operator)()).To(Exist())

		hub.Delete(ctx, app)
		Eventually(hub.Object(base)).ShouldNot(Exist())
		Expect(eu.Requests(lab.Verb("delete"), lab.In(ns), func(r lab.Request) bool { return r.Name != ns })()).To(HaveExactElements(
			HaveField("Name", "settings"), HaveField("Name", "operator"),
		))
	})
})
