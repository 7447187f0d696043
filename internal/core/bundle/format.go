// Package bundle defines the content of a Bundle: how it is stored, and in which order it reaches a target. It is pure.
package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/inventory"
)

// The content is one JSON manifest a line, sorted by ID, compressed with gzip and then cut into parts.
const (
	// MaxObjects and MaxSize bound the manifests of one revision, as their author wrote them.
	MaxObjects = 5000
	MaxSize    = 50 << 20
	// maxJSON leaves room for the quotes and escapes that YAML does without.
	maxJSON = 2 * MaxSize
	// partSize lets a part fit into the annotation in which `kubectl apply` repeats it.
	partSize = 160 << 10
	maxParts = 512
)

// The reasons why a Bundle cannot be read.
const (
	ReasonMissing = "BundleMissing"
	ReasonCorrupt = "BundleCorrupt"
)

// Packed is content as it is stored.
type Packed struct {
	v1alpha1.BundleContent
	// Data has each part by its digest.
	Data map[string][]byte
}

// Digest names a part, or the content before it is compressed.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// Pack gives the same digest for the same objects in any order. They must have distinct IDs.
func Pack(objects []*unstructured.Unstructured) (Packed, error) {
	var lines, compressed bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	byID := func(a, b *unstructured.Unstructured) int { return inventory.IDOf(a).Compare(inventory.IDOf(b)) }
	for _, obj := range slices.SortedFunc(slices.Values(objects), byID) {
		if err := encoder.Encode(obj.Object); err != nil {
			return Packed{}, fmt.Errorf("%s is not valid JSON: %w", inventory.IDOf(obj), err)
		}
	}
	zip := gzip.NewWriter(&compressed)
	_, _ = zip.Write(lines.Bytes()) // a buffer does not fail
	_ = zip.Close()
	if len(objects) > MaxObjects || lines.Len() > maxJSON || compressed.Len() > maxParts*partSize {
		return Packed{}, fmt.Errorf("a Bundle holds at most %d objects and %d MiB; split it, and order the pieces with dependsOn", MaxObjects, MaxSize>>20)
	}
	packed := Packed{v1alpha1.BundleContent{Digest: Digest(lines.Bytes()), Objects: int32(len(objects))}, map[string][]byte{}}
	for part := range slices.Chunk(compressed.Bytes(), partSize) {
		digest := Digest(part)
		packed.Parts, packed.Data[digest] = append(packed.Parts, digest), part
	}
	return packed, nil
}

// Unpack returns the release of a Bundle, given the data of its parts. No error quotes the content.
func Unpack(name string, packed Packed) (*Release, error) {
	var parts []io.Reader
	for _, digest := range packed.Parts {
		parts = append(parts, bytes.NewReader(packed.Data[digest]))
	}
	zip, err := gzip.NewReader(io.MultiReader(parts...))
	if err != nil {
		return nil, Corrupt(name, "its parts are not gzip data")
	}
	lines, err := io.ReadAll(io.LimitReader(zip, maxJSON))
	if err != nil || Digest(lines) != packed.Digest {
		return nil, Corrupt(name, "its parts do not add up to spec.digest")
	}
	if n := bytes.Count(lines, []byte("\n")); n == 0 || n > MaxObjects {
		return nil, Corrupt(name, "it has %d objects, and must have from 1 to %d", n, MaxObjects)
	}
	r := newReader(name, packed.Digest)
	for line := range bytes.Lines(lines) {
		obj := &unstructured.Unstructured{}
		if utiljson.Unmarshal(line, &obj.Object) != nil || obj.GetKind() == "" || obj.GetName() == "" || obj.GroupVersionKind().Version == "" {
			return nil, Corrupt(name, "one of its lines is no manifest")
		}
		if err := r.add(obj, line); err != nil {
			return nil, Corrupt(name, "%v", err)
		}
	}
	return r.finish(), nil
}

// Corrupt is the problem of a Bundle whose content cannot be had.
func Corrupt(name, format string, args ...any) problem.Problem {
	return problem.New(ReasonCorrupt, format, args...).Within("Bundle "+name+" cannot be read: ").
		WithHint("run `syncset apply %s` again, or `syncset rollback %[1]s`", name)
}

// Missing is the problem of a Bundle that is named, and does not exist.
func Missing(name string) problem.Problem {
	return problem.New(ReasonMissing, "there is no Bundle %s", name).WithHint("create it with `syncset apply %s`, or correct the name", name)
}
