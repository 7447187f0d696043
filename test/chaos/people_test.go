//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// mistakesOutside are the faults of people that a leader lives through. Their subjects are the names
// of SyncSets and SyncTargets.
func (w *world) mistakesOutside() []kind {
	return []kind{
		{"misspell a namespace", 4, w.misspellNamespace},
		{"misspell a selector", 2, w.misspellSelector},
		{"unlabel a Namespace", 3, w.unlabelNamespace},
		{"unlabel a SyncTarget", 3, w.unlabelTarget},
		{"disable pruneGuard", 1, w.disableGuard},
		{"delete a SyncSet", 1, w.deleteSet},
		{"orphan a SyncSet's copies", 1, w.orphanSet},
		{"delete a SyncTarget", 1, w.deleteTarget},
		{"orphan a SyncTarget's copies", 2, w.orphanTarget},
		{"delete the sources' CRD", 1, w.deleteSourceCRD},
		{"lift the review", 2, w.liftReview},
		{"misspell a git setting", 2, w.misspellGit},
		{"suspend", 2, w.suspend},
		{"pause a rollout", 2, w.pauseRollout},
		{"close a window", 2, w.closeWindow},
	}
}

// mistakesInside may end the leader.
func (w *world) mistakesInside() []kind {
	return []kind{
		{"delete a CRD of ours", 1, w.deleteOurCRD},
		{"restore the hub", 2, w.restoreHub},
		{"restore a SyncSet's sources", 1, w.restoreSources},
	}
}

// everything is the subjects of a mistake that no other may overlap.
func everything() []string {
	all := slices.Clone(targetNames)
	for _, set := range syncSets {
		all = append(all, set.name)
	}
	return all
}

// caughtUp turns true once a later edit has reached a target, which shows that a leader has seen the hub as it is now.
func (w *world) caughtUp() func() bool {
	edit := w.editor.edits.Load()
	return func() bool { return w.audit.newest.Load() > edit }
}

// standUntil leaves a mistake in place until it shows, and a while longer. It does not insist, since other
// faults may keep it from showing.
func (w *world) standUntil(shows func() bool, lasting time.Duration) {
	_ = wait.PollUntilContextTimeout(w.t.Context(), 100*time.Millisecond, 4*time.Second, true, func(context.Context) (bool, error) { return shows(), nil })
	<-time.After(lasting)
}

// change sets one field on the hub, or with nil removes it. People try again while the hub is down.
func (w *world) change(obj *unstructured.Unstructured, value any, field ...string) {
	for _, name := range slices.Backward(field) {
		value = map[string]any{name: value}
	}
	patch := client.RawPatch(types.MergePatchType, must(json.Marshal(value)))
	w.Eventually(func() error { return w.hub.Patch(w.t.Context(), obj, patch) }).Should(Succeed(), "changing %s", idOf(obj))
}

// slip is an edit that is undone again.
type slip struct {
	obj   *unstructured.Unstructured
	field []string
	wrong any
}

func setting(obj *unstructured.Unstructured, wrong any, field ...string) slip {
	return slip{obj, field, wrong}
}

func (w *world) commit(s slip) (undo func()) {
	right, _, _ := unstructured.NestedFieldCopy(w.read(s.obj).Object, s.field...)
	w.change(s.obj, s.wrong, s.field...)
	return func() { w.change(s.obj, right, s.field...) }
}

// briefly undoes a slip soon after a leader has seen it.
func (w *world) briefly(s slip) func(time.Duration) {
	return func(lasting time.Duration) {
		defer w.commit(s)()
		w.standUntil(w.caughtUp(), lasting)
	}
}

func (w *world) read(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	w.Eventually(func() error { return w.hub.Get(w.t.Context(), client.ObjectKeyFromObject(obj), obj) }).Should(Succeed())
	return obj
}
