package placement_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/placement"
)

var names = []string{"a", "b", "c", "d", "e"}

func drawTargets(t *rapid.T) []placement.Target {
	seldom := func(label string) bool { return rapid.IntRange(0, 5).Draw(t, label) == 3 }
	targets := make([]placement.Target, rapid.IntRange(0, len(names)).Draw(t, "targets"))
	for i := range targets {
		targets[i] = placement.Target{
			Name: names[i], Cordoned: seldom("cordoned"), Draining: seldom("draining"), FailedOver: seldom("failed over"),
			Deleted: seldom("deleted"), Holds: seldom("holds"), Partial: seldom("partial"), Groups: rapid.IntRange(0, 3).Draw(t, "groups"),
		}
		if seldom("unfit") {
			targets[i].Unfit = "does not fit"
		}
		if seldom("unable") {
			targets[i].Unable = "is not Ready"
		}
	}
	return targets
}

func drawRequest(t *rapid.T) placement.Request {
	return placement.Request{
		Count: rapid.IntRange(1, 4).Draw(t, "count"), Manual: rapid.Bool().Draw(t, "manual"), Targets: drawTargets(t),
		Chosen: rapid.SliceOfNDistinct(rapid.SampledFrom(names), 0, 4, rapid.ID).Draw(t, "chosen"),
	}
}

func mayStay(t placement.Target) bool {
	return t.Unfit == "" && !t.Draining && !t.FailedOver && !t.Deleted
}

func mayCome(t placement.Target) bool {
	return mayStay(t) && t.Unable == "" && (!t.Cordoned || t.Holds)
}

func TestAChoiceTakesOnlyEligibleTargetsAndAsManyAsItCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRequest(t)
		got := placement.Choose(r)
		if len(got.Targets) > r.Count || !slices.IsSorted(got.Targets) || len(slices.Compact(slices.Clone(got.Targets))) != len(got.Targets) {
			t.Fatalf("chose %v", got.Targets)
		}
		content := len(got.Targets) == r.Count && !slices.ContainsFunc(got.Targets, func(name string) bool { return slices.Index(names, name) >= len(r.Targets) })
		for _, target := range r.Targets {
			was, is := slices.Contains(r.Chosen, target.Name) || len(r.Chosen) == 0 && target.Holds, slices.Contains(got.Targets, target.Name)
			if is && !was && !mayCome(target) {
				t.Fatalf("took %+v", target)
			}
			if !is && mayCome(target) && len(got.Targets) < r.Count {
				t.Fatalf("chose only %v, and passed over %+v", got.Targets, target)
			}
			content = content && (!is || mayStay(target))
		}
		if content != (got.Message == "") {
			t.Fatalf("chose %v, and said %q", got.Targets, got.Message)
		}
	})
}

func TestATargetIsGivenUpOnlyForCauseAndForAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRequest(t)
		r.Count = max(r.Count, len(r.Chosen))
		got := placement.Choose(r)
		least := len(r.Chosen)
		for _, name := range r.Chosen {
			i := slices.Index(names, name)
			if slices.Contains(got.Targets, name) {
				continue
			}
			if r.Manual || i >= len(r.Targets) || mayStay(r.Targets[i]) {
				t.Fatalf("gave up %s", name)
			}
			if r.Targets[i].Deleted {
				least--
			}
		}
		if len(got.Targets) < least {
			t.Fatalf("went from %v to %v", r.Chosen, got.Targets)
		}
	})
}

func TestAChoiceIsStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRequest(t)
		r.Chosen = placement.Choose(r).Targets
		for i := range r.Targets {
			r.Targets[i].Groups = rapid.IntRange(0, 3).Draw(t, "groups later")
			r.Targets[i].Holds = slices.Contains(r.Chosen, r.Targets[i].Name)
		}
		if again := placement.Choose(r); !slices.Equal(again.Targets, r.Chosen) {
			t.Fatalf("went from %v to %v", r.Chosen, again.Targets)
		}
	})
}

func TestALostChoiceIsWhereTheCopiesAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := placement.Request{Manual: true, Targets: drawTargets(t)}
		var holders []string
		for _, target := range r.Targets {
			if target.Holds && target.Unfit == "" && !target.Deleted {
				holders = append(holders, target.Name)
			}
		}
		if r.Count = len(holders); !slices.Equal(placement.Choose(r).Targets, holders) {
			t.Fatalf("chose %v, want %v", placement.Choose(r).Targets, holders)
		}
	})
}

func TestNewGroupsSpreadEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		targets := make([]placement.Target, rapid.IntRange(1, len(names)).Draw(t, "targets"))
		for i := range targets {
			targets[i].Name = names[i]
		}
		groups := make([]int, len(targets))
		for _, count := range rapid.SliceOf(rapid.IntRange(1, len(targets))).Draw(t, "counts") {
			for _, name := range placement.Choose(placement.Request{Count: count, Targets: targets}).Targets {
				i := slices.Index(names, name)
				groups[i]++
				targets[i].Groups++
			}
			if slices.Max(groups)-slices.Min(groups) > 1 {
				t.Fatalf("the targets have %v groups", groups)
			}
		}
	})
}

func TestWithoutACountASourceIsNeverLeftWithNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		targets, manual := drawTargets(t), rapid.Bool().Draw(t, "manual")
		for i := range targets {
			targets[i].Unable = "" // such a placement does not ask
		}
		got, note := placement.All(targets, manual)
		replaced := slices.ContainsFunc(targets, mayCome) && !manual
		for _, target := range targets {
			fits := target.Unfit == "" && !target.Deleted
			switch is := slices.Contains(got, target.Name); {
			case !is && (mayCome(target) || fits && target.Holds && !replaced):
				t.Fatalf("left out %+v", target)
			case is && !mayCome(target) && (!fits || replaced || note.IsZero() || !target.Holds && (target.Cordoned || target.Draining)):
				t.Fatalf("kept %+v, and said %q", target, note)
			}
		}
	})
}

func TestAMessageDoesNotGrowWithTheCount(t *testing.T) {
	r := placement.Request{Count: 1000}
	for i := range r.Count {
		name := fmt.Sprintf("t%03d", i)
		r.Chosen, r.Targets = append(r.Chosen, name), append(r.Targets, placement.Target{Name: name, Draining: true})
	}
	if message := placement.Choose(r).Message; len(message) > 1024 || !strings.Contains(message, "t000, which is being drained") {
		t.Errorf("said %d bytes: %.200s", len(message), message)
	}
}

func TestMove(t *testing.T) {
	targets := []placement.Target{
		{Name: "a"}, {Name: "b"}, {Name: "c", Partial: true}, {Name: "d", Groups: 2}, {Name: "e", Groups: 1}, {Name: "f", Cordoned: true},
	}
	for _, tc := range []struct{ from, to, want, refusal string }{
		{"a", "", "b e", ""},
		{"a", "d", "b d", ""},
		{"c", "d", "a b", "the group is not on c"},
		{"a", "b", "a b", "the group is on b already"},
		{"a", "f", "a b", "f is cordoned"},
		{"a", "z", "a b", "there is no SyncTarget z"},
	} {
		t.Run(fmt.Sprintf("from %q to %q", tc.from, tc.to), func(t *testing.T) {
			move := &v1alpha1.Move{From: tc.from, To: tc.to}
			got := placement.Choose(placement.Request{Count: 2, Manual: true, Chosen: []string{"a", "b"}, Move: move, Targets: targets})
			if want := (v1alpha1.SyncChoiceStatus{Targets: strings.Fields(tc.want), Refusal: tc.refusal}); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}
