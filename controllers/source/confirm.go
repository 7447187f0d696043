package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/prune"
	"syncset.dev/syncset/internal/infra/kube"
)

const (
	// manySets is the number of SyncSets from which a list of them costs more than a wait for their watch.
	manySets = 200
	// watchPatience bounds that wait. Removals keep the watch busy, since their counts are written to the SyncSets.
	watchPatience = 500 * time.Millisecond
	// relistAfter bounds how long the watch serves without a list. Only a list shows a change that it has missed in a restore.
	relistAfter = 10 * time.Second
)

// Confirm implements state.Reader.
func (l *Live) Confirm(ctx context.Context, world plan.World, target string, owners []string) error {
	if closing, err := l.closing(ctx); closing || err != nil {
		return cmp.Or(err, errors.New("the hub's workspace is being deleted"))
	}
	sets, err := l.presentSyncSets(ctx)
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
	if !sets.agree(world.Sets, owners) || !slices.ContainsFunc(world.Targets, live.Is) {
		return prune.ErrBehind
	}
	return l.confirmBundles(ctx, world)
}

// presentSets are the SyncSets that the hub has had at one time.
type presentSets struct {
	byName map[string]metav1.Object
	// standing counts those that are not being deleted.
	standing int
}

func (p *presentSets) add(set metav1.Object) {
	if p.byName == nil {
		p.byName = map[string]metav1.Object{}
	}
	if p.byName[set.GetName()] = set; set.GetDeletionTimestamp() == nil {
		p.standing++
	}
}

// agree leaves out the sets that are being deleted, unless they own the copy. They have no say any more, and may go at any time.
func (p *presentSets) agree(compiled []*plan.Set, owners []string) bool {
	standing := 0
	for _, set := range compiled {
		if !set.Deleting() {
			standing++
		} else if !slices.Contains(owners, set.Name) {
			continue
		}
		if obj, ok := p.byName[set.Name]; !ok || !set.Is(obj) {
			return false
		}
	}
	return standing == p.standing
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
	live, err := l.bundles.Get(func() (*metav1.PartialObjectMetadataList, error) { return l.list(ctx, "Bundle") })
	if err != nil {
		return fmt.Errorf("the Bundles cannot be read: %s", kube.Describe(err))
	}
	for _, release := range releases {
		cached := l.API.Bundles.Get(release.Name)
		same := func(obj metav1.PartialObjectMetadata) bool {
			return obj.UID == cached.UID && obj.Generation == cached.Generation
		}
		if cached == nil || cached.Spec.Digest != release.Digest || !slices.ContainsFunc(live.Items, same) {
			return prune.ErrBehind
		}
	}
	return nil
}

func (l *Live) list(ctx context.Context, kind string, options ...client.ListOption) (*metav1.PartialObjectMetadataList, error) {
	all := &metav1.PartialObjectMetadataList{}
	all.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
	return all, l.Hub.Endpoint.Client.List(ctx, all, options...)
}

// presentSyncSets returns them no older than they were at its call.
func (l *Live) presentSyncSets(ctx context.Context) (*presentSets, error) {
	if agreed := l.agreed.Load(); l.API.SyncSets.Objects.Len() >= manySets && agreed != nil && time.Since(*agreed) < relistAfter && l.watchCatchesUp(ctx) {
		return l.watchedSets.Get(func() (*presentSets, error) {
			watched := &presentSets{}
			for _, set := range l.API.SyncSets.Objects.Values() {
				watched.add(set)
			}
			return watched, nil
		})
	}
	return l.listedSets.Get(func() (*presentSets, error) { return l.listSyncSets(ctx) })
}

func (l *Live) listSyncSets(ctx context.Context) (*presentSets, error) {
	cached := l.API.SyncSets.Objects.Values()
	all, err := l.list(ctx, "SyncSet")
	if err != nil {
		return nil, err
	}
	listed := &presentSets{}
	for i := range all.Items {
		listed.add(&all.Items[i])
	}
	agreed := new(time.Now())
	for _, set := range cached {
		if live := listed.byName[set.Name]; live != nil && set.UID == live.GetUID() && state.Older(live.GetResourceVersion(), set.ResourceVersion) {
			agreed = nil
			l.Rewound() // ahead of the watch, which may be backing off
		}
	}
	l.agreed.Store(agreed)
	return listed, nil
}

// watchCatchesUp asks the hub for its resourceVersion, and waits for the watch of the SyncSets to bring a later change.
// The cache is then newer than a list would have been.
func (l *Live) watchCatchesUp(ctx context.Context) bool {
	before := l.API.SyncSets.Reached()
	page, err := l.firstSet.Get(func() (*metav1.PartialObjectMetadataList, error) { return l.list(ctx, "SyncSet", client.Limit(1)) })
	if err != nil || state.Older(page.ResourceVersion, before) {
		return false
	}
	return wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, watchPatience, true, func(context.Context) (bool, error) {
		return state.Older(page.ResourceVersion, l.API.SyncSets.Reached()), nil
	}) == nil
}
