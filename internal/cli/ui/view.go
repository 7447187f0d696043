package ui

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/cli/overview"
)

// These bound an answer, whatever the size of the hub.
const (
	setsPerPage    = 20
	itemsPerPage   = 5
	sourcesPerPage = 20
	copiesShown    = 5
	heldShown      = 50
)

// filter is what the reader has asked for.
type filter struct {
	words     []string
	target    string
	attention bool
	pages     url.Values
}

func filterOf(query url.Values) filter {
	return filter{strings.Fields(strings.ToLower(query.Get("q"))), query.Get("target"), query.Has("attention"), query}
}

func (f filter) matches(texts ...string) bool {
	if len(f.words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(text, word) })
}

type view struct {
	Title    string                `json:"title"`
	Fault    string                `json:"fault"`
	Listed   bool                  `json:"listed"`
	Totals   totals                `json:"totals"`
	Targets  []overview.Target     `json:"targets"`
	SyncSets page[setRow]          `json:"syncSets"`
	Problems page[problemRow]      `json:"problems"`
	Reviews  page[overview.Review] `json:"reviews"`
	Holds    page[overview.Hold]   `json:"holds"`
	Sources  page[sourceRow]       `json:"sources"`
	// Bundles has its own columns, since the filter narrows each matrix by its rows.
	Bundles       page[bundleRow]        `json:"bundles"`
	BundleTargets []overview.Target      `json:"bundleTargets"`
	Waiting       page[overview.Wait]    `json:"waiting"`
	Warnings      page[overview.Problem] `json:"warnings"`
}

// totals are of the whole hub, whatever the filter.
type totals struct {
	SyncSets share `json:"syncSets"`
	Targets  share `json:"targets"`
	Copies   share `json:"copies"`
	Waiting  int   `json:"waiting"`
}

type share struct {
	Good int `json:"good"`
	Of   int `json:"of"`
}

type setRow struct {
	overview.SyncSet
	Health v1alpha1.Health `json:"health"`
}

type bundleRow struct {
	overview.Bundle
	Health v1alpha1.Health `json:"health"`
}

type problemRow struct {
	overview.Problem
	Health v1alpha1.Health `json:"health"`
}

type sourceRow struct {
	View   string          `json:"view"`
	Object string          `json:"object"`
	Tenant string          `json:"tenant"`
	Bundle string          `json:"bundle"`
	Health v1alpha1.Health `json:"health"`
	Copies share           `json:"copies"`
	// Worst are the first few targets.
	Worst []overview.Cell `json:"worst"`
}

type page[T any] struct {
	Items []T `json:"items"`
	// Number counts from 0, and First is the index of the first item among all Total.
	Number int `json:"number"`
	First  int `json:"first"`
	Total  int `json:"total"`
}

// pageOf gives the last page for one that is past the end, since lists shrink under their reader.
func pageOf[T, R any](all []T, asked string, size int, row func(T) R) page[R] {
	number, _ := strconv.Atoi(asked)
	number = max(0, min(number, (len(all)-1)/size))
	p := page[R]{Items: []R{}, Number: number, First: number * size, Total: len(all)}
	for _, item := range all[p.First:min(len(all), p.First+size)] {
		p.Items = append(p.Items, row(item))
	}
	return p
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}

func viewOf(hub overview.Hub, sources []*overview.Source, f filter) view {
	o := overview.Of(hub, overview.Scope{})
	v := view{Totals: totalsOf(o, hub)}
	if f.target != "" {
		o = overview.Of(hub, overview.Scope{Targets: []string{f.target}})
	}
	var sets []overview.SyncSet
	v.Targets, sets = matrixOf(o.Targets, o.SyncSets, func(s overview.SyncSet) overview.Row { return s }, f)
	v.SyncSets = pageOf(sets, f.pages.Get("syncSets"), setsPerPage, func(s overview.SyncSet) setRow { return setRow{s, healthOf(s)} })
	var bundles []overview.Bundle
	v.BundleTargets, bundles = matrixOf(o.Targets, o.Bundles, func(b overview.Bundle) overview.Row { return b.Row }, f)
	v.Bundles = pageOf(bundles, f.pages.Get("bundles"), setsPerPage, func(b overview.Bundle) bundleRow { return bundleRow{b, healthOf(b.Row)} })
	v.Waiting = pageOf(keep(o.Waiting, func(w overview.Wait) bool {
		return f.matches(slices.Concat([]string{w.Message}, w.Objects, w.Targets)...)
	}), f.pages.Get("waiting"), itemsPerPage, func(w overview.Wait) overview.Wait { return w })
	v.Warnings = pageOf(keep(o.Warnings, func(w overview.Problem) bool {
		return f.matches(w.Object, w.Reason, w.Message)
	}), f.pages.Get("warnings"), itemsPerPage, func(w overview.Problem) overview.Problem { return w })
	v.Problems = pageOf(keep(o.Problems, func(p overview.Problem) bool {
		return f.matches(append([]string{p.Object, p.Reason, p.Message}, p.Targets...)...)
	}), f.pages.Get("problems"), itemsPerPage, func(p overview.Problem) problemRow { return problemRow{p, overview.Gravity(p.Reason)} })
	v.Reviews = pageOf(keep(o.Reviews, func(r overview.Review) bool {
		return f.matches(r.Target, r.Branch, r.Repository)
	}), f.pages.Get("reviews"), itemsPerPage, func(r overview.Review) overview.Review { return r })
	v.Holds = pageOf(keep(o.Holds, func(h overview.Hold) bool {
		return f.matches(append([]string{h.Target, h.SyncSet, string(h.Reason)}, h.Objects...)...)
	}), f.pages.Get("holds"), itemsPerPage, func(h overview.Hold) overview.Hold {
		h.Objects = h.Objects[:min(len(h.Objects), heldShown)]
		return h
	})
	v.Sources = sourcesOf(sources, f)
	return v
}

func totalsOf(o overview.Overview, hub overview.Hub) totals {
	t := totals{
		SyncSets: share{len(keep(o.SyncSets, func(s overview.SyncSet) bool { return s.Ready })), len(o.SyncSets)},
		Targets:  share{len(keep(o.Targets, func(t overview.Target) bool { return t.Ready })), len(o.Targets)},
		Waiting:  len(o.Reviews) + len(o.Holds),
	}
	for _, inventory := range hub.Inventories { // the SyncSets' cells would count a shared copy twice
		if slices.ContainsFunc(o.Targets, func(t overview.Target) bool { return t.Name == inventory.Name }) {
			t.Copies.Good += int(inventory.Status.Counts.Healthy)
			t.Copies.Of += int(inventory.Status.Counts.Total)
		}
	}
	return t
}

// matrixOf lets the words narrow the rows, the columns or both, as far as they fit their names.
func matrixOf[T any](columns []overview.Target, rows []T, rowOf func(T) overview.Row, f filter) ([]overview.Target, []T) {
	targets := map[string]bool{}
	for _, t := range columns {
		targets[t.Name] = f.matches(t.Name) && (!f.attention || !t.Ready)
	}
	rows = keep(rows, func(item T) bool {
		row := rowOf(item)
		shown := f.matches(row.Name) && (!f.attention || !row.Ready)
		for _, cell := range row.Targets {
			if f.matches(row.Name, cell.Name) && (!f.attention || cell.Health != v1alpha1.Healthy) {
				shown, targets[cell.Name] = true, true
			}
		}
		return shown
	})
	return keep(columns, func(t overview.Target) bool { return targets[t.Name] }), rows
}

func healthOf(row overview.Row) v1alpha1.Health {
	if row.Ready {
		return v1alpha1.Healthy
	}
	return overview.Gravity(row.Reason)
}

func sourcesOf(all []*overview.Source, f filter) page[sourceRow] {
	type ranked struct {
		*overview.Source
		health   v1alpha1.Health
		severity int
	}
	var sources []ranked
	for _, s := range all {
		health, placed := s.Health, true
		if f.target != "" {
			var c overview.SourceCopy
			c, placed = s.On(f.target)
			health = c.Health
		}
		if placed && (!f.attention || health != v1alpha1.Healthy) && f.matches(s.Object, s.Tenant, s.Bundle, string(health)) {
			sources = append(sources, ranked{s, health, health.Severity()})
		}
	}
	slices.SortFunc(sources, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), cmp.Compare(a.Object, b.Object), cmp.Compare(a.View, b.View))
	})
	return pageOf(sources, f.pages.Get("sources"), sourcesPerPage, func(s ranked) sourceRow {
		row := sourceRow{View: s.View, Object: s.Object, Tenant: s.Tenant, Bundle: s.Bundle, Health: s.health}
		row.Copies.Of, row.Worst = len(s.Copies), []overview.Cell{}
		for i, c := range s.Copies {
			if c.Health == v1alpha1.Healthy {
				row.Copies.Good++
			}
			if i < copiesShown {
				row.Worst = append(row.Worst, overview.Cell{Name: c.Target, Health: c.Health})
			}
		}
		return row
	})
}
