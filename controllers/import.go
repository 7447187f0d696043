package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"syncset.dev/syncset/internal/kinds"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/loop"
	"syncset.dev/syncset/internal/plan"
	"syncset.dev/syncset/internal/watch"
)

// offerTimeout bounds how long a slow target delays an import.
const offerTimeout = 20 * time.Second

// importState is how the hub comes by one kind.
type importState struct {
	imported bool
	// failure says why a kind that the hub lacks is not imported.
	failure string
	// disagreement names targets whose schemas differ.
	disagreement string
}

// offer is one target's schema of a kind.
type offer struct {
	target string
	crd    *apiextensionsv1.CustomResourceDefinition
	err    error
}

// reconcileImport gives the hub a kind that it lacks and its targets serve, and follows that kind's schema.
func (h *hub) reconcileImport(ctx context.Context, gvk schema.GroupVersionKind) error {
	state, wanted := h.sources.States.Get(watch.Query{GroupVersionKind: gvk})
	lacking := errors.Is(state.Err, kube.ErrNotServed)
	if !wanted {
		h.followSchemas(gvk, nil, "")
		h.imports.Delete(gvk)
		return nil
	}
	if !lacking && !state.Live {
		return nil
	}
	if !lacking {
		imported, err := kinds.Imported(ctx, h.endpoint.Client, gvk, state.Resource.Plural)
		if !imported && (err == nil || apierrors.IsForbidden(err)) {
			h.imports.Set(gvk, importState{})
			return nil
		}
		if err != nil {
			return err
		}
	}

	lanes := h.lanesFor(gvk)
	if slices.ContainsFunc(lanes, func(l *lane) bool { return l.link.Load() == nil }) && !lacking {
		return nil // its first probe brings us back
	}
	offers, silent := collectOffers(ctx, lanes, gvk, lacking)
	next := importState{imported: !lacking, disagreement: disagreement(gvk, offers)}
	var err error
	switch {
	case len(offers) == 0 && lacking:
		next.failure = "nor does any Ready target that it is placed on; check apiVersion and kind, or install the CRD on a target"
	case lacking, len(offers) > 0 && silent == nil && next.disagreement == "":
		err = h.publish(ctx, offers[0].crd)
	}
	if err = cmp.Or(err, silent); err != nil && !errors.Is(err, errDown) {
		next.failure = "importing it failed: " + kube.Describe(err)
	}
	if len(offers) > 0 {
		h.followSchemas(gvk, lanes, offers[0].crd.Name)
	}
	h.imports.Set(gvk, next)
	if lacking && len(offers) > 0 {
		h.sources.Retry()
	}
	if err != nil && !errors.Is(err, errDown) {
		return loop.ErrRetry
	}
	return nil
}

func (h *hub) publish(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	version, err := h.endpoint.Version(ctx)
	if err != nil {
		return err
	}
	return kinds.Publish(ctx, h.endpoint.Client, crd, version)
}

// lanesFor returns, by name, the lanes that a kind is placed on.
func (h *hub) lanesFor(gvk schema.GroupVersionKind) []*lane {
	var lanes []*lane
	world := h.world(nil)
	for _, t := range world.Targets {
		l, ok := h.lanes.Get(t.Name)
		if ok && slices.ContainsFunc(world.Sets, func(set *plan.Set) bool { return slices.Contains(set.Kinds, gvk) && set.Places(t) }) {
			lanes = append(lanes, l)
		}
	}
	return lanes
}

var errDown = errors.New("a target is not Ready")

// collectOffers asks the targets at once, and may make do with the first. silent says why some did not answer.
func collectOffers(ctx context.Context, lanes []*lane, gvk schema.GroupVersionKind, first bool) (offers []offer, silent error) {
	ctx, cancel := context.WithTimeout(ctx, offerTimeout)
	defer cancel()
	answers := make([]offer, len(lanes))
	slots := make(chan struct{}, 4) // an OpenAPI document takes megabytes
	var asking sync.WaitGroup
	for i, l := range lanes {
		answers[i] = offer{target: l.name, err: errDown}
		if link := l.link.Load(); link != nil && link.endpoint != nil {
			asking.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				if answers[i].crd, answers[i].err = kinds.Read(ctx, link.endpoint.Config, gvk); first && answers[i].err == nil {
					cancel()
				}
			})
		}
	}
	asking.Wait()
	for _, answer := range answers {
		switch {
		case answer.err == nil:
			offers = append(offers, answer)
		case !errors.Is(answer.err, kinds.ErrNotServed) && !errors.Is(answer.err, context.Canceled) && (silent == nil || errors.Is(silent, errDown)):
			silent = fmt.Errorf("on %s: %w", answer.target, answer.err)
		}
	}
	return offers, silent
}

func disagreement(gvk schema.GroupVersionKind, offers []offer) string {
	for _, other := range offers {
		if kinds.Digest(other.crd) != kinds.Digest(offers[0].crd) {
			return fmt.Sprintf("%s and %s have different schemas for %s; the hub's stays as it is until they agree", offers[0].target, other.target, gvk.GroupKind())
		}
	}
	return ""
}

// followSchemas watches a custom kind's CRD on exactly these lanes. A built-in kind changes only with
// its cluster's version, which the probe sees.
func (h *hub) followSchemas(gvk schema.GroupVersionKind, lanes []*lane, crd string) {
	for _, l := range h.lanes.Values() {
		if slices.Contains(lanes, l) && !kube.Scheme.IsGroupRegistered(gvk.Group) {
			l.schemas.Want(gvk.String(), watch.Query{GroupVersionKind: crdKind, Name: crd})
		} else {
			l.schemas.Want(gvk.String())
		}
	}
}

func crdName(resource kube.Resource) string {
	return resource.Plural + "." + cmp.Or(resource.Group, "core")
}
