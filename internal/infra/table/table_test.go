package table_test

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"syncset.dev/syncset/internal/infra/table"
)

type change = table.Change[int, int]

// mirror follows a table, and checks that each change starts where the last one ended.
func mirror(ctx context.Context, t rapid.TB, rows table.Table[int, int]) map[int]int {
	seen := map[int]int{}
	rows.Subscribe(ctx, func(c change) {
		old, had := seen[c.Key]
		now, has := rows.Get(c.Key)
		if c != (change{Key: c.Key, Old: old, Had: had, New: now, Has: has}) || had == has && old == now {
			t.Errorf("told of %+v, where %d, %v became %d, %v", c, old, had, now, has)
		}
		if seen[c.Key] = c.New; !c.Has {
			delete(seen, c.Key)
		}
	})
	return seen
}

func TestTableBehavesLikeAMap(t *testing.T) {
	// Rows have no terms, several, or one twice.
	terms := func(_, value int) []int { return [][]int{{}, {0}, {0, 1}, {1, 1}, {2}}[value] }
	small := rapid.IntRange(0, 4)
	rapid.Check(t, func(t *rapid.T) {
		shared := &table.Keyspace[int]{}
		pack, unpack := func(_, value int) int8 { return int8(value) }, func(packed int8) int { return int(packed) }
		rows, neighbour := table.NewPacked(shared, table.Same[int], pack, unpack), table.NewPacked(shared, table.Same[int], pack, unpack)
		model := map[int]int{}
		index := table.NewIndex(rows, terms)
		var mirrors []map[int]int
		expect := func(what string, got, want []int) {
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("%s: got %v, want %v", what, got, want)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				key, value := small.Draw(t, "key"), small.Draw(t, "value")
				rows.Set(key, value)
				model[key] = value
			},
			"delete": func(t *rapid.T) {
				key := small.Draw(t, "key")
				rows.Delete(key)
				delete(model, key)
			},
			"set next door":    func(t *rapid.T) { neighbour.Set(rapid.IntRange(0, 9).Draw(t, "key"), -1) },
			"delete next door": func(t *rapid.T) { neighbour.Delete(rapid.IntRange(0, 9).Draw(t, "key")) },
			"subscribe":        func(t *rapid.T) { mirrors = append(mirrors, mirror(context.Background(), t, rows)) },
			"": func(t *rapid.T) {
				expect("keys", rows.Keys(), slices.Collect(maps.Keys(model)))
				expect("values", rows.Values(), slices.Collect(maps.Values(model)))
				if rows.Len() != len(model) || slices.ContainsFunc(mirrors, func(m map[int]int) bool { return !maps.Equal(m, model) }) {
					t.Fatalf("%d rows, mirrored as %v; want %v", rows.Len(), mirrors, model)
				}
				var used []int
				for term := range 3 {
					keys := slices.DeleteFunc(rows.Keys(), func(key int) bool { return !slices.Contains(terms(key, model[key]), term) })
					expect("indexed keys", index.Keys(term), keys)
					if index.Has(term) != (len(keys) > 0) {
						t.Fatalf("Has(%d) is wrong for the keys %v", term, keys)
					}
					if len(keys) > 0 {
						used = append(used, term)
					}
				}
				expect("terms", index.Terms(), used)
			},
		})
	})
}

func TestSubscribersSeeConcurrentWritesInOrder(t *testing.T) {
	rows := table.New[int](table.Same[int])
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 500 {
				rows.Set(i%3, writer*i)
				rows.Delete((i + writer) % 5)
			}
		})
	}
	seen := mirror(t.Context(), t, rows)
	writers.Wait()
	if len(seen) != rows.Len() {
		t.Errorf("saw %v of the keys %v", seen, rows.Keys())
	}
}

func TestSubscriptionEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rows := table.New[int, int](nil)
		ctx, cancel := context.WithCancel(t.Context())
		var brief, lasting int
		rows.Subscribe(ctx, func(change) { brief++ })
		rows.Subscribe(t.Context(), func(change) { lasting++ })
		rows.Set(1, 1)
		cancel()
		synctest.Wait()
		rows.Set(1, 1) // a change, since the table has no equality
		if brief != 1 || lasting != 2 {
			t.Errorf("told %d and %d times, want 1 and 2", brief, lasting)
		}
	})
}

func TestIndexHasEveryKeyOfACrowdedTerm(t *testing.T) {
	rows := table.New[int, bool](nil)
	index := table.NewIndex(rows, func(int, bool) []string { return []string{"all", "all"} })
	var want []int
	check := func() {
		t.Helper()
		if got := slices.Sorted(slices.Values(index.Keys("all"))); !slices.Equal(got, want) || index.Len("all") != len(want) {
			t.Fatalf("got %d keys and a length of %d, want %d", len(got), index.Len("all"), len(want))
		}
		if key, ok := index.Any("all"); ok != slices.Contains(want, key) {
			t.Fatalf("any is %d, %v among %d keys", key, ok, len(want))
		}
	}
	for key := range 1100 {
		rows.Set(key, true)
		want = append(want, key)
		check()
	}
	for len(want) > 0 {
		rows.Delete(want[0])
		want = want[1:]
		check()
	}
	if terms := index.Terms(); len(terms) > 0 {
		t.Errorf("terms %v are left", terms)
	}
}
