// Package statetest fills a hub's tables by hand, so that a stage can be tested alone and without a server.
// Its queues never run, and its sources are ConfigMaps in the namespace shop.
package statetest

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// Parts of a SyncSet's spec.
const (
	ConfigMaps = `resources: [{apiVersion: v1, kind: ConfigMap}], `
	Everywhere = `placements: [{name: all, targetSelector: {}}], `
	// App places every source on every target, and Invalid does not compile.
	App     = ConfigMaps + Everywhere
	Invalid = Everywhere + `resources: [{apiVersion: v1, kind: ConfigMap, filter: "("}], `
)

// The kinds that the hub and its targets serve.
var (
	ConfigMap = kube.Resource{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("ConfigMap"), Plural: "configmaps", Namespaced: true, Creatable: true}
	Secret    = kube.Resource{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"), Plural: "secrets", Namespaced: true, Creatable: true}
)

// Web is the source that most tests are about.
var Web = Source("web")

// Source names a ConfigMap on the hub. Its copies have its ID.
func Source(name string) inventory.Source {
	return inventory.Source{ID: inventory.ID{Kind: "ConfigMap", Namespace: "shop", Name: name}}
}

// Hub has the tables of one hub, and fakes of all that lies beyond them.
type Hub struct {
	*state.Hub
	API      *state.API
	Sources  *state.Sources
	Rules    *state.Rules
	Plans    *state.Plans
	Clusters state.Clusters
	Steps    state.Steps
	Progress *state.Progress

	// Compiling keeps every decision waiting.
	Compiling bool
	// Explain is asked about each plan, as the planner would ask it.
	Explain func(last, next *plan.Plan, inputs plan.Inputs, world plan.World) (record func())

	Client  *Client
	Events  *Events
	Live    *Reader
	Bundles *Bundles
	// Servers has the targets' by name, and the hub's under "hub".
	Servers map[string]*Server

	t       *testing.T
	version int
	inputs  map[inventory.Source]plan.Inputs
}

// New returns a hub that has started, and whose targets are Ready and empty. Each has the label region=<name>.
func New(t *testing.T, targets ...string) *Hub {
	h := &Hub{
		t: t, API: state.NewAPI(), Plans: state.NewPlans(), Events: &Events{}, Servers: map[string]*Server{}, inputs: map[inventory.Source]plan.Inputs{},
		Clusters: table.New[string](table.Same[*state.Cluster]), Steps: table.New[state.RolloutStep](table.Same[*state.StepState]),
	}
	h.Client, h.Live, h.Bundles = &Client{hub: h}, &Reader{hub: h}, &Bundles{hub: h, data: map[string][]byte{}}
	h.Hub = &state.Hub{ID: "hub", ClusterID: "hub", Endpoint: h.serve("hub")}
	h.Endpoint.Client = h.Client
	h.Sources = state.NewSources(t.Context(), h.Endpoint)
	h.Rules = state.NewRules(h.API, h.Sources)
	h.Progress = &state.Progress{Compiled: func() bool { return !h.Compiling }, Planning: Queue[inventory.Source](t), Placing: Queue[plan.Group](t)}
	h.Progress.Start()

	ended, end := context.WithCancel(t.Context())
	end() // the caches get their client, and their watches send no request
	h.API.SyncSets.Start(ended, h.Endpoint)
	h.API.SyncTargets.Start(ended, h.Endpoint)
	h.API.Bundles.Start(ended, h.Endpoint)
	h.API.Inventories.Start(ended, h.Endpoint)
	h.API.Views.Start(ended, h.Endpoint)
	h.API.Choices.Start(ended, h.Endpoint)
	h.API.Rollouts.Start(ended, h.Endpoint)
	SetWatches(h.API.Rollouts.States, watch.State{Live: true})
	SetWatches(h.API.SyncTargets.States, watch.State{Live: true})
	h.Sources.Watched.Set(state.KindAt{GroupVersionKind: ConfigMap.GroupVersionKind}, true)
	Watch(h.Sources.States, ConfigMap)

	for _, name := range targets {
		c := state.NewCluster(h.SetTarget(name, ""), h.Hub, h.API, h.Rules, h.Plans)
		c.Queue = loop.New(t.Context(), loop.Options[inventory.ID]{Name: "copy", Class: apply.Stage}, nil)
		c.Link.Store(&state.Link{Endpoint: h.serve(name)})
		c.Kinds.Set(ConfigMap.GroupKind(), ConfigMap.GroupVersionKind)
		Watch(c.Copies.States, ConfigMap)
		c.Recorded.Store(true)
		c.Open()
		c.UpToDate()
		h.Clusters.Set(name, c)
	}
	return h
}

// Queue returns one that keeps its keys.
func Queue[K comparable](t *testing.T) loop.Loop[K] {
	return loop.New(t.Context(), loop.Options[K]{Name: "test"}, nil)
}

// Watch makes the watch of a kind live.
func Watch(states table.Table[watch.Query, watch.State], resource kube.Resource) {
	states.Set(watch.Query{GroupVersionKind: resource.GroupVersionKind}, watch.State{Resource: resource, Live: true})
}

// SetWatches puts all of a pool's watches in one state.
func SetWatches(states table.Table[watch.Query, watch.State], to watch.State) {
	for _, query := range states.Keys() {
		states.Set(query, to)
	}
}

// On returns a target.
func (h *Hub) On(target string) *state.Cluster {
	c, _ := h.Clusters.Get(target)
	return c
}

// Decode reads the fields of a YAML flow mapping.
func (h *Hub) Decode(fields string, into any) {
	h.t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), into); err != nil {
		h.t.Fatal(err)
	}
}

func (h *Hub) nextVersion() string {
	h.version++
	return strconv.Itoa(h.version)
}

func (h *Hub) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, UID: types.UID(name), Generation: 1, ResourceVersion: h.nextVersion(), Finalizers: []string{v1alpha1.Finalizer}}
}

// SetTarget creates or edits a SyncTarget.
func (h *Hub) SetTarget(name, spec string) *v1alpha1.SyncTarget {
	obj := &v1alpha1.SyncTarget{ObjectMeta: h.meta(name)}
	obj.Labels, obj.Status.ClusterID = map[string]string{"region": name}, name
	h.Decode(spec, &obj.Spec)
	h.API.SyncTargets.Objects.Set(name, obj)
	h.Rules.Targets.Set(name, plan.NewTarget(obj))
	return obj
}

// SetSyncSet creates or edits a SyncSet, and compiles it. Of two, the first by name is the older.
func (h *Hub) SetSyncSet(name, spec string) *plan.Set {
	obj := &v1alpha1.SyncSet{ObjectMeta: h.meta(name)}
	if last := h.API.SyncSets.Get(name); last != nil {
		obj.Generation = last.Generation + 1
	}
	h.Decode(spec, &obj.Spec)
	set := plan.LookUp(obj, h.API.SyncSets.Get, h.Bundles.release).Compile(obj)
	h.API.SyncSets.Objects.Set(name, obj)
	h.Rules.Sets.Set(name, set)
	return set
}

// Put creates or edits a source in the cache.
func (h *Hub) Put(source inventory.Source, color string) *plan.Object {
	obj := &unstructured.Unstructured{}
	h.Decode(fmt.Sprintf(`apiVersion: v1, kind: %s, metadata: {namespace: shop, name: %s, uid: %[2]s}, data: {color: %s}`, source.Kind, source.Name, color), obj)
	obj.SetResourceVersion(h.nextVersion())
	obj.SetGeneration(cmp.Or(h.Sources.Cached(source), &plan.Object{}).Generation + 1)
	frozen := plan.NewObject(obj)
	h.Sources.Objects.Set(frozen.Key, frozen)
	h.Sources.SeenDeleted.Delete(source)
	return frozen
}

// Lose takes sources from the cache, as a list does.
func (h *Hub) Lose(sources ...inventory.Source) {
	for _, source := range sources {
		h.Sources.Objects.Delete(plan.Key{Source: source, Version: "v1"})
	}
}

// Delete is Lose for sources that were seen being deleted.
func (h *Hub) Delete(sources ...inventory.Source) {
	for _, source := range sources {
		h.Sources.SeenDeleted.Set(source, state.SeenDeleted{Created: time.Now()})
	}
	h.Lose(sources...)
}

// World returns the inputs of planning.
func (h *Hub) World() plan.World {
	return plan.World{
		Sets: h.Rules.SortedSets(), Targets: h.Rules.SortedTargets(), Read: h.Sources.Read, Find: h.Sources.Find, Chosen: h.API.Chosen, Workspace: h.Variable(),
	}
}

// Plan stands in for the planner.
func (h *Hub) Plan(sources ...inventory.Source) {
	h.t.Helper()
	for _, source := range sources {
		var inputs plan.Inputs
		p, err := plan.Make(source, h.World().Recording(source, &inputs))
		if err != nil {
			h.t.Fatal(err)
		}
		if last, _ := h.Plans.Get(source); h.Explain != nil {
			h.Explain(last, p, h.inputs[source], h.World())()
		}
		if h.inputs[source] = inputs; len(p.Members) == 0 {
			h.Plans.Delete(source)
		} else {
			h.Rules.Selected.Set(p.Members[0].Set.Name, p.Members[0].Set)
			h.Plans.Set(source, p)
		}
	}
}

// Edit is Put and then Plan.
func (h *Hub) Edit(color string, sources ...inventory.Source) {
	for _, source := range sources {
		h.Put(source, color)
	}
	h.Plan(sources...)
}

// Sync gives a target healthy copies of what is rendered for it, and their results.
func (h *Hub) Sync(target string, sources ...inventory.Source) {
	c := h.On(target)
	for _, source := range sources {
		item := c.Rendered(source.ID)
		o := &state.Copy{Copy: h.ID.Observe(item.Entry.Object()), Verdict: health.Verdict{Health: v1alpha1.Healthy, Seen: true}, JudgedBy: unique.Make(state.Expressions{})}
		o.Marks = apply.Marks{Source: source, SyncSets: item.SyncSets, Digest: item.Entry.Digest(), Prune: item.Entry.Policy.Prune}
		o.UID, o.ResourceVersion, o.Born, o.Managed, o.Marked = types.UID(target+"/"+source.Name), h.nextVersion(), 0, true, true
		c.Copies.Objects.Set(source.ID, o)
		c.Results.Set(source.ID, &state.Result{
			Finding: state.Finding{Health: v1alpha1.Healthy}, Digest: o.Digest, SyncSets: item.SyncSets, Sources: item.Sources, Copy: o, Current: true,
		})
	}
}

// Change replaces a row with an edited copy of it.
func Change[K comparable, V any](rows table.Table[K, *V], key K, edit func(*V)) {
	row, _ := rows.Get(key)
	next := *row
	edit(&next)
	rows.Set(key, &next)
}

// Attempt begins a look at a source's copy.
func (h *Hub) Attempt(target string, source inventory.Source) *state.Attempt {
	return state.NewAttempt(h.On(target), source.ID, h.Progress, h.Events)
}

// Admit passes an item through a gate, and fails the test if that changes it.
func (h *Hub) Admit(gate state.Gate, a *state.Attempt, item *plan.Item) *plan.Item {
	h.t.Helper()
	snapshot := func() *plan.Item {
		if item == nil {
			return nil
		}
		deep := *item
		deep.SyncSets, deep.Sources = slices.Clone(item.SyncSets), slices.Clone(item.Sources)
		if item.Entry != nil {
			deep.Entry = new(*item.Entry)
			deep.Entry.SyncSets = slices.Clone(item.Entry.SyncSets)
		}
		return &deep
	}
	before, admitted := snapshot(), gate.Admit(a, item)
	if !reflect.DeepEqual(before, snapshot()) {
		h.t.Errorf("%T has changed the item that it was given", gate)
	}
	return admitted
}

// Color returns what an entry was given by Put.
func Color(entry *inventory.Entry) string {
	color, _, _ := unstructured.NestedString(entry.Object().Object, "data", "color")
	return color
}

// Describe words an item, as in "red" or "red, held: Suspended".
func Describe(item *plan.Item) string {
	switch {
	case item == nil:
		return "nothing"
	case item.Hold.IsZero():
		return Color(item.Entry)
	}
	return Color(item.Entry) + ", held: " + item.Hold.Reason
}
