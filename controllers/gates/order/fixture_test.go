package order

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/podstate"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// kinds has the fields of each kind's manifest, but for its metadata.
var kinds = map[string]string{
	"config":   `apiVersion: v1, kind: ConfigMap`,
	"job":      `apiVersion: batch/v1, kind: Job`,
	"operator": `apiVersion: apps/v1, kind: Deployment`,
	"service":  `apiVersion: v1, kind: Service`,
	"crd":      `apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Gadget}}`,
	"gadget":   `apiVersion: example.com/v1, kind: Gadget`,
	"api":      `apiVersion: apiregistration.k8s.io/v1, kind: APIService, spec: {service: {namespace: shop, name: service}}`,
}

// member is a manifest whose content changes with the revision. Its name is its kind's unless it has one.
type member struct {
	kind, name, hook string
	weight           int
}

// fixture has the one target eu, and stands in for its worker.
type fixture struct {
	*statetest.Hub
	*WithT
	t        *testing.T
	eu       *state.Cluster
	gate     *Gate
	judge    *Judge
	now      time.Time
	revision int
	sources  map[string]inventory.Source
	// stuck has the health that the named copies get in place of Healthy.
	stuck map[string]v1alpha1.Health
	// pod is the reason that the Pods of those copies report.
	pod string
}

func setUp(t *testing.T) *fixture {
	h := statetest.New(t, "eu")
	f := &fixture{
		Hub: h, WithT: NewWithT(t), t: t, eu: h.On("eu"), gate: &Gate{Rules: h.Rules, Plans: h.Plans},
		now: time.Unix(1, 0), sources: map[string]inventory.Source{}, stuck: map[string]v1alpha1.Health{},
	}
	f.judge = &Judge{Cluster: f.eu, Rules: h.Rules, Plans: h.Plans, Progress: h.Progress, Queue: statetest.Queue[string](t), Now: func() time.Time { return f.now }}
	return f
}

// revise gives the SyncSet app the next revision of its Bundle.
func (f *fixture) revise(members ...member) {
	f.revision++
	var manifests []string
	for _, m := range members {
		if m.name == "" {
			m.name = m.kind
		}
		manifests = append(manifests, fmt.Sprintf(`%s, metadata: {namespace: shop, name: %s, annotations: {revision: "%d", helm.sh/hook: "%s", helm.sh/hook-weight: "%d"}}`,
			kinds[m.kind], m.name, f.revision, m.hook, m.weight))
	}
	for _, source := range f.SetBundle("addon", manifests...) {
		f.sources[source.Name] = source
	}
	f.Release("app", statetest.AddOn)
}

// step has every copy take its ticket, has those answered, and writes the copies whose turn has come. It returns their names.
func (f *fixture) step() (written []string) {
	f.admit()
	f.answer()
	for _, source := range f.admit() {
		f.Sync("eu", source)
		if health, ok := f.stuck[source.Name]; ok {
			statetest.Change(f.eu.Results.Table, source.ID, func(r *state.Result) { r.Health, r.Pod = health, &podstate.Finding{Reason: f.pod} })
		}
		written = append(written, source.Name)
	}
	return slices.Sorted(slices.Values(written))
}

// steps returns what each step writes, until one writes nothing.
func (f *fixture) steps() (all [][]string) {
	for written := f.step(); len(written) > 0; written = f.step() {
		all = append(all, written)
	}
	return all
}

func (f *fixture) answer() {
	for _, name := range f.Rules.Sets.Keys() {
		f.Expect(f.judge.Reconcile(f.t.Context(), name)).To(Succeed())
	}
}

// admit passes each copy that is not up to date through the gate, and returns those that it lets through.
func (f *fixture) admit() (admitted []inventory.Source) {
	for _, source := range f.Plans.Keys() {
		a, item := f.Attempt("eu", source), f.eu.Rendered(source.ID)
		if passed := f.Admit(f.gate, a, item); a.Result.Copy == nil || a.Result.Copy.Digest != state.DigestOf(item) {
			a.Say(v1alpha1.Progressing, passed.Hold)
			if a.Record(); passed.Hold.IsZero() {
				admitted = append(admitted, source)
			}
		}
	}
	return admitted
}

// removal returns what becomes of a deletion that the evidence allows, once its ticket has been answered.
func (f *fixture) removal(source inventory.Source) (d prune.Decision) {
	for range 2 {
		f.answer()
		a := f.Attempt("eu", source)
		d = f.gate.AdmitRemoval(a, &a.Result.Copy.Copy, prune.Case{}, prune.Decision{Action: prune.Delete})
		a.Say(v1alpha1.Progressing, d.Why)
		a.Record()
	}
	return d
}

func (f *fixture) obstacle(source inventory.Source) string {
	r, _ := f.eu.Results.Get(source.ID)
	return r.Problem.Message
}
