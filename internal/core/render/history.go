package render

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// Velero puts these labels on all that it restores.
const (
	veleroBackup  = "velero.io/backup-name"
	veleroRestore = "velero.io/restore-name"
)

var lastApplied = path{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}

// exportSigns lists, for some kinds, fields that an export of an object has and that no author writes together.
var exportSigns = map[string][]path{
	"Service": at("spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.ipFamilyPolicy",
		"spec.internalTrafficPolicy", "spec.sessionAffinity"),
	"Pod":      at("spec.priority", "spec.preemptionPolicy"),
	jobKind:    keys("spec.template.metadata.labels", jobNameLabels...),
	claimKind:  append(at("spec.accessModes"), keys("metadata.finalizers", "kubernetes.io/pvc-protection")...),
	volumeKind: at("spec.accessModes", "spec.claimRef.uid"), // a provisioner's volume looks the same, and is treated alike
}

// history is what an object tells of who wrote it.
type history struct {
	object map[string]any
	kind   string
	// allocates is false for a file and for a workspace, where nothing is filled in.
	allocates bool
	writers   writers
	// manifest is what the author last applied client-side, if that is known.
	manifest map[string]any
	// exported says that the object was created from the export in its last-applied annotation.
	exported bool
	// original is the history of that export, if it has its managedFields.
	original *history
}

func historyOf(obj *unstructured.Unstructured) *history {
	h := &history{object: obj.Object, kind: kindOf(obj), allocates: onCluster(obj), writers: writersOf(obj.Object)}
	var last unstructured.Unstructured
	if text, _ := valueAt(obj.Object, lastApplied...).(string); !h.allocates || json.Unmarshal([]byte(text), &last.Object) != nil {
		return h
	}
	// kubectl replaces the annotation with the export that it is given, whether to create or to apply.
	switch uid := last.GetUID(); {
	case uid == "" && !h.looksExported(func(at path) bool { return len(valuesAt(last.Object, at)) > 0 }):
		h.manifest = last.Object
	case uid != "" && uid != obj.GetUID():
		h.exported = true
		if writers := writersOf(last.Object); len(writers) > 0 {
			h.original = &history{object: last.Object, kind: h.kind, allocates: true, writers: writers}
		}
	}
	return h
}

// onCluster is false for a file, which has no UID, and in a workspace.
func onCluster(obj *unstructured.Unstructured) bool {
	return obj.GetUID() != "" && valueAt(obj.Object, "metadata", "annotations", kcpDomain+"/cluster") == nil
}

func (h *history) looksExported(has func(path) bool) bool {
	signs := exportSigns[h.kind]
	return len(signs) > 0 && !slices.ContainsFunc(signs, func(sign path) bool { return !has(sign) })
}

// restorer reports whether the writer sent an export. It then owns what an earlier cluster filled in as much as
// what the author wrote, even if the export had its managedFields. Velero puts those back in a second write.
// Helm restores nothing, and a chart may well state all of a Service's addressing.
func (h *history) restorer(w writer) bool {
	return h.allocates && !w.ofCluster() && w.name != unrecorded && !strings.HasPrefix(w.name, "helm") &&
		(h.exported && w.owns(lastApplied) || w.owns(path{"metadata", "labels", veleroRestore}) || h.looksExported(w.owns))
}

// judge says whether the value at a place travels, and whether that is only a guess. pattern is the row's path to it.
func (h *history) judge(row hubField, pattern path, at place, value any) (travels, guessed bool) {
	if !h.allocates && len(h.writers) == 0 {
		return true, false
	}
	if h.allocates && row.allocated != nil && row.allocated(h.object, value) {
		return false, false
	}
	author := func(w writer) bool {
		controller := h.allocates && row.byController && !w.deliberate() && !h.writers.created(w.name, h.kind)
		return !w.ofCluster() && w.name != unrecorded && !controller && !h.restorer(w)
	}
	switch owners := h.writers.of(at); {
	case owners.some(author):
		return true, false
	case !owners.some(h.restorer):
		return false, false
	case h.original != nil:
		return h.original.judge(row, pattern, at, value)
	case slices.ContainsFunc(valuesAt(h.manifest, pattern), func(stated any) bool { return reflect.DeepEqual(stated, value) }):
		return true, false
	case row.undecidable && h.manifest != nil:
		return false, false
	}
	return row.chosen != nil && row.chosen(h.object, value), row.undecidable
}

// reinstateClusterIP gives back the address that the author pinned. Velero clears it, and the hub allocates another.
func (h *history) reinstateClusterIP(fields map[string]any) {
	spec, ok := fields["spec"].(map[string]any)
	if !ok || h.kind != "Service" || !byVelero(h.object) {
		return
	}
	for _, name := range []string{"clusterIP", "clusterIPs"} {
		if stated := valueAt(h.manifest, "spec", name); stated != nil && stated != "" {
			spec[name] = stated
		}
	}
}

func byVelero(object map[string]any) bool {
	return valueAt(object, "metadata", "labels", veleroRestore) != nil
}
