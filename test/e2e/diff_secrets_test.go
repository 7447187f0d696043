package e2e

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = previewing.Describe("diff keeps the hub's Secrets to itself:", func() {
	const (
		// value fits into a label and a name.
		value   = `object.data.password.lowerAscii().replace("=", "")`
		inForms = "(?i)hunter|aHVudGVy"
	)
	var set, db *Object

	BeforeEach(func(ctx SpecContext) {
		set, db = SyncSet(Unique("app"), Secrets), Secret("db", "password", "hunter2")
		hub.Apply(ctx, Namespaces.New(ns))
		hub.Sync(ctx, set, db)
	})

	setting := func(path, expression string) *Object {
		return set.With("spec.transforms", []any{map[string]any{"set": []any{map[string]string{"path": path, "value": expression}}}})
	}
	asConfigMap := func() *Object { return setting("/type", "null").With("spec.resources[0].as", ConfigMaps) }
	expectDiff := func(ctx context.Context, file *Object, code int, texts ...string) {
		GinkgoHelper()
		silent := HaveField("Output", Not(MatchRegexp(inForms)))
		Expect(runDiff(ctx, hub.CLI(), []*Object{file})).To(SatisfyAll(exitWith(code, texts...), silent))
		Expect(runDiff(ctx, hub.CLI(), []*Object{file}, "-o=json")).To(SatisfyAll(exitWith(code), silent))
	}

	It("it prints only field names, wherever a file puts a value", func(ctx SpecContext) {
		const copying = `[{"op": "copy", "from": "/data/password", "path": "/metadata/annotations/note"}]`
		expectDiff(ctx, set.With("spec.transforms", []any{map[string]any{"patches": []any{map[string]string{"patch": copying}}}}), 1, "+    note: '*** (after)'")
		expectDiff(ctx, setting("/metadata/labels/note", value), 1, "+    note: '*** (after)'")
		expectDiff(ctx, setting("/metadata/annotations", "{"+value+": 'a'}"), 1, "+    withheld-1: '*** (after)'")
		expectDiff(ctx, asConfigMap(), 1, "create ConfigMap "+ns+"/db", "+  password: '***'")
		renamed := asConfigMap().With("spec.resources[0].naming", map[string]string{"name": value, "namespace": value + ` + "-ns"`})
		expectDiff(ctx, renamed, 1, "create Namespace withheld-2", "create ConfigMap withheld-2/withheld-1")
	})

	It("it masks a value that an earlier edit has put on the copy", func(ctx SpecContext) {
		hub.Apply(ctx, asConfigMap().With("spec.resources[0].naming.name", value))
		Eventually(eu.Names(ConfigMaps)).Should(ContainElement("ahvudgvymg"))

		expectDiff(ctx, set, 1, "ConfigMap "+ns+"/withheld-1")
	})

	It("it withholds the words of a server or an expression that may quote a value", func(ctx SpecContext) {
		eu.Admit(ctx, func(obj *Object) error { return fmt.Errorf("weak: %v", obj.At("data")) }, "configmaps")

		expectDiff(ctx, asConfigMap(), 2, "fail ConfigMap "+ns+"/db", "withheld")
		expectDiff(ctx, setting("/apiVersion", value), 2, "does not serve withheld-1 Secret")
		expectDiff(ctx, asConfigMap().With("spec.resources[0].related", YAML(
			`[{identifier: a, origin: Hub, apiVersion: v1, kind: ConfigMap, name: "'a'", targetName: "{'a': 'b'}[object.data.password]"}]`)),
			2, "related[0].targetName: ", "withheld")
	})
})

var _ = Describe("In a preview, diff", func() {
	It("dials only the hub's targets, with the hub's kubeconfigs", func(ctx SpecContext) {
		hub = StartHub(ctx, eu)
		hub.Sync(ctx, SyncSet("app", Secrets), Secret("db", "password", "hunter2"))
		stranger := NewWorkspace(ctx, "stranger")
		kubeconfig, changed := KubeconfigSecret("stranger", stranger.Kubeconfig()), Secret("db", "password", "hunter3")
		diff := func(objects ...*Object) previewed { return runDiff(ctx, hub.CLI(), objects) }
		throughStored := exitWith(1, "eu: change Secret "+ns+"/db", "Warning: eu is reached with the kubeconfig that the hub has now")
		redirected := SyncTarget("eu").With("spec.kubeconfig.secretRef.name", "stranger")

		Expect(diff(kubeconfig, SyncTarget("stranger"))).To(exitWith(1, "stranger: create Secret "+ns+"/db: not tried"))
		Expect(diff(kubeconfig.Named("eu"), changed)).To(throughStored)
		Expect(diff(kubeconfig, redirected, changed)).To(throughStored)
		hub.Apply(ctx, kubeconfig)
		Expect(diff(SyncTarget("stranger"))).To(exitWith(1, "not tried"))
		Expect(diff(redirected, changed)).To(throughStored)

		Expect(stranger.Gate.Requests()).To(BeEmpty())
	})
})
