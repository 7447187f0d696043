package review

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"slices"

	"syncset.dev/syncset/internal/gitops/git"
)

// A fingerprint is nine bytes, so that an Inventory can hold those of a whole release. It is a stored format.
type (
	// pathHash begins the SHA-256 of a file's path within the directory.
	pathHash [6]byte
	// contentHash begins the name of its blob, which is zero for a removal.
	contentHash [3]byte
)

const (
	fingerprintSize = len(pathHash{}) + len(contentHash{})
	// maxFingerprints is how many are stored for the proposals, and for the declines.
	maxFingerprints = 30_000
)

func hashPath(name string) pathHash {
	sum := sha256.Sum256([]byte(name))
	return pathHash(sum[:])
}

func hashContent(blob git.Hash) contentHash { return contentHash(blob[:]) }

// fingerprints is a set of changes. It is replaced, and never changed, once it has been built.
type fingerprints map[pathHash]contentHash

func (f fingerprints) has(name string, blob git.Hash) bool {
	content, ok := f[hashPath(name)]
	return ok && content == hashContent(blob)
}

func (f fingerprints) without(changes []git.Change) fingerprints {
	f = maps.Clone(f)
	for _, change := range changes {
		delete(f, hashPath(change.Path))
	}
	return f
}

// encode takes what it writes from room, which is a number of fingerprints.
func (f fingerprints) encode(room *int) (data []byte) {
	paths := slices.SortedFunc(maps.Keys(f), func(a, b pathHash) int { return bytes.Compare(a[:], b[:]) })
	for _, path := range paths[:min(len(paths), *room)] {
		content := f[path]
		data = append(append(data, path[:]...), content[:]...)
		*room--
	}
	return data
}

func decodeFingerprints(data []byte) fingerprints {
	f := fingerprints{}
	for one := range slices.Chunk(data, fingerprintSize) {
		if len(one) == fingerprintSize {
			f[pathHash(one)] = contentHash(one[len(pathHash{}):])
		}
	}
	return f
}
