package controllers

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/inventory"
)

// viewsLimit bounds the bytes of status in one SyncView.
const viewsLimit = 512 << 10

var unfitForNames = regexp.MustCompile(`[^a-z0-9]+`)

func viewName(source inventory.Source) string {
	return hashedName(source.Kind+"-"+source.Namespace+"-"+source.Name, source.Ref())
}

// hashedName is readable by its words, and unique by the hash of its key.
func hashedName(words, key string) string {
	readable := unfitForNames.ReplaceAllString(strings.ToLower(words), "-")
	sum := sha256.Sum256([]byte(key))
	return strings.Trim(readable[:min(len(readable), 100)], "-") + "-" + hex.EncodeToString(sum[:8])
}

// describeSource points a SyncView at a source.
func describeSource(view *v1alpha1.SyncView, obj *plan.Object, p *plan.Plan) {
	id := obj.Source.ID
	view.Name = viewName(obj.Source)
	view.Spec.Source = v1alpha1.SourceRef{Kind: plan.KindOf(obj.GroupVersionKind()), Namespace: id.Namespace, Name: id.Name}
	view.Spec.Source.Workspace, view.Spec.Source.APIExport = obj.Source.Workspace, obj.Export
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

// viewOn returns a target's stored view, or nil. stored may be nil.
func viewOn(stored *v1alpha1.SyncView, target string) *v1alpha1.TargetView {
	if stored != nil {
		if i := slices.IndexFunc(stored.Status.Targets, func(v v1alpha1.TargetView) bool { return v.Name == target }); i >= 0 {
			return &stored.Status.Targets[i]
		}
	}
	return nil
}

// view is what one target says about a source now.
type view struct {
	v1alpha1.TargetView
	// current is true if the copy carries the source's present content, and its own controller has seen it.
	current bool
	// pending is true if the lane is about to say more.
	pending bool
	// forTenant is what a tenant may read in place of Message. Without it, it gets the fixed text of the health.
	forTenant string
}

func (v *view) say(health v1alpha1.Health, w words) {
	v.Health, v.Message, v.forTenant = health, w.whole, w.tenant
}

func (v *view) words() words { return words{v.Message, v.forTenant}.or(v.Health) }

// unworded reports whether the view is a stored one that its lane is about to repeat, with the words for a tenant.
func (v view) unworded() bool { return v.pending && v.current && v.Message != "" && v.forTenant == "" }

// recalled is a stored view. That has only the whole message, which is public for a copy that is well.
func recalled(stored *v1alpha1.TargetView) view {
	v := view{TargetView: *stored}
	if v.Health == v1alpha1.Healthy && v.State == v1alpha1.ViewActive {
		v.forTenant = v.Message
	}
	return v
}

// viewsOf returns, by target, the views of a source. Its plan and its stored views may be nil.
func (h *hub) viewsOf(source inventory.Source, p *plan.Plan, stored *v1alpha1.SyncView) []view {
	var views []view
	for _, l := range h.lanes.Values() {
		was := viewOn(stored, l.name)
		if v, ok := l.viewOf(source, p, was); ok {
			v.Name, v.State = l.name, v1alpha1.ViewLeaving
			if p != nil && slices.ContainsFunc(p.Outputs, func(c plan.Output) bool { return c.Target == l.name }) {
				if v.State = v1alpha1.ViewActive; v.Message == "" {
					v.say(v.Health, public(p.Members[0].Note))
				}
			} else if (was == nil || was.State != v1alpha1.ViewLeaving) && l.mayBePlaced(source, p) {
				v.State = v1alpha1.ViewActive // a lost choice is rebuilt from it
			}
			if v.State == v1alpha1.ViewActive && v.Digest == "" {
				v.State = v1alpha1.ViewPending
			}
			views = append(views, v)
		}
	}
	slices.SortFunc(views, func(a, b view) int { return cmp.Compare(a.Name, b.Name) })
	return views
}

// mayBePlaced reports whether a source lacks a claim on this target only because some SyncSet cannot tell.
func (l *lane) mayBePlaced(source inventory.Source, p *plan.Plan) bool {
	if p != nil && p.Undecided() || p == nil && slices.ContainsFunc(l.hub.rules.Values(), func(set *plan.Set) bool { return set.MayWant(source) }) {
		return true
	}
	silent := func(name string) bool {
		set, ok := l.hub.rules.Get(name)
		return !ok || set.Err != nil && !set.Deleting()
	}
	return slices.ContainsFunc(l.copiesOf.Keys(source), func(id inventory.ID) bool {
		c, ok := l.copies.Objects.Get(id)
		return ok && slices.ContainsFunc(c.SyncSets, silent)
	})
}

// viewOf returns the worst view among the source's copies on this target, which is usually one.
func (l *lane) viewOf(source inventory.Source, p *plan.Plan, stored *v1alpha1.TargetView) (view, bool) {
	var views, company []view
	if p != nil {
		for _, claim := range p.Outputs {
			switch {
			case claim.Target != l.name:
			case claim.Rule.Passive:
				v := l.viewOfClaim(claim, p, nil)
				name := claim.ID.String() + ": "
				v.say(v.Health, v.words().within(func(message string) string { return name + strings.TrimPrefix(message, name) }))
				company = append(company, v)
			default:
				views = append(views, l.viewOfClaim(claim, p, stored))
			}
		}
	}
	if len(views) == 0 {
		for _, id := range l.copiesOf.Keys(source) {
			if c, ok := l.copies.Objects.Get(id); ok && c.Managed {
				views = append(views, l.viewOfCopy(id, 0, stored))
			}
		}
	}
	if len(views) > 0 {
		v := slices.MaxFunc(views, byHealth)
		for _, other := range company { // it has the status of its own copy, and is no healthier than what it needs
			if other.Health.Severity() > v.Health.Severity() && (!other.pending || stored == nil || l.warm.Load()) {
				v.say(other.Health, other.words())
				v.current = false
			}
		}
		return v, true
	}
	// A copy that we cannot see may still be there.
	if link := l.link.Load(); stored != nil && stored.Digest != "" && link != nil && link.endpoint == nil {
		v := view{TargetView: *stored}
		v.say(v1alpha1.Unreachable, private(link.message))
		return v, true
	}
	if stored != nil && !l.warm.Load() {
		v := recalled(stored)
		v.pending, v.current = true, stored.State == v1alpha1.ViewLeaving
		return v, true
	}
	return view{}, false
}

func byHealth(a, b view) int {
	return cmp.Or(cmp.Compare(a.Health.Severity(), b.Health.Severity()), cmp.Compare(a.Message, b.Message))
}

// viewOfClaim shows nothing of a copy that is another tenant's.
func (l *lane) viewOfClaim(claim plan.Output, p *plan.Plan, stored *v1alpha1.TargetView) view {
	if l.taken(claim, p) {
		return view{TargetView: v1alpha1.TargetView{Health: v1alpha1.Conflict, Message: nameTaken}, forTenant: nameTaken}
	}
	v := l.viewOfCopy(claim.ID, p.Generation, stored)
	if m := p.MemberOf(claim.Set); m.Instructions != nil && v.current && !v.pending {
		v.Revision = m.Instructions.Revision
	}
	return v
}

func (l *lane) viewOfCopy(id inventory.ID, generation int64, stored *v1alpha1.TargetView) view {
	var v view
	if stored != nil {
		v = recalled(stored)
	}
	want := l.want(id)
	digest := digestOf(want)
	r, ok := l.rows.Get(id)
	if v.pending = !ok || r.pending || r.digest != digest; v.pending {
		if v.current = stored != nil && (want == nil || stored.Digest == digest && stored.SourceGeneration == generation); !v.current {
			v.say(v1alpha1.Progressing, public("the copy is being written"))
		}
		return v
	}
	v.say(r.health, words{r.message, r.forTenant})
	v.current = r.current
	if r.leftover && r.health == v1alpha1.Progressing && r.copy != nil {
		v.forTenant = r.copy.Departure()
	}
	if (r.awaits != nil && r.awaits.leaving != "" || r.retained) && r.health == v1alpha1.Held && r.copy != nil { // it works on until it is replaced
		v.Health, v.current = r.copy.verdict.Health, true
	}
	if r.current {
		v.SourceGeneration = generation
	}
	switch c := r.copy; {
	case c != nil && c.Digest != "":
		v.Digest, v.Finished, v.Truncated, v.Status = c.Digest, c.verdict.Finished, c.truncated, nil
		if c.status != "" {
			v.Status = &runtime.RawExtension{Raw: []byte(c.status)}
		}
	case r.health != v1alpha1.Unreachable && !v.Finished:
		v.Digest, v.Truncated, v.Status = "", false, nil
	}
	return v
}

func rawStatus(v *v1alpha1.TargetView) string {
	if v.Status == nil {
		return ""
	}
	return string(v.Status.Raw)
}

func decodeStatus(raw string) map[string]any {
	var status map[string]any
	_ = kjson.Unmarshal([]byte(raw), &status) // no status decodes to none
	return status
}

func summarized(v *v1alpha1.TargetView, current bool) summary.View {
	return summary.View{Target: v.Name, State: v.State, Health: v.Health, Message: v.Message, Current: current, Status: decodeStatus(rawStatus(v))}
}

// forStorage gives each view an equal share of the SyncView's size.
func forStorage(views []view) []v1alpha1.TargetView {
	stored := make([]v1alpha1.TargetView, len(views))
	for i, v := range views {
		if share := viewsLimit / len(views); len(rawStatus(&v.TargetView)) > share {
			raw, _ := summary.Cap(decodeStatus(rawStatus(&v.TargetView)), share)
			v.Status, v.Truncated = &runtime.RawExtension{Raw: raw}, true
		}
		stored[i] = v.TargetView
	}
	return stored
}
