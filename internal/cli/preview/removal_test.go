package preview

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/cli/manifest"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

func targetEU(metadata, spec string) string {
	return `{apiVersion: syncset.dev/v1alpha1, kind: SyncTarget, metadata: {name: eu, ` + metadata + `}, spec: {kubeconfig: {secretRef: {namespace: a, name: b}}, ` + spec + `}}`
}

// shopOf selects the ConfigMaps and StatefulSets of some teams.
func shopOf(teams, placement string) string {
	return `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: shop}, spec: {
  resources: [{apiVersion: v1, kind: ConfigMap}, {apiVersion: apps/v1, kind: StatefulSet}],
  source: {selector: {matchExpressions: [{key: team, operator: In, values: [` + teams + `]}]}}, placements: [{name: all, ` + placement + `}]}}`
}

func configMapsOf(team string, n int) string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s-%d, labels: {team: %[1]s}}}", team, i))
	}
	return strings.Join(all, "\n---\n")
}

func databaseOf(team string) string {
	return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, labels: {team: " + team + "}}}"
}

func planned(g Gomega, on *cluster, documents ...string) *snapshot {
	objects, err := manifest.Decode("in.yaml", strings.NewReader(strings.Join(documents, "\n---\n")))
	g.Expect(err).NotTo(HaveOccurred())
	shelf, files := emptyShelf().take(Files{Objects: objects})
	admitted, err := files.admit(func(schema.GroupVersionKind) (bool, bool) { return false, false })
	g.Expect(err).NotTo(HaveOccurred())
	s, err := newSnapshot(lister(func(kindAt) (listing, error) { return listing{}, nil }).under(admitted, RenderOptions{}.place), shelf, nil)
	g.Expect(err).NotTo(HaveOccurred())
	if on != nil {
		g.Expect((&hub{}).inform(s, map[string]*cluster{"eu": on})).To(Succeed())
	}
	g.Expect(s.plan()).To(Succeed())
	return s
}

// synced returns eu as a controller would leave it.
func synced(g Gomega, documents ...string) *cluster {
	s := planned(g, nil, documents...)
	c := &cluster{record: &v1alpha1.Inventory{}, unregistered: true, copies: map[inventory.ID]*observed{}, of: map[inventory.Source][]inventory.ID{}}
	for id := range s.outputs["eu"] {
		entry := s.item("eu", id).Entry
		marks := apply.Marks{Source: entry.Source, SyncSets: entry.SyncSets, Prune: entry.Policy.Prune}
		c.copies[id], c.of[entry.Source] = &observed{apply.Copy{Marks: marks, Marked: true}, entry.Object()}, append(c.of[entry.Source], id)
	}
	return c
}

// removals counts what an edit would do to the copies that it leaves unwanted.
func removals(g Gomega, on *cluster, before, after []string) map[Action]int {
	c := &comparison{hub: &hub{}, cluster: on, before: planned(g, on, before...), after: planned(g, on, after...)}
	c.target = c.after.Targets[0]
	c.survey()
	counts := map[Action]int{}
	for _, o := range c.outcomes {
		counts[o.action]++
	}
	return counts
}

func TestRemovalsOfAnEdit(t *testing.T) {
	for name, c := range map[string]struct {
		before, after []string
		want          map[Action]int
	}{
		"nine are deselected": {[]string{configMapsOf("pay", 9)}, []string{configMapsOf("pay", 9)}, map[Action]int{Prune: 9}},
		"ten are deselected":  {[]string{configMapsOf("pay", 10)}, []string{configMapsOf("pay", 10)}, map[Action]int{Hold: 10}},
		"one of them may hold data": {
			[]string{configMapsOf("pay", 1), databaseOf("pay")}, []string{configMapsOf("pay", 1), databaseOf("pay")}, map[Action]int{Hold: 2},
		},
		"what may hold data leaves by its own edit": {
			[]string{configMapsOf("pay", 1), databaseOf("ops")}, []string{configMapsOf("pay", 1), databaseOf("none")}, map[Action]int{Prune: 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			before := append(c.before, targetEU("", ""), configMapsOf("ops", 1), shopOf("ops, pay", "targetSelector: {}"))
			after := append(c.after, targetEU("", ""), configMapsOf("ops", 1), shopOf("ops", "targetSelector: {}"))
			g.Expect(removals(g, synced(g, before...), before, after)).To(Equal(c.want))
		})
	}
}

func TestASyncSetIsBlindToAKindThatNothingBrings(t *testing.T) {
	g := NewWithT(t)
	set := planned(g, nil, `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: shop}, spec: {placements: [{name: all, targetSelector: {}}],
  resources: [{apiVersion: v1, kind: ConfigMap, related: [{identifier: gadget, origin: Hub, apiVersion: example.com/v1, kind: Gadget, name: "'a'"}]}]}}`).Sets[0]
	h := &hub{unserved: map[kindAt]bool{{GroupVersionKind: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Gadget"}}: true}}
	g.Expect(h.blind(set).Reason).To(Equal("KindUnavailable"))

	crd, err := manifest.Decode("in.yaml", strings.NewReader(
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Gadget}}}"))
	g.Expect(err).NotTo(HaveOccurred())
	h.documents = []*document{{Object: crd[0]}}
	g.Expect(h.blind(set).IsZero()).To(BeTrue())
}

func TestAHeldCopyKeepsAllThatItNeeds(t *testing.T) {
	g := NewWithT(t)
	id := func(kind, name string) inventory.ID { return inventory.ID{Kind: kind, Namespace: "a", Name: name} }
	objects, err := manifest.Decode("in.yaml", strings.NewReader(`
- {apiVersion: v1, kind: Pod, metadata: {namespace: a, name: web}, spec: {serviceAccountName: web, containers: [{name: a, image: a}]}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: a, name: web}, imagePullSecrets: [{name: pull}]}
- {apiVersion: v1, kind: Secret, metadata: {namespace: a, name: pull}}
- {apiVersion: v1, kind: Secret, metadata: {namespace: a, name: other}}`))
	g.Expect(err).NotTo(HaveOccurred())
	c := &comparison{cluster: &cluster{copies: map[inventory.ID]*observed{}}, outcomes: map[inventory.ID]outcome{}}
	for _, obj := range objects {
		c.cluster.copies[inventory.IDOf(obj.Unstructured)] = &observed{object: obj.Unstructured}
		c.outcomes[inventory.IDOf(obj.Unstructured)] = outcome{action: Prune}
	}

	c.keepNeeded(id("Pod", "web"))

	g.Expect(c.outcomes[id("ServiceAccount", "web")].action).To(Equal(Hold))
	g.Expect(c.outcomes[id("Secret", "pull")].action).To(Equal(Hold))
	g.Expect(c.outcomes[id("Secret", "other")].action).To(Equal(Prune))
}

func TestRemovalOfACopyWhoseSourceHasNoTarget(t *testing.T) {
	unlabelled := targetEU("", "")
	deleted := targetEU(`deletionTimestamp: "2000-01-01T00:00:00Z"`, "deletionPolicy: Delete")
	for name, c := range map[string]struct {
		target   string
		orphaned []string
		want     Action
	}{
		"the target stays":                      {target: unlabelled, want: Hold},
		"an earlier SyncTarget left its copies": {target: unlabelled, orphaned: []string{prune.OrphanedAll}, want: Release},
		"the target goes with its copies":       {target: deleted, want: Prune},
		"it was to leave them at first":         {target: deleted, orphaned: []string{prune.OrphanedAll}, want: Prune},
	} {
		t.Run(name, func(t *testing.T) {
			g, set, source := NewWithT(t), shopOf("pay", "count: 1, targetSelector: {matchLabels: {region: eu}}"), configMapsOf("pay", 1)
			before := []string{targetEU("labels: {region: eu}", ""), set, source}
			eu := synced(g, before...)
			eu.record.Status.Orphaned = c.orphaned
			g.Expect(removals(g, eu, before, []string{c.target, set, source})).To(Equal(map[Action]int{c.want: 1}))
		})
	}
}

func TestASourceKeepsNoNameThatItHasAsADependency(t *testing.T) {
	g := NewWithT(t)
	set := func(resources string) string {
		return `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: shop}, spec: {placements: [{name: all, targetSelector: {}}],
  resources: [{apiVersion: apps/v1, kind: StatefulSet}, ` + resources + `]}}`
	}
	db := "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {template: {spec: {containers: [{name: a, image: a}], volumes: [{name: a, configMap: {name: pay-0}}]}}}}"
	eu := synced(g, targetEU("", ""), configMapsOf("pay", 1), db, set(""))
	g.Expect(eu.copies).To(HaveKey(HaveField("Name", "pay-0")))

	s := planned(g, eu, targetEU("", ""), configMapsOf("pay", 1), db, set(`{apiVersion: v1, kind: ConfigMap, naming: {name: "'renamed'"}}`))

	g.Expect(s.outputs["eu"]).To(SatisfyAll(HaveKey(HaveField("Name", "pay-0")), HaveKey(HaveField("Name", "renamed"))))
}
