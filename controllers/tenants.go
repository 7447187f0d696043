package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/infra/watch"
)

func (h *hub) wireTenants(ctx context.Context) {
	report := func() {
		h.loops.syncSetStatus.Add(h.rules.Keys()...)
		h.wakeLeftovers()
	}
	h.tenants.Shards.Subscribe(ctx, func(table.Change[string, []*kube.Endpoint]) { h.loops.watches.Add(struct{}{}) })
	h.tenants.Slices.States.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { report() })
	h.tenants.Slices.Objects.Subscribe(ctx, func(c table.Change[string, []string]) {
		h.loops.imports.Add(slices.DeleteFunc(h.watched.Keys(), func(kind kindAt) bool { return kind.export != c.Key || c.Has })...)
		report()
	})
	h.tenants.Bindings.States.Subscribe(ctx, func(table.Change[watch.Query, watch.State]) { report() })
	h.tenants.Tenants.Subscribe(ctx, func(c table.Change[tenant.Key, *tenant.Tenant]) {
		h.loops.tenant.Add(c.Key)
		if c.Had && !c.Has && c.Old.Leaving {
			h.unbound.Set(c.Key, true)
		} else if c.Has {
			h.unbound.Delete(c.Key)
		}
	})
}

// reconcileTenant looks again at all that a workspace has, since its binding decides what can be seen there.
func (h *hub) reconcileTenant(_ context.Context, key tenant.Key) error {
	keys := slices.DeleteFunc(h.sourcesIn.Keys(scope{workspace: key.Workspace, all: true}), func(k plan.Key) bool { return k.Export != key.Export })
	if h.tenants.Get(key.Export, key.Workspace) != nil {
		h.sources.Retry() // a kind is not served until somebody binds it
	}
	for _, k := range keys {
		h.loops.source.AddBulk(k.Source)
		h.loops.finalizer.AddBulk(k.Source)
		h.loops.returns.AddBulk(k.Source)
		h.loops.status.AddBulk(k.Source)
	}
	h.loops.syncSetStatus.Add(h.rules.Keys()...)
	h.wakeLeftovers()
	return nil
}

// unwatchable says why some objects of a kind cannot be seen, if so. A kind that is not served has none, unless that matters.
func (h *hub) unwatchable(kind kindAt, mustBeServed bool) error {
	if kind.export == "" {
		return h.sources.State(kind.GroupVersionKind).Err
	}
	shards, _ := h.tenants.Shards.Get(kind.export)
	for _, shard := range shards {
		state, _ := h.sources.States.Get(watch.Query{GroupVersionKind: kind.GroupVersionKind, At: shard})
		// A shard serves an exported kind only once one of its workspaces has bound that.
		if state.Err != nil && (!unserved(state.Err) || mustBeServed && h.boundOn.Has(shard)) {
			return state.Err
		}
	}
	return nil
}

func unserved(err error) bool { return errors.Is(err, kube.ErrNotServed) || apierrors.IsNotFound(err) }

// reportClaims names the tenants that hide a kind which the set needs.
func (h *hub) reportClaims(set *plan.Set, status *v1alpha1.SyncSetStatus) {
	if set.Export() == "" {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionClaimsAccepted)
		return
	}
	refusing, example := 0, ""
	for _, t := range h.tenants.Tenants.Values() {
		if t.Export != set.Export() || !t.Bound || t.Leaving {
			continue
		}
		for _, gvk := range set.Reads() {
			state, _ := h.sources.States.Get(watch.Query{GroupVersionKind: gvk, At: t.Shard})
			if err := t.Shows(state.Resource.GroupResource()); err != nil && state.Live {
				refusing, example = refusing+1, max(example, fmt.Sprintf("in workspace %s, %v", t.Workspace, err))
				break
			}
		}
	}
	accepted := condition(v1alpha1.ConditionClaimsAccepted, true, "Accepted", "every tenant has accepted the claims that are needed", set.Generation)
	if refusing > 0 {
		accepted = condition(accepted.Type, false, "NotAccepted", fmt.Sprintf("%d of the tenants hide objects that are needed: %s", refusing, example), set.Generation)
	}
	meta.SetStatusCondition(&status.Conditions, accepted)
}

const nameTaken = "its name on the target is taken; choose another"

// taken reports whether another tenant has what a claim asks for.
func (l *lane) taken(claim plan.Output, p *plan.Plan) bool {
	if claim.Shared() {
		return false
	}
	want := l.want(claim.ID)
	return want == nil || want.Plan.Source.Workspace != p.Source.Workspace
}

// warnOfTakenNames is for a source that has no status to say so in.
func (h *hub) warnOfTakenNames(p *plan.Plan) {
	for _, claim := range p.Outputs {
		l, ok := h.lanes.Get(claim.Target)
		if !ok || onHub(p.Source) || !l.taken(claim, p) {
			continue
		}
		if current, _ := h.rendered.Get(p.Source); current == p { // otherwise it may have given the name up
			h.warnOnce(p, string(v1alpha1.Conflict), fmt.Sprintf("%s on %s: %s", claim.ID, l.name, nameTaken))
		}
	}
}

func (h *hub) allowsAnnotations(name string) bool {
	set, ok := h.rules.Get(name)
	return ok && set.Spec.AllowAnnotations
}
