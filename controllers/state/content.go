package state

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/watch"
)

// loadTimeout bounds how long a silent hub keeps a worker of the planner.
const loadTimeout = 5 * time.Second

// ErrChanged is Load's answer for an object that the hub no longer has as the cache does.
var ErrChanged = errors.New("it has just changed on the hub")

// freeze makes the row of a watched object.
func (s *Sources) freeze(obj *unstructured.Unstructured, from watch.From) *plan.Object {
	frozen := plan.NewObjectIn(exportAt(from.At), obj)
	if s.spares(frozen) {
		return frozen.WithoutContent()
	}
	earlier, _ := s.Objects.Get(frozen.Key)
	frozen.Share(earlier)
	return frozen
}

func (s *Sources) spares(obj *plan.Object) bool {
	return obj.Sheds() && s.Needed != nil && !s.Needed(obj)
}

// Load returns an object with its content. That of a bare one is read from the hub.
func (s *Sources) Load(ctx context.Context, obj *plan.Object) (*plan.Object, error) {
	if !obj.Bare() {
		return obj, nil
	}
	watched := s.State(obj.GroupVersionKind())
	if watched.Err != nil {
		return nil, errors.New(kube.Describe(watched.Err))
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	// The rows of a first list come before its state, which has the resource.
	resource := kube.Resource{GroupVersionKind: obj.GroupVersionKind(), Plural: "secrets", Namespaced: true}
	if obj.Source.Kind == "ConfigMap" {
		resource.Plural = "configmaps"
	}
	live, err := s.hub.Get(ctx, resource, obj.Source.Namespace, obj.Source.Name)
	switch {
	case err != nil:
		return nil, errors.New(kube.Describe(err))
	case live == nil || live.GetUID() != obj.UID || live.GetResourceVersion() != obj.ResourceVersion:
		return nil, ErrChanged
	}
	return plan.NewObject(live), nil
}

// Keep gives a bare row the content that was loaded for it, if that is Needed.
func (s *Sources) Keep(loaded *plan.Object) {
	if row, ok := s.Objects.Get(loaded.Key); ok && row.Bare() && !s.spares(loaded) {
		s.Observe(loaded.Unstructured())
	}
}

// Shed takes the content from a row, unless it is Needed.
func (s *Sources) Shed(key plan.Key) {
	if row, ok := s.Objects.Get(key); ok && s.spares(row) {
		s.Observe(row.Unstructured())
	}
}
