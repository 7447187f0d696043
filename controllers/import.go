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

	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/internal/infra/watch"
	"syncset.dev/syncset/internal/kcp/kinds"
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

// origin is how the hub, or an export, has a kind.
type origin int

const (
	unknown origin = iota
	lacking
	native
	imported
)

// reconcileImport gives the hub or an export a kind that it lacks and its targets serve, and follows that kind's schema.
func (h *hub) reconcileImport(ctx context.Context, kind kindAt) error {
	if wanted, _ := h.watched.Get(kind); !wanted || len(h.usersOf(kind)) == 0 {
		h.followSchemas(kind, nil, "")
		h.imports.Delete(kind)
		return nil
	}
	from, err := h.originOf(ctx, kind)
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return err
	case err != nil && kind.export != "":
		h.imports.Set(kind, importState{failure: "APIExport " + kind.export + " cannot offer it: " + kube.Describe(err)})
		return loop.ErrRetry
	case err != nil, from == unknown:
		return err
	case from == native:
		h.imports.Set(kind, importState{})
		return nil
	}

	lanes := h.lanesFor(kind)
	if slices.ContainsFunc(lanes, func(l *lane) bool { return l.link.Load() == nil }) && from == imported {
		return nil // its first probe brings us back
	}
	offers, silent := collectOffers(ctx, lanes, h.onTargets(kind), from == lacking)
	next := importState{imported: from == imported, disagreement: disagreement(h.onTargets(kind), offers)}
	switch {
	case len(offers) == 0 && from == lacking:
		next.failure = "nor does any Ready target that it is placed on; check apiVersion and kind, or install the CRD on a target"
	case from == lacking, len(offers) > 0 && silent == nil && next.disagreement == "":
		if err = h.publish(ctx, kind, offers[0].crd); apierrors.IsConflict(err) {
			return err
		}
		next.imported = next.imported || err == nil && kind.export != ""
	}
	if err = cmp.Or(err, silent); err != nil && !errors.Is(err, errDown) {
		next.failure = "importing it failed: " + kube.Describe(err)
	}
	if len(offers) > 0 {
		h.followSchemas(kind, lanes, offers[0].crd.Name)
	}
	h.imports.Set(kind, next)
	if from == lacking && len(offers) > 0 {
		h.sources.Retry()
	}
	if err != nil && !errors.Is(err, errDown) {
		return loop.ErrRetry
	}
	return nil
}

func (h *hub) originOf(ctx context.Context, kind kindAt) (origin, error) {
	if kind.export != "" {
		return h.exportOrigin(ctx, kind)
	}
	state := h.sources.State(kind.GroupVersionKind)
	switch {
	case errors.Is(state.Err, kube.ErrNotServed):
		return lacking, nil
	case !state.Live:
		return unknown, nil
	}
	ours, err := kinds.Imported(ctx, h.endpoint.Client, kind.GroupVersionKind, state.Resource.Plural)
	if ours || err != nil && !apierrors.IsForbidden(err) {
		return imported, err
	}
	return native, nil
}

// onTargets returns what a kind is called on the targets.
func (h *hub) onTargets(kind kindAt) schema.GroupVersionKind {
	for _, set := range h.usersOf(kind) {
		for onHub, onTargets := range set.Aliases() {
			if onHub == kind.GroupVersionKind {
				return onTargets
			}
		}
	}
	return kind.GroupVersionKind
}

// lanesFor returns, by name, the lanes that a kind is placed on.
func (h *hub) lanesFor(kind kindAt) []*lane {
	var lanes []*lane
	users := h.usersOf(kind)
	for _, t := range h.world(nil).Targets {
		if l, ok := h.lanes.Get(t.Name); ok && slices.ContainsFunc(users, func(set *plan.Set) bool { return set.Places(t) }) {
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
				if answers[i].crd, answers[i].err = kinds.Read(ctx, link.endpoint, gvk); first && answers[i].err == nil {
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
		case !errors.Is(answer.err, kube.ErrNotServed) && !errors.Is(answer.err, context.Canceled) && (silent == nil || errors.Is(silent, errDown)):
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
func (h *hub) followSchemas(kind kindAt, lanes []*lane, crd string) {
	owner := kind.export + "/" + kind.String()
	for _, l := range h.lanes.Values() {
		if slices.Contains(lanes, l) && !kube.Scheme.IsGroupRegistered(h.onTargets(kind).Group) {
			l.schemas.Want(owner, watch.Query{GroupVersionKind: kube.CRDKind, Name: crd})
		} else {
			l.schemas.Want(owner)
		}
	}
}

func crdName(resource kube.Resource) string {
	return resource.Plural + "." + cmp.Or(resource.Group, "core")
}
