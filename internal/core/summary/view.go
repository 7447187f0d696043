package summary

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/text"
)

// maxMessage bounds the message of a condition, in bytes.
const maxMessage = 1024

// View is what one target says about a source.
type View struct {
	Target  string
	State   v1alpha1.ViewState
	Health  v1alpha1.Health
	Message string
	// Current says that the copy carries the current entry, and that its own controller has seen it.
	Current bool
	// Status is the copy's last seen status, or nil.
	Status map[string]any
}

// counting leaves out the dead targets that a source has moved away from, which would keep it unhealthy for good.
func counting(views []View) []View {
	counted := slices.DeleteFunc(slices.Clone(views), func(v View) bool { return v.State == v1alpha1.ViewLeaving && v.Health == v1alpha1.Unreachable })
	if len(counted) == 0 {
		return views
	}
	return counted
}

// Overall returns the worst health among the views, and a message that names the target which has it.
func Overall(views []View) (v1alpha1.Health, string) {
	if len(views) == 0 {
		return v1alpha1.Progressing, "No target is placed"
	}
	views = worstFirst(counting(views))
	healthy := 0
	for _, v := range views {
		if v.Health == v1alpha1.Healthy {
			healthy++
		}
	}
	worst := views[0]
	message := fmt.Sprintf("Healthy on %d of %d targets", healthy, len(views))
	if healthy < len(views) {
		message += fmt.Sprintf("; %s on %s", worst.Health, worst.Target)
		if worst.Message != "" {
			message += ": " + worst.Message
		}
	}
	return worst.Health, text.Clip(message, maxMessage)
}

// worstFirst returns a sorted copy, in which being healthy on earlier content does not count.
func worstFirst(views []View) []View {
	views = slices.Clone(views)
	for i, v := range views {
		if v.Health == "" || v.Health == v1alpha1.Healthy && !v.Current {
			views[i].Health, views[i].Message = v1alpha1.Progressing, "The latest change has not arrived yet"
		}
	}
	slices.SortFunc(views, func(a, b View) int {
		return cmp.Or(cmp.Compare(b.Health.Severity(), a.Health.Severity()), cmp.Compare(a.Target, b.Target))
	})
	return views
}

func byName(views []View) []View {
	return slices.SortedFunc(slices.Values(views), func(a, b View) int { return cmp.Compare(a.Target, b.Target) })
}

// decoded returns a copy of a status with the types that a client would decode, however it was
// made. It is never nil. A status comes from JSON, so one that is not JSON counts as empty.
func decoded(status map[string]any) map[string]any {
	var out map[string]any
	if data, err := json.Marshal(status); err != nil || json.Unmarshal(data, &out) != nil || out == nil {
		return map[string]any{}
	}
	return out
}
