package git

import (
	"context"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// parcel is the objects that the other side lacks.
type parcel struct {
	load    loader
	objects []Hash
	seen    map[Hash]bool
	// known, if set, tells of objects that the other side has. With a tree it has all that the tree reaches.
	known func(Hash) bool
}

// add reports whether the object had yet to be added.
func (p *parcel) add(hash Hash) bool {
	if p.seen[hash] || p.known != nil && p.known(hash) {
		return false
	}
	if p.seen == nil {
		p.seen = map[Hash]bool{}
	}
	p.seen[hash], p.objects = true, append(p.objects, hash)
	return true
}

// addTree adds a tree and what it reaches, but for what is at the same place in base.
// go-git's revlist would walk all of base's history, which a shallow clone lacks (TestHistoryIsFetchedOnlyAsFarAsNeeded).
func (p *parcel) addTree(ctx context.Context, base, hash Hash) error {
	if hash == base || !p.add(hash) {
		return ctx.Err()
	}
	before, err := readTree(p.load, base)
	if err != nil {
		return err
	}
	after, err := readTree(p.load, hash)
	if err != nil {
		return err
	}
	for old, next := range pairs(before, after) {
		switch {
		case next.Hash.IsZero() || old == next || next.Mode == filemode.Submodule:
		case next.Mode == filemode.Dir:
			if err := p.addTree(ctx, old.Hash, next.Hash); err != nil {
				return err
			}
		default:
			p.add(next.Hash)
		}
	}
	return ctx.Err()
}

func (p *parcel) writePack(ctx context.Context, to io.Writer) error {
	_, err := packfile.NewEncoder(cancellable{ctx, to}, readOnly{load: p.load}, false).Encode(p.objects, 0)
	return err
}

// readOnly has the one method of a store that the encoder calls.
type readOnly struct {
	storer.EncodedObjectStorer
	load loader
}

func (s readOnly) EncodedObject(kind plumbing.ObjectType, hash Hash) (plumbing.EncodedObject, error) {
	return s.load(kind, hash)
}

// cancellable stops the encoder, which takes no context.
type cancellable struct {
	ctx context.Context
	to  io.Writer
}

func (w cancellable) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}
