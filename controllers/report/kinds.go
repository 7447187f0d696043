package report

import (
	"cmp"
	"fmt"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/watch"
)

// reportClaims names the tenants that hide a kind which the set needs.
func (r *SyncSets) reportClaims(set *plan.Set, conditions state.Conditions) {
	if set.Export() == "" {
		conditions.Remove(v1alpha1.ConditionClaimsAccepted)
		return
	}
	refusing := 0
	var example problem.Problem
	for _, t := range r.Sources.Tenants.Tenants.Values() {
		if t.Export != set.Export() || !t.Bound || t.Leaving {
			continue
		}
		for _, gvk := range set.Reads() {
			watched, _ := r.Sources.States.Get(watch.Query{GroupVersionKind: gvk, At: t.Shard})
			if err := t.Shows(watched.Resource.GroupResource()); err != nil && watched.Live {
				if p := problem.Of("", err).Within("in workspace " + t.Workspace + ", "); p.Message > example.Message {
					example = p
				}
				refusing++
				break
			}
		}
	}
	why := problem.New("Accepted", "every tenant has accepted the claims that are needed")
	if refusing > 0 {
		why = state.Because("NotAccepted", example.Within(fmt.Sprintf("%d of the tenants hide objects that are needed: ", refusing)))
	}
	conditions.Set(v1alpha1.ConditionClaimsAccepted, refusing == 0, why)
}

func (r *SyncSets) reportSchemas(set *plan.Set, conditions state.Conditions) {
	imported, disagreement := false, ""
	for _, gvk := range set.Kinds {
		kind, known := r.Rules.Imports.Get(state.KindAt{Export: set.Export(), GroupVersionKind: gvk})
		if !known {
			return
		}
		imported, disagreement = imported || kind.Imported, cmp.Or(disagreement, kind.Disagreement)
	}
	switch {
	case disagreement != "":
		conditions.Set(conditionSchemasAgree, false, problem.New("SchemasDiffer", "%s", disagreement))
	case imported:
		conditions.Set(conditionSchemasAgree, true, problem.New("Imported", "the targets agree on the imported kinds"))
	default:
		conditions.Remove(conditionSchemasAgree)
	}
}
