package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// converted returns what convert makes of the specs of PublishedResources, and its notes.
func converted(export string, specs ...string) (set *Object, notes string) {
	GinkgoHelper()
	var input strings.Builder
	for i, spec := range specs {
		fmt.Fprintf(&input, "---\n{apiVersion: syncagent.kcp.io/v1alpha1, kind: PublishedResource, metadata: {name: p%d}, spec: %s}\n", i, asJSON(YAML(spec)))
	}
	session := Launch(hub.CLI().WithStdin(input.String()), "convert", "--api-export", export)
	ExitsWith(0, session)
	return Manifest(string(session.Out.Contents())), string(session.Err.Contents())
}

// following makes the one change of a field that the notes advise.
func following(notes string, set *Object) *Object {
	GinkgoHelper()
	advice := regexp.MustCompile(`(?m)set (spec\.\S+) to (true|".*")$`).FindAllStringSubmatch(notes, -1)
	Expect(advice).To(HaveLen(1), notes)
	if cel, err := strconv.Unquote(advice[0][2]); err == nil {
		return set.With(advice[0][1], cel)
	}
	return set.With(advice[0][1], true)
}

var _ = Describe("What convert makes of", Ordered, ContinueOnFailure, func() {
	var (
		queues, quotas, reports Kind
		alice                   *Tenant
	)
	public := func(kind Kind) Kind { return Kind{APIVersion: "public." + kind.APIVersion, Kind: kind.Kind} }
	publishing := func(kind Kind) string {
		return fmt.Sprintf("resource: {apiGroup: %s, version: v1, kind: %s}\nprojection: {group: public.%[1]s}\n", kind.gvk().Group, kind.Kind)
	}
	offer := func(ctx context.Context, set *Object, claims ...string) {
		GinkgoHelper()
		hub.Apply(ctx, set)
		alice.Bind(ctx, hub.API, set.GetName(), append(claims, "events")...)
	}

	BeforeAll(func(ctx SpecContext) {
		queues, quotas, reports = CustomKind("Queue"), CustomKind("Quota"), CustomKind("Report")
		eu.Define(ctx, queues, quotas, reports)
		hub = StartProvider(ctx, eu)
		alice = NewTenants(ctx, "alice")[0]
	})

	It("projected related resources has them travel both ways with their status, once its advice on naming is taken", func(ctx SpecContext) {
		const helper = "synchronization: {enabled: false}"
		set, notes := converted(Unique("queues"), publishing(quotas)+helper, publishing(reports)+helper, publishing(queues)+fmt.Sprintf(`
naming: {namespace: 'team-{{ .Object.metadata.namespace }}', name: '{{ .Object.metadata.name }}'}
related:
- {identifier: quota, origin: kcp, group: public.%[1]s, version: v1, resource: quotas, projection: {group: %[1]s},
   syncStatus: true, object: {reference: {path: spec.quota}}}
- {identifier: report, origin: service, group: %[1]s, version: v1, resource: reports, projection: {group: public.%[1]s},
   syncStatus: true, cleanup: true, object: {template: {template: '{{ .Object.metadata.name }}-usage'}}}`, queues.gvk().Group))
		jobs, there := public(queues).New("jobs").With("spec.quota", "small"), alice.ID+"-team-"+ns
		quota, report := public(quotas).New("small").With("spec.depth", 5), reports.New("jobs-usage").In(there).With("spec.period", "day")

		offer(ctx, set)
		alice.Apply(ctx, jobs, quota)
		Expect(notes).To(ContainSubstring("every source would be held"))
		Eventually(alice.Object(jobs)).Should(HaveHealth("Held", "outside this workspace's part"))

		hub.Apply(ctx, following(notes, set))
		alice.Set(ctx, quota, "status.phase", "Granted")
		eu.Apply(ctx, report)
		eu.Set(ctx, report, "status.messages", 7)

		sent, returned := quotas.New("small").In(there), public(reports).New("jobs-usage")
		Eventually(eu.Object(sent)).Should(SatisfyAll(HaveValueAt("spec.depth", 5), HaveValueAt("status.phase", "Granted")))
		Eventually(alice.Object(returned)).Should(SatisfyAll(HaveValueAt("spec.period", "day"), HaveValueAt("status.messages", 7)))

		alice.Delete(ctx, jobs)
		Eventually(eu.Object(sent)).ShouldNot(Exist())
		Eventually(alice.Object(returned)).ShouldNot(Exist())
	})

	It("a ConfigMap that becomes a Role claims the first, and holds the second until its advice is taken", func(ctx SpecContext) {
		roles := Kind{APIVersion: RoleBindings.APIVersion, Kind: "Role"}
		set, notes := converted(Unique("access"), `
resource: {version: v1, kind: ServiceAccount}
filter: {resource: {matchLabels: {sent: "yes"}}}
related:
- {identifier: role, origin: kcp, kind: ConfigMap, projection: {group: rbac.authorization.k8s.io, resource: roles}, object: {template: {template: reader}}}`)
		role := roles.New("reader").In(alice.ID)

		offer(ctx, set, "serviceaccounts", "configmaps")
		alice.Apply(ctx, ConfigMap("reader"), ServiceAccounts.New("web").Labelled("sent", "yes"))
		Eventually(hub.Object(Inventory("eu"))).Should(HaveProblem(role, "Held", "would give rights"))
		Expect(hub.Get(ctx, APIExports.New(set.GetName()))).NotTo(mention(`"roles"`))

		hub.Apply(ctx, following(notes, set))
		Eventually(eu.Object(role)).Should(Exist())
	})
})
