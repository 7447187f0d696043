package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
)

// rewordEvery bounds how often one error replaces another. Each write calls the function again, so an
// error that names a time or a port would otherwise be written without end.
const rewordEvery = 30 * time.Second

// instruct decides about the source of one SyncView, and writes the instructions if they have changed.
func (r *runner) instruct(ctx context.Context, name string) error {
	view, ok := r.views.Objects.Get(name)
	if !ok {
		return nil
	}
	k := kindOf(view.Spec.Source)
	held, _ := r.claims.Get(k)
	source, ok := r.sources.Objects.Get(view.Spec.Source)
	last := view.Spec.Instructions
	if held.holder != r.Identity || !ok || source.GetUID() != view.Status.SourceUID || !r.targets.State(ownQuery("SyncTarget").GroupVersionKind).Live {
		return nil
	}
	if last == nil {
		last = &v1alpha1.Instructions{}
	}
	if last.Epoch > held.epoch {
		r.claiming.Add(k) // we may have been deposed
		return nil
	}

	next, failure := r.decide(ctx, source, k, held.resource, viewsOf(view, source, func(target string) map[string]string {
		labels, _ := r.targets.Objects.Get(target)
		return maps.Clone(labels)
	}))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	stamp := func(next v1alpha1.Instructions, failure error) *v1alpha1.Instructions {
		if failure != nil { // the last decision is what the next one starts from
			next = v1alpha1.Instructions{Error: strings.ToValidUTF8(fmt.Sprintf("%.1000s", failure.Error()), "")}
			if last.SourceUID == source.GetUID() {
				next.Targets, next.Summarize = last.Targets, last.Summarize
			}
		}
		next.SourceUID, next.SourceGeneration, next.Epoch, next.Revision = source.GetUID(), source.GetGeneration(), held.epoch, last.Revision
		switch {
		case source.GetGeneration() != 0:
		case held.resource.HasStatus: // a write of the status changes its resourceVersion in turn
			next.SourceDigest = v1alpha1.ContentDigest(source)
		default:
			next.SourceResourceVersion = source.GetResourceVersion()
		}
		if !equality.Semantic.DeepEqual(next.Targets, last.Targets) {
			next.Revision++
		}
		return &next
	}
	err := r.write(ctx, view, stamp(next, failure))
	if apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) {
		failure = fmt.Errorf("the hub refused its instructions: %w", err)
		err = r.write(ctx, view, stamp(next, failure))
	}
	return errors.Join(err, failure)
}

// write carries the view's resourceVersion, so no decision outlives what it was made from.
func (r *runner) write(ctx context.Context, view *v1alpha1.SyncView, instructions *v1alpha1.Instructions) error {
	if equality.Semantic.DeepEqual(view.Spec.Instructions, instructions) {
		return nil
	}
	rewording := rewords(view.Spec.Instructions, *instructions)
	if _, lately := r.reworded.Get(view.Name); rewording && lately {
		return nil // the failure is retried
	}
	next := view.DeepCopy()
	next.Spec.Instructions = instructions
	err := r.hub.Client.Update(ctx, next)
	if rewording && err == nil {
		r.reworded.Set(view.Name, nil, rewordEvery)
	}
	return client.IgnoreNotFound(err)
}

// rewords reports whether both are failures that differ in nothing but their words.
func rewords(last *v1alpha1.Instructions, next v1alpha1.Instructions) bool {
	if last == nil || last.Error == "" || next.Error == "" {
		return false
	}
	next.Error = last.Error
	return equality.Semantic.DeepEqual(*last, next)
}
