package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/inventory"
)

const (
	onUS       = `placements: [{name: us, targetSelector: {matchLabels: {region: us}}}], `
	fromHub    = `identifier: r, origin: Hub, apiVersion: v1, kind: Secret, `
	fromTarget = `identifier: r, origin: Target, apiVersion: v1, kind: Secret, `
)

// pods is the spec of a SyncSet that places Pods on us-1, with further fields of that resource.
func pods(fields string) string {
	return onUS + `resources: [{apiVersion: v1, kind: Pod, ` + fields + `}], `
}

// withRelated adds Secrets and an account to a hub, and returns a Pod that runs as that account.
func withRelated(h *hub) *unstructured.Unstructured {
	account, pod := object(h.t, "v1 ServiceAccount shop/runner", ""), object(h.t, "v1 Pod shop/web", "")
	account.SetUID("") // as in a file, where no field counts as filled in by the hub
	pod.SetUID("")
	account.Object["imagePullSecrets"] = []any{map[string]any{"name": "pull"}}
	pod.Object["spec"] = map[string]any{"containers": []any{}, "serviceAccountName": "runner"}
	pod.Object["status"] = map[string]any{"secret": "a"}
	h.objects = append(h.objects, account, object(h.t, "v1 Secret shop/pull", ""), object(h.t, "v1 Secret blog/a", ""),
		object(h.t, "v1 Secret shop/a", "labels: {app: web}"), object(h.t, "v1 Secret shop/b", "labels: {app: db}"),
		object(h.t, "v1 Secret shop/back", "labels: {app: web}, annotations: {returned.syncset.dev/source: Pod/shop/web}"))
	h.Find = func(key plan.Key, selector string) (found []*plan.Object, err error) {
		if key.Source.Kind == h.unreadable {
			return nil, errors.New("denied")
		}
		matching, err := labels.Parse(selector)
		for _, obj := range h.objects {
			at := plan.KeyOf(obj)
			if key.Source.Name == "" {
				at.Source.Name = ""
			}
			if at == key && matching.Matches(labels.Set(obj.GetLabels())) {
				found = append(found, plan.NewObject(obj))
			}
		}
		return found, err
	}
	return pod
}

// journeys words what a plan copies, as in "shop/a>shop/b", holds ("shop/a!") and returns ("shop/a<shop/b").
func journeys(p *plan.Plan) string {
	path := func(id inventory.ID) string { return id.Namespace + "/" + id.Name }
	var words []string
	for _, output := range p.Outputs {
		switch {
		case output.Entry == nil:
			words = append(words, path(output.ID)+"!")
		case output.Entry.Source.ID == output.ID:
			words = append(words, path(output.ID))
		default:
			words = append(words, path(output.Entry.Source.ID)+">"+path(output.ID))
		}
	}
	for _, back := range p.Returns {
		words = append(words, path(back.Hub.Source.ID)+"<"+path(back.Target)+back.Selector)
	}
	return strings.Join(words, " ")
}

func TestWhatTravelsWithASource(t *testing.T) {
	related := func(fields string) string { return pods(`dependencies: false, related: [{` + fields + `}]`) }
	for name, tc := range map[string]struct{ spec, unreadable, want, fault string }{
		"dependencies, and theirs":    {spec: pods(``), want: "shop/runner shop/pull shop/web"},
		"no dependencies":             {spec: pods(`dependencies: false`), want: "shop/web"},
		"into the copy's namespace":   {spec: pods(`naming: {namespace: "'x'", name: "'y'"}`), want: "shop/runner>x/runner shop/pull>x/pull shop/web>x/y"},
		"a dependency that is unseen": {spec: pods(``), unreadable: "Secret", want: "shop/runner shop/pull! shop/web", fault: "denied"},
		"what a patch refers to": {
			spec: pods(``) + `transforms: [{match: {kind: Pod}, patches: [{patch: "spec: {serviceAccountName: null, imagePullSecrets: [{name: a}]}"}]}]`,
			want: "shop/a shop/web",
		},
		"a name in the status":         {spec: related(fromHub + `name: object.status.secret`), want: "shop/a shop/web"},
		"a list":                       {spec: related(fromHub + `name: "['a', 'b', 'a', 'missing', 'back']"`), want: "shop/a shop/b shop/web"},
		"an empty list":                {spec: related(fromHub + `name: "[]"`), want: "shop/web"},
		"labels":                       {spec: related(fromHub + `labels: {app: object.metadata.name}`), want: "shop/a shop/web"},
		"a selector that cannot see":   {spec: related(fromHub + `selector: {}`), unreadable: "Secret", want: "shop/web!", fault: "denied"},
		"other names":                  {spec: related(fromHub + `name: "'a'", namespace: "'blog'", targetName: target.metadata.name, targetNamespace: "'x'"`), want: "blog/a>x/us-1 shop/web"},
		"lists that differ":            {spec: related(fromHub + `name: "['a', 'b']", targetName: "'c'"`), want: "shop/web!", fault: "2 names on the hub and 1 on the target"},
		"too many names":               {spec: related(fromHub + `name: "lists.range(1001).map(i, string(i))"`), want: "shop/web!", fault: "more than 1000"},
		"an empty name":                {spec: related(fromHub + `name: "''"`), want: "shop/web!", fault: "yields nothing"},
		"a system namespace":           {spec: related(fromTarget + `name: "'a'", namespace: "'syncset-system'"`), want: "shop/web!", fault: "refused"},
		"a return":                     {spec: related(fromTarget + `name: "'a-' + target.metadata.name", targetName: "'a'"`), want: "shop/web shop/a-us-1<shop/a"},
		"a return by labels":           {spec: related(fromTarget + `labels: {app: object.metadata.name}`), want: "shop/web shop/<shop/app=web"},
		"a return without a name yet":  {spec: related(fromTarget + `name: object.status.later`), want: "shop/web /</", fault: "later"},
		"a name that follows the copy": {spec: pods(`dependencies: false, naming: {name: "'y'"}, related: [{` + fromTarget + `name: object.metadata.name}]`), want: "shop/web>shop/y shop/web<shop/y"},
		"a namespace that is none":     {spec: pods(`naming: {namespace: "'X'"}`), want: "shop/web!", fault: "cannot be a name"},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), newHub(t, tc.spec)
			g.Expect(h.Sets[0].Err).NotTo(HaveOccurred())
			h.unreadable = tc.unreadable

			p := h.plan(withRelated(h))

			g.Expect(journeys(p)).To(Equal(tc.want))
			var faults string
			for _, output := range p.Outputs {
				faults += output.Hold.Error()
			}
			for _, back := range p.Returns {
				faults += back.Fault.Error()
			}
			g.Expect(faults).To(ContainSubstring(tc.fault))
			if tc.fault == "" {
				g.Expect(faults).To(BeEmpty())
			}
		})
	}
}

func TestWhatAReleasedCopyNeedsIsReleasedToo(t *testing.T) {
	h := newHub(t, pods(``))
	pod := withRelated(h)
	pod.SetAnnotations(map[string]string{"syncset.dev/prune": "disabled"})
	NewWithT(t).Expect(h.plan(pod).Outputs).To(SatisfyAll(HaveLen(3), HaveEach(HaveField("Entry.Policy.Prune", inventory.PruneDisabled))))
}

func TestStatusTravelsApartFromTheDigestUnlessItsObjectIsASource(t *testing.T) {
	g := NewWithT(t)
	h := newHub(t, pods(`related: [{`+fromHub+`name: "'c'", syncStatus: true}]`), onUS+`resources: [{apiVersion: v1, kind: Secret}]`)
	pod, secret := withRelated(h), object(t, "v1 Secret shop/c", "")
	own, id := h.plan(secret), inventory.IDOf(secret)
	before := plan.Resolve([]*plan.Plan{h.plan(pod)}, "us-1", id)
	secret.Object["status"] = map[string]any{"phase": "New"}
	after := plan.Resolve([]*plan.Plan{h.plan(pod)}, "us-1", id)

	g.Expect([]string{before.Status, after.Status}).To(Equal([]string{`{}`, `{"phase":"New"}`}))
	g.Expect(after.Entry.Digest()).To(Equal(before.Entry.Digest()))

	both := plan.Resolve([]*plan.Plan{h.plan(pod), own}, "us-1", id)
	g.Expect(both).To(SatisfyAll(HaveField("Status", ""), HaveField("Rule.Passive", false), HaveField("Dispute", BeZero()), HaveField("SyncSets", ConsistOf("a", "b"))))
}

func TestNeeds(t *testing.T) {
	for fields, want := range map[string]string{
		fromHub + `name: "['a', 'b']"`:                                     "shop/a /a shop/b /b",
		fromHub + `name: "'a'", targetName: "'b'", targetNamespace: "'x'"`: "x/b /b",
		fromHub + `selector: {}`:                                           "shop/ /",
		fromHub + `name: object.spec.missing`:                              "shop/ /",
		fromTarget + `name: "'a'"`:                                         "",
	} {
		h := newHub(t, pods(`related: [{`+fields+`}]`))
		var got []string
		for _, id := range h.Sets[0].Needs(withRelated(h), h.Targets[0], h.Workspace) {
			got = append(got, fmt.Sprintf("%s/%s", id.Namespace, id.Name))
		}
		NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(want), fields)
	}
}
