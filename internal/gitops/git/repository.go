package git

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Hash names an object. The zero Hash stands for none.
type Hash = plumbing.Hash

// BlobHash is the name that git gives a file with this content.
func BlobHash(data []byte) Hash { return plumbing.ComputeHash(plumbing.BlobObject, data) }

// How far a clone may grow before it is Bloated.
const (
	maxPacks   = 256       // a lookup may ask each of them
	maxWritten = 500_000   // each has an index entry in memory
	maxGrowth  = 256 << 20 // bytes, beyond twice what a new clone would fetch
)

// Repository is a bare, shallow clone of one remote in a private temporary directory, made on first use.
// It is not safe for concurrent use. The zero value is ready.
type Repository struct {
	// lock shows other processes that the clone is in use.
	lock    *os.File
	dir     string
	fetched *filesystem.Storage
	recent  *cache.ObjectLRU // what has been read from fetched since the last download

	// Objects made here are appended to one file. go-git would keep them in memory (TestKeepsNoOldVersionsInMemory),
	// or give each a file, which takes most of a large commit's time (BenchmarkFirstCommit).
	journal     *os.File
	journalSize int64
	written     map[Hash]record

	tips   map[string]Hash // where each branch was when last fetched or pushed
	unsent map[Hash]bool   // commits made here that the remote is not known to have
	edge   map[Hash]bool   // commits that came without their parents, which may have come since

	// The server has asked, with pausedBy, to be left alone until pausedUntil.
	pausedBy    error
	pausedUntil time.Time

	packs                 int
	packsSize, neededSize int64 // the latter is what came with a new branch, or as history
}

// record locates an object in the journal.
type record struct {
	kind         plumbing.ObjectType
	offset, size int64
}

const clonePrefix, occupiedMarker = "syncset-git-", "occupied"

func (r *Repository) open() error {
	if r.dir != "" {
		return nil
	}
	removeAbandoned()
	dir, err := os.MkdirTemp("", clonePrefix)
	if err != nil {
		return storageFailure(err)
	}
	journal, err := os.CreateTemp(dir, "journal-")
	if err != nil {
		_ = os.RemoveAll(dir)
		return storageFailure(err)
	}
	r.dir, r.journal, r.recent = dir, journal, newCache()
	r.fetched = openObjects(dir, r.recent)
	r.written, r.tips, r.unsent, r.edge = map[Hash]record{}, map[string]Hash{}, map[Hash]bool{}, map[Hash]bool{}
	if r.lock, err = occupy(dir); err == nil {
		_ = os.WriteFile(filepath.Join(dir, occupiedMarker), nil, 0o600) // without it, a crash leaves the clone behind
	}
	return nil
}

func newCache() *cache.ObjectLRU { return cache.NewObjectLRU(32 * cache.MiByte) }

func openObjects(dir string, recent cache.Object) *filesystem.Storage {
	return filesystem.NewStorageWithOptions(osfs.New(dir), recent, filesystem.Options{MaxOpenDescriptors: 8})
}

// Close removes the clone. The Repository can then be used afresh.
func (r *Repository) Close() error {
	if r.dir == "" {
		return nil
	}
	defer r.lock.Close()
	err := errors.Join(r.fetched.Close(), r.journal.Close(), os.RemoveAll(r.dir))
	*r = Repository{pausedBy: r.pausedBy, pausedUntil: r.pausedUntil}
	return err
}

// Bloated reports whether it is time to Close the clone and fetch afresh. A clone never drops an object.
func (r *Repository) Bloated() bool {
	return r.packs > maxPacks || len(r.written) > maxWritten || r.packsSize+r.journalSize > 2*r.neededSize+maxGrowth
}

// Store writes a blob to the clone.
func (r *Repository) Store(data []byte) (Hash, error) {
	return r.write(plumbing.BlobObject, data)
}

// Read returns a blob, or ErrTooLarge without loading it.
func (r *Repository) Read(blob Hash, limit int64) ([]byte, error) {
	size, err := r.size(blob)
	if err != nil {
		return nil, fmt.Errorf("blob %s: %w", blob, err)
	}
	if size > limit {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, limit)
	}
	encoded, err := r.load(plumbing.BlobObject, blob)
	if err != nil {
		return nil, fmt.Errorf("blob %s: %w", blob, err)
	}
	content, err := encoded.Reader()
	if err != nil {
		return nil, fmt.Errorf("blob %s: %w", blob, err)
	}
	defer content.Close()
	data := make([]byte, size)
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, fmt.Errorf("blob %s: %w", blob, err)
	}
	return data, nil
}

func (r *Repository) size(hash Hash) (int64, error) {
	if err := r.open(); err != nil {
		return 0, err
	}
	if at, ok := r.written[hash]; ok {
		return at.size, nil
	}
	return r.fetched.EncodedObjectSize(hash)
}

// Has reports whether an object is in the clone. A commit comes with all of its files, but not with its parents.
func (r *Repository) Has(hash Hash) bool {
	_, ok := r.written[hash]
	return ok || r.fetched != nil && r.fetched.HasEncodedObject(hash) == nil
}

func (r *Repository) write(kind plumbing.ObjectType, data []byte) (Hash, error) {
	if err := r.open(); err != nil {
		return Hash{}, err
	}
	hash := plumbing.ComputeHash(kind, data)
	if _, ok := r.written[hash]; ok {
		return hash, nil
	}
	if _, err := r.journal.WriteAt(data, r.journalSize); err != nil {
		return Hash{}, storageFailure(err)
	}
	r.written[hash] = record{kind: kind, offset: r.journalSize, size: int64(len(data))}
	r.journalSize += int64(len(data))
	return hash, nil
}

// loader finds an object.
type loader func(kind plumbing.ObjectType, hash Hash) (plumbing.EncodedObject, error)

func (r *Repository) load(kind plumbing.ObjectType, hash Hash) (plumbing.EncodedObject, error) {
	if err := r.open(); err != nil {
		return nil, err
	}
	at, ok := r.written[hash]
	if !ok || kind != at.kind && kind != plumbing.AnyObject {
		return r.fetched.EncodedObject(kind, hash)
	}
	loaded := &plumbing.MemoryObject{}
	loaded.SetType(at.kind)
	data := make([]byte, at.size)
	if _, err := r.journal.ReadAt(data, at.offset); err != nil {
		return nil, storageFailure(err)
	}
	_, err := loaded.Write(data)
	return loaded, err
}

// addPack keeps all of the objects that write sends, or none. The pack goes straight to its place.
func addPack(objects *filesystem.Storage, write func(io.Writer) error) error {
	pack, err := objects.PackfileWriter()
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(pack, 64<<10)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	return cmp.Or(err, pack.Close())
}

// tidyPacks removes what a failed download has left, and measures the rest.
func (r *Repository) tidyPacks() {
	r.recent.Clear() // or it would fill up with old versions, which are not read again
	r.packs, r.packsSize = 0, 0
	dir := filepath.Join(r.dir, "objects", "pack")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "tmp_pack_") {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		} else if info, err := file.Info(); err == nil && filepath.Ext(file.Name()) == ".pack" {
			r.packs++
			r.packsSize += info.Size()
		}
	}
}
