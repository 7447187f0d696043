package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/preview"
	"syncset.dev/syncset/inventory"
)

// A forecast is a random hub in the spec's namespace. Its SyncSets select sources by their label team.
type forecast struct {
	sets, sources []*Object
	// copies are those on the targets after the last edit. What the controller does late so counts against the next.
	copies map[copyOn]*Object
}

type copyOn struct{ Target, Object string }

const selectedTeams = "spec.source.selector.matchExpressions[0].values"

// newForecast has a team whose size is around that from which a deselection is held, a small one, and one that may hold data.
func newForecast(t *rapid.T) *forecast {
	many := rapid.IntRange(8, 11).Draw(t, "many")
	items := numbered(many + 2)
	f := &forecast{sources: slices.Concat(
		labelled(items[:many], "team", "many"), labelled(items[many:], "team", "few"), []*Object{statefulSet("db").Labelled("team", "data")},
	)}
	for i := range rapid.IntRange(1, 3).Draw(t, "sets") {
		teams := []string{"many", "few", "data"}
		if i > 0 {
			teams = []string{rapid.SampledFrom(teams).Draw(t, "team")}
		}
		set := SyncSet(Unique(fmt.Sprint("set-", i)), ConfigMaps, statefulSets).With("spec.placements", anyPlacements.Draw(t, "placements")).
			With("spec.source.selector", YAML(`matchExpressions: [{key: team, operator: In}]`)).With(selectedTeams, append(teams, "nobody"))
		f.sets = append(f.sets, set)
	}
	return f
}

var anyPlacements = rapid.Map(rapid.SampledFrom([]string{"eu", "eu, us", "us"}), func(targets string) []any { return []any{Placement("all", targets)} })

// toggled returns a SyncSet that selects a team if this one does not, and the reverse.
func toggled(set *Object, team any) *Object {
	return set.With(selectedTeams, sets.New(set.At(selectedTeams).([]any)...).SymmetricDifference(sets.New(team)).UnsortedList())
}

// edit changes one SyncSet or some sources, since diff takes its files for one edit. It returns what has changed.
func (f *forecast) edit(t *rapid.T) []*Object {
	anyTeam := rapid.SampledFrom([]string{"many", "data", "few"})
	set := func(change func(*Object) *Object) []*Object {
		i := rapid.IntRange(0, len(f.sets)-1).Draw(t, "set")
		f.sets[i] = change(f.sets[i])
		return f.sets[i : i+1]
	}
	sources := func(change func(*Object) *Object) (changed []*Object) {
		team, limit := anyTeam.Draw(t, "of team"), rapid.SampledFrom([]int{1, 2, len(f.sources)}).Draw(t, "at most")
		for i, source := range f.sources {
			if source.GetLabels()["team"] == team && len(changed) < limit {
				f.sources[i] = change(source)
				changed = append(changed, f.sources[i])
			}
		}
		return changed
	}
	switch rapid.SampledFrom([]string{"selector", "selector", "placement", "team", "selector", "content", "policy", "keep"}).Draw(t, "edit") {
	case "selector":
		return set(func(o *Object) *Object { return toggled(o, anyTeam.Draw(t, "team")) })
	case "placement":
		return set(func(o *Object) *Object { return o.With("spec.placements", anyPlacements.Draw(t, "placements")) })
	case "policy":
		return set(func(o *Object) *Object {
			if rapid.Bool().Draw(t, "unguarded") {
				return o.With("spec.pruneGuard", "Disabled")
			}
			return o.With("spec.prune", o.At("spec.prune") == false)
		})
	case "team":
		team := rapid.SampledFrom([]string{"none", "few", "many"}).Draw(t, "to team")
		return sources(func(o *Object) *Object { return o.Labelled("team", team) })
	case "keep":
		return sources(func(o *Object) *Object { return o.Annotated("syncset.dev/prune", "disabled").Labelled("team", "none") })
	}
	return sources(func(o *Object) *Object { return o.Labelled("edited", o.GetLabels()["edited"]+"x") })
}

// predict gives diff the whole hub, so that it also tells of the holds that go on.
func (f *forecast) predict(ctx context.Context) map[copyOn]preview.Action {
	GinkgoHelper()
	cmd := hub.CLI().WithStdin(manifestsOf(slices.Concat(f.sets, f.sources)...)).Command(ctx, "diff", "-f", "-", "-o", "json")
	cmd.Stderr = GinkgoWriter
	output, _ := cmd.Output() // the code tells
	Expect(cmd.ProcessState.ExitCode()).To(BeElementOf(0, 1), "%s", output)
	var report preview.Report
	Expect(json.Unmarshal(output, &report)).To(Succeed())
	actions := map[copyOn]preview.Action{}
	for _, target := range report.Targets {
		for _, d := range target.Differences {
			actions[copyOn{target.Name, d.Object}] = d.Action
		}
	}
	return actions
}

// observe returns what the controller has done since the last edit, and the objects that it has left.
func (f *forecast) observe(g Gomega) (actions map[copyOn]preview.Action, objects map[copyOn]*Object) {
	actions, objects = map[copyOn]preview.Action{}, map[copyOn]*Object{}
	for _, target := range []*API{eu, us} {
		for _, obj := range slices.Concat(must(target.Objects(ConfigMaps)()), must(target.Objects(statefulSets)())) {
			if obj.GetLabels()["team"] != "" {
				objects[copyOn{target.Name(), inventory.IDOf(&obj.Unstructured).String()}] = obj
			}
		}
		var holds []v1alpha1.Hold
		g.Expect(json.Unmarshal([]byte(asJSON(must(hub.Object(Inventory(target.Name()))()).At("status.holds"))), &holds)).To(Succeed())
		for _, hold := range holds {
			for _, held := range hold.Copies {
				if strings.Contains(held.Object, ns) {
					actions[copyOn{target.Name(), held.Object}] = preview.Hold
				}
			}
		}
	}
	content := func(o *Object) string {
		return asJSON([]any{o.GetUID(), o.GetLabels(), o.GetAnnotations(), o.At("data"), o.At("spec")})
	}
	for at := range sets.KeySet(f.copies).Union(sets.KeySet(objects)) {
		switch before, now := f.copies[at], objects[at]; {
		case before == nil:
			actions[at] = preview.Create
		case now == nil:
			actions[at] = preview.Prune
		case must(BeReleased(before).Match(now)):
			actions[at] = preview.Release
		case content(before) != content(now):
			actions[at] = preview.Change
		}
	}
	return actions, objects
}

// check applies an edit, and waits until the controller has done just what diff said.
func (f *forecast) check(ctx context.Context, edited []*Object) {
	GinkgoHelper()
	predicted := f.predict(ctx)
	hub.Apply(ctx, edited...)
	for _, set := range f.sets {
		Eventually(ctx, hub.Object(set)).Should(HaveValueAt("status.observedGeneration", hub.Get(ctx, set).GetGeneration()))
	}
	var objects map[copyOn]*Object
	Eventually(ctx, func(g Gomega) (actions map[copyOn]preview.Action) {
		actions, objects = f.observe(g)
		return actions
	}).Should(BeComparableTo(predicted))

	counts := map[preview.Action]int{}
	for at, action := range predicted {
		if counts[action]++; action == preview.Release { // it would be in the way of a later copy
			map[string]*API{eu.Name(): eu, us.Name(): us}[at.Target].Delete(ctx, objects[at])
		}
	}
	maps.DeleteFunc(objects, func(at copyOn, _ *Object) bool { return predicted[at] == preview.Release })
	f.copies = objects
	By(fmt.Sprintf("editing %d, as predicted: %v", len(edited), counts))
}

var _ = Describe("On a random hub, diff", func() {
	It("predicts what the controller then does, holds included", func(ctx SpecContext) {
		hub = StartHub(ctx, eu, us)

		checkSeeded(4, func(t *rapid.T) {
			ns = newNamespace()
			for _, api := range []*API{hub.API, eu, us} {
				api.Apply(ctx, Namespaces.New(ns))
			}
			f := newForecast(t)
			hub.Apply(ctx, f.sets...)
			hub.AwaitKinds(ctx, statefulSets)
			f.check(ctx, f.sources)
			for _, team := range []string{"many", "data"} { // so few random edits would seldom come to a hold
				f.sets[0] = toggled(f.sets[0], team)
				f.check(ctx, f.sets[:1])
			}
			for range 5 {
				f.check(ctx, f.edit(t))
			}
			f.check(ctx, nil) // nothing follows late

			for _, set := range f.sets {
				hub.Set(ctx, set, "spec.deletionPolicy", "Orphan")
				hub.Delete(ctx, set)
			}
			Eventually(ctx, hub.Objects(SyncSets)).Should(BeEmpty())
		})
	})
})
