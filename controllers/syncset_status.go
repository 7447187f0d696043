package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

const conditionSchemasAgree = "SchemasAgree"

// setReporter writes a SyncSet's status, and ends its deletion.
type setReporter struct {
	*hub
	throttle loop.Throttle[string]
}

func newSetReporter(h *hub) *setReporter {
	return &setReporter{hub: h, throttle: loop.Throttle[string]{Min: 100 * time.Millisecond, Max: time.Second}}
}

func (r *setReporter) reconcile(ctx context.Context, name string) error {
	obj := r.syncSets.get(name)
	set, ok := r.rules.Get(name)
	if obj == nil || !ok || !set.Is(obj) {
		return nil
	}
	settled := r.settled()
	lanes := r.lanes.Values()
	slices.SortFunc(lanes, func(a, b *lane) int { return cmp.Compare(a.name, b.name) })
	next := obj.DeepCopy()
	next.Status.ObservedGeneration, next.Status.Targets = obj.Generation, nil
	for _, l := range lanes {
		t, ok := r.targets.Get(l.name)
		stored, matches := countsNamed(obj.Status.Targets, l.name), ok && set.Matches(t)
		settled = (l.settled() || !matches && stored.Total == 0) && settled
		counts := l.countsOf(name)
		if !l.warm.Load() && counts.Total <= stored.Total {
			counts = stored // a restart is no news
		}
		if matches || counts.Total > 0 {
			next.Status.Targets = append(next.Status.Targets, v1alpha1.NamedCounts{Name: l.name, Counts: counts})
		}
	}
	if r.hasSelected(set) {
		next.Status.SelectedGeneration = obj.Generation
	}

	next.Status.Finalized = r.finalized(set, obj.Status.Finalized, r.settled())
	if len(next.Status.Finalized) > len(set.Kinds) || len(next.Status.Finalized) > 0 && set.Export() == "" {
		r.loops.syncSetStatus.Remind(name, time.Second)
	}
	r.reportClaims(set, &next.Status)

	ready := r.readiness(set, next.Status.Targets)
	warm := !slices.ContainsFunc(lanes, func(l *lane) bool { return !l.warm.Load() }) // what a cordoned target has is known
	if placed, short := r.placed(set); set.Err == nil && (settled || warm && placed.Status == metav1.ConditionFalse) {
		meta.SetStatusCondition(&next.Status.Conditions, placed)
		if short && (ready.Status == metav1.ConditionTrue || ready.Reason == "NothingSelected") {
			ready = notReady(placed.Reason, placed.Message)
		} else if placed.Status == metav1.ConditionFalse && ready.Status == metav1.ConditionTrue {
			ready.Message += "; " + placed.Message
		}
	}
	if set.Deleting() {
		blockers := r.blockers(set, lanes)
		if len(next.Status.Finalized) > 0 {
			blockers = append(blockers, "its finalizer is being lifted from the tenants' objects")
		}
		why := r.syncSets.deletions.of(obj)
		if why.teardown && r.settled() && len(next.Status.Finalized) == 0 || !why.holds() && settled && len(blockers) == 0 {
			_, err := r.syncSets.setFinalizer(ctx, obj, false)
			return err
		}
		ready = notReady("Deleting", strings.Join(append([]string{"its copies are being removed"}, blockers...), "; "))
		if why.doubt != nil {
			ready.Message = why.doubt.Error()
		} else if why.teardown {
			ready.Message = "it goes with its CRD, binding or workspace, and its copies stay; its finalizer is being lifted from the tenants' objects"
		}
	}
	if !settled || set.Deleting() {
		r.loops.syncSetStatus.Remind(name, recheck)
	}
	// Good news must wait until all is known, unless it is no news.
	stored := meta.FindStatusCondition(obj.Status.Conditions, ready.Type)
	current := stored != nil && stored.ObservedGeneration == obj.Generation
	if !settled && ready.Status == metav1.ConditionTrue && (!current || stored.Status != metav1.ConditionTrue) {
		ready = notReady(string(v1alpha1.Progressing), "its sources are being synced")
	}
	if !settled && !warm && current && stored.Reason == ready.Reason && slices.Equal(obj.Status.Targets, next.Status.Targets) {
		ready.Message = stored.Message // after a restart, its example is not known again yet
	}
	ready.ObservedGeneration = obj.Generation
	meta.SetStatusCondition(&next.Status.Conditions, ready)
	r.reportSchemas(set, &next.Status)

	if equality.Semantic.DeepEqual(obj.Status, next.Status) {
		return nil
	}
	if wait := r.throttle.Take(name, time.Now()); wait > 0 {
		r.loops.syncSetStatus.Remind(name, wait)
		return nil
	}
	return r.syncSets.saveStatus(ctx, next)
}

func notReady(reason, message string) metav1.Condition {
	return condition(v1alpha1.ConditionReady, false, reason, message, 0)
}

func (r *setReporter) readiness(set *plan.Set, targets []v1alpha1.NamedCounts) metav1.Condition {
	var total v1alpha1.Counts
	for _, t := range targets {
		addCounts(&total, t.Counts)
	}
	health, message := verdict(total)
	switch unavailable := r.unavailable(set); {
	case set.Err != nil:
		return notReady(reasonInvalidSpec, set.Err.Error())
	case unavailable != "":
		return notReady("KindUnavailable", unavailable)
	case set.Rival(r.world(nil).Sets) != "":
		return notReady("CoordinatorConflict", set.Rival(r.world(nil).Sets))
	case set.Spec.Suspend:
		return notReady("Suspended", message+"; set spec.suspend to false to go on")
	case health == v1alpha1.Held && !r.hasSelected(set):
		return notReady("NothingSelected", message+r.example(set, targets, health))
	case len(targets) == 0:
		return notReady("NothingSelected", "spec.placements selects no SyncTarget; check its selectors against the targets' labels")
	case total.Total == 0:
		return condition(v1alpha1.ConditionReady, true, "NothingSelected", "spec.resources selects no object so far", 0)
	}
	return condition(v1alpha1.ConditionReady, health == v1alpha1.Healthy, string(health), message+r.example(set, targets, health), 0)
}

// placed returns the Placed condition, and whether some source lacks a target.
func (r *setReporter) placed(set *plan.Set) (placed metav1.Condition, short bool) {
	placed = condition(v1alpha1.ConditionPlaced, true, "Placed", "every source is where its placements ask", set.Generation)
	if i := slices.IndexFunc(set.Placements, func(p *plan.Placement) bool { return p.Vacant(r.targets.Values()) }); i >= 0 {
		message := fmt.Sprintf("placement %s selects no SyncTarget; check its targetSelector against their labels", set.Placements[i].Name)
		placed = condition(placed.Type, false, "Unschedulable", message, set.Generation)
	}
	sources := r.misplaced.Keys(set)
	slices.SortFunc(sources, func(a, b inventory.Source) int { return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), a.Compare(b.ID)) })
	for _, source := range sources {
		p, ok := r.rendered.Get(source)
		if !ok || p.MemberOf(set) == nil {
			continue
		}
		switch m := p.MemberOf(set); {
		case m.Undecided:
			return condition(placed.Type, false, string(v1alpha1.Progressing), m.Note, set.Generation), true
		case m.Short:
			return condition(placed.Type, false, "Unschedulable", fmt.Sprintf("%s: %s", source, m.Note), set.Generation), true
		case placed.Status == metav1.ConditionTrue:
			placed = condition(placed.Type, false, "NotMoved", fmt.Sprintf("%s: %s", source, m.Note), set.Generation)
		}
	}
	return placed, false
}

// example names one object that has the health.
func (r *setReporter) example(set *plan.Set, targets []v1alpha1.NamedCounts, health v1alpha1.Health) string {
	for _, t := range targets {
		l, ok := r.lanes.Get(t.Name)
		if !ok || health == v1alpha1.Healthy || *counter(&t.Counts, health) == 0 {
			continue
		}
		for _, row := range l.list(problem) {
			if row.health == health && slices.Contains(row.syncSets, set.Name) {
				return fmt.Sprintf("; %s on %s: %s", row.id, l.name, row.message)
			}
		}
	}
	return ""
}

// unavailable says which of the set's kinds cannot be watched on the hub, if any.
func (h *hub) unavailable(set *plan.Set) string {
	for _, gvk := range set.Reads() {
		err := h.unwatchable(kindAt{set.Export(), gvk}, true)
		state, _ := h.imports.Get(kindAt{set.Export(), gvk})
		if set.Export() != "" && state.failure != "" && !state.imported {
			err = kube.ErrNotServed
		}
		if err == nil {
			continue
		}
		kind := plan.KindOf(gvk)
		field := "spec.resources"
		if i := slices.IndexFunc(set.Spec.Resources, func(r v1alpha1.Resource) bool { return r.Kind == kind }); i >= 0 {
			field = fmt.Sprintf("spec.resources[%d]", i)
		}
		if !errors.Is(err, kube.ErrNotServed) {
			return fmt.Sprintf("%s: %s %s cannot be watched on the hub: %s", field, kind.APIVersion, kind.Kind, kube.Describe(err))
		}
		return fmt.Sprintf("%s: the hub does not serve %s %s; %s", field, kind.APIVersion, kind.Kind, cmp.Or(state.failure, "it is being imported"))
	}
	if err := h.tenants.Fault(set.Export()); err != nil && set.Export() != "" {
		return fmt.Sprintf("spec.source.apiExport: %v", err)
	}
	return ""
}

// blockers names what a deleted set waits for.
func (r *setReporter) blockers(set *plan.Set, lanes []*lane) []string {
	var blockers []string
	for _, l := range lanes {
		if !r.mayHaveCopies(l, set) {
			continue
		}
		obstacle := l.blind(set.Brings)
		if l.suspended() {
			obstacle = "it is suspended"
		}
		record := r.inventories.get(l.name)
		switch counts := l.countsOf(set.Name); {
		case set.Orphans() && record != nil && slices.Contains(record.Status.Orphaned, set.Name) && (obstacle != "" || counts.Progressing == 0):
		case obstacle != "":
			blockers = append(blockers, fmt.Sprintf("waiting for SyncTarget %s: %s; deletionPolicy: Orphan leaves the copies there", l.name, obstacle))
		default:
			health, _ := verdict(counts)
			example := r.example(set, []v1alpha1.NamedCounts{{Name: l.name, Counts: counts}}, health)
			blockers = append(blockers, fmt.Sprintf("%d left on %s%s", counts.Total, l.name, example))
		}
	}
	return blockers
}

func (r *setReporter) reportSchemas(set *plan.Set, status *v1alpha1.SyncSetStatus) {
	imported, disagreement := false, ""
	for _, gvk := range set.Kinds {
		state, known := r.imports.Get(kindAt{set.Export(), gvk})
		if !known {
			return
		}
		imported, disagreement = imported || state.imported, cmp.Or(disagreement, state.disagreement)
	}
	switch {
	case disagreement != "":
		meta.SetStatusCondition(&status.Conditions, condition(conditionSchemasAgree, false, "SchemasDiffer", disagreement, set.Generation))
	case imported:
		meta.SetStatusCondition(&status.Conditions, condition(conditionSchemasAgree, true, "Imported", "the targets agree on the imported kinds", set.Generation))
	default:
		meta.RemoveStatusCondition(&status.Conditions, conditionSchemasAgree)
	}
}
