package controllers

import (
	"context"
	"regexp"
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
	"syncset.dev/syncset/internal/core/plan"
	"syncset.dev/syncset/internal/core/text"
	"syncset.dev/syncset/internal/infra/kube"
)

// annotationTenant routes an event to a tenant, as export/workspace.
const annotationTenant = "syncset.dev/tenant"

const eventTimeout = 5 * time.Second

// eventSink writes each event where its object is.
type eventSink struct {
	*hub
	ctx context.Context //nolint:containedctx // client-go's interface passes none
}

func newRecorder(ctx context.Context, h *hub) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{KeyFunc: similar}))
	broadcaster.StartRecordingToSink(eventSink{h, ctx})
	return broadcaster.NewRecorder(kube.Scheme, corev1.EventSource{Component: "syncset"})
}

// similar keeps a tenant's events from being combined, which would drop the annotation that routes them.
func similar(event *corev1.Event) (group, message string) {
	if group, message = record.EventAggregatorByReasonFunc(event); event.Annotations[annotationTenant] != "" {
		group += message
	}
	return group, message
}

// send tries a tenant only once, since all other events wait meanwhile.
func (s eventSink) send(event *corev1.Event, write func(context.Context, client.Client, *corev1.Event) error) (*corev1.Event, error) {
	export, workspace, _ := strings.Cut(event.Annotations[annotationTenant], "/")
	key := plan.Key{Export: export}
	key.Source.Workspace = workspace
	endpoint, err := s.siteOf(key).endpoint()
	if event = event.DeepCopy(); err == nil {
		ctx, cancel := context.WithTimeout(s.ctx, eventTimeout)
		defer cancel()
		err = write(ctx, endpoint.Client, event)
	}
	if export != "" && apierrors.ReasonForError(err) == metav1.StatusReasonUnknown {
		return event, nil
	}
	return event, err
}

func (s eventSink) Create(event *corev1.Event) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, c client.Client, e *corev1.Event) error { return c.Create(ctx, e) })
}

func (s eventSink) Update(event *corev1.Event) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, c client.Client, e *corev1.Event) error { return c.Update(ctx, e) })
}

func (s eventSink) Patch(event *corev1.Event, patch []byte) (*corev1.Event, error) {
	return s.send(event, func(ctx context.Context, c client.Client, e *corev1.Event) error {
		return c.Patch(ctx, e, client.RawPatch(types.MergePatchType, patch))
	})
}

// sourceEvent goes to the source's SyncSet instead if its tenant takes no events.
func (h *hub) sourceEvent(p *plan.Plan, severity, reason string, w words) {
	kind := plan.KindOf(p.GroupVersionKind())
	ref := &corev1.ObjectReference{APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: p.Source.Namespace, Name: p.Source.Name, UID: p.UID}
	t := h.tenants.Get(p.Export, p.Source.Workspace)
	switch {
	case p.Source.Workspace == "":
		h.events.Event(ref, severity, reason, text.Clip(w.whole, 1024))
	case t != nil && t.Shows(schema.GroupResource{Resource: "events"}) == nil:
		route := map[string]string{annotationTenant: p.Export + "/" + p.Source.Workspace}
		h.events.AnnotatedEventf(ref, route, severity, reason, "%s", text.Clip(h.discreetly(p.Export)(w.tenant), 1024))
	case len(p.Members) > 0:
		h.events.Event(p.Members[0].Set.SyncSet, severity, reason, text.Clip("in workspace "+p.Source.Workspace+": "+w.whole, 1024))
	}
}

// inventoryEvent is for a copy whose source may be gone.
func (l *lane) inventoryEvent(severity, reason, message string) {
	ref := &corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Inventory", Name: l.name}
	if obj := l.hub.inventories.get(l.name); obj != nil {
		ref.UID = obj.UID
	}
	l.hub.events.Event(ref, severity, reason, text.Clip(message, 1024))
}

func (h *hub) hidesTargets(export string) bool {
	return export != "" && slices.ContainsFunc(h.rules.Values(), func(set *plan.Set) bool { return set.Export() == export && set.Spec.Tenants.HideTargets })
}

var word = regexp.MustCompile(`[a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?`)

// discreetly returns what takes the targets' names out of a message to an export's tenants, if they are hidden.
func (h *hub) discreetly(export string) func(string) string {
	if !h.hidesTargets(export) {
		return strings.Clone
	}
	return func(message string) string {
		return word.ReplaceAllStringFunc(message, func(word string) string {
			if _, ok := h.targets.Get(word); ok {
				return "<target>"
			}
			return word
		})
	}
}

// hideTargets takes the targets' names out of a status for a tenant.
func (h *hub) hideTargets(export string, status map[string]any) map[string]any {
	conditions, ok := status["conditions"].([]any)
	if !ok || !h.hidesTargets(export) {
		return status
	}
	scrub := h.discreetly(export)
	status["conditions"] = slices.DeleteFunc(conditions, func(item any) bool {
		c, _ := item.(map[string]any)
		if message, ok := c["message"].(string); ok {
			c["message"] = scrub(message)
		}
		name, _ := c["type"].(string)
		return strings.HasPrefix(name, v1alpha1.ConditionTargetPrefix)
	})
	return status
}
