package source

import (
	"context"
	"slices"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/inventory"
)

// Tenants follows the bindings, which decide what can be seen in a workspace.
type Tenants struct {
	Sources  *state.Sources
	Clusters state.Clusters
	// Changed is told of all the sources of a workspace whose binding has changed.
	Changed func([]inventory.Source)
}

// BindingChanged notes a binding that was seen being deleted.
func (t *Tenants) BindingChanged(c table.Change[tenant.Key, *tenant.Tenant]) {
	if c.Had && !c.Has && c.Old.Leaving {
		t.Sources.SeenUnbound.Set(c.Key, true)
	} else if c.Has {
		t.Sources.SeenUnbound.Delete(c.Key)
	}
}

// Reconcile has all that a workspace has looked at again.
func (t *Tenants) Reconcile(_ context.Context, key tenant.Key) error {
	workspace := state.Scope{Workspace: key.Workspace, All: true}
	if t.Sources.Tenants.Get(key.Export, key.Workspace) != nil {
		t.Sources.Retry() // a kind is not served until somebody binds it
	} else if !slices.ContainsFunc(t.Clusters.Values(), func(c *state.Cluster) bool { return !c.SeesAll() || c.CopiesIn.Has(workspace) || c.Creating.Len() > 0 }) {
		t.Sources.SeenUnbound.Delete(key)
	}
	var sources []inventory.Source
	for _, k := range t.Sources.In.Keys(workspace) {
		if k.Export == key.Export {
			sources = append(sources, k.Source)
		}
	}
	t.Changed(sources)
	return nil
}
