package git

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

const hashSize = len(Hash{})

// entry is one line of a tree. It points into the tree's bytes, because go-git's decoder, which
// allocates for each entry, would take most of the time of a small change to a large directory.
type entry struct {
	raw    string // "<octal mode> <name>\x00<hash>"; empty for no entry
	name   string
	mode   filemode.FileMode
	offset int // of raw in its tree
}

func newEntry(name string, mode filemode.FileMode, hash Hash) entry {
	return entry{raw: strconv.FormatUint(uint64(mode), 8) + " " + name + "\x00" + string(hash[:]), name: name, mode: mode}
}

func (e entry) exists() bool { return e.raw != "" }
func (e entry) isDir() bool  { return e.mode == filemode.Dir }

func (e entry) hash() (hash Hash) {
	if e.exists() {
		copy(hash[:], e.raw[len(e.raw)-hashSize:])
	}
	return hash
}

// compareEntries is git's order, in which a directory's name ends in a slash.
func compareEntries(a, b entry) int {
	n := min(len(a.name), len(b.name))
	if order := strings.Compare(a.name[:n], b.name[:n]); order != 0 {
		return order
	}
	return a.byteAt(n) - b.byteAt(n)
}

func (e entry) byteAt(i int) int {
	switch {
	case i < len(e.name):
		return int(e.name[i])
	case e.isDir():
		return '/'
	}
	return 0
}

// tree is a directory's entries in git's order.
type tree []entry

// readTree loads a tree. The zero Hash is an empty one.
func readTree(load loader, hash Hash) (tree, error) {
	if hash.IsZero() {
		return nil, nil
	}
	data, err := load(plumbing.TreeObject, hash)
	if err != nil {
		return nil, err
	}
	entries, ok := parseTree(string(data))
	if !ok {
		return nil, fmt.Errorf("tree %s is malformed; check the repository with git fsck", hash)
	}
	return entries, nil
}

func parseTree(data string) (tree, bool) {
	entries := make(tree, 0, len(data)/40)
	for offset := 0; offset < len(data); {
		rest := data[offset:]
		space, end := strings.IndexByte(rest, ' '), strings.IndexByte(rest, 0)
		if space < 0 || end <= space+1 || end+hashSize >= len(rest) {
			return nil, false
		}
		mode, err := strconv.ParseUint(rest[:space], 8, 32)
		e := entry{raw: rest[:end+1+hashSize], name: rest[space+1 : end], mode: filemode.FileMode(mode), offset: offset}
		if err != nil || strings.Contains(e.name, "/") || len(entries) > 0 && compareEntries(entries[len(entries)-1], e) >= 0 {
			return nil, false
		}
		entries = append(entries, e)
		offset += len(e.raw)
	}
	return entries, true
}

// find returns the directory of that name if mode is Dir, and otherwise anything else of that name.
func (t tree) find(name string, mode filemode.FileMode) entry {
	if i, ok := slices.BinarySearchFunc(t, entry{name: name, mode: mode}, compareEntries); ok {
		return t[i]
	}
	return entry{}
}

func (t tree) size() (size int) {
	for _, e := range t {
		size += len(e.raw)
	}
	return size
}

func (t tree) encode() []byte {
	data := make([]byte, 0, t.size())
	for _, e := range t {
		data = append(data, e.raw...)
	}
	return data
}

// pairs yields the entries of two trees side by side. One of a pair may not exist.
func pairs(a, b tree) iter.Seq2[entry, entry] {
	return func(yield func(entry, entry) bool) {
		for len(a) > 0 || len(b) > 0 {
			var left, right entry
			switch {
			case len(b) == 0:
				left, a = a[0], a[1:]
			case len(a) == 0:
				right, b = b[0], b[1:]
			default:
				order := compareEntries(a[0], b[0])
				if order <= 0 {
					left, a = a[0], a[1:]
				}
				if order >= 0 {
					right, b = b[0], b[1:]
				}
			}
			if !yield(left, right) {
				return
			}
		}
	}
}
