package plan

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/internal/core/redact"
	"syncset.dev/syncset/internal/core/render"
)

const annotationChangeCause = "kubernetes.io/change-cause"

// Attribution returns the field managers that wrote the object last, and its change-cause. A Secret's
// cause is withheld: kubectl's --record puts the command there, values and all.
func (o *Object) Attribution() (managers, cause string) {
	var obj metav1.PartialObjectMetadata
	_ = json.Unmarshal(o.json.rest, &obj) // freeze wrote it
	var latest metav1.Time
	var names []string
	for _, entry := range obj.ManagedFields {
		if entry.Time == nil || entry.Subresource == "status" || entry.Time.Before(&latest) || !render.SpeaksForAuthor(entry.Manager) {
			continue
		}
		if latest.Before(entry.Time) {
			latest, names = *entry.Time, nil
		}
		names = append(names, entry.Manager)
	}
	if slices.Sort(names); !redact.Covers(o.Source.ID) {
		cause = obj.Annotations[annotationChangeCause]
	}
	return strings.Join(slices.Compact(names), " or "), cause
}
