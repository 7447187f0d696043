package bundle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/inventory"
)

const (
	annotationHook   = "helm.sh/hook"
	annotationWeight = "helm.sh/hook-weight"
	annotationPolicy = "helm.sh/resource-policy"
)

var (
	// crd-install is Helm 2's way to put a CRD first, which the order of kinds does anyway.
	runningHooks = []string{"pre-install", "pre-upgrade", "post-install", "post-upgrade", "crd-install"}
	idleHooks    = []string{"test", "test-success", "test-failure", "pre-delete", "post-delete", "pre-rollback", "post-rollback"}
)

// Hook is what an object's annotations say about its part as one of Helm's hooks. It is zero for any other object.
type Hook struct {
	Events []string
	Weight int
}

// HookOf reads the annotations as Helm does: a weight that is no number counts as 0.
func HookOf(obj *unstructured.Unstructured) (hook Hook, err error) {
	annotations := obj.GetAnnotations()
	for event := range strings.SplitSeq(strings.ToLower(annotations[annotationHook]), ",") {
		switch event = strings.TrimSpace(event); {
		case slices.Contains(runningHooks, event), slices.Contains(idleHooks, event):
			hook.Events = append(hook.Events, event)
		case event != "":
			return hook, fmt.Errorf("%s has the unknown hook %.63q; use one such as pre-install or post-upgrade", annotationHook, event)
		}
	}
	hook.Weight, _ = strconv.Atoi(annotations[annotationWeight])
	return hook, nil
}

// LeftOut reports whether the object is only for Helm's tests, deletions or rollbacks, and so never travels.
func (h Hook) LeftOut() bool { return len(h.Events) > 0 && !h.has(runningHooks...) }

func (h Hook) has(events ...string) bool {
	return slices.ContainsFunc(h.Events, func(event string) bool { return slices.Contains(events, event) })
}

// RunsAnew reports whether an entry is a hook that any change runs again, even one that its copy could take in place.
func RunsAnew(entry *inventory.Entry) bool {
	if kind := entry.ID().GroupKind(); entry.Source.Bundle == "" || !entry.Policy.Recreate || kind != jobKind && kind != podKind {
		return false
	}
	hook, _ := HookOf(entry.Object()) // a Bundle with an unknown one cannot be read
	return len(hook.Events) > 0
}

func keeps(obj *unstructured.Unstructured) bool {
	return strings.EqualFold(strings.TrimSpace(obj.GetAnnotations()[annotationPolicy]), "keep")
}
