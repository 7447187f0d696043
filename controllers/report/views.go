package report

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/podstate"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/inventory"
)

// viewsLimit bounds the bytes of status in one SyncView, and wordsLimit those of its messages, hints and Pods' details.
const viewsLimit, wordsLimit = 512 << 10, 256 << 10

// view is what one target says about a source now.
type view struct {
	v1alpha1.TargetView
	// problem is its message, with who may read that.
	problem problem.Problem
	// current is true if the copy carries the source's present content, and its own controller has seen it.
	current bool
	// pending is true if the target is about to say more.
	pending bool
}

func (v *view) say(health v1alpha1.Health, p problem.Problem) {
	v.Health, v.Reason, v.Message, v.Hint, v.problem = health, p.Reason, p.Error(), p.Hint, p
}

func (v view) finding() state.Finding { return state.Finding{Health: v.Health, Problem: v.problem} }

// unworded reports whether the view is a stored one that its target is about to repeat, with the words for a tenant.
func (v view) unworded() bool {
	return v.pending && v.current && v.Message != "" && v.problem.ForTenant() == ""
}

// recalled is a stored view. That has only the whole message, which is public for a copy that is well.
func recalled(stored *v1alpha1.TargetView) view {
	v := view{TargetView: *stored, problem: problem.Recall(stored.Reason, stored.Message, stored.Hint)}
	if v.Health == v1alpha1.Healthy && v.State == v1alpha1.ViewActive {
		v.problem = v.problem.Public()
	}
	return v
}

var beingWritten = problem.New("Writing", "the copy is being written").Public()

// viewsOf returns, by target, the views of a source. Its plan and its stored views may be nil.
func (r *Sources) viewsOf(source inventory.Source, p *plan.Plan, stored *v1alpha1.SyncView) (views []view) {
	before := map[string]*v1alpha1.TargetView{}
	recorded := cmp.Or(stored, &v1alpha1.SyncView{}).Status.Recorded()
	for i, v := range recorded {
		before[v.Name] = &recorded[i]
	}
	for _, c := range r.Clusters.Values() {
		was := before[c.Name]
		if was != nil && was.SeenElsewhere(c.ExactID()) {
			was = &v1alpha1.TargetView{Health: was.Health} // only so that it is taken back
		}
		v, ok := viewOf(c, source, p, was)
		if !ok {
			continue
		}
		if v.pending && was != nil && !was.Finished && c.Unproven() && !c.CopiesOf.Has(source) {
			v.say(v1alpha1.Progressing, beingWritten)
			v.current, v.pending = false, was.Health != v1alpha1.Healthy // good news that may be false is taken back at once
		}
		v.Name, v.State = c.Name, v1alpha1.ViewLeaving
		if state.IsOn(p, c.Name) {
			if v.State = v1alpha1.ViewActive; v.Message == "" {
				v.say(v.Health, p.Members[0].Note.Public())
			}
		} else if (was == nil || was.State != v1alpha1.ViewLeaving) && r.mayBePlaced(c, source, p) {
			v.State = v1alpha1.ViewActive // a lost choice is rebuilt from it
		}
		if v.State == v1alpha1.ViewActive && v.Digest == "" {
			v.State = v1alpha1.ViewPending
		}
		views = append(views, v)
	}
	slices.SortFunc(views, func(a, b view) int { return cmp.Compare(a.Name, b.Name) })
	return views
}

// mayBePlaced reports whether a source lacks an output for a target only because some SyncSet cannot tell.
func (r *Sources) mayBePlaced(c *state.Cluster, source inventory.Source, p *plan.Plan) bool {
	return p != nil && p.Undecided() || p == nil && r.Rules.MayWant(source) || slices.ContainsFunc(c.CopiesOf.Keys(source), func(id inventory.ID) bool {
		live := c.Copy(id)
		return live != nil && r.Rules.Silent(live.SyncSets)
	})
}

// viewOf returns the worst view among the source's copies on a target, which is usually one.
func viewOf(c *state.Cluster, source inventory.Source, p *plan.Plan, stored *v1alpha1.TargetView) (view, bool) {
	var views, related []view
	for _, o := range p.On(c.Name) {
		if o.Rule.Passive {
			v := viewOfOutput(c, o, p, nil)
			if name := o.ID.String() + ": "; !strings.HasPrefix(v.Message, name) {
				v.say(v.Health, v.finding().Worded().Within(name))
			}
			related = append(related, v)
		} else {
			views = append(views, viewOfOutput(c, o, p, stored))
		}
	}
	if len(views) == 0 {
		for _, id := range c.CopiesOf.Keys(source) {
			if live := c.Copy(id); live != nil && live.Managed {
				views = append(views, viewOfCopy(c, id, 0, stored))
			}
		}
	}
	switch link := c.Link.Load(); {
	case len(views) > 0:
		v := slices.MaxFunc(views, byHealth)
		for _, other := range related { // it has the status of its own copy, and is no healthier than what it needs
			if other.Health.Severity() > v.Health.Severity() && (!other.pending || stored == nil || c.Warm()) {
				v.say(other.Health, other.problem)
				v.current = false
			}
		}
		return v, true
	case stored != nil && stored.Digest != "" && link != nil && link.Endpoint == nil: // a copy that we cannot see may still be there
		v := view{TargetView: *stored}
		v.say(v1alpha1.Unreachable, link.Problem)
		return v, true
	case stored != nil && !c.Warm():
		v := recalled(stored)
		v.pending, v.current = true, stored.State == v1alpha1.ViewLeaving
		return v, true
	}
	return view{}, false
}

func byHealth(a, b view) int {
	return cmp.Or(cmp.Compare(a.Health.Severity(), b.Health.Severity()), cmp.Compare(a.Message, b.Message))
}

var nameTaken = problem.New("NameTaken", "its name on the target is taken").WithHint("give this object another name").Public()

// isTaken reports whether another tenant has what an output asks for.
func isTaken(c *state.Cluster, o plan.Output, p *plan.Plan) bool {
	if o.Shared() {
		return false
	}
	item := c.Rendered(o.ID)
	return item == nil || item.Plan.Source.Workspace != p.Source.Workspace
}

// viewOfOutput shows nothing of a copy that is another tenant's.
func viewOfOutput(c *state.Cluster, o plan.Output, p *plan.Plan, stored *v1alpha1.TargetView) (v view) {
	if isTaken(c, o, p) {
		v.say(v1alpha1.Conflict, nameTaken)
		return v
	}
	v = viewOfCopy(c, o.ID, p.Generation, stored)
	if m := p.MemberOf(o.Set); m.Instructions != nil && v.current && !v.pending {
		v.Revision = m.Instructions.Revision
	}
	return v
}

func viewOfCopy(c *state.Cluster, id inventory.ID, generation int64, stored *v1alpha1.TargetView) (v view) {
	if stored != nil {
		v = recalled(stored)
	}
	item := c.Rendered(id)
	digest := state.DigestOf(item)
	r, ok := c.Results.Get(id)
	if v.pending = !ok || r.Pending || r.Digest != digest; v.pending {
		if v.current = stored != nil && (item == nil || stored.Digest == digest && stored.SourceGeneration == generation); !v.current {
			v.say(v1alpha1.Progressing, beingWritten)
		}
		return v
	}
	v.say(r.Health, r.Problem)
	v.current, v.Pod = r.Current, ptr.Deref(r.Pod, podstate.Finding{}).Stored()
	if r.Unwanted && r.Health == v1alpha1.Progressing && r.Copy != nil {
		v.problem = v.problem.Summarized(r.Copy.Departure())
	}
	if (r.Awaits != nil && r.Awaits.Leaving != "" || r.Retained) && r.Health == v1alpha1.Held && r.Copy != nil { // it works on until it is replaced
		v.Health, v.current = r.Copy.Verdict.Health, true
	}
	if r.Current {
		v.SourceGeneration = generation
	}
	switch live := r.Copy; {
	case live != nil && live.Digest != "":
		v.Digest, v.Finished, v.Truncated, v.Status = live.Digest, live.Verdict.Finished, live.Truncated, nil
		if live.Status != "" {
			v.Status = &runtime.RawExtension{Raw: []byte(live.Status)}
		}
	case state.RunsOnce(id) && c.Outside(id): // it may run to its end unseen, and must not run again then
	case r.Health != v1alpha1.Unreachable && !v.Finished:
		v.Digest, v.ClusterID, v.Truncated, v.Status = "", "", false, nil
	}
	if state.RunsOnce(id) && v.Digest != "" {
		v.ClusterID = cmp.Or(v.ClusterID, c.ExactID())
	}
	return v
}

// forStorage gives each view an equal share of the SyncView's size.
func forStorage(views []view) []v1alpha1.TargetView {
	stored := make([]v1alpha1.TargetView, len(views))
	for i, v := range views {
		if status, share := state.StatusOf(&v.TargetView), viewsLimit/len(views); len(status) > share {
			raw, _ := summary.Cap(state.DecodeStatus(status), share)
			v.Status, v.Truncated = &runtime.RawExtension{Raw: raw}, true
		}
		share := max(wordsLimit/len(views), 64)
		if v.Message, v.Hint = text.Clip(v.Message, share/2), text.Clip(v.Hint, share/4); v.Pod != nil {
			v.Pod = v.Pod.DeepCopy()
			v.Pod.Detail = text.Clip(v.Pod.Detail, share/4)
		}
		stored[i] = v.TargetView
	}
	return stored
}

// describeSource points a SyncView at a source.
func describeSource(view *v1alpha1.SyncView, obj *plan.Object, p *plan.Plan) {
	id := obj.Source.ID
	view.Name = state.ViewName(obj.Source)
	view.Spec.Source = v1alpha1.SourceRef{Kind: plan.KindOf(obj.GroupVersionKind()), Namespace: id.Namespace, Name: id.Name}
	view.Spec.Source.Workspace, view.Spec.Source.APIExport, view.Spec.Source.Bundle = obj.Source.Workspace, obj.Export, obj.Source.Bundle
	view.Status.SourceUID = obj.UID
	if view.Labels == nil {
		view.Labels = map[string]string{}
	}
	if p != nil {
		if view.Labels[v1alpha1.LabelCoordinator] = p.Coordinator(); p.Coordinator() == "" {
			delete(view.Labels, v1alpha1.LabelCoordinator)
			view.Spec.Instructions = nil
		}
	}
	for label, value := range map[string]string{
		v1alpha1.LabelSourceKind: id.Kind, v1alpha1.LabelSourceNamespace: id.Namespace,
		v1alpha1.LabelSourceName: id.Name, v1alpha1.LabelSourceUID: string(obj.UID), v1alpha1.LabelSourceWorkspace: obj.Source.Workspace,
	} {
		if value != "" && len(validation.IsValidLabelValue(value)) == 0 {
			view.Labels[label] = value
		}
	}
}
