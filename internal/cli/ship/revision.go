package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/core/bundle"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/unreadable"
	"syncset.dev/syncset/internal/infra/parts"
)

// annotationNamespace, followed by a digest, has the namespace that this content was applied with.
// There is one for each kept revision, so that a rollback also undoes a mistaken -n.
const annotationNamespace = "namespace.bundle.syncset.dev/"

// NamespaceOf returns the namespace that a Bundle's present content was applied with, if that is known. obj may be nil.
func NamespaceOf(obj *v1alpha1.Bundle) string {
	if obj == nil {
		return ""
	}
	return obj.Annotations[annotationNamespace+obj.Spec.Digest]
}

// Hub is where Bundles are stored.
type Hub struct{ Client client.Client }

func (h Hub) store() parts.Store { return parts.Store{Client: h.Client} }

// Bundle returns a Bundle that can take a revision, or nil if there is none of that name.
func (h Hub) Bundle(ctx context.Context, name string) (*v1alpha1.Bundle, error) {
	obj, err := h.store().Get(ctx, name)
	switch {
	case obj == nil:
		return nil, err
	case obj.DeletionTimestamp != nil:
		return nil, fmt.Errorf("the Bundle %s is being deleted; run this again once it is gone, which takes a running controller", name)
	case unreadable.Err(obj) != nil: // a write would drop that value
		return nil, fmt.Errorf("the Bundle %s cannot be read: %w", name, unreadable.Err(obj))
	}
	return obj, nil
}

// Outcome is what became of some content.
type Outcome struct {
	// Revision is the one that has it.
	Revision int64
	// Made is false if the Bundle had it already, and Repaired is true if it could not be read then.
	Made, Repaired bool
	// Placed is true if its SyncSet was created, or has another selector.
	Placed bool
}

// Switch makes some content a Bundle's present one. uploaded is called when only the last write remains.
func (h Hub) Switch(ctx context.Context, name string, content Content, uploaded func() error) (outcome Outcome, err error) {
	var claimed int64
	err = untilUncontested(func() error {
		live, err := h.Bundle(ctx, name)
		if err != nil {
			return err
		}
		next := cmp.Or(live.DeepCopy(), &v1alpha1.Bundle{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{v1alpha1.Finalizer}}})
		if next.Spec, err = h.recorded(ctx, next); err != nil {
			return err
		}
		latest := bundle.Latest(next.Spec)
		outcome.Made = latest.Digest != content.Digest
		if claimed != latest.Revision+1 { // most conflicts are with a write of the status, and need no upload
			if !outcome.Made {
				_, err := h.store().Read(ctx, name, latest.BundleContent)
				_, outcome.Repaired = errors.AsType[problem.Problem](err)
			}
			if err := h.store().Write(ctx, name, content.Packed, latest.Revision+1); err != nil {
				return err
			}
			claimed = latest.Revision + 1
		}
		if err := uploaded(); err != nil {
			return err
		}
		content.become(next)
		outcome.Revision = bundle.Latest(next.Spec).Revision
		return h.save(ctx, live, next)
	})
	return outcome, err
}

// recorded does for content that another tool has written what the controller has yet to do.
func (h Hub) recorded(ctx context.Context, obj *v1alpha1.Bundle) (v1alpha1.BundleSpec, error) {
	if bundle.Recorded(obj.Spec) {
		return obj.Spec, nil
	}
	spec := bundle.Record(obj.Spec, time.Now())
	return spec, h.store().Claim(ctx, obj.Name, spec.Parts, bundle.Latest(spec).Revision)
}

// become gives a Bundle the content. A revision that has it already keeps its reason.
func (c Content) become(obj *v1alpha1.Bundle) {
	if obj.Spec.Digest == c.Digest {
		c.Reason = obj.Spec.Reason
	}
	obj.Spec.BundleContent = c.BundleContent
	obj.Spec = bundle.Record(obj.Spec, time.Now())
	if c.Namespace != "" {
		metav1.SetMetaDataAnnotation(&obj.ObjectMeta, annotationNamespace+c.Digest, c.Namespace)
	}
	maps.DeleteFunc(obj.Annotations, func(key, _ string) bool {
		digest, ours := strings.CutPrefix(key, annotationNamespace)
		return ours && !slices.ContainsFunc(obj.Spec.History, func(r v1alpha1.BundleRevision) bool { return r.Digest == digest })
	})
}

func (h Hub) save(ctx context.Context, live, next *v1alpha1.Bundle) (err error) {
	switch {
	case live == nil:
		err = h.Client.Create(ctx, next)
	case !equality.Semantic.DeepEqual(live, next):
		err = h.Client.Patch(ctx, next, client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{}))
	}
	if err != nil {
		return fmt.Errorf("writing Bundle %s: %w", next.Name, err)
	}
	return nil
}

// Earlier reads the content of a kept revision, or with 0 that of the one before the present one.
func (h Hub) Earlier(ctx context.Context, obj *v1alpha1.Bundle, revision int64) (Content, int64, error) {
	history := bundle.Record(obj.Spec, time.Now()).History
	i := slices.IndexFunc(history, func(r v1alpha1.BundleRevision) bool { return r.Revision == revision })
	if revision == 0 {
		if i = len(history) - 2; i < 0 {
			return Content{}, 0, fmt.Errorf("the Bundle %s has no revision before its present one; apply the content that you want", obj.Name)
		}
	}
	if i < 0 {
		kept := make([]string, len(history))
		for i, r := range history {
			kept[i] = strconv.FormatInt(r.Revision, 10)
		}
		return Content{}, 0, fmt.Errorf("the Bundle %s has no revision %d; choose one that it keeps: %s", obj.Name, revision, strings.Join(kept, ", "))
	}
	earlier := history[i]
	packed, err := h.store().Read(ctx, obj.Name, earlier.BundleContent)
	if err == nil {
		_, err = bundle.Unpack(obj.Name, packed)
	}
	if p, ok := errors.AsType[problem.Problem](err); ok {
		err = p.Within(fmt.Sprintf("revision %d of ", earlier.Revision)).WithHint("choose another revision, or apply its manifests again")
	}
	if err != nil {
		return Content{}, 0, err
	}
	return Content{packed, cmp.Or(obj.Annotations[annotationNamespace+earlier.Digest], NamespaceOf(obj))}, earlier.Revision, nil
}

// untilUncontested repeats a read and its write while another writer comes between them.
func untilUncontested(try func() error) error {
	backoff := wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}
	return retry.OnError(backoff, func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }, try)
}
