package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

// Confirm implements state.Reader.
func (l *Live) Confirm(ctx context.Context, world plan.World, target string, owners []string) error {
	if closing, err := l.closing(ctx); closing || err != nil {
		return cmp.Or(err, errors.New("the hub's workspace is being deleted"))
	}
	sets, err := l.syncSets.Get(func() (map[string]*metav1.PartialObjectMetadata, error) { return l.listSyncSets(ctx) })
	if err != nil {
		return fmt.Errorf("the SyncSets cannot be read: %s", kube.Describe(err))
	}
	live, err := l.targets.get(target, func() (*plan.Target, error) {
		obj := &v1alpha1.SyncTarget{}
		err := l.Hub.Endpoint.Client.Get(ctx, client.ObjectKey{Name: target}, obj)
		return plan.NewTarget(obj), err
	})
	if err != nil {
		return fmt.Errorf("the SyncTarget cannot be read: %s", kube.Describe(err))
	}
	if !sameSets(world.Sets, sets, owners) || !slices.ContainsFunc(world.Targets, live.Is) {
		return prune.ErrBehind
	}
	return l.confirmBundles(ctx, world)
}

// sameSets overlooks only that another set's deletion has ended. That set selected nothing, so no copy is wanted for its going.
func sameSets(compiled []*plan.Set, live map[string]*metav1.PartialObjectMetadata, owners []string) bool {
	same := 0
	for _, set := range compiled {
		switch obj, exists := live[set.Name]; {
		case exists && set.Is(obj):
			same++
		case exists, !set.Deleting(), slices.Contains(owners, set.Name):
			return false
		}
	}
	return same == len(live)
}

// confirmBundles fails unless the sets have the present revisions of their Bundles.
func (l *Live) confirmBundles(ctx context.Context, world plan.World) error {
	var releases []*bundle.Release
	for _, set := range world.Sets {
		releases = append(releases, set.Releases...)
	}
	if len(releases) == 0 {
		return nil
	}
	live, err := l.bundles.Get(func() ([]metav1.PartialObjectMetadata, error) { return l.list(ctx, "Bundle") })
	if err != nil {
		return fmt.Errorf("the Bundles cannot be read: %s", kube.Describe(err))
	}
	for _, release := range releases {
		cached := l.API.Bundles.Get(release.Name)
		same := func(obj metav1.PartialObjectMetadata) bool {
			return obj.UID == cached.UID && obj.Generation == cached.Generation
		}
		if cached == nil || cached.Spec.Digest != release.Digest || !slices.ContainsFunc(live, same) {
			return prune.ErrBehind
		}
	}
	return nil
}

func (l *Live) list(ctx context.Context, kind string) ([]metav1.PartialObjectMetadata, error) {
	all := &metav1.PartialObjectMetadataList{}
	all.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
	err := l.Hub.Endpoint.Client.List(ctx, all)
	return all.Items, err
}

func (l *Live) listSyncSets(ctx context.Context) (map[string]*metav1.PartialObjectMetadata, error) {
	cached := l.API.SyncSets.Objects.Values()
	all, err := l.list(ctx, "SyncSet")
	byName := make(map[string]*metav1.PartialObjectMetadata, len(all))
	for i := range all {
		byName[all[i].Name] = &all[i]
	}
	for _, set := range cached {
		if live := byName[set.Name]; live != nil && set.UID == live.UID && state.Older(live.ResourceVersion, set.ResourceVersion) {
			l.Rewound() // ahead of the watch, which may be backing off
		}
	}
	return byName, err
}
