package e2e

import (
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"syncset.dev/syncset/test/lab"
)

var _ = Describe("Any run of edits, drift, restarts and outages", func() {
	It("ends with targets equal to their inventories, replaces no wanted copy, and changes nothing that is not ours", func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)

		checkSeeded(3, func(t *rapid.T) {
			m := newModel(ctx)
			// One long run soon deletes all that there is, and then has little to check.
			for range 4 {
				t.Repeat(m.actions())
				m.settle()
				m.restock(anyColor.Draw(t, "color"))
			}

			for slot := range m.sets {
				m.deleteSet(slot)
			}
			m.settle()
		})
	})
})

// taken is a name that someone else has on each target, and that a source may want too.
const taken = "taken"

var (
	anyName   = rapid.SampledFrom([]string{"a", "b", "c", "d", taken})
	anyColor  = rapid.SampledFrom([]string{"red", "green", "blue"})
	anyTier   = rapid.SampledFrom([]string{"web", "db"})
	anySlot   = rapid.IntRange(0, 1)
	anyChoice = rapid.Custom(func(t *rapid.T) choice {
		return choice{
			Tiers:   rapid.SampledFrom([][]string{{"web", "db"}, {"web"}, {"db"}, {"none"}}).Draw(t, "tiers"),
			Targets: rapid.SampledFrom([][]string{{"eu", "us"}, {"eu"}, {"us"}}).Draw(t, "targets"),
		}
	})
)

// choice is what a SyncSet selects, and for where.
type choice struct{ Tiers, Targets []string }

// model is what the hub has been told, from which follows what each target must have.
type model struct {
	ctx     SpecContext
	sources map[string]*Object
	sets    map[int]*Object
	choices map[int]choice
	foreign map[*API][]*Object
	ledgers map[*API]*ledger
}

// ledger follows the copies on one target from action to action.
type ledger struct {
	// entries are those before the last action.
	entries map[string]any
	// lasting are the copies that have been wanted all along.
	lasting map[string]*Object
	// excused were unwanted once, so their delete may still be on its way.
	excused sets.Set[types.UID]
}

func newModel(ctx SpecContext) *model {
	ns = newNamespace()
	m := &model{ctx: ctx, sources: map[string]*Object{}, sets: map[int]*Object{}, choices: map[int]choice{}, foreign: map[*API][]*Object{}}
	for _, name := range []string{"a", "b", "c"} {
		m.putSource(name, "blue", "web")
	}
	for _, target := range []*API{eu, us} {
		target.Apply(ctx, ConfigMap(taken, "color", "black"))
	}
	m.putSet(0, choice{Tiers: []string{"web"}, Targets: []string{"eu", "us"}})
	m.ledgers = map[*API]*ledger{}
	for _, target := range []*API{eu, us} {
		original := target.Get(ctx, ConfigMap("a"))
		imitation := ConfigMap("imitation").With("metadata.labels", original.GetLabels()).With("metadata.annotations", original.GetAnnotations())
		target.As("operator").Apply(ctx, imitation)
		m.foreign[target] = []*Object{target.Get(ctx, imitation), target.Get(ctx, ConfigMap(taken))}
		m.ledgers[target] = &ledger{entries: m.entries(target), lasting: map[string]*Object{}, excused: sets.New[types.UID]()}
	}
	return m
}

// actions do not wait for the controller, but for settle, so they also meet it in the middle of its work.
func (m *model) actions() map[string]func(*rapid.T) {
	anyTarget := func(t *rapid.T) *API { return []*API{eu, us}[rapid.IntRange(0, 1).Draw(t, "target")] }
	anyLink := func(t *rapid.T) *lab.Link {
		return []*API{eu, us, hub.API}[rapid.IntRange(0, 2).Draw(t, "link")].Link
	}
	anyCopy := func(t *rapid.T) *Object {
		return ConfigMap(anyName.Filter(func(name string) bool { return name != taken }).Draw(t, "name"))
	}
	actions := map[string]func(*rapid.T){
		"put a source": func(t *rapid.T) {
			m.putSource(anyName.Draw(t, "name"), anyColor.Draw(t, "color"), anyTier.Draw(t, "tier"))
		},
		"recolor the sources": func(t *rapid.T) {
			color := anyColor.Draw(t, "color")
			for name, source := range m.sources {
				m.putSource(name, color, source.GetLabels()["tier"])
			}
		},
		"delete a source": func(t *rapid.T) {
			name := anyName.Draw(t, "name")
			Expect(ignoreAbsent(hub.delete(m.ctx, ConfigMap(name)))).To(Succeed())
			delete(m.sources, name)
		},
		"put a SyncSet":    func(t *rapid.T) { m.putSet(anySlot.Draw(t, "slot"), anyChoice.Draw(t, "choice")) },
		"delete a SyncSet": func(t *rapid.T) { m.deleteSet(anySlot.Draw(t, "slot")) },
		"edit a copy": func(t *rapid.T) {
			Expect(ignoreAbsent(anyTarget(t).As("alice").merge(m.ctx, anyCopy(t).With("data.color", "white")))).To(Succeed())
		},
		"delete a copy": func(t *rapid.T) {
			target, obj := anyTarget(t), anyCopy(t)
			Expect(ignoreAbsent(target.delete(m.ctx, obj))).To(Succeed())
			delete(m.ledgers[target].lasting, obj.GetName())
		},
		"kill or start": func(*rapid.T) {
			if hub.Controller.PID() == 0 {
				m.start()
			} else {
				hub.Controller.Kill()
			}
		},
		"cut a link":     func(t *rapid.T) { anyLink(t).Cut() },
		"restore a link": func(t *rapid.T) { anyLink(t).Restore() },
		"settle":         func(*rapid.T) { m.settle() },
	}
	actions["put another source"] = actions["put a source"] // or deletions would leave little to sync
	// Rapid runs the action without a name after each of the others.
	actions[""] = func(*rapid.T) { m.checkUIDs() }
	return actions
}

func (m *model) putSource(name, color, tier string) {
	m.sources[name] = ConfigMap(name, "color", color).Labelled("tier", tier)
	hub.Apply(m.ctx, m.sources[name])
}

func (m *model) putSet(slot int, c choice) {
	if m.sets[slot] == nil {
		m.sets[slot] = SyncSet(Unique(randomSuffix()), ConfigMaps) // the slot's last one may still be on its way out
	}
	m.choices[slot] = c
	hub.Apply(m.ctx, m.sets[slot].With("spec.placements[0]", Placement("some", c.Targets...)).
		With("spec.source.selector", YAML(fmt.Sprintf(`matchExpressions: [{key: tier, operator: In, values: %s}]`, asJSON(c.Tiers)))))
}

func (m *model) deleteSet(slot int) {
	if set := m.sets[slot]; set != nil {
		hub.Delete(m.ctx, set)
	}
	delete(m.sets, slot)
	delete(m.choices, slot)
}

// restock has both targets want three sources again. No step of it leaves a copy unwanted.
func (m *model) restock(color string) {
	m.putSet(0, choice{Tiers: []string{"web", "db"}, Targets: []string{"eu", "us"}})
	m.checkUIDs()
	for _, name := range []string{"a", "b", "c"} {
		m.putSource(name, color, "web")
		m.checkUIDs()
	}
	m.settle()
	m.checkUIDs()
}

func (m *model) start() {
	hub.Link.Restore()
	hub.Restart(m.ctx) // fails if the controller ended by itself
}

// entries returns the color of each object that a target should have.
func (m *model) entries(target *API) map[string]any {
	colors := map[string]any{}
	for name, source := range m.sources {
		for _, c := range m.choices {
			if slices.Contains(c.Tiers, source.GetLabels()["tier"]) && slices.Contains(c.Targets, target.Name()) {
				colors[name] = source.At("data.color")
			}
		}
	}
	return colors
}

// settle ends all faults, confirms what is latched, and waits until the targets are as the model says.
func (m *model) settle() {
	GinkgoHelper()
	for _, api := range []*API{hub.API, eu, us} {
		api.Link.Restore()
	}
	if hub.Controller.PID() == 0 {
		m.start()
	}
	Eventually(m.ctx, func(g Gomega) {
		for _, target := range []*API{eu, us} {
			inventory := hub.Get(m.ctx, Inventory(target.Name()))
			if inventory.At("status.holds") != nil && inventory.At("spec.confirmed") == nil {
				hub.Prune(m.ctx, target.Name(), "--confirm")
			}
			entries := m.entries(target)
			want := maps.Clone(entries)
			delete(want, taken)
			g.Expect(colorsOf(m.copies(target))).To(Equal(want), "the copies on %s", target.Name())
			g.Expect(inventory).To(SatisfyAll(
				HaveValueAt("status.counts.total", len(entries)),
				HaveValueAt("status.counts.healthy", len(want)),
			))
		}
		g.Expect(hub.Names(SyncSets)()).To(HaveLen(len(m.sets)))
	}).Should(Succeed())
}

// checkUIDs fails if a copy that was wanted all along, and that no action deleted, is gone or replaced.
func (m *model) checkUIDs() {
	GinkgoHelper()
	for target, l := range m.ledgers {
		entries, live := m.entries(target), m.copies(target)
		maps.DeleteFunc(l.lasting, func(name string, _ *Object) bool { return entries[name] == nil })
		for name, earlier := range l.lasting {
			Expect(live[name]).To(BeSameAs(earlier), "%s on %s was wanted all along", name, target.Name())
		}
		for name, obj := range live {
			if entries[name] == nil || l.entries[name] == nil {
				l.excused.Insert(obj.GetUID())
			} else if !l.excused.Has(obj.GetUID()) {
				l.lasting[name] = obj
			}
		}
		l.entries = entries
	}
}

// copies returns the objects on a target that are not foreign, and checks those that are.
func (m *model) copies(target *API) map[string]*Object {
	GinkgoHelper()
	live := map[string]*Object{}
	for _, obj := range must(target.Objects(ConfigMaps)()) {
		live[obj.GetName()] = obj
	}
	delete(live, "kube-root-ca.crt")
	for _, obj := range m.foreign[target] {
		Expect(live[obj.GetName()]).To(BeUntouchedSince(obj))
		delete(live, obj.GetName())
	}
	return live
}

func colorsOf(objects map[string]*Object) map[string]any {
	colors := map[string]any{}
	for name, obj := range objects {
		colors[name] = obj.At("data.color")
	}
	return colors
}
