package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/inventory"
)

// API mirrors the hub's objects of our own kinds, and the Secrets and Leases that they depend on. Watches write and delete its rows.
type API struct {
	SyncSets    Cache[v1alpha1.SyncSet, *v1alpha1.SyncSet]
	SyncTargets Cache[v1alpha1.SyncTarget, *v1alpha1.SyncTarget]
	Bundles     Cache[v1alpha1.Bundle, *v1alpha1.Bundle]
	Inventories Cache[v1alpha1.Inventory, *v1alpha1.Inventory]
	Views       Cache[v1alpha1.SyncView, *v1alpha1.SyncView]
	Choices     Cache[v1alpha1.SyncChoice, *v1alpha1.SyncChoice]
	Rollouts    Cache[v1alpha1.SyncRollout, *v1alpha1.SyncRollout]
	Secrets     *watch.Pool[types.NamespacedName, *corev1.Secret]
	Leases      *watch.Pool[string, *coordinationv1.Lease]

	// ChoicesOn finds the choices of a target, and Viewed the view of a source.
	ChoicesOn table.Index[string, string]
	Viewed    table.Index[inventory.Source, string]
	// Orphaning finds the Inventories by each name in their status.orphaned.
	Orphaning table.Index[string, string]
	// Finalizing finds the SyncSets by each kind in their status.finalized.
	Finalizing table.Index[KindAt, string]
	// Naming finds the SyncTargets by each of their Secrets, and Awaiting by the watch that covers it.
	Naming   table.Index[types.NamespacedName, string]
	Awaiting table.Index[watch.Query, string]
}

// LeasesQuery covers the coordinators' Leases.
var LeasesQuery = watch.Query{GroupVersionKind: coordinationv1.SchemeGroupVersion.WithKind("Lease"), Namespace: v1alpha1.SystemNamespace}

// NewAPI returns empty tables.
func NewAPI() *API {
	a := &API{}
	a.SyncSets.init("SyncSet")
	a.SyncTargets.init("SyncTarget")
	a.Bundles.init("Bundle")
	a.Inventories.init("Inventory")
	a.Views.init("SyncView")
	a.Choices.init("SyncChoice")
	a.Rollouts.init("SyncRollout")
	a.Secrets = watch.NewPool(watch.Options[types.NamespacedName, *corev1.Secret]{
		Key: func(obj *unstructured.Unstructured, _ watch.Query) types.NamespacedName {
			return client.ObjectKeyFromObject(obj)
		},
		Value: watch.Decode[corev1.Secret],
	})
	a.Leases = watch.NewPool(watch.Options[string, *coordinationv1.Lease]{
		Key: watch.ByName, Value: watch.Decode[coordinationv1.Lease], LabelSelector: v1alpha1.LabelCoordinator,
	})
	a.ChoicesOn = table.NewIndex(a.Choices.Objects, func(_ string, c *v1alpha1.SyncChoice) []string { return c.Status.Targets })
	a.Orphaning = table.NewIndex(a.Inventories.Objects, func(_ string, record *v1alpha1.Inventory) []string { return record.Status.Orphaned })
	a.Naming = table.NewIndex(a.SyncTargets.Objects, func(_ string, t *v1alpha1.SyncTarget) []types.NamespacedName { return SecretsOf(t) })
	a.Awaiting = table.NewIndex(a.SyncTargets.Objects, func(_ string, t *v1alpha1.SyncTarget) []watch.Query { return SecretQueries(t) })
	a.Finalizing = table.NewIndex(a.SyncSets.Objects, func(_ string, set *v1alpha1.SyncSet) (kinds []KindAt) {
		for _, kind := range set.Status.Finalized {
			kinds = append(kinds, KindAt{kind.APIExport, plan.GVK(kind.Kind)})
		}
		return kinds
	})
	a.Viewed = table.NewIndex(a.Views.Objects, func(_ string, v *v1alpha1.SyncView) []inventory.Source {
		return []inventory.Source{plan.ViewKey(v).Source}
	})
	return a
}

// View returns a source's stored view, or nil.
func (a *API) View(source inventory.Source) *v1alpha1.SyncView { return a.Views.Get(ViewName(source)) }

// Chosen returns a group's recorded choice, or nil.
func (a *API) Chosen(g plan.Group) *v1alpha1.SyncChoiceStatus {
	if choice := a.Choices.Get(GroupName(g)); choice != nil {
		return &choice.Status
	}
	return nil
}

// Secret returns a watched Secret, or why there is none. It returns neither until that is known.
func (a *API) Secret(name types.NamespacedName) (*corev1.Secret, error) {
	watched, _ := a.Secrets.States.Get(SecretQuery(name))
	secret, ok := a.Secrets.Objects.Get(name)
	switch {
	case ok, watched.Starting():
		return secret, nil
	case watched.Err != nil:
		return nil, fmt.Errorf("cannot read Secret %s: %w", name, watched.Err)
	default:
		return nil, problem.New("SecretMissing", "there is no Secret %s", name).WithHint("create it on the hub, with `kubectl -n %s create secret generic %s --from-file=KEY=FILE`", problem.Quote(name.Namespace), problem.Quote(name.Name))
	}
}

// SecretQueries cover the Secrets of a SyncTarget.
func SecretQueries(obj *v1alpha1.SyncTarget) []watch.Query {
	return distinct(SecretsOf(obj), SecretQuery)
}

// SecretQuery covers a Secret. Those of the agents share one, and any other has its own.
func SecretQuery(name types.NamespacedName) watch.Query {
	query := watch.Query{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Secret"), Namespace: name.Namespace, Name: name.Name}
	if agents := v1alpha1.AgentSecret(""); name.Namespace == agents.Namespace && strings.HasPrefix(name.Name, agents.Name) {
		query.Name, query.Label = "", v1alpha1.LabelAgentKey
	}
	return query
}

// SecretsOf lists the Secrets that a SyncTarget refers to, with its kubeconfig first.
func SecretsOf(obj *v1alpha1.SyncTarget) (names []types.NamespacedName) {
	for _, id := range plan.Credentials(obj) {
		names = append(names, types.NamespacedName{Namespace: id.Namespace, Name: id.Name})
	}
	return names
}

// ViewOn returns a target's part of a stored view, or nil. stored may be nil, and the target may have been awaited.
func ViewOn(stored *v1alpha1.SyncView, target string) *v1alpha1.TargetView {
	if stored != nil {
		views := stored.Status.Recorded()
		if i := slices.IndexFunc(views, func(v v1alpha1.TargetView) bool { return v.Name == target }); i >= 0 {
			return &views[i]
		}
	}
	return nil
}

// Describes reports whether a view is of this very source. A restore gives both new UIDs, and a Job must not run
// again for that. The view of a source that was merely created anew is older than it.
func Describes(view *v1alpha1.SyncView, source types.UID, created time.Time) bool {
	return view.Status.SourceUID == source || RunsOnce(plan.ViewKey(view).Source.ID) && !view.CreationTimestamp.Time.Before(created)
}

// StatusOf returns the JSON of a view's status, if it has one.
func StatusOf(v *v1alpha1.TargetView) string {
	if v.Status == nil {
		return ""
	}
	return string(v.Status.Raw)
}

// DecodeStatus returns nil for no status.
func DecodeStatus(raw string) (status map[string]any) {
	_ = kjson.Unmarshal([]byte(raw), &status) // no status decodes to none
	return status
}

// ViewName names a source's SyncView.
func ViewName(source inventory.Source) string {
	return hashedName(source.Kind+"-"+source.Namespace+"-"+source.Name, source.Ref())
}

// GroupName names a group's SyncChoice and SyncRollout.
func GroupName(g plan.Group) string {
	return hashedName(g.Set+"-"+g.Placement+"-"+g.Key, g.Set+"/"+g.Placement+"/"+g.Key)
}

var unfitForNames = regexp.MustCompile(`[^a-z0-9]+`)

// hashedName is readable by its words, and unique by the hash of its key.
func hashedName(words, key string) string {
	readable := unfitForNames.ReplaceAllString(strings.ToLower(words), "-")
	sum := sha256.Sum256([]byte(key))
	return strings.Trim(readable[:min(len(readable), 100)], "-") + "-" + hex.EncodeToString(sum[:8])
}
