//go:build record

package e2e

import (
	"context"
	"os"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

var _ = It("A release's stored state is recorded for the upgrade test", Label("record"), func(ctx SpecContext) {
	r := Recording{Release: os.Getenv("RELEASE")}
	Expect(r.Release).NotTo(BeEmpty(), "set RELEASE to the name of the release that SYNCSET_BIN is")
	hub, repo = r.NewHub(ctx), NewRepo(ctx)
	// These stand in for imports, whose schemas would be most of the recording.
	crds := []*Object{Deployments.CRD(), Jobs.CRD(), Services.CRD().Named("services.core").With("spec.group", "")}
	hub.Apply(ctx, crds...)
	hub.Start(ctx)
	hub.Register(ctx, us)

	recordWorkloads(ctx)
	recordHolds(ctx)
	recordReview(ctx)
	hub.Stop(ctx)

	var stored, records []*Object
	for _, crd := range crds {
		stored = append(stored, hub.Get(ctx, crd).Without("status"))
	}
	stored = append(stored, slices.DeleteFunc(must(hub.list(ctx, Secrets.New("").In(systemNamespace), "")), func(secret *Object) bool {
		return secret.GetLabels()["vault.syncset.dev/holds"] == ""
	})...)
	kinds := []Kind{ConfigMaps, Secrets, Services, Deployments, Jobs}
	stored = append(stored, hub.Contents(ctx, append(kinds, SyncTargets, SyncSets)...)[1:]...) // every hub has the namespace
	for _, kind := range []Kind{SyncChoices, SyncViews, Inventories} {
		records = append(records, must(hub.Objects(kind)())...)
	}

	Expect(os.MkdirAll(r.path(""), 0o750)).To(Succeed())
	r.write(ctx, recordedHub, stored)
	r.write(ctx, recordedRecords, records)
	for _, target := range []*API{eu, us} {
		copies := target.Contents(ctx, kinds...)
		for i, c := range copies { // the cluster that gets them fills these in
			if copies[i] = c.Without("status"); c.GetKind() == Services.Kind {
				copies[i] = copies[i].Without("spec.clusterIP").Without("spec.clusterIPs")
			}
		}
		r.write(ctx, target.Name()+".yaml", copies)
	}
	Expect(os.WriteFile(r.path(recordedGit), []byte(must(repo.Output("fast-export", "--all")())+"\n"), 0o600)).To(Succeed())
})

// recordWorkloads leaves a counted placement on us, with a dependency, a returned Secret, and a Job that has run and gone.
func recordWorkloads(ctx context.Context) {
	web := Deployment("web", 2).With("spec.template.spec.containers[0].envFrom", YAML(`[{configMapRef: {name: web-settings}}]`))
	service := Services.New("web").With("spec", YAML(`{selector: {app: web}, ports: [{name: http, port: 80}]}`))
	migrate, token := Job("migrate", "migrate:1"), Secret("web-token", "token", "made-up")
	set := SetOf("shop", Deployments, Services, Jobs).
		With("spec.placements[0].count", 1).
		With("spec.transforms", YAML(`[{images: [{name: app, newTag: "2"}]}]`)).
		With("spec.resources[0].related", YAML(`[{identifier: token, origin: Target, apiVersion: v1, kind: Secret, name: "'web-token'"}]`))
	hub.Apply(ctx, ConfigMap("web-settings", "color", "blue"))
	hub.Sync(ctx, set, MembersOf(set, web, service, migrate)...)

	us.Apply(ctx, token)
	Eventually(hub.Object(token)).Should(Exist())
	Eventually(hub.Objects(SyncViews)).Should(ContainElement(HaveValueAt("status.targets[0].finished", true)))
	us.Delete(ctx, migrate)
}

// recordHolds leaves two holds on us. Their causes have passed, so only the Inventory knows of them.
func recordHolds(ctx context.Context) {
	bulk, typo := SetOf("bulk", ConfigMaps).With("spec.placements[0]", Placement("us", "us")), SetOf("typo", ConfigMaps).With("spec.placements[0]", Placement("us", "us"))
	items, deselected := MembersOf(bulk, numbered(24)...), MembersOf(typo, ConfigMap("deselected"))
	hub.Sync(ctx, bulk, items...)
	hub.Sync(ctx, typo, deselected...)

	hub.Stop(ctx)
	hub.Delete(ctx, items[2:]...)
	hub.Start(ctx)
	Eventually(hub.Object(Inventory("us"))).Should(HaveHold("SourcesVanished", items[2:]...))
	hub.ApplyMany(ctx, items[3:])
	Eventually(hub.Object(Inventory("us"))).Should(HaveHold("SourcesVanished", items[2]))
	hub.Delete(ctx, items[3:]...)
	Eventually(us.Names(ConfigMaps)).Should(HaveLen(5))

	hub.Set(ctx, typo, "spec.source.selector.matchLabels.set", "tpyo")
	Eventually(hub.Object(Inventory("us"))).Should(HaveHold("NothingSelected", deselected...))
}

// recordReview leaves eu under Review, with two approved values of a Secret and an open proposal.
func recordReview(ctx context.Context) {
	hub.Register(ctx, eu)
	set := SetOf("reviewed", ConfigMaps, Secrets, Deployments).With("spec.placements[0]", Placement("eu", "eu"))
	login, banner := Secret("login", "password", "first"), ConfigMap("banner", "text", "approved", "motd", "two\nlines\n")
	syncReviewed(ctx, set, MembersOf(set, login, banner, Deployment("api", 1))...)

	hub.Set(ctx, login, "data.password", []byte("second"))
	repo.Approve(ctx, proposal, 1)
	Eventually(eu.Object(login)).Should(HaveValueAt("data.password", []byte("second")))
	Eventually(hub.Object(Inventory("eu"))).Should(SatisfyAll(BeReady(), HaveNothingAt("status.git.proposals")))

	hub.Set(ctx, banner, "data.text", "proposed")
	Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(banner, "Held", "merge branch"))
	Eventually(hub.Object(set)).Should(HaveValueAt("status.targets[0].held", 1))
}

func (r Recording) write(ctx context.Context, name string, objects []*Object) {
	GinkgoHelper()
	var items []any
	for _, obj := range objects {
		obj = obj.Without("metadata.resourceVersion")
		annotations := obj.GetAnnotations()
		if delete(annotations, "kcp.io/cluster"); len(annotations) == 0 {
			annotations = nil
		}
		obj.SetAnnotations(annotations)
		items = append(items, obj.Object)
	}
	text := string(must(yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})))
	for word, value := range surroundings(ctx, repo) {
		text = strings.ReplaceAll(text, value, word)
	}
	Expect(text).NotTo(ContainSubstring("127.0.0.1"))
	Expect(os.WriteFile(r.path(name), []byte(text), 0o600)).To(Succeed())
}
