package prune_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/inventory"
)

// facts is a case in plain values. The zero value is a marked copy, whose source exists and is not wanted.
type facts struct {
	Owners                                                                   []prune.Owner
	Prune                                                                    inventory.Prune
	Unmarked, TargetDeleted, TargetOrphaned, Keep, Confirmed, Gone, Vanished bool
	Needed                                                                   string
	Finishing, Annotated                                                     bool
	Err, CountErr                                                            error
}

func (f facts) decide() prune.Decision {
	if f.Prune == "" {
		f.Prune = inventory.PruneAuto
	}
	return prune.Decide(prune.Case{
		Marked: !f.Unmarked, Prune: f.Prune, Owners: f.Owners, Keep: f.Keep, Confirmed: f.Confirmed,
		TargetDeleted: f.TargetDeleted, TargetOrphaned: f.TargetOrphaned, Finishing: f.Finishing,
		Ask: func() (prune.Answer, error) {
			return prune.Answer{Gone: f.Gone, Keep: f.Annotated, Needed: f.Needed}, f.Err
		},
		Explain: func(prune.Answer) (prune.Removal, error) {
			return prune.Removal{KindLost: f.Vanished && f.Gone, Batch: prune.NewBatch()}, f.CountErr
		},
	})
}

type owners = []prune.Owner

var errDenied = errors.New("denied")

func TestDecide(t *testing.T) {
	for name, tc := range map[string]struct {
		facts
		want prune.Action
	}{
		"deselected":                    {facts{Owners: owners{{}}}, prune.Delete},
		"gone":                          {facts{Owners: owners{{}}, Gone: true}, prune.Delete},
		"a failed read":                 {facts{Err: errDenied, Confirmed: true}, prune.Retry},
		"a failed count":                {facts{Owners: owners{{}}, Gone: true, CountErr: errDenied}, prune.Retry},
		"caches that are behind":        {facts{Err: fmt.Errorf("read: %w", prune.ErrBehind)}, prune.Wait},
		"what a leaving copy needs":     {facts{Owners: owners{{}}, Needed: "web refers to it", Confirmed: true}, prune.Retry},
		"a Job that still runs":         {facts{Owners: owners{{}}, Gone: true, Finishing: true}, prune.Wait},
		"such a Job of a deleted set":   {facts{Owners: owners{{Deleted: true}}, Gone: true, Finishing: true}, prune.Delete},
		"changed marks":                 {facts{Unmarked: true, Err: errDenied}, prune.Release},
		"prune: disabled":               {facts{Prune: inventory.PruneDisabled}, prune.Release},
		"an unknown policy":             {facts{Prune: "later"}, prune.Release},
		"annotated since":               {facts{Annotated: true}, prune.Release},
		"annotated when deleted":        {facts{Keep: true, Gone: true}, prune.Release},
		"one set keeps it":              {facts{Owners: owners{{}, {Keeps: true}}}, prune.Release},
		"enabled overrides its set":     {facts{Owners: owners{{Keeps: true}}, Prune: inventory.PruneEnabled}, prune.Delete},
		"a held set":                    {facts{Owners: owners{{Hold: problem.Problem{Message: "suspended"}}}, Gone: true}, prune.Hold},
		"an orphaning set":              {facts{Owners: owners{{Orphaned: true, Hold: problem.Problem{Message: "suspended"}}}, Err: errDenied}, prune.Release},
		"an orphaning and a held set":   {facts{Owners: owners{{Orphaned: true}, {Hold: problem.Problem{Message: "suspended"}}}}, prune.Hold},
		"an orphaning target":           {facts{Owners: owners{{Hold: problem.Problem{Message: "suspended"}}}, TargetOrphaned: true}, prune.Release},
		"a blind set":                   {facts{Owners: owners{{Blind: problem.Problem{Message: "no such kind"}}}}, prune.Hold},
		"a blind set, and gone":         {facts{Owners: owners{{Blind: problem.Problem{Message: "no such kind"}}}, Gone: true}, prune.Delete},
		"a deleted set lifts doubts":    {facts{Owners: owners{{Deleted: true, Blind: problem.Problem{Message: "no such kind"}, Emptied: true}}}, prune.Delete},
		"a deleted set lifts holdes":    {facts{Owners: owners{{Deleted: true}}, Gone: true, Vanished: true}, prune.Delete},
		"a deleted target lifts both":   {facts{Owners: owners{{Missing: true}, {Blind: problem.Problem{Message: "no such kind"}}}, TargetDeleted: true}, prune.Delete},
		"an emptied set, and gone":      {facts{Owners: owners{{Emptied: true}}, Gone: true}, prune.Delete},
		"others vanished, but not this": {facts{Owners: owners{{}}, Vanished: true}, prune.Delete},
	} {
		if got := tc.decide(); got.Action != tc.want || got.Why.IsZero() || got.Hold != "" {
			t.Errorf("%s: got %+v, want action %d", name, got, tc.want)
		}
	}
}

func TestHoldsLastUntilConfirmed(t *testing.T) {
	for _, tc := range []struct {
		facts
		hold    v1alpha1.HoldReason
		syncSet string
	}{
		{facts{Owners: owners{{Name: "a", Deleted: true}, {Name: "b", Missing: true}}, Gone: true}, v1alpha1.HoldSyncSetMissing, "b"},
		{facts{Owners: owners{{Name: "a"}, {Name: "b", Emptied: true}}}, v1alpha1.HoldNothingSelected, "b"},
		{facts{Owners: owners{{Name: "a"}}, Gone: true, Vanished: true}, v1alpha1.HoldSourcesVanished, "a"},
	} {
		if got := tc.decide(); got.Action != prune.NeedsConfirmation || got.Hold != tc.hold || got.SyncSet != tc.syncSet {
			t.Errorf("got %+v, want %s of %q", got, tc.hold, tc.syncSet)
		}
		if tc.Confirmed = true; tc.decide().Action != prune.Delete {
			t.Errorf("%s, once confirmed: got %+v", tc.hold, tc.decide())
		}
	}
}

func TestOnlyEvidenceDeletes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Each doubt is rare, so that most cases hang on one.
		rare := func(name string) bool {
			return rapid.SampledFrom([]bool{false, false, false, false, false, true}).Draw(t, name)
		}
		f := facts{
			Prune:    rapid.SampledFrom([]inventory.Prune{inventory.PruneAuto, inventory.PruneEnabled, inventory.PruneDisabled}).Draw(t, "prune"),
			Unmarked: rare("unmarked"), TargetDeleted: rare("target deleted"), TargetOrphaned: rare("target orphaned"),
			Keep: rare("keep"), Annotated: rare("annotated"), Gone: rapid.Bool().Draw(t, "gone"), Vanished: rare("vanished"),
		}
		if rare("denied") {
			f.Err = errDenied
		}
		protected := f.Unmarked || f.TargetOrphaned || f.Keep || f.Annotated || f.Err != nil || f.Prune == inventory.PruneDisabled
		for range rapid.IntRange(1, 2).Draw(t, "owners") {
			o := prune.Owner{Missing: rare("missing"), Deleted: rare("deleted"), Orphaned: rare("orphaned"), Keeps: rare("keeps"), Emptied: rare("emptied")}
			if rare("held") {
				o.Hold = problem.Problem{Message: "suspended"}
			}
			f.Owners = append(f.Owners, o)
			protected = protected || o.Orphaned || !o.Hold.IsZero() || o.Keeps && f.Prune == inventory.PruneAuto
		}

		action := f.decide().Action
		if slices.Reverse(f.Owners); f.decide().Action != action {
			t.Errorf("the order of the owners matters in %+v", f)
		}
		f.Confirmed = true
		confirmed := f.decide().Action
		if (confirmed == prune.Delete) == protected || confirmed != action && action != prune.NeedsConfirmation {
			t.Errorf("%+v gives %d, and %d once confirmed", f, action, confirmed)
		}
	})
}
