package preview

import (
	"bytes"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/internal/gitops/vault"
	"syncset.dev/syncset/inventory"
)

// blankDigest stands where git has a digest that only the hub's key can make.
const blankDigest = "hmac-sha256:00000000000000000000000000000000"

var digest = regexp.MustCompile(`hmac-sha256:[0-9a-f]{32}`)

// withoutValues returns a Secret in which all that the vault keeps out of git is empty.
func withoutValues(secret *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	content, err := inventory.NewContent(secret)
	if err != nil {
		return nil, err
	}
	sealed, err := vault.Mask(&inventory.Entry{Content: content})
	if err != nil {
		return nil, err
	}
	data, _ := sealed.Object().MarshalJSON() // it was decoded from JSON
	emptied := &unstructured.Unstructured{}
	return emptied, emptied.UnmarshalJSON(digest.ReplaceAll(data, nil))
}

// sealedFile returns an entry's file as git has it, but the same at each run.
func sealedFile(entry *inventory.Entry) ([]byte, error) {
	if !redact.Covers(entry.ID()) {
		return entry.File()
	}
	sealed, err := vault.Mask(entry)
	if err != nil {
		return nil, err
	}
	data, err := sealed.File()
	return digest.ReplaceAll(data, []byte(blankDigest)), err
}

// file returns an entry's file without all that depends on a Secret's values. exact is true if git has no more.
func (s *secrecy) file(target string, entry *inventory.Entry) (data []byte, exact bool, err error) {
	whole, err := sealedFile(entry)
	if !redact.Covers(entry.Source.ID) && s.id(entry.ID()) == entry.ID() {
		return whole, true, err
	}
	var harmless []any
	if blind := s.blind[plan.Place{Target: target, ID: entry.ID()}]; blind != nil {
		harmless = append(harmless, blind.Object().Object)
	}
	if source := s.emptied[entry.Source]; source != nil {
		harmless = append(harmless, source.Object)
	}
	masked := *entry
	if masked.Content, err = inventory.NewContent(s.mask(entry.Object(), blankDigest, func(value any) any { return value }, harmless...)); err != nil {
		return nil, false, err
	}
	data, err = sealedFile(&masked)
	return data, bytes.Equal(data, whole), err
}

// mask returns obj with its identity and its field names. A value that one of the others has in the
// same place becomes what alike makes of it, and every other becomes unlike.
func (s *secrecy) mask(obj *unstructured.Unstructured, unlike any, alike func(any) any, others ...any) *unstructured.Unstructured {
	var walk func(node any, others []any) any
	walk = func(node any, others []any) any {
		switch node := node.(type) {
		case map[string]any:
			fields := map[string]any{}
			for name, child := range node {
				fields[s.word(name)] = walk(child, below(others, func(other map[string]any) any { return other[name] }))
			}
			return fields
		case []any:
			items := make([]any, len(node))
			for i, item := range node {
				items[i] = walk(item, below(others, func(other []any) any { return itemAt(other, i) }))
			}
			return items
		}
		if slices.ContainsFunc(others, func(other any) bool { return reflect.DeepEqual(other, node) }) {
			return alike(node)
		}
		return unlike
	}
	masked, id := &unstructured.Unstructured{Object: walk(obj.Object, others).(map[string]any)}, s.id(inventory.IDOf(obj))
	masked.SetGroupVersionKind(id.GroupKind().WithVersion(s.word(obj.GroupVersionKind().Version)))
	masked.SetNamespace(id.Namespace)
	masked.SetName(id.Name)
	return masked
}

// below takes one step down in each of the nodes that are a T.
func below[T any](nodes []any, step func(T) any) (children []any) {
	for _, node := range nodes {
		if parent, ok := node.(T); ok {
			children = append(children, step(parent))
		}
	}
	return children
}

func itemAt(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}
