package summary

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"syncset.dev/syncset/api/v1alpha1"
)

// Manager is the field manager of the statuses that we write, and starts the name of any other of ours.
const Manager = "syncset"

// predecessors have written a status in our place: a virtual workspace, for a write through it that named
// no manager, and the agent that we replace.
var predecessors = []string{"kcp", "virtual-workspaces", "api-syncagent"}

type owner int

const (
	nobody owner = iota
	us
	// bystanders have set a part of the status by hand, with the object or in our place. They will not insist on it.
	bystanders
	// rivals are controllers on the hub.
	rivals
)

// owners are the parts of a status that each manages, in the form of managedFields. It is nil where the hub records no managers.
type owners map[owner][]map[string]any

func ownersOf(source *unstructured.Unstructured) owners {
	entries := source.GetManagedFields()
	if len(entries) == 0 {
		return nil
	}
	o := owners{}
	for _, entry := range entries {
		var fields struct {
			Status map[string]any `json:"f:status"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil || fields.Status == nil {
			continue
		}
		// Whoever has created our condition has put our status back, as from a backup.
		restored := entry.Operation == metav1.ManagedFieldsOperationUpdate && manages(fields.Status, append(pathOf(v1alpha1.ConditionHealthy), "f:type"))
		who := rivals
		switch {
		case strings.HasPrefix(entry.Manager, Manager), restored:
			who = us
		case entry.Subresource != wholeStatus, strings.HasPrefix(entry.Manager, "kubectl"),
			inWorkspace(source) && slices.Contains(predecessors, entry.Manager) && !servedByKCP(source):
			who = bystanders
		}
		o[who] = append(o[who], fields.Status)
	}
	return o
}

// servedByKCP reports whether kcp's own controllers write the kind's status.
func servedByKCP(source *unstructured.Unstructured) bool {
	kind := source.GroupVersionKind().GroupKind()
	return strings.HasSuffix(kind.Group, ".kcp.io") || slices.Contains([]string{"Namespace", "ResourceQuota", "CustomResourceDefinition", "ValidatingAdmissionPolicy"}, kind.Kind)
}

func manages(fields map[string]any, path []string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return found
}

// pathOf leads to a condition in a list that is keyed by type.
func pathOf(conditionType string) []string {
	key, _ := json.Marshal(map[string]string{"type": conditionType}) // strings always encode
	return []string{"f:" + fieldConditions, "k:" + string(key)}
}

// of returns who manages a part of the status. What we share with others is theirs.
func (o owners) of(path ...string) owner {
	for _, who := range []owner{rivals, bystanders, us} {
		if slices.ContainsFunc(o[who], func(fields map[string]any) bool { return manages(fields, path) }) {
			return who
		}
	}
	return nobody
}

func (o owners) ofField(name string) owner { return o.of("f:" + name) }

// ownedByRival reports whether a controller on the hub writes the status, so that we would only fight over the
// fields and conditions that come from the targets. One that merely adds something of its own is no obstacle.
func (s source) ownedByRival(fields map[string]any, conditions []condition) bool {
	for name := range s.present {
		_, wanted := fields[name]
		if name != fieldConditions && s.owners.ofField(name) == rivals && (wanted || name == fieldGeneration || s.builtIn()) {
			return true
		}
	}
	return slices.ContainsFunc(conditions, func(c condition) bool {
		stored := s.stored(c.name())
		return stored != nil && s.ownerOf(stored) == rivals
	})
}

// withForeignFields adds the present fields that others manage.
func (s source) withForeignFields(status map[string]any) map[string]any {
	for name, value := range s.present {
		if _, ok := status[name]; !ok && name != fieldConditions && name != fieldGeneration && s.foreignField(name) {
			status[name] = runtime.DeepCopyJSONValue(value)
		}
	}
	return status
}

func (s source) foreignField(name string) bool {
	if !s.untracked() {
		return s.owners.ofField(name) > us
	}
	promoted, receipted := listedIn(s.present)
	if receipted {
		return !slices.Contains(promoted, fieldPrefix+name)
	}
	return s.Filtered && s.stored(v1alpha1.ConditionHealthy) == nil
}

// untracked reports whether the hub records no managers, as for an object that was applied with no field.
func (s source) untracked() bool { return s.owners == nil }

// foreignConditions returns the present conditions that we neither write now nor promoted earlier.
func (s source) foreignConditions(written []condition) []condition {
	return s.storedConditions(func(c condition) bool { return !c.ours() && indexOf(written, c.name()) < 0 && s.ownerOf(c) != us })
}

// ownerOf returns who has written a present condition. An atomic list has one manager, the last to change
// any of it, so there the receipt and the previous views must tell.
func (s source) ownerOf(c condition) owner {
	if who := s.owners.of(pathOf(c.name())...); who != nobody {
		return who
	}
	promoted, receipted := listedIn(s.present)
	rewritten := !s.keyedByType() && s.owners.ofField(fieldConditions) == rivals && !s.reported(c)
	switch {
	case receipted && !slices.Contains(promoted, c.name()), rewritten:
		return rivals
	case receipted, slices.ContainsFunc(s.Previous, func(v View) bool { return find(conditionsOf(v.Status), c.name()) != nil }):
		return us
	}
	return nobody
}

// reported reports whether a present condition says what we would have made of the previous views.
func (s source) reported(c condition) bool {
	madeUp := c.status() == isUnknown && (c["reason"] == string(v1alpha1.Unreachable) || c["reason"] == reasonNotReported)
	return madeUp || slices.ContainsFunc(s.Previous, func(v View) bool {
		theirs := find(conditionsOf(v.Status), c.name())
		return theirs != nil && theirs.status() == c.status() && theirs.text("reason") == c.text("reason") &&
			(theirs.text("message") == c.text("message") || strings.HasPrefix(c.text("message"), v.Target+": "))
	})
}
