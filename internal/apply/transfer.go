package apply

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// transfer is a change to an object's managed fields that comes before an apply. An apply removes what we
// alone hold and no longer send, so that is how another's field is removed, and one of ours is kept.
type transfer struct {
	// take are the fields that become ours. Those that the entry lacks bring along all that is below them.
	take []field
	// yield are pointers to the fields that we give up, which then keep their values.
	yield []string
	// migrate restates each manager's fields in the entry's version.
	migrate bool
}

func (t transfer) isEmpty() bool { return len(t.take) == 0 && len(t.yield) == 0 && !t.migrate }

func (t transfer) and(fields []field) transfer {
	t.take = slices.Concat(t.take, fields)
	return t
}

// unfinished is a mark that a transfer takes from us and that the apply gives back. Should the apply
// never come, the copy shows as drifted, and the next repair removes what was taken.
var unfinished = "/metadata/labels/" + escape(labelHubNamespace)

// transferred returns live with the managed fields that t leads to.
func (h Hub) transferred(live *unstructured.Unstructured, t transfer) *unstructured.Unstructured {
	isTaken := index(t.take)
	ours := slices.DeleteFunc(slices.Clone(t.take), func(f field) bool { return f.manager != "" })
	own := map[string]any{"manager": h.manager(), "operation": "Apply", "apiVersion": live.GetAPIVersion(), "fieldsType": "FieldsV1"}
	var entries []any
	obj := live.DeepCopy()
	for _, entry := range managedFields(obj) {
		if t.migrate {
			entry["apiVersion"] = live.GetAPIVersion()
		}
		m := managerOf(entry)
		if h.isOurs(m) && m.subresource == "" {
			own, ours = entry, append(ours, m.members(nil, nil)...)
			continue
		}
		var rest []field
		for _, f := range m.members(nil, nil) {
			if m.subresource == "" && isTaken(f) {
				ours = append(ours, f)
			} else {
				rest = append(rest, f)
			}
		}
		if len(rest) > 0 {
			entry["fieldsV1"] = map[string]any(setOf(rest))
			entries = append(entries, entry)
		}
	}
	ours = slices.DeleteFunc(ours, func(f field) bool { return f.pointer == unfinished || slices.Contains(t.yield, f.pointer) })
	if len(ours) > 0 {
		own["fieldsV1"] = map[string]any(setOf(ours))
		entries = append(entries, own)
	}
	_ = unstructured.SetNestedSlice(obj.Object, entries, "metadata", "managedFields") // the server sent the metadata
	return obj
}

// index returns a test for the fields that are taken, or lie below one that goes whole.
func index(take []field) func(field) bool {
	name := func(manager string, keys []string) string { return manager + "\n" + strings.Join(keys, "\n") }
	whole := map[string]bool{}
	for _, f := range take {
		whole[name(f.manager, f.keys)] = !f.stated
	}
	return func(f field) bool {
		_, taken := whole[name(f.manager, f.keys)]
		for depth := 1; !taken && depth < len(f.keys); depth++ {
			taken = whole[name(f.manager, f.keys[:depth])]
		}
		return taken
	}
}

// recorded returns live with the fields that the server finds in an object without managers, such as a restored one.
func (t Target) recorded(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if len(managedFields(live)) > 0 {
		return live, nil
	}
	nothing := &unstructured.Unstructured{}
	nothing.SetGroupVersionKind(live.GroupVersionKind())
	nothing.SetName(live.GetName())
	nothing.SetResourceVersion(live.GetResourceVersion())
	nothing.SetUID(live.GetUID())
	answer, err := t.objects(live.GetNamespace()).Apply(ctx, live.GetName(), nothing, metav1.ApplyOptions{FieldManager: t.Hub.manager(), DryRun: dryRun})
	if err != nil {
		return nil, err
	}
	obj := live.DeepCopy()
	obj.SetManagedFields(answer.GetManagedFields())
	return obj, nil
}
