package state

import (
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

// Drop says how a copy lost its item. One that has none lost it before this process planned.
type Drop struct {
	prune.Removal
	// By is the source whose plan had it, and Set the SyncSet through which.
	By  inventory.Source
	Set string
	// To has the places of its replacements.
	To []plan.Place
}

// Drops is what the deletion gate knows of one target. A row goes with its copy, or when that is wanted again.
type Drops struct {
	table.Table[inventory.ID, Drop]
	By table.Index[inventory.Source, inventory.ID]
	// Replaced has, under true, those that were noted as replaced. Only DropOf says whether they still are.
	Replaced table.Index[bool, inventory.ID]
	// Changes counts those that make a batch incomplete.
	Changes atomic.Int64
	// Rewound is true from a restore of the hub's storage until every unwanted copy has been judged.
	Rewound atomic.Bool
	// Outgrew reports whether the target had more of a SyncSet's copies than the hub knew of.
	Outgrew func(set string) bool
}

func newDrops() *Drops {
	d := &Drops{Table: table.New[inventory.ID, Drop](nil), Outgrew: func(string) bool { return false }}
	d.By = table.NewIndex(d.Table, func(_ inventory.ID, drop Drop) []inventory.Source { return []inventory.Source{drop.By} })
	d.Replaced = table.NewIndex(d.Table, func(_ inventory.ID, drop Drop) []bool { return only(drop.Cause == prune.Replaced, true) })
	return d
}

// DropOf returns what is noted about a copy. One whose replacements have gone in turn is no longer replaced.
func (c *Cluster) DropOf(id inventory.ID) (d Drop, noted bool) {
	if d, noted = c.Drops.Get(id); d.Cause == prune.Replaced {
		if p, ok := c.plans.Get(d.By); !ok || !p.Has(d.To) {
			d.Cause, d.Batch, d.To = prune.Deselected, nil, nil
		}
	}
	return d, noted
}

// ForgetDrops forgets those that are accepted. Their copy may be nil.
func (c *Cluster) ForgetDrops(accept func(inventory.ID, *Copy) bool) {
	for _, id := range c.Drops.Keys() {
		if accept(id, c.Copy(id)) {
			c.Drops.Changes.Add(1)
			c.Drops.Delete(id)
		}
	}
}

// StandIn is the copy that an approved file stands for.
func StandIn(file *inventory.Entry) *apply.Copy {
	return &apply.Copy{
		Marks:  apply.Marks{Source: file.Source, SyncSets: file.SyncSets, Prune: file.Policy.Prune},
		Marked: true, UID: types.UID("file:" + inventory.Source{ID: file.ID()}.Ref()),
	}
}
