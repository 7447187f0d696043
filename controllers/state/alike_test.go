package state_test

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/state/statetest"
	"syncset.dev/syncset/internal/core/plan"
)

func TestMemoriesReadAsTheyWereWritten(t *testing.T) {
	web, targets := statetest.Web, []string{"ap", "eu", "us"}
	h := statetest.New(t, targets...)
	rapid.Check(t, func(t *rapid.T) {
		last, word := map[string]state.Memory{}, rapid.SampledFrom([]string{"", "a", "b"})
		plans := rapid.SampledFrom([]*plan.Plan{nil, {}, {}}) // the last two differ only by identity
		for range 12 {
			m := state.Memory{Source: types.UID(word.Draw(t, "source")), Warned: word.Draw(t, "warned"), LeftFor: plans.Draw(t, "left for")}
			m.UID, m.Released, m.Given.Digest = types.UID(word.Draw(t, "uid")), word.Draw(t, "released"), word.Draw(t, "given")
			m.Waits[state.ToCreate] = rapid.Int64Range(0, 1).Draw(t, "wait")
			target := rapid.SampledFrom(targets).Draw(t, "target")
			h.On(target).Memories.Set(web.ID, m)
			last[target] = m

			for name, want := range last {
				if got, _ := h.On(name).Memories.Get(web.ID); !reflect.DeepEqual(got, want) || got.LeftFor != want.LeftFor {
					t.Fatalf("on %s: got %+v, want %+v", name, got, want)
				}
			}
		}
	})
}

func TestSharedRowsReadAsTheyWereWritten(t *testing.T) {
	web, targets := statetest.Web, []string{"ap", "eu", "us"}
	h := statetest.New(t, targets...)
	rapid.Check(t, func(t *rapid.T) {
		type written struct {
			copy   *state.Copy
			result *state.Result
		}
		last, word := map[string]written{}, rapid.SampledFrom([]string{"", "a", "b"})
		for range 12 {
			target := rapid.SampledFrom(targets).Draw(t, "target")
			c := &state.Copy{Status: word.Draw(t, "status"), Hint: word.Draw(t, "hint")}
			c.UID, c.ResourceVersion, c.Digest = types.UID(word.Draw(t, "uid")), word.Draw(t, "version"), word.Draw(t, "digest")
			c.Born, c.Applied, c.Marked = rapid.Int64Range(0, 1).Draw(t, "born"), rapid.Int64Range(0, 1).Draw(t, "applied"), rapid.Bool().Draw(t, "marked")
			r := &state.Result{Finding: state.Finding{Health: v1alpha1.Healthy}, Digest: word.Draw(t, "entry"), Current: rapid.Bool().Draw(t, "current")}
			if rapid.Bool().Draw(t, "has a copy") {
				r.Copy = c
			}
			h.On(target).Copies.Objects.Set(web.ID, c)
			h.On(target).Results.Delete(web.ID) // or a row that is as good would stay
			h.On(target).Results.Set(web.ID, r)
			last[target] = written{c, r}

			for name, want := range last {
				got, _ := h.On(name).Results.Get(web.ID)
				ignored := cmp.Options{cmpopts.IgnoreUnexported(state.Copy{}), cmp.Exporter(func(reflect.Type) bool { return true })}
				if diff := cmp.Diff(want.copy, h.On(name).Copy(web.ID), ignored) + cmp.Diff(want.result, got, ignored); diff != "" {
					t.Fatalf("on %s: %s", name, diff)
				}
			}
		}
	})
}
