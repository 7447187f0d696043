package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/inventory"
)

// change is a ProposedChange that the branch lacks.
type change struct {
	target string
	id     inventory.ID
	verb   verb
	// path is from the root, and blob is zero for a removal.
	path     string
	blob     git.Hash
	entry    *inventory.Entry
	syncSets []string
	why      string
}

type verb string

const (
	update verb = "update"
	add    verb = "add"
	remove verb = "remove"
)

// weigh brings the pending changes up to date, by looking only at what was touched.
func (d *directory) weigh(ctx context.Context) error {
	var failure error
	var weighed []inventory.ID
	// In order, so that of several failures the same one is reported each time.
	for _, id := range slices.SortedFunc(maps.Keys(d.takeTouched()), inventory.ID.Compare) {
		proposed, isProposed := d.gitState.Proposed.Get(id)
		if err := d.weighOne(ctx, id, proposed, isProposed); err != nil {
			d.touch(id)
			failure = cmp.Or(failure, error(restate("CannotCommit", id.String(), err)))
		} else if isProposed {
			weighed = append(weighed, id)
		}
	}
	d.liftDeclines(weighed)
	d.reopen(ctx)
	if d.sweepDue && d.reviewed() && failure == nil {
		if err := d.manager.vault.Sweep(ctx, d.target, d.inUse); err != nil {
			return restate("CannotCommit", "old values of Secrets cannot be deleted", err)
		}
		d.sweepDue = false
	}
	return failure
}

func (d *directory) inUse(id inventory.ID) bool {
	_, pending := d.pending[id]
	return pending || !d.blobs[id.Path()].IsZero()
}

func (d *directory) weighOne(ctx context.Context, id inventory.ID, proposed ProposedChange, isProposed bool) error {
	name := id.Path()
	present := d.blobs[name]
	if broken, ok := d.broken[name]; ok && isProposed {
		d.setFile(id, File{Problem: broken}) // a path alone does not tell its ID
	}
	file, _ := d.gitState.Files.Get(id)
	switch {
	case !isProposed, proposed.Entry == nil && present.IsZero():
		_, was := d.pending[id]
		d.sweepDue = d.sweepDue || was && redact.Covers(id)
		delete(d.pending, id)
	case proposed.Entry == nil:
		d.pending[id] = change{target: d.target, id: id, verb: remove, path: d.file(name), syncSets: proposed.SyncSets, why: proposed.Reason}
	case proposed.Entry.Equal(file.Entry): // however someone has laid the file out
		delete(d.pending, id)
	default:
		data, err := d.render(ctx, proposed.Entry)
		if delete(d.pending, id); err != nil || git.BlobHash(data) == present {
			return err
		}
		c := change{target: d.target, id: id, verb: update, path: d.file(name), entry: proposed.Entry, syncSets: proposed.Entry.SyncSets, why: origin(proposed.Entry)}
		if present.IsZero() {
			c.verb = add
		}
		if c.blob, err = d.clone.Store(data); err != nil {
			return err
		}
		d.pending[id] = c
	}
	return nil
}

// render stores a Secret's values before their digests can be approved.
func (d *directory) render(ctx context.Context, entry *inventory.Entry) ([]byte, error) {
	if !redact.Covers(entry.ID()) {
		return entry.File()
	}
	if d.reviewed() {
		if err := d.manager.vault.Propose(ctx, d.target, entry); err != nil {
			return nil, err
		}
	}
	sealed, err := d.manager.vault.Seal(ctx, entry)
	if err != nil {
		return nil, err
	}
	return sealed.File()
}

func origin(entry *inventory.Entry) string {
	why := "rendered by SyncSet " + strings.Join(entry.SyncSets, ", ")
	if entry.Source.ID != entry.ID() {
		why += fmt.Sprintf(" from %s", entry.Source.ID)
	}
	if entry.Source.Bundle != "" {
		why += " in Bundle " + entry.Source.Bundle
	}
	if entry.Source.Workspace != "" {
		why += " in workspace " + entry.Source.Workspace
	}
	return why
}
