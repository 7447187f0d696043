package report

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/apply"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/summary"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/loop"
	"syncset.dev/syncset/inventory"
)

// writeSource writes the fullest status that the hub takes, down to our conditions alone.
func (r *Sources) writeSource(ctx context.Context, key plan.Key, in summary.Input, resource kube.Resource) error {
	site := r.Sources.SiteOf(key)
	endpoint, err := site.Endpoint()
	if err != nil {
		return err
	}
	w := &statusWrite{objects: endpoint.Objects(resource, in.Source.GetNamespace()), source: in.Source}
	send := func(in summary.Input) (*unstructured.Unstructured, error) {
		return w.send(ctx, hideTargets(r.Rules, key.Export, summary.Status(in)))
	}
	answer, err := send(in)
	for _, plainer := range summary.Fallbacks(in) {
		if unacceptable(err) {
			answer, err = send(plainer)
		}
	}
	summaryRefused := unacceptable(err)
	if summaryRefused {
		bare := in
		if bare.ConditionsOnly = true; len(in.Rules) > 0 && in.Fault == "" {
			bare.Fault = fmt.Sprintf("the hub refused the status: %v; make the summarize rules fit the kind's schema", err)
		} else {
			r.warnOfRefusal(ctx, key, in.Source, err)
		}
		if answer, err = send(bare); unacceptable(err) && bare.Fault != in.Fault {
			r.warnOfRefusal(ctx, key, in.Source, err)
		}
	}

	switch {
	case kube.IsGone(err, resource.Plural, in.Source.GetName()):
		return nil
	case unacceptable(err):
		answer = in.Source
	case apierrors.IsForbidden(err):
		r.warnOfRefusal(ctx, key, in.Source, err)
		return loop.ErrRetry
	case err != nil:
		return err
	}
	r.attempts.note(key.Source, in, answer.GetResourceVersion(), time.Now())
	if summaryRefused {
		r.attempts.noteRefusal(key.Source, time.Now())
		r.Queue.Remind(key.Source, truce)
	}
	if answer.GetResourceVersion() != in.Source.GetResourceVersion() {
		site.Observe(answer)
	}
	return nil
}

// unacceptable reports whether the hub refuses what a status says, and so might take another.
func unacceptable(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) ||
		apierrors.IsForbidden(err) && apply.IsDenial(err)
}

func (r *Sources) warnOfRefusal(ctx context.Context, key plan.Key, source *unstructured.Unstructured, err error) {
	why := apply.Refusal(err, inventory.ID{})
	if why.ForTenant() == "" { // nothing else on the hub tells of it
		log.FromContext(ctx).V(1).Info("Cannot write a status", "source", key.Source.String(), "reason", why.Error())
		why = why.Summarized("the provider may not write it")
	}
	r.Events.OnSource(&plan.Plan{Key: key, UID: source.GetUID()}, corev1.EventTypeWarning, state.Because("StatusRefused", why.Within("the hub refused the status: ")))
}

// statusWrite offers statuses for one version of a source, and none of them twice.
type statusWrite struct {
	objects  dynamic.ResourceInterface
	source   *unstructured.Unstructured
	refusals []statusRefusal
}

type statusRefusal struct {
	status map[string]any
	err    error
}

// send leaves our conditions out if it must, for a schema that allows only its own types.
func (w *statusWrite) send(ctx context.Context, status map[string]any) (*unstructured.Unstructured, error) {
	answer, err := w.put(ctx, status)
	if apierrors.IsInvalid(err) && blamesConditions(err) {
		return w.put(ctx, summary.WithoutOurConditions(status))
	}
	return answer, err
}

func (w *statusWrite) put(ctx context.Context, status map[string]any) (*unstructured.Unstructured, error) {
	if present, _ := w.source.Object["status"].(map[string]any); len(present)+len(status) == 0 || reflect.DeepEqual(present, status) {
		return w.source, nil
	}
	if i := slices.IndexFunc(w.refusals, func(r statusRefusal) bool { return reflect.DeepEqual(r.status, status) }); i >= 0 {
		return nil, w.refusals[i].err
	}
	next := w.source.DeepCopy()
	next.Object["status"] = status
	// Without a name, a virtual workspace would record the write under its own.
	answer, err := w.objects.UpdateStatus(ctx, next, metav1.UpdateOptions{FieldManager: summary.Manager})
	if err != nil {
		w.refusals = append(w.refusals, statusRefusal{status, err})
	}
	return answer, err
}

func blamesConditions(err error) bool {
	return strings.Contains(strings.ToLower(err.Error()), "condition")
}
