package render

import (
	"regexp"
	"slices"
)

var (
	replicasField = path{"spec", "replicas"}
	// scalable lists the built-in kinds that have replicas. The server gives each a default of 1.
	scalable = []string{"Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController"}
	// autoscalers matches the managers of those that run apart from the cluster's controllers.
	autoscalers = regexp.MustCompile(`(?i)scaler|keda|hpa`)
)

// replicas returns the number that the author wrote, or nil. doubtful is for a 1 that may be the author's or the
// server's: a server fills in the default before it records who owns the fields of a create or an update.
func (h *history) replicas(live any) (number any, doubtful bool) {
	owners, stated := h.writers.of(placeOf(replicasField)), valueAt(h.manifest, replicasField...)
	// The scale subresource records no owner for a 0, or for a field that had none. It may have been an autoscaler.
	unowned := len(owners) == 0 && h.recordsSpec()
	switch restored := owners.some(h.restorer); {
	case restored && h.original != nil:
		return h.original.replicas(live)
	case unowned && live == int64(1) && stated != live: // a server-side apply has removed what the annotation states
		return nil, false
	case unowned, owners.only(h.autoscaler):
		return stated, false
	case !slices.Contains(scalable, h.kind):
		return live, false
	case restored && h.manifest != nil:
		return stated, false
	case live != int64(1), stated == int64(1), owners.some(func(w writer) bool { return w.applied || w.subresource == "scale" }):
		return live, false
	}
	leftOut := h.manifest != nil && stated == nil && owners.some(func(w writer) bool { return w.owns(lastApplied) })
	return nil, !leftOut
}

// recordsSpec reports whether a field that an author wrote in the spec would show an owner. A custom kind may
// have another name for it in the version that was written.
func (h *history) recordsSpec() bool {
	return h.writers.some(func(w writer) bool {
		return len(w.spec()) > 0 && (w.apiVersion == h.object["apiVersion"] || slices.Contains(scalable, h.kind))
	})
}

// autoscaler reports whether the writer sets the replicas by itself, and nothing else in the spec.
func (h *history) autoscaler(w writer) bool {
	// Whatever a distribution calls its controller manager, that both scales a workload and writes its status.
	reports := func(other writer) bool { return other.name == w.name && other.subresource == "status" }
	return len(w.spec()) == 1 && (w.ofCluster() || autoscalers.MatchString(w.name) ||
		w.subresource == "scale" && !w.deliberate() && h.writers.some(reports))
}
