package git

import (
	"bufio"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// parcel is the objects that the other side lacks.
type parcel struct {
	load    loader
	objects []item
	seen    map[Hash]bool
	// known, if set, tells of objects that the other side has, with all that they reach.
	known func(Hash) bool
}

type item struct {
	kind plumbing.ObjectType
	hash Hash
	// delta, if set, makes this tree out of base, which the other side has or gets earlier.
	base  Hash
	delta []byte
}

// claim reports whether an object has yet to be sent, and from then on takes it as sent.
func (p *parcel) claim(hash Hash) bool {
	if p.seen[hash] || p.known != nil && p.known(hash) {
		return false
	}
	if p.seen == nil {
		p.seen = map[Hash]bool{}
	}
	p.seen[hash] = true
	return true
}

// addTree adds a tree and what it reaches, but for what is at the same place in base.
func (p *parcel) addTree(ctx context.Context, base, hash Hash) error {
	// The other side has base. Were it sent later, as a delta, two deltas could rest on each other.
	p.claim(base)
	if !p.claim(hash) {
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
	it := item{kind: plumbing.TreeObject, hash: hash}
	if len(before) > 0 {
		if delta := treeDelta(before, after); len(delta) < after.size()/2 {
			it.base, it.delta = base, delta
		}
	}
	p.objects = append(p.objects, it)
	for old, next := range pairs(before, after) {
		switch {
		case !next.exists() || old.raw == next.raw || next.mode == filemode.Submodule:
		case next.isDir():
			if err := p.addTree(ctx, old.hash(), next.hash()); err != nil {
				return err
			}
		case p.claim(next.hash()):
			p.objects = append(p.objects, item{kind: plumbing.BlobObject, hash: next.hash()})
		}
	}
	return ctx.Err()
}

// writePack encodes the parcel. A thin pack may hold deltas against objects that are not in it.
func (p *parcel) writePack(ctx context.Context, to io.Writer, thin bool) error {
	sum := sha1.New()
	// The buffer keeps its first error for Flush.
	w := bufio.NewWriterSize(io.MultiWriter(to, sum), 64<<10)
	_, _ = w.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(p.objects))))
	deflate, _ := zlib.NewWriterLevel(w, zlib.BestSpeed)
	for _, it := range p.objects {
		if err := ctx.Err(); err != nil {
			return err
		}
		data := it.delta
		if thin && data != nil {
			_, _ = w.Write(append(objectHeader(plumbing.REFDeltaObject, len(data)), it.base[:]...))
		} else {
			var err error
			if data, err = p.load(it.kind, it.hash); err != nil {
				return err
			}
			_, _ = w.Write(objectHeader(it.kind, len(data)))
		}
		deflate.Reset(w)
		_, _ = deflate.Write(data)
		_ = deflate.Close()
	}
	if err := w.Flush(); err != nil {
		return err
	}
	_, err := to.Write(sum.Sum(nil))
	return err
}

// objectHeader is a varint whose first byte also holds the type, above the size's low four bits.
func objectHeader(kind plumbing.ObjectType, size int) []byte {
	return appendVarint(nil, size>>4<<7|int(kind)<<4|size&0xf)
}

func appendVarint(to []byte, n int) []byte {
	return binary.AppendUvarint(to, uint64(n))
}

// treeDelta encodes after as runs of entries copied from before, and new entries between them.
func treeDelta(before, after tree) []byte {
	const maxCopy, maxInsert = 0xffff, 0x7f
	delta := appendVarint(appendVarint(nil, before.size()), after.size())
	var start, end int
	copyRun := func() {
		for start < end {
			n := min(end-start, maxCopy)
			// The opcode announces four bytes of offset and two of size.
			delta = binary.LittleEndian.AppendUint32(append(delta, 0xbf), uint32(start))
			delta = binary.LittleEndian.AppendUint16(delta, uint16(n))
			start += n
		}
	}
	for old, next := range pairs(before, after) {
		if old.raw == next.raw {
			if old.offset != end {
				copyRun()
				start = old.offset
			}
			end = old.offset + len(old.raw)
			continue
		}
		copyRun()
		for rest := next.raw; rest != ""; {
			n := min(len(rest), maxInsert)
			delta, rest = append(append(delta, byte(n)), rest[:n]...), rest[n:]
		}
	}
	copyRun()
	return delta
}
