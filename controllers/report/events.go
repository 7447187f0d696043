// Package report tells people what the targets say: on the sources, in their SyncViews, on the SyncSets, and in events.
package report

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/problem"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/inventory"
)

const (
	// annotationTenant routes an event to a tenant, as export/workspace.
	annotationTenant = "syncset.dev/tenant"
	eventTimeout     = 5 * time.Second
	maxEventLength   = 1024
)

// Recorder is the state.Events. It writes each event where its object is.
type Recorder struct {
	api     *state.API
	sources *state.Sources
	rules   *state.Rules
	events  record.EventRecorder
	// warnings were given once about a source. A row goes with its plan.
	warnings table.Table[inventory.Source, []string]
}

// NewRecorder returns one that works until ctx ends.
func NewRecorder(ctx context.Context, api *state.API, sources *state.Sources, rules *state.Rules) *Recorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{KeyFunc: similar, SpamKeyFunc: perReason}))
	broadcaster.StartRecordingToSink(sink{sources, ctx})
	return &Recorder{
		api: api, sources: sources, rules: rules, warnings: table.New[inventory.Source, []string](nil),
		events: broadcaster.NewRecorder(kube.Scheme, corev1.EventSource{Component: "syncset"}),
	}
}

// similar keeps a tenant's events from being combined, which would drop the annotation that routes them.
func similar(event *corev1.Event) (group, message string) {
	if group, message = record.EventAggregatorByReasonFunc(event); event.Annotations[annotationTenant] != "" {
		group += message
	}
	return group, message
}

// perReason limits the rate of each reason alone, so that a rollout's many batches do not silence its end.
func perReason(event *corev1.Event) string {
	group, _ := record.EventAggregatorByReasonFunc(event)
	return group
}

// OnSource goes to the source's SyncSet instead if its tenant takes no events.
func (r *Recorder) OnSource(p *plan.Plan, severity string, what problem.Problem) {
	kind := plan.KindOf(p.GroupVersionKind())
	ref := &corev1.ObjectReference{APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: p.Source.Namespace, Name: p.Source.Name, UID: p.UID}
	switch t := r.sources.Tenants.Get(p.Export, p.Source.Workspace); {
	case p.Source.Bundle != "":
		if obj := r.api.Bundles.Get(p.Source.Bundle); obj != nil {
			r.events.Event(obj, severity, what.Reason, text.Clip(what.Error(), maxEventLength))
		}
	case state.OnHub(p.Source):
		r.events.Event(ref, severity, what.Reason, text.Clip(what.Error(), maxEventLength))
	case t != nil && t.Shows(schema.GroupResource{Resource: "events"}) == nil:
		route := map[string]string{annotationTenant: p.Export + "/" + p.Source.Workspace}
		r.events.AnnotatedEventf(ref, route, severity, what.Reason, "%s", text.Clip(discreetly(r.rules, p.Export, what.ForTenant()), maxEventLength))
	case len(p.Members) > 0:
		r.events.Event(p.Members[0].Set.SyncSet, severity, what.Reason, text.Clip("in workspace "+p.Source.Workspace+": "+what.Error(), maxEventLength))
	}
}

// OnSyncSet implements state.Events.
func (r *Recorder) OnSyncSet(set *plan.Set, severity string, what problem.Problem) {
	r.events.Event(set.SyncSet, severity, what.Reason, text.Clip(what.Error(), maxEventLength))
}

// OnInventory implements state.Events.
func (r *Recorder) OnInventory(target, severity string, what problem.Problem) {
	ref := &corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Inventory", Name: target}
	if obj := r.api.Inventories.Get(target); obj != nil {
		ref.UID = obj.UID
	}
	r.events.Event(ref, severity, what.Reason, text.Clip(what.Error(), maxEventLength))
}

// WarnOnce implements state.Events.
func (r *Recorder) WarnOnce(p *plan.Plan, what problem.Problem) {
	if given, _ := r.warnings.Get(p.Source); !slices.Contains(given, what.Message) {
		r.warnings.Set(p.Source, append(slices.Clip(given), what.Message))
		r.OnSource(p, corev1.EventTypeWarning, what.Public())
	}
}

type sink struct {
	sources *state.Sources
	ctx     context.Context //nolint:containedctx // client-go's interface passes none
}

// send tries a tenant only once, since all other events wait meanwhile.
func (s sink) send(event *corev1.Event, write func(context.Context, client.Client, *corev1.Event) error) (*corev1.Event, error) {
	var key plan.Key
	key.Export, key.Source.Workspace, _ = strings.Cut(event.Annotations[annotationTenant], "/")
	endpoint, err := s.sources.SiteOf(key).Endpoint()
	if event = event.DeepCopy(); err == nil {
		ctx, cancel := context.WithTimeout(s.ctx, eventTimeout)
		defer cancel()
		err = write(ctx, endpoint.Client, event)
	}
	if key.Export != "" && apierrors.ReasonForError(err) == metav1.StatusReasonUnknown {
		return event, nil
	}
	return event, err
}

func (s sink) Create(event *corev1.Event) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, c client.Client, e *corev1.Event) error { return c.Create(ctx, e) })
}

func (s sink) Update(event *corev1.Event) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, c client.Client, e *corev1.Event) error { return c.Update(ctx, e) })
}

func (s sink) Patch(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, c client.Client, e *corev1.Event) error {
		return c.Patch(ctx, e, client.RawPatch(types.MergePatchType, patch))
	})
}
