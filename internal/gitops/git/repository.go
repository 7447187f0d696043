package git

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// Hash names an object. The zero Hash stands for none.
type Hash = plumbing.Hash

// BlobHash is the name that git gives a file with this content.
func BlobHash(data []byte) Hash { return hashOf(plumbing.BlobObject, data) }

func hashOf(kind plumbing.ObjectType, data []byte) Hash {
	sum := sha1.New()
	_, _ = fmt.Fprintf(sum, "%s %d\x00", kind, len(data))
	_, _ = sum.Write(data)
	return Hash(sum.Sum(nil))
}

// How far a clone may grow before it is Bloated.
const (
	maxPacks   = 256       // a lookup may ask each of them
	maxWritten = 500_000   // each has an index entry in memory
	maxGrowth  = 256 << 20 // bytes, beyond twice the first download
)

// Repository is a bare clone of one remote in a private temporary directory, made on first use.
// It is not safe for concurrent use. The zero value is ready.
type Repository struct {
	// lock shows other processes that the clone is in use.
	lock    *os.File
	dir     string
	fetched *filesystem.Storage
	recent  *cache.ObjectLRU // what has been read from fetched since the last download

	// Objects made here are appended to one file: a file for each would take most of a large commit's time.
	journal     *os.File
	journalSize int64
	written     map[Hash]record

	tips   map[string]Hash // where each branch was when last fetched or pushed
	unsent map[Hash]bool   // commits made here that the remote is not known to have

	packs                    int
	packsSize, firstPackSize int64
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
	recent := newCache()
	*r = Repository{
		dir: dir, fetched: openObjects(dir, recent), recent: recent, journal: journal,
		written: map[Hash]record{}, tips: map[string]Hash{}, unsent: map[Hash]bool{},
	}
	if r.lock, err = occupy(dir); err == nil {
		_ = os.WriteFile(filepath.Join(dir, occupiedMarker), nil, 0o600) // without it, a crash leaves the clone behind
	}
	return nil
}

func newCache() *cache.ObjectLRU { return cache.NewObjectLRU(32 * cache.MiByte) }

func openObjects(dir string, recent cache.Object) *filesystem.Storage {
	return filesystem.NewStorageWithOptions(osfs.New(dir), recent, filesystem.Options{MaxOpenDescriptors: 8})
}

// Close removes the clone. The Repository is then as good as new.
func (r *Repository) Close() error {
	if r.dir == "" {
		return nil
	}
	defer r.lock.Close()
	err := errors.Join(r.fetched.Close(), r.journal.Close(), os.RemoveAll(r.dir))
	*r = Repository{}
	return err
}

// Bloated reports whether it is time to Close the clone and fetch afresh. A clone never drops an object.
func (r *Repository) Bloated() bool {
	return r.packs > maxPacks || len(r.written) > maxWritten || r.packsSize+r.journalSize > 2*r.firstPackSize+maxGrowth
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
	return r.load(plumbing.BlobObject, blob)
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

func (r *Repository) has(hash Hash) bool {
	_, ok := r.written[hash]
	return ok || r.fetched != nil && r.fetched.HasEncodedObject(hash) == nil
}

func (r *Repository) write(kind plumbing.ObjectType, data []byte) (Hash, error) {
	if err := r.open(); err != nil {
		return Hash{}, err
	}
	hash := hashOf(kind, data)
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

// loader returns the content of an object.
type loader func(kind plumbing.ObjectType, hash Hash) ([]byte, error)

func (r *Repository) load(kind plumbing.ObjectType, hash Hash) ([]byte, error) {
	if err := r.open(); err != nil {
		return nil, err
	}
	at, ok := r.written[hash]
	if !ok || at.kind != kind {
		return loadFrom(r.fetched, kind, hash)
	}
	data := make([]byte, at.size)
	if _, err := r.journal.ReadAt(data, at.offset); err != nil {
		return nil, storageFailure(err)
	}
	return data, nil
}

func loadFrom(objects *filesystem.Storage, kind plumbing.ObjectType, hash Hash) ([]byte, error) {
	object, err := objects.EncodedObject(kind, hash)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, hash, err)
	}
	content, err := object.Reader()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, hash, err)
	}
	defer func() { _ = content.Close() }()
	data := make([]byte, object.Size())
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, hash, err)
	}
	return data, nil
}

// addPack keeps all of a pack's objects or none, so that to have a commit is to have all that it reaches.
func (r *Repository) addPack(pack *spool) error {
	if err := packfile.WritePackfileToObjectStorage(r.fetched, pack.reader()); err != nil {
		leftovers, _ := filepath.Glob(filepath.Join(r.dir, "objects", "pack", "tmp_pack_*"))
		for _, name := range leftovers {
			_ = os.Remove(name)
		}
		return err
	}
	if r.packs == 0 {
		r.firstPackSize = pack.size
	}
	r.recent.Clear() // or it would fill up with old versions, which are not read again
	r.packs++
	r.packsSize += pack.size
	return nil
}

// spool is a scratch file in the clone.
type spool struct {
	file *os.File
	size int64
}

func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, "spool-")
	if err != nil {
		return nil, storageFailure(err)
	}
	return &spool{file: file}, nil
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.size += int64(n)
	if err != nil {
		return n, storageFailure(err)
	}
	return n, nil
}

func (s *spool) reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

func (s *spool) discard() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}
