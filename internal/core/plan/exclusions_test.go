package plan_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
)

func TestAClusterScopedKindBesideNamespacesMustBeNarrowed(t *testing.T) {
	const (
		roles   = `apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole`
		issuers = `apiVersion: example.com/v1, kind: Issuer`
		inShop  = `namespaces: [shop]`
	)
	for name, tc := range map[string]struct {
		source, resource string
		refused          bool
	}{
		"the source's namespaces":   {source: inShop, refused: true},
		"its own namespaces":        {resource: inShop, refused: true},
		"a namespace selector":      {source: `namespaceSelector: {}`, refused: true},
		"no namespaces":             {},
		"an empty selector":         {source: inShop, resource: `selector: {}`},
		"the source's own selector": {source: inShop + `, selector: {}`},
		"a filter":                  {source: inShop, resource: `filter: "true"`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			spec := func(kind string) string {
				return fmt.Sprintf(onUS+`source: {%s}, resources: [{%s, %s}]`, tc.source, kind, tc.resource)
			}
			known, custom := newHub(t, spec(roles)).Sets[0], newHub(t, spec(issuers)).plan(object(t, "example.com/v1 Issuer /ca", "")).Outputs[0]

			if tc.refused {
				g.Expect(known.Err).To(MatchError(HavePrefix("spec.resources[0]: ClusterRole is cluster-scoped")))
				g.Expect(custom).To(SatisfyAll(HaveField("Entry", BeNil()), HaveField("Hold.Error()", ContainSubstring("selector: {}"))))
			} else {
				g.Expect(known.Err).NotTo(HaveOccurred())
				g.Expect(custom.Hold.Error()).To(BeEmpty())
			}
		})
	}
}

func TestASecretThatASyncTargetNamesNeverTravels(t *testing.T) {
	named := func(kubeconfig, git string) *v1alpha1.SyncTarget {
		obj := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "zz"}}
		decode(t, fmt.Sprintf(`kubeconfig: {secretRef: {namespace: shop, name: %s}}, git: {secretRef: {namespace: shop, name: %s}}`, kubeconfig, git), &obj.Spec)
		return obj
	}
	g := NewWithT(t)
	h := newHub(t, pods(`related: [{`+fromHub+`selector: {}}]`), onUS+`resources: [{apiVersion: v1, kind: Secret}]`)
	pod := withRelated(h)
	g.Expect(journeys(h.plan(pod))).To(Equal("shop/pull shop/a shop/b shop/runner shop/web"))

	h.Targets = append(h.Targets, plan.NewTarget(named("pull", "a")))
	g.Expect(journeys(h.plan(pod))).To(Equal("shop/b shop/runner shop/web"))
	g.Expect(h.plan(object(t, "v1 Secret shop/a", "")).Members).To(BeEmpty())
	g.Expect(journeys(h.plan(object(t, "v1 Secret blog/a", "")))).To(Equal("blog/a"))

	h.Registered = func() []*v1alpha1.SyncTarget { return []*v1alpha1.SyncTarget{named("b", "b")} }
	g.Expect(journeys(h.plan(pod))).To(Equal("shop/runner shop/web"))
}

func TestALabelledCredentialNeverTravels(t *testing.T) {
	g, h := NewWithT(t), newHub(t, onUS+`resources: [{apiVersion: v1, kind: Secret}]`)

	g.Expect(h.plan(object(t, "v1 Secret shop/old", `labels: {syncset.dev/credential: "true"}`)).Members).To(BeEmpty())
}

func TestAPlanAsksForTheSyncTargetsOnce(t *testing.T) {
	h, asked := newHub(t, pods(``)), 0
	h.Registered = func() []*v1alpha1.SyncTarget { asked++; return nil }
	h.Targets = append(h.Targets, target("us-2", "us"), target("us-3", "us"))

	h.plan(withRelated(h))

	NewWithT(t).Expect(asked).To(Equal(1))
}

func TestOurNamespaceIsExposedOnlyByASyncSetThatReachesIt(t *testing.T) {
	for spec, want := range map[string]bool{
		`resources: [{apiVersion: v1, kind: Secret}]`:                                        false,
		`source: {namespaces: [syncset-system]}`:                                             true,
		`resources: [{namespaces: [syncset-system]}]`:                                        true,
		`resources: [{related: [{origin: Hub, kind: Secret}]}]`:                              false,
		`resources: [{related: [{origin: Hub, kind: Secret, namespace: object.spec.from}]}]`: true,
	} {
		g, set := NewWithT(t), &v1alpha1.SyncSet{}
		decode(t, spec, &set.Spec)
		g.Expect(plan.Exposed(v1alpha1.SystemNamespace, []*v1alpha1.SyncSet{set})).To(Equal(want), spec)
		g.Expect(plan.Exposed("shop", []*v1alpha1.SyncSet{set})).To(BeTrue())
	}
}

func TestAPodIsLeftToItsOwnersOwner(t *testing.T) {
	const (
		ofJob        = `ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %s, uid: u, controller: true}]`
		ofReplicaSet = `ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c, uid: u, controller: true}]`
	)
	for metadata, want := range map[string]string{
		fmt.Sprintf(ofJob, "nightly-29979360"):               "a:eu-1 a:eu-2",
		fmt.Sprintf(ofJob, "nightly-2"):                      "a:eu-1 a:eu-2 a:us-1",
		ofReplicaSet + `, labels: {pod-template-hash: 5d9c}`: "a:eu-1 a:eu-2",
		ofReplicaSet: "a:eu-1 a:eu-2 a:us-1",
	} {
		h := newHub(t, everywhere+`resources: [{apiVersion: v1, kind: Pod, dependencies: false}]`,
			onUS+`resources: [{apiVersion: batch/v1, kind: CronJob}, {apiVersion: apps/v1, kind: Deployment}]`)
		withRelated(h)
		h.objects = append(h.objects, object(t, "batch/v1 CronJob shop/nightly", ""), object(t, "apps/v1 Deployment shop/web", ""))

		NewWithT(t).Expect(summarize(h.plan(object(t, "v1 Pod shop/run", metadata)))).To(Equal(want), metadata)
	}
}

func TestAnObjectWhoseOwnerTravelsIsNoSource(t *testing.T) {
	const ownedBy = `ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: %s, uid: %s, controller: %t}]`
	cronJobs := func(fields string) string {
		return `resources: [{apiVersion: batch/v1, kind: CronJob, ` + fields + `}]`
	}
	nightly := fmt.Sprintf(ownedBy, "nightly", "nightly", true)
	for name, tc := range map[string]struct{ other, owner, want, hold string }{
		"the owner travels":            {other: onUS + cronJobs(``), owner: nightly},
		"to other targets":             {other: `placements: [{name: eu, targetSelector: {matchLabels: {region: eu}}}], ` + cronJobs(``), owner: nightly, want: "shop/run"},
		"unseen, for other targets":    {other: `placements: [{name: eu, targetSelector: {matchLabels: {region: eu}}}], ` + cronJobs(``), owner: fmt.Sprintf(ownedBy, "weekly", "weekly", true), want: "shop/run"},
		"to no target":                 {other: cronJobs(``), owner: nightly, want: "shop/run"},
		"its kind is not selected":     {other: onUS + configMaps, owner: nightly, want: "shop/run"},
		"it is not selected":           {other: onUS + cronJobs(`selector: {matchLabels: {a: b}}`), owner: nightly, want: "shop/run"},
		"it is filtered":               {other: onUS + cronJobs(`filter: "false"`), owner: nightly, want: "shop/run"},
		"it is no controller":          {other: onUS + cronJobs(``), owner: fmt.Sprintf(ownedBy, "nightly", "nightly", false), want: "shop/run"},
		"its filter fails":             {other: onUS + cronJobs(`filter: object.spec.on`), owner: nightly, want: "shop/run!", hold: "is held"},
		"its SyncSet is invalid":       {other: onUS + cronJobs(`filter: "("`), owner: nightly, want: "shop/run!", hold: "SyncSet b is invalid"},
		"it is not seen":               {other: onUS + cronJobs(``), owner: fmt.Sprintf(ownedBy, "weekly", "weekly", true), want: "shop/run!", hold: "is not on the hub"},
		"another has its name":         {other: onUS + cronJobs(``), owner: fmt.Sprintf(ownedBy, "nightly", "earlier", true), want: "shop/run!", hold: "is not on the hub"},
		"unseen, and out of its reach": {other: onUS + cronJobs(`namespaces: [blog]`), owner: fmt.Sprintf(ownedBy, "weekly", "weekly", true), want: "shop/run"},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), newHub(t, onUS+`resources: [{apiVersion: batch/v1, kind: Job}]`, tc.other)
			withRelated(h)
			h.objects = append(h.objects, object(t, "batch/v1 CronJob shop/nightly", ""))

			p := h.plan(object(t, "batch/v1 Job shop/run", tc.owner))

			g.Expect(journeys(p)).To(Equal(tc.want))
			if tc.hold != "" {
				g.Expect(p.Outputs[0].Hold.Error()).To(ContainSubstring(tc.hold))
			}
		})
	}
}

func TestAnOwnerWithoutANamespaceTravelsWhereverItsObjectsAre(t *testing.T) {
	h := newHub(t, onUS+`resources: [{apiVersion: batch/v1, kind: Job, namespaces: [kube-system]}]`,
		onUS+`resources: [{apiVersion: example.com/v1, kind: Network, selector: {matchLabels: {a: b}}}]`)
	owner := object(t, "example.com/v1 Network /main", "labels: {a: b}")
	h.Find = func(plan.Key, string) ([]*plan.Object, error) { return []*plan.Object{plan.NewObject(owner)}, nil }

	p := h.plan(object(t, "batch/v1 Job kube-system/run", `ownerReferences: [{apiVersion: example.com/v1, kind: Network, name: main, uid: main, controller: true}]`))

	NewWithT(t).Expect(p.Outputs).To(BeEmpty())
}

func TestInstructionsBindAnObjectHoweverItTravels(t *testing.T) {
	const accounts = `resources: [{apiVersion: v1, kind: ServiceAccount, dependencies: false, `
	instructed := &v1alpha1.Instructions{Targets: []v1alpha1.TargetInstruction{
		{Name: "us-1", Patch: `[{"op": "add", "path": "/metadata/labels", "value": {"share": "3"}}]`, HoldRemoval: true},
	}}
	for name, tc := range map[string]struct {
		coordinated string
		given       *v1alpha1.Instructions
		hold        string
	}{
		"instructed":         {coordinated: onUS + accounts + `coordinator: c}]`, given: instructed},
		"not yet":            {coordinated: onUS + accounts + `coordinator: c}]`, hold: "on their way"},
		"not for the target": {coordinated: onUS + accounts + `coordinator: c}]`, given: &v1alpha1.Instructions{}, hold: "nothing about this target"},
		"by an invalid set":  {coordinated: onUS + accounts + `coordinator: c, filter: "("}]`, given: instructed, hold: "SyncSet c is invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			g, h := NewWithT(t), newHub(t, pods(``), onUS+accounts+`}]`, tc.coordinated)
			h.Coordination = func(plan.Key) (*v1alpha1.Instructions, plan.LeaseHolder, error) {
				return tc.given, plan.LeaseHolder{Name: "c", Alive: true}, nil
			}
			pod := withRelated(h)
			account := h.objects[slices.IndexFunc(h.objects, func(obj *unstructured.Unstructured) bool { return obj.GetName() == "runner" })]

			own := h.plan(account)
			for _, output := range []plan.Output{own.Outputs[0], h.plan(pod).Outputs[0]} {
				g.Expect(output.ID.Name).To(Equal("runner"))
				if tc.hold == "" {
					g.Expect(output.Entry.Object().GetLabels()).To(HaveKeyWithValue("share", "3"))
					g.Expect(own.Members[0].Retains("us-1").Error()).To(ContainSubstring("holds its removal"))
				} else {
					g.Expect(output).To(SatisfyAll(HaveField("Entry", BeNil()), HaveField("Hold.Error()", ContainSubstring(tc.hold))))
				}
			}
		})
	}
}
