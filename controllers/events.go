package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/internal/plan"
)

func newRecorder(ctx context.Context, endpoint *kube.Endpoint) (record.EventRecorder, error) {
	core, err := typedcorev1.NewForConfig(endpoint.Config)
	if err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.Events("")})
	return broadcaster.NewRecorder(kube.Scheme, corev1.EventSource{Component: "syncset"}), nil
}

func (h *hub) sourceEvent(p *plan.Plan, severity, reason, message string) {
	kind := plan.KindOf(p.GroupVersionKind())
	h.events.Event(&corev1.ObjectReference{
		APIVersion: kind.APIVersion, Kind: kind.Kind, Namespace: p.Source.Namespace, Name: p.Source.Name, UID: p.UID,
	}, severity, reason, clip(message, 1024))
}

// inventoryEvent is for a copy whose source may be gone.
func (l *lane) inventoryEvent(severity, reason, message string) {
	ref := &corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Inventory", Name: l.name}
	if obj := l.hub.inventories.get(l.name); obj != nil {
		ref.UID = obj.UID
	}
	l.hub.events.Event(ref, severity, reason, clip(message, 1024))
}
