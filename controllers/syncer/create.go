package syncer

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
)

// prepare reports whether a missing copy may be created now, and sees to its namespace.
func (a *attempt) prepare(ctx context.Context) (ready bool, err error) {
	switch misnamed, err := a.misnamed(ctx); {
	case err != nil:
		a.Warn(v1alpha1.Failed, problem.New("CannotAdopt", "api-syncagent's copy cannot be looked for: %s", kube.Describe(err)))
		return false, loop.ErrRetry
	case misnamed:
		a.ComeBack(a.Queue.Postpone)
		return false, nil
	}
	namespace := a.ID.Namespace
	if vacating, _ := a.Vacating.Get(namespace); a.WaitWhile(state.ToCreate, vacating || a.earlierStagePending(), a.Queue.Postpone) {
		return false, nil
	}
	if namespace != "" && a.Memory.Warned == "" && !a.CopiesIn.Has(state.Scope{Namespace: namespace}) {
		_, _, _ = a.w.preparing.Do(namespace, func() (any, error) { a.writer.Prepare(ctx, namespace); return namespace, nil })
	}
	return true, nil
}

// misnamed reports whether the source turns out to have a copy under another name, which it then keeps.
// Plans are made before the copies are known, so this is asked before one is created.
// What comes along with a source is named after that copy, and so has to wait for the same answer.
func (a *attempt) misnamed(ctx context.Context) (bool, error) {
	if a.Desired.Set == nil || a.Review != nil || a.Kept != nil {
		return false, nil
	}
	source, main := a.Plan.Source, a.Plan.Main(a.Name, a.Desired.Set)
	if a.WatchOf(main.ID.GroupKind()).Starting() {
		return true, nil
	}
	if !a.Desired.Rule.Passive && a.Desired.Set.Spec.Adopt && !state.OnHub(source) && !a.Memory.Searched {
		id, found, err := a.writer.AgentCopy(ctx, source)
		if err != nil {
			return false, err
		}
		if a.Memory.Searched = true; found {
			a.Inherited.Set(source, id)
		}
	}
	if a.Existing(a.Desired.Set.Name, source, main.ID, main.Rule.KeepsNamespace()) == main.ID {
		return false, nil
	}
	a.w.Replan(source)
	return true, nil
}

// earlierStagePending reports whether objects of a kind that must come first may still be on their way.
// Another tenant's do not count, but for a namespace that the two share.
func (a *attempt) earlierStagePending() bool {
	own := apply.Stage(a.ID)
	for stage := range own {
		if a.Queue.Busy("", stage) || a.Queue.Busy(a.Plan.Source.Workspace, stage) || a.Queue.Has(apply.NamespaceID(a.ID.Namespace)) {
			return true
		}
	}
	unlisted := func(kind schema.GroupKind) bool { return apply.KindStage(kind) < own && a.WatchOf(kind).Starting() }
	unplanned := func(gvk schema.GroupVersionKind) bool {
		return unlisted(gvk.GroupKind()) || apply.KindStage(gvk.GroupKind()) < own && !a.Planned()
	}
	return a.Desired.Set != nil && slices.ContainsFunc(a.Desired.Set.TargetKinds(), unplanned) || slices.ContainsFunc(a.Kinds.Keys(), unlisted)
}

// spent returns the last state of a Job or Pod that must not be created again, because it has run or may have.
func (a *attempt) spent() *state.Copy {
	if !state.RunsOnce(a.ID) {
		return nil
	}
	digest := a.Desired.Entry.Digest()
	if present := a.Result.Copy; present != nil {
		if present.Terminating && present.Verdict.Finished && present.Digest == digest {
			return present
		}
		return nil
	}
	if last, ok := a.Departed.Get(a.ID); ok && last.Digest == digest {
		if last.Verdict.Finished {
			return last
		}
		return nil
	}
	stored := a.w.API.View(a.Plan.Source)
	view := state.ViewOn(stored, a.Name)
	if view == nil || view.Digest != digest || view.SeenElsewhere(a.ExactID()) || !state.Describes(stored, a.Plan.UID, a.Plan.Created) {
		return nil
	}
	return a.recall(view)
}

// recall makes a copy of the view of one that went while nobody watched, unless that must run again.
func (a *attempt) recall(view *v1alpha1.TargetView) *state.Copy {
	obj := a.Desired.Entry.Object()
	last := &state.Copy{
		Copy:    apply.Copy{Marks: apply.Marks{Digest: view.Digest}},
		Verdict: health.Verdict{Health: v1alpha1.Held, Seen: true, Finished: view.Finished},
		Status:  state.StatusOf(view), Truncated: view.Truncated,
	}
	if view.Finished { // the stored health may be that of an outage, but the stored status still tells the outcome
		obj.Object["status"] = state.DecodeStatus(last.Status)
		verdict := a.Desired.Rule.Judge.Judge(obj, true)
		last.Verdict.Health, last.Verdict.Message = cmp.Or(verdict.Health, view.Health), verdict.Message
		return last
	}
	if _, expires, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "ttlSecondsAfterFinished"); !expires {
		return nil
	}
	last.Verdict.Message, last.Hint = "it went while nobody was watching, and may have run", "change or recreate <source> to run it again"
	return last
}
