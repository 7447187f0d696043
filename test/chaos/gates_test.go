//go:build chaos

package chaos

import (
	"math/rand/v2"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// liftReview turns to Mirror, or does without git. The gate counts as closed again once the SyncTarget says
// so, since edits of sources travel through another watch, and may overtake the change.
func (w *world) liftReview(dice *rand.Rand) fault {
	target := ours("SyncTarget", reviewed)
	how, lift := "for Mirror", setting(target, v1alpha1.GitMirror, "spec", "git", "mode")
	if dice.IntN(2) == 0 {
		how, lift = "for no git", setting(target, nil, "spec", "git")
	}
	return fault{how, []string{reviewed, "leader"}, func(lasting time.Duration) { // a paused leader would not know yet
		lower := w.account.liftGate()
		w.briefly(lift)(lasting)
		w.Eventually(func(g Gomega) {
			var obj v1alpha1.SyncTarget
			g.Expect(w.hub.Get(w.t.Context(), client.ObjectKey{Name: reviewed}, &obj)).To(Succeed())
			g.Expect(obj.Status.ObservedGeneration).To(Equal(obj.Generation))
		}).Should(Succeed())
		lower(w.editor.edits.Load())
	}}
}

// misspellGit permits nothing: a gate that does not work stays closed.
func (w *world) misspellGit(dice *rand.Rand) fault {
	typos := map[string]any{"url": w.review.settings.URL + "x", "branch": "mian", "path": reviewed + "x", "secretRef": map[string]any{"name": "gti"}}
	field := pick(dice, "url", "branch", "path", "secretRef")
	return fault{field, []string{reviewed}, w.briefly(setting(ours("SyncTarget", reviewed), typos[field], "spec", "git", field))}
}

func (w *world) suspend(dice *rand.Rand) fault {
	obj := pick(dice, ours("SyncSet", pick(dice, syncSets...).name), ours("SyncTarget", pickTarget(dice)))
	return fault{obj.GetName(), []string{obj.GetName()}, w.briefly(setting(obj, true, "spec", "suspend"))}
}

func (w *world) pauseRollout(dice *rand.Rand) fault {
	set := pick(dice, staged, pick(dice, syncSets...).name)
	return fault{set, []string{set}, w.briefly(setting(ours("SyncSet", set), true, "spec", "paused"))}
}

func (w *world) closeWindow(dice *rand.Rand) fault {
	target, leapDay := pick(dice, windowed, pick(dice, targetNames...)), []any{map[string]any{"schedule": "0 0 29 2 *", "duration": "1s"}}
	return fault{target, []string{target}, w.briefly(setting(ours("SyncTarget", target), leapDay, "spec", "windows"))}
}
