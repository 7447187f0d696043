package controllers

import (
	"cmp"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/health"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/podstate"
	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// statusLimit bounds the bytes of one copy's status that are kept.
const statusLimit = 32 << 10

// observed is what is kept of an object on a target.
type observed struct {
	apply.Copy
	verdict health.Verdict
	// judgedBy gave the verdict and the needs.
	judgedBy  unique.Handle[expressions]
	status    string // JSON
	truncated bool
	// finalized is true if some controller must see its deletion, and expires if it is removed some time after it has finished.
	finalized, expires bool
	// needs are the objects on the target that it refers to.
	needs []inventory.ID
	// While it is not healthy, workload finds the Pods that it runs, and pod says what is wrong with it if it is one.
	workload *podstate.Workload
	pod      *podstate.Finding
}

func (l *lane) observe(obj *unstructured.Unstructured, resource watch.From) *observed {
	o := &observed{Copy: l.hub.id.Observe(obj), judgedBy: unique.Make(expressions{})}
	var judge *health.Rule
	want := l.want(inventory.IDOf(obj))
	if want != nil {
		judge, o.judgedBy = want.Rule.Judge, expressionsOf(want)
		o.Share(want.Entry)
	}
	if o.needs = render.References(obj); want == nil || !want.Rule.Passive {
		o.needs = append(o.needs, l.relatedTo(obj, o.SyncSets)...)
	}
	_, o.expires, _ = unstructured.NestedFieldNoCopy(obj.Object, "spec", "ttlSecondsAfterFinished")
	o.finalized = len(obj.GetFinalizers()) > 0
	o.verdict = judge.JudgeAfter(l.lastVerdict(obj), obj, resource.HasStatus)
	if o.verdict.Health != v1alpha1.Healthy {
		o.workload = podstate.WorkloadOf(obj)
		if self := podstate.Decode(*obj); self != nil {
			o.pod = new(podstate.Worst(self, podstate.Finding{}, time.Time{})) // nothing would wake us when it has taken too long
		}
	}
	if status, ok := obj.Object["status"].(map[string]any); ok {
		encoded, truncated := summary.Cap(status, statusLimit)
		o.status, o.truncated = string(encoded), truncated
	}
	return o
}

// lastVerdict is the zero verdict for an object that has not been seen before.
func (l *lane) lastVerdict(obj *unstructured.Unstructured) health.Verdict {
	if last, ok := l.copies.Objects.Get(inventory.IDOf(obj)); ok && last.UID == obj.GetUID() {
		return last.verdict
	}
	return health.Verdict{}
}

func (l *lane) relatedTo(obj *unstructured.Unstructured, sets []string) (ids []inventory.ID) {
	t, known := l.hub.targets.Get(l.name)
	for _, name := range sets {
		if set, ok := l.hub.rules.Get(name); ok && known {
			ids = append(ids, set.Needs(obj, t, l.hub.workspace())...)
		}
	}
	return ids
}

// expressions are those that are evaluated on a live copy.
type expressions struct {
	health    v1alpha1.HealthExpressions
	relations string
}

func expressionsOf(want *plan.Item) unique.Handle[expressions] {
	return unique.Make(expressions{ptr.Deref(want.Rule.Health, v1alpha1.HealthExpressions{}), want.Rule.Relations})
}

// take records the server's answer ahead of the watch.
func (l *lane) take(obj *unstructured.Unstructured, resource kube.Resource) *observed {
	l.copies.Observe(obj)
	if o, ok := l.copies.Objects.Get(inventory.IDOf(obj)); ok && o.ResourceVersion == obj.GetResourceVersion() {
		return o
	}
	return l.observe(obj, watch.From{Resource: resource})
}

func runsOnce(id inventory.ID) bool {
	return id.Group == "batch" && id.Kind == "Job" || id.Group == "" && id.Kind == "Pod"
}

func (l *lane) depart(id inventory.ID, obj *unstructured.Unstructured) {
	if runsOnce(id) {
		l.departed.Set(id, l.observe(obj, watch.From{Resource: kube.Resource{HasStatus: true}}))
	}
}

// describes reports whether a view is of this very source. A restore gives both new UIDs, and a Job must not run
// again for that. The view of a source that was merely created anew is older than it.
func describes(view *v1alpha1.SyncView, source types.UID, created time.Time) bool {
	return view.Status.SourceUID == source || runsOnce(plan.ViewKey(view).Source.ID) && !view.CreationTimestamp.Time.Before(created)
}

// spent returns the last state of a copy that must not be created again, because it has run or may have.
// present is the copy, if there still is one.
func (l *lane) spent(want *plan.Item, present *observed) *observed {
	if !runsOnce(want.ID) {
		return nil
	}
	if present != nil {
		if present.Terminating && present.verdict.Finished && present.Digest == want.Entry.Digest() {
			return present
		}
		return nil
	}
	if last, ok := l.departed.Get(want.ID); ok && last.Digest == want.Entry.Digest() {
		if last.verdict.Finished {
			return last
		}
		return nil
	}
	stored := l.hub.views.get(viewName(want.Plan.Source))
	view := viewOn(stored, l.name)
	if view == nil || !describes(stored, want.Plan.UID, want.Plan.Created) || view.Digest != want.Entry.Digest() {
		return nil
	}
	last := &observed{
		Copy:    apply.Copy{Marks: apply.Marks{Digest: view.Digest}},
		verdict: health.Verdict{Health: view.Health, Message: view.Message, Seen: true, Finished: view.Finished},
		status:  rawStatus(view), truncated: view.Truncated,
	}
	if view.Finished {
		// The stored health may be that of an outage. The stored status still tells the outcome.
		obj := want.Entry.Object()
		obj.Object["status"] = decodeStatus(last.status)
		verdict := want.Rule.Judge.Judge(obj, true)
		last.verdict.Health, last.verdict.Message = cmp.Or(verdict.Health, view.Health), verdict.Message
		return last
	}
	if _, expires, _ := unstructured.NestedFieldNoCopy(want.Entry.Object().Object, "spec", "ttlSecondsAfterFinished"); !expires {
		return nil
	}
	last.verdict.Health = v1alpha1.Held
	last.verdict.Message = "it went while nobody was watching, and may have run; change or recreate the source to run it again"
	return last
}
