package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// memory is what one reconcile of a copy leaves for the next.
type memory struct {
	apply.Memory
	source types.UID
	// loss is the last loss of the source's kind that the source outlived.
	loss  int64
	waits waits
	// removed is the resourceVersion at which it was deleted or released.
	removed string
	// warned is the last failure that an event told of.
	warned string
	// sent is the last status that was written, after the resourceVersion that it led to.
	sent string
	// searched is true once api-syncagent's copy has been looked for.
	searched bool
	// released is the last digest that no other placement had to have first.
	released string
	// ungated is the last digest that was known to need no review.
	ungated string
	// mayLeave is true once a leftover has passed its barriers, when its source had the plan leftFor.
	mayLeave bool
	leftFor  *plan.Plan
}

// visit is one reconcile of one ID on one target.
type visit struct {
	*lane
	id     inventory.ID
	due    time.Time
	memory memory
	result result
	// gate is set under Review, unless the entry is the approved one.
	gate *gate
	// ownHold is what the plan and its rollout hold the entry for.
	ownHold string
	// undetermined is true if it waits at a barrier that may be about to open.
	undetermined bool
}

// reconcile brings one copy in line with its entry, or decides about a copy that has none.
func (l *lane) reconcile(ctx context.Context, id inventory.ID) error {
	v := &visit{lane: l, id: id, due: l.loop.Since(id)}
	sweeps := l.sweeps.Load()
	v.memory, _ = l.memories.Get(id)
	state := l.watchOf(id.GroupKind()) // before the copy, whose absence means something only if it is live
	v.result.copy, _ = l.copies.Objects.Get(id)
	claimed := v.inTurn(l.want(id))
	if claimed != nil {
		v.ownHold = claimed.Hold
	}
	want := v.throughGit(claimed)
	if !v.begin(want) {
		v.mirrorAbsence()
		l.rows.Delete(id)
		l.memories.Delete(id)
		l.departed.Delete(id)
		return nil
	}
	if v.result.copy == nil {
		l.creating.Set(id, want.Sources)
		defer l.creating.Delete(id)
	}

	var err error
	switch link := l.link.Load(); {
	case link != nil && link.endpoint == nil:
		v.say(v1alpha1.Unreachable, link.message)
	case link == nil, state.Starting():
		v.say(v1alpha1.Progressing, "")
		v.result.pending = true
	case !state.Live:
		v.unwatched(want, state.Err)
	case want == nil:
		err = v.remove(ctx, apply.Target{Hub: l.hub.id, Endpoint: link.endpoint, Resource: state.Resource})
	default:
		state.Resource.Version = versionOf(want, state.Resource)
		err = v.sync(ctx, want, apply.Target{Hub: l.hub.id, Endpoint: link.endpoint, Resource: state.Resource})
	}
	err = cmp.Or(err, v.afterGit(ctx))
	if v.settleWait(); !v.result.pending {
		v.memory.waits.known(time.Now())
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	l.memories.Set(id, v.memory)
	l.rows.Set(id, new(v.result)) // a copy, or the row would keep the whole visit
	if l.sweeps.Load() != sweeps || v.gate != nil && v.gate.State != cmp.Or(l.ledger.Current(), unread) {
		l.loop.AddBulk(id) // something changed before this result could be found and woken
	}
	return err
}

func versionOf(want *plan.Item, watched kube.Resource) string {
	if want.Entry == nil {
		return watched.Version
	}
	return want.Entry.GroupVersionKind().Version
}

// want weighs the claims on an ID. It returns nil if there is none.
func (l *lane) want(id inventory.ID) *plan.Item {
	// A tenant keeps the name that its copy has, whichever other tenant asks for it.
	c, taken := l.copies.Objects.Get(id)
	taken = taken && c.Marked && id.GroupKind() != apply.NamespaceKind.GroupKind()
	var plans []*plan.Plan
	for _, source := range l.hub.claimsOn.Keys(id) {
		if p, ok := l.hub.rendered.Get(source); ok && (!taken || source.Workspace == c.Source.Workspace) {
			plans = append(plans, p)
		}
	}
	return plan.Resolve(plans, l.name, id)
}

// begin fills in whom the result concerns, and reports whether the ID concerns us at all.
func (v *visit) begin(want *plan.Item) bool {
	r, c := &v.result, v.result.copy
	if want == nil {
		if c == nil || !c.Managed || v.housing(c) {
			return false
		}
		v.memory.Memory = apply.Memory{}
		r.leftover, r.uid, r.syncSets, r.sources = true, c.UID, c.SyncSets, []inventory.Source{c.Source}
		return true
	}
	r.syncSets, r.sources, r.digest = want.SyncSets, want.Sources, digestOf(want)
	v.memory.waits.wanted(c != nil)
	if want.Set == nil {
		return true // only a file in git stands for it
	}
	if v.memory.source != "" && v.memory.source != want.Plan.UID {
		v.memory = memory{released: v.memory.released, ungated: v.memory.ungated}
		v.departed.Delete(v.id)
	}
	v.memory.source, v.memory.removed, v.memory.mayLeave = want.Plan.UID, "", false
	if want.Entry != nil {
		v.survive(want.Entry.Source)
	}
	return true
}

// digestOf is empty where there is no entry.
func digestOf(want *plan.Item) string {
	if want == nil || want.Entry == nil {
		return ""
	}
	return want.Entry.Digest()
}

func (v *visit) sync(ctx context.Context, want *plan.Item, target apply.Target) error {
	if want.Entry == nil && want.Unsure {
		v.say(v1alpha1.Progressing, "")
		v.result.pending = true
		return nil
	}
	if want.Entry == nil && want.Awaited {
		v.tell(v1alpha1.Progressing, v.held(want.Hold))
		return nil
	}
	if want.Entry == nil {
		v.warn(want, v1alpha1.Held, v.held(want.Hold))
		return nil
	}
	if target.Resource.Namespaced != (v.id.Namespace != "") {
		v.warn(want, v1alpha1.Held, public("its kind has namespaces on only one of the hub and the target; use as to name a kind of the same scope"))
		return nil
	}
	var c *apply.Copy
	if last := v.spent(want, v.result.copy); last != nil {
		v.result.copy = last
		v.judge(want)
		return nil
	}
	if v.result.copy != nil {
		c = &v.result.copy.Copy
		v.keepInvalidSets(want, c)
	}
	if hold := v.hold(want); hold != "" && !v.hub.id.Converged(want.Entry, c, v.memory.Memory) {
		v.tell(v1alpha1.Held, v.held(hold))
		return nil
	}
	if c == nil {
		switch misnamed, err := v.misnamed(ctx, want, target); {
		case err != nil:
			v.fail(want, v1alpha1.Failed, "api-syncagent's copy cannot be looked for: "+kube.Describe(err))
			return loop.ErrRetry
		case misnamed:
			v.comeBack(v.loop.Postpone)
			return nil
		}
	}
	if vacating, _ := v.vacating.Get(v.id.Namespace); c == nil && v.waitWhile(toCreate, vacating || v.earlierStagePending(want), v.loop.Postpone) {
		return nil
	}
	if ns := v.id.Namespace; c == nil && ns != "" && v.memory.warned == "" && !v.copiesIn.Has(scope{namespace: ns}) {
		_, _, _ = v.preparing.Do(ns, func() (any, error) { target.Prepare(ctx, ns); return ns, nil })
	}

	if last, ok := v.departed.Get(v.id); ok && c != nil && last.UID != c.UID && !last.verdict.Finished {
		v.departed.Delete(v.id) // it would hide what becomes of this one
	}

	if want.Set == nil && c == nil {
		v.noteFiled(want)
	}
	outcome := target.Converge(ctx, want.Entry, c, v.memory.Memory)
	v.memory.Memory, v.result.blocked = outcome.Memory, outcome.Blocked
	if outcome.Object != nil {
		v.result.copy = v.take(outcome.Object, target.Resource)
		if outcome.Health == "" && (c == nil || c.Digest != want.Entry.Digest()) {
			applyLag.Observe(time.Since(v.due).Seconds())
		}
	}
	if outcome.Repaired != "" {
		v.tally.repaired.Add(1)
		log.FromContext(ctx).Info("Repaired drift", "object", v.id.String(), "drift", outcome.Repaired)
		v.hub.sourceEvent(want.Plan, corev1.EventTypeNormal, "DriftRepaired", words{outcome.Repaired, "a change to the copy was undone"}.within(v.about))
	}
	if outcome.RetryAfter > 0 {
		v.loop.Remind(v.id, outcome.RetryAfter)
	}
	if outcome.Health != "" {
		v.warn(want, outcome.Health, refused(outcome.Message))
	} else {
		outcome.Retry = !v.rejudge(ctx, want, target)
		v.askForConsumers(ctx, want, target.Endpoint)
		if outcome.Left != "" && want.Dispute == "" && v.result.copy.verdict.Health.Severity() <= v1alpha1.Degraded.Severity() {
			v.fail(want, v1alpha1.Degraded, outcome.Left)
		} else {
			v.judge(want)
		}
		outcome.Retry = v.sendStatus(ctx, want, target) != nil || outcome.Retry
	}
	if outcome.Retry {
		return loop.ErrRetry
	}
	return nil
}

func (v *visit) hold(want *plan.Item) string {
	return cmp.Or(v.standstill(), want.Hold)
}

// standstill says why nothing may be written to the target, if so.
func (l *lane) standstill() string {
	t, ok := l.hub.targets.Get(l.name)
	switch {
	case ok && !t.Spec.Suspend:
		return ""
	case ok && kube.Unreadable(t) != nil:
		return fmt.Sprintf("SyncTarget %s is invalid: %v", l.name, kube.Unreadable(t))
	}
	return fmt.Sprintf("SyncTarget %s is suspended", l.name)
}

// keepInvalidSets leaves a set's name on a shared copy for as long as that set cannot speak for itself.
func (v *visit) keepInvalidSets(want *plan.Item, c *apply.Copy) {
	for _, name := range c.SyncSets {
		if set, ok := v.hub.rules.Get(name); ok && set.Err != nil && !set.Deleting() && v.gitMode() != v1alpha1.GitReview {
			if want.Share(set, false); set.Compare(want.Set) < 0 && c.Digest != want.Entry.Digest() {
				want.Hold = cmp.Or(want.Hold, fmt.Sprintf("SyncSet %s, which is older and shares it, is invalid: %v", name, set.Err))
			}
		}
	}
}

// rejudge reads the copy again if its verdict came from other expressions, and reports whether it is now right.
func (v *visit) rejudge(ctx context.Context, want *plan.Item, target apply.Target) bool {
	if v.result.copy.judgedBy == expressionsOf(want) {
		return true
	}
	obj, _ := target.Endpoint.Get(ctx, target.Resource, v.id.Namespace, v.id.Name)
	if obj != nil {
		v.result.copy = v.take(obj, target.Resource)
	}
	return obj != nil
}
