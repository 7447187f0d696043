package inventory

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Entry is what one object should be on one target. Entries are shared, so never change one in place.
type Entry struct {
	Content
	// Source is the object that it was rendered from.
	Source Source
	// SyncSets want it, the oldest first.
	SyncSets []string
	// Policy says how it is applied and removed.
	Policy Policy
}

// Policy says how an entry is applied and removed.
type Policy struct {
	// Prune says what becomes of the copy once it is not wanted.
	Prune Prune
	// Adopt takes over an object that has the entry's name.
	Adopt bool
	// ReportDrift leaves a changed copy as it is.
	ReportDrift bool
	// Recreate replaces the copy when an immutable field must change.
	Recreate bool
	// ResetReplicas lets spec.replicas fall back to its default of 1 when the entry stops stating it, where
	// otherwise the copy would keep its number. The source has 1, and the hub cannot tell who chose that.
	ResetReplicas bool
	// Ignore holds JSON pointers to the fields that are left to the target.
	Ignore []string
}

// Prune says what becomes of a copy that is not wanted.
type Prune string

// The values of Prune.
const (
	// PruneAuto deletes the copy unless one of its SyncSets has turned pruning off since.
	PruneAuto Prune = "auto"
	// PruneEnabled deletes the copy, because its source asked for that.
	PruneEnabled Prune = "enabled"
	// PruneDisabled releases the copy.
	PruneDisabled Prune = "disabled"
)

// Content is a rendered object. It is kept as JSON, which is immutable and far smaller than maps.
type Content struct {
	id      ID
	version string
	digest  string
	// manifest is in pieces, of which the second may be shared.
	manifest [3]string
}

// NewContent freezes obj. Empty labels and annotations are dropped, as a server drops them.
func NewContent(obj *unstructured.Unstructured) (Content, error) {
	// encoding/json sorts the keys of maps, so equal objects have equal digests.
	manifest, err := json.Marshal(withoutEmptyMetadata(obj.Object))
	if err != nil {
		return Content{}, fmt.Errorf("%s is not valid JSON: %w", IDOf(obj), err)
	}
	sum := sha256.Sum256(manifest)
	return Content{
		id:       IDOf(obj),
		version:  obj.GroupVersionKind().Version,
		manifest: [3]string{string(manifest)},
		digest:   hex.EncodeToString(sum[:16]),
	}, nil
}

func withoutEmptyMetadata(fields map[string]any) map[string]any {
	for _, field := range keyedMetadata {
		value, found := metadataOf(fields)[field]
		if pairs, isMap := value.(map[string]any); found && (value == nil || isMap && len(pairs) == 0) {
			metadata := maps.Clone(metadataOf(fields))
			delete(metadata, field)
			fields = maps.Clone(fields)
			fields["metadata"] = metadata
		}
	}
	return fields
}

// Sharing returns the same content, which uses the memory of text if its JSON has that in it.
func (c Content) Sharing(text string) Content {
	if head, tail, found := strings.Cut(c.manifest[0], text); found && text != "" && c.manifest[1] == "" {
		c.manifest = [3]string{strings.Clone(head), text, strings.Clone(tail)}
	}
	return c
}

func (c Content) json() []byte {
	head, shared, tail := c.manifest[0], c.manifest[1], c.manifest[2]
	return append(append(append(make([]byte, 0, len(head)+len(shared)+len(tail)), head...), shared...), tail...)
}

// ID returns the object's identity on the target.
func (c Content) ID() ID { return c.id }

// GroupVersionKind returns the kind at which the object is applied.
func (c Content) GroupVersionKind() schema.GroupVersionKind {
	return c.id.GroupKind().WithVersion(c.version)
}

// Digest is equal for equal objects.
func (c Content) Digest() string { return c.digest }

// Object returns the object, for the caller to keep or change.
func (c Content) Object() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	_ = kjson.Unmarshal(c.json(), &obj.Object) // NewContent wrote it
	return obj
}

// Equal reports whether both have the same content, source, SyncSets and policy.
func (e *Entry) Equal(other *Entry) bool {
	if e == nil || other == nil || e == other {
		return e == other
	}
	a, b := e.Policy, other.Policy
	return e.digest == other.digest && e.Source == other.Source && slices.Equal(e.SyncSets, other.SyncSets) &&
		a.Prune == b.Prune && a.Adopt == b.Adopt && a.ReportDrift == b.ReportDrift && a.Recreate == b.Recreate &&
		a.ResetReplicas == b.ResetReplicas && slices.Equal(a.Ignore, b.Ignore)
}
