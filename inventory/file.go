package inventory

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// MaxFileSize is the size in bytes of the largest file that is written or read.
const MaxFileSize = 4 << 20

// keyedMetadata names the two maps in an object's metadata.
var keyedMetadata = []string{"labels", "annotations"}

// serverFields are set by a server, and so are in no file.
var serverFields = [][]string{
	{"status"},
	{"metadata", "uid"},
	{"metadata", "resourceVersion"},
	{"metadata", "generation"},
	{"metadata", "creationTimestamp"},
	{"metadata", "deletionTimestamp"},
	{"metadata", "deletionGracePeriodSeconds"},
	{"metadata", "managedFields"},
	{"metadata", "selfLink"},
}

// File returns the entry as one YAML manifest, with its source, SyncSets and policy as annotations.
// Equal entries give equal bytes. It fails for an entry that ParseFile would not give back.
func (e *Entry) File() ([]byte, error) {
	var fields map[string]any
	manifest := json.NewDecoder(bytes.NewReader(e.json()))
	manifest.UseNumber()
	_ = manifest.Decode(&fields) // NewContent wrote it

	if err := checkObject(fields); err != nil {
		return nil, fmt.Errorf("%s: %w", e.id, err)
	}
	for _, path := range serverFields {
		if _, found, _ := unstructured.NestedFieldNoCopy(fields, path...); found {
			return nil, fmt.Errorf("%s: %s is for the server to set; remove the transform that sets it", e.id, strings.Join(path, "."))
		}
	}
	if err := e.annotate(metadataOf(fields)); err != nil {
		return nil, fmt.Errorf("%s: %w", e.id, err)
	}

	var out encoder
	out.mapping(fields, 0)
	if out.tooDeep || out.Len() > MaxFileSize {
		return nil, fmt.Errorf("%s: its file would be larger than %d MiB or nested more than %d deep; make the object smaller", e.id, MaxFileSize>>20, maxDepth)
	}
	return out.Bytes(), nil
}

// ParseFile is the inverse of File, and also reads a manifest that was written by hand. The path is
// relative to the target's directory. Status and the metadata that a server sets are dropped.
// An error starts with the path, and quotes no value but the object's identity.
func ParseFile(path string, data []byte) (*Entry, error) {
	doc, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	entry := &Entry{Policy: Policy{Prune: PruneAuto}}
	if err := entry.takeAnnotations(metadataOf(doc.fields)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, doc.locate(err))
	}
	if err := checkObject(doc.fields); err != nil {
		return nil, fmt.Errorf("%s: %w", path, doc.locate(err))
	}
	for _, field := range serverFields {
		unstructured.RemoveNestedField(doc.fields, field...)
	}
	if entry.Content, err = NewContent(&unstructured.Unstructured{Object: doc.fields}); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if home := entry.id.Path(); home != path {
		return nil, fmt.Errorf("%s: it holds %.400q, which belongs in %s; move the file, or correct its apiVersion, kind, namespace or name", path, entry.id, home)
	}
	if entry.Source == (Source{}) {
		entry.Source.ID = entry.id
	}
	return entry, nil
}

// fieldError is about one field, whose line can then be looked up.
type fieldError struct {
	path    []string
	problem string
}

func badField(problem string, path ...string) *fieldError {
	return &fieldError{path: path, problem: problem}
}

func (e *fieldError) Error() string {
	return fmt.Sprintf("%.400s %s", strings.Join(e.path, "."), e.problem)
}

// checkObject finds what would give an object the wrong identity, or let it pose as another's copy.
func checkObject(fields map[string]any) *fieldError {
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		if text, _, _ := unstructured.NestedString(fields, path...); text == "" {
			return badField("is missing or is not a string; set it, in quotes if it looks like a number", path...)
		}
	}
	if version, err := schema.ParseGroupVersion(fields["apiVersion"].(string)); err != nil || version.Version == "" {
		return badField("is malformed; write it as in v1 or apps/v1", "apiVersion")
	}
	metadata := metadataOf(fields)
	if !nilOr[string](metadata["namespace"]) {
		return badField("is not a string; quote it", "metadata", "namespace")
	}
	for _, field := range keyedMetadata {
		if !nilOr[map[string]any](metadata[field]) {
			return badField("is not a mapping; write one \"key: value\" a line", "metadata", field)
		}
		pairs, _ := metadata[field].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			if domain, _, found := strings.Cut(key, "/"); found && strings.HasSuffix("."+strings.ToLower(domain), ".syncset.dev") {
				return badField("is reserved for the controller; remove it", "metadata", field, key)
			}
			if !nilOr[string](pairs[key]) {
				return badField("is not a string; quote it", "metadata", field, key)
			}
		}
	}
	return nil
}

func nilOr[T any](value any) bool {
	_, ok := value.(T)
	return ok || value == nil
}

func metadataOf(fields map[string]any) map[string]any {
	metadata, _ := fields["metadata"].(map[string]any)
	return metadata
}
