package mount

import (
	"context"
	"strings"
	"time"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/tenant"
	"syncset.dev/syncset/internal/kcp/provider"
)

// workspace is a hub or a consumer.
type workspace struct {
	path string
	// endpoint reaches a hub directly, and a consumer through the export.
	endpoint *kube.Endpoint
}

// workspaces learns the path of each hub and consumer. Asking kcp for a path that a user has named
// is no way to do that: the path may be a mount, and kcp would forward our credentials to its owner.
type workspaces struct {
	provider *kube.Endpoint
	bindings *tenant.Directory
	rows     table.Table[tenant.Key, workspace]
	// byPath finds rows by their export and their path.
	byPath table.Index[tenant.Key, tenant.Key]
	loop   loop.Loop[tenant.Key]
}

func newWorkspaces(ctx context.Context, endpoint *kube.Endpoint, bindings *tenant.Directory) *workspaces {
	w := &workspaces{provider: endpoint, bindings: bindings, rows: table.New[tenant.Key](table.Same[workspace])}
	w.byPath = table.NewIndex(w.rows, func(k tenant.Key, row workspace) []tenant.Key {
		return []tenant.Key{{Export: k.Export, Workspace: row.path}}
	})
	w.loop = loop.New(ctx, loop.Options[tenant.Key]{Name: "mount-workspace", Workers: 4}, w.reconcile)
	bindings.Tenants.Subscribe(ctx, func(c table.Change[tenant.Key, *tenant.Tenant]) {
		if c.Key.Export == hubs || c.Key.Export == consumers {
			w.loop.Add(c.Key)
		}
	})
	return w
}

func (w *workspaces) reconcile(ctx context.Context, k tenant.Key) error {
	binding := w.bindings.Get(k.Export, k.Workspace)
	if binding == nil || !binding.Bound {
		w.rows.Delete(k)
		return nil
	}
	if _, known := w.rows.Get(k); known {
		return nil
	}
	endpoint, err := binding.Endpoint()
	if k.Export == hubs {
		endpoint, err = kube.NewEndpoint(provider.Workspace(w.provider.Config, k.Workspace))
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	path, err := endpoint.ClaimedPath(ctx)
	if err != nil {
		return loop.ErrRetry // the claim or the role has yet to be granted, which the Mounts say
	}
	w.rows.Set(k, workspace{path: path, endpoint: endpoint})
	return nil
}

// resolve returns the id of the one workspace that binds an export and goes by a path or an id.
// A workspace's administrator can edit its path, so a path that two of them claim is nobody's.
func (w *workspaces) resolve(export, name string) (id string, ok bool) {
	k := tenant.Key{Export: export, Workspace: name}
	if !strings.Contains(name, ":") {
		_, ok := w.rows.Get(k)
		return name, ok
	}
	if claimants := w.byPath.Keys(k); len(claimants) == 1 {
		return claimants[0].Workspace, true
	}
	return "", false
}
