package health

import (
	"fmt"

	"syncset.dev/syncset/api/v1alpha1"
)

// census is what a workload says about its Pods.
type census struct {
	wanted, existing, available int64
	// updating says that its controller is replacing Pods on purpose.
	updating bool
	// rolledOut says that it has had all of its Pods since its last update. Only a Deployment tells.
	rolledOut bool
	// tolerable says that it has as many Pods as its strategy asks for.
	tolerable bool
}

// history is what earlier states of a workload have shown. Its status alone does not tell Pods
// that were lost from Pods that are yet to start, as after a scale-up.
type history struct {
	// had is the most Pods that it has had available since its last update, of those that it still wants.
	had              int64
	known, rolledOut bool
}

// after adds a state. If that lags, only its spec is new.
func (h history) after(c census, lags bool) history {
	next := history{had: max(h.had, c.available), known: true, rolledOut: c.rolledOut}
	switch {
	case lags:
		next.had, next.rolledOut = h.had, h.rolledOut || !h.known && c.rolledOut
	case c.updating:
		next.had = 0
	case c.rolledOut && !h.rolledOut:
		next.had = c.wanted
	case !h.known:
		// Nothing would ever bring up an outage that began before we looked, while a start ends by itself.
		next.had = c.existing
	}
	next.had = min(next.had, c.wanted)
	return next
}

func (h history) loss(c census) finding {
	if c.available < h.had && !c.tolerable {
		return finding{v1alpha1.Degraded, fmt.Sprintf("Available: %d/%d", c.available, c.wanted)}
	}
	return finding{}
}

func replicaCensus(o object) census {
	return census{wanted: o.count("spec", "replicas"), existing: o.count("status", "replicas"), available: o.count("status", "availableReplicas")}
}

func deploymentCensus(o object) census {
	c, progress := replicaCensus(o), o.condition("Progressing")
	c.rolledOut = progress.reason == "NewReplicaSetAvailable"
	c.updating = !o.flag("spec", "paused") && (o.count("status", "updatedReplicas") < c.existing || progress.name != "" && !c.rolledOut)
	c.tolerable = c.available > 0 && o.condition("Available").isTrue()
	return c
}

func statefulSetCensus(o object) census {
	c := replicaCensus(o)
	c.available = o.count("status", "readyReplicas")
	c.updating = !updatesOnDelete(o) && o.text("status", "currentRevision") != o.text("status", "updateRevision") &&
		o.count("status", "updatedReplicas") < c.wanted-o.count("spec", "updateStrategy", "rollingUpdate", "partition")
	return c
}

func daemonSetCensus(o object) census {
	existing := o.count("status", "currentNumberScheduled")
	return census{
		wanted: o.count("status", "desiredNumberScheduled"), existing: existing, available: o.count("status", "numberAvailable"),
		updating: !updatesOnDelete(o) && o.count("status", "updatedNumberScheduled") < existing,
	}
}

func updatesOnDelete(o object) bool { return o.text("spec", "updateStrategy", "type") == "OnDelete" }
