// Package state holds the tables through which the stages of a hub's controller share what they know, the
// questions that can be answered from them, and the interfaces between the stages. It decides nothing.
//
// Rows never change. Each table names its only writer, and the event that deletes its rows.
package state

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/watch"
)

// Hub is who a hub is, and the way to it.
type Hub struct {
	// ID marks the hub's copies.
	ID        apply.Hub
	ClusterID string
	// IsWorkspace is true on kcp, and Path is then the workspace's.
	IsWorkspace bool
	Path        string
	Endpoint    *kube.Endpoint
	// Lists bounds those of all of its targets together. It may be nil.
	Lists watch.Turns
}

// Variable returns the hub as expressions see it.
func (h *Hub) Variable() map[string]any { return map[string]any{"name": h.ClusterID, "path": h.Path} }

// Finalizer keeps a tenant's source until its copies are gone.
func (h *Hub) Finalizer() string { return v1alpha1.FinalizerPrefix + string(h.ID) }

// SourceGap and SetGap are the average time between two polls of one workspace's sources, or of SyncSets, while many wait.
const SourceGap, SetGap = 500 * time.Microsecond, 10 * time.Millisecond

// Older reports whether resourceVersion a is known to be before b.
func Older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

// Scope is a kind, a namespace, or all of a workspace.
type Scope struct {
	Kind                 schema.GroupKind
	Workspace, Namespace string
	All                  bool
}

// only returns an index's one term, if it applies.
func only[T any](applies bool, term T) []T {
	if !applies {
		return nil
	}
	return []T{term}
}

func distinct[T any, K comparable](items []T, key func(T) K) []K {
	var keys []K
	for _, item := range items {
		if k := key(item); !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}
