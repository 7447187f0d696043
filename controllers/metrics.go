package controllers

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"syncset.dev/syncset/api/v1alpha1"
)

// No label names an object, a SyncSet or a tenant, so the series grow only with the targets.
var (
	targetUp      = describe("syncset_target_up", "Whether the target answers.")
	objects       = describe("syncset_objects", "The target's objects, by health.", "health")
	backlogAge    = describe("syncset_backlog_age_seconds", "How long the oldest work for the target has waited.")
	heldRemovals  = describe("syncset_held_removals", "Removals that await `syncset prune --confirm`.")
	driftRepairs  = describe("syncset_drift_repairs_total", "Copies that were repaired.")
	removals      = describe("syncset_removals_total", "Copies that were pruned or released.", "action")
	gitUp         = describe("syncset_git_up", "Whether the target's repository can be read and written.")
	gitUnapproved = describe("syncset_git_unapproved_objects", "Objects whose change awaits review.")

	applyLag = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "syncset_apply_lag_seconds", Help: "The time from a new or changed entry being due to its copy being written.",
		Buckets: prometheus.ExponentialBuckets(0.004, 4, 9),
	})
	measured = &laneCollector{}
)

func init() { metrics.Registry.MustRegister(applyLag, measured) }

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"hub", "target"}, labels...), nil)
}

// tally counts what a lane has done.
type tally struct{ repaired, pruned, released atomic.Int64 }

// laneCollector reads the lanes when it is scraped, so that a target's series go with it.
type laneCollector struct{ lanes sync.Map }

// add measures a lane until ctx ends. It replaces an earlier one of the same target.
func (c *laneCollector) add(ctx context.Context, l *lane) {
	key := [2]string{string(l.hub.id), l.name}
	c.lanes.Store(key, l)
	context.AfterFunc(ctx, func() { c.lanes.CompareAndDelete(key, l) })
}

func (*laneCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{targetUp, objects, backlogAge, heldRemovals, driftRepairs, removals, gitUp, gitUnapproved} {
		out <- desc
	}
}

func (c *laneCollector) Collect(out chan<- prometheus.Metric) {
	for _, l := range c.lanes.Range {
		l.(*lane).collect(out)
	}
}

func (l *lane) collect(out chan<- prometheus.Metric) {
	send := func(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, kind, value, append([]string{string(l.hub.id), l.name}, labels...)...)
	}
	if link := l.link.Load(); link != nil {
		send(targetUp, prometheus.GaugeValue, oneIf(link.endpoint != nil))
	}
	total, _, _ := l.sums()
	for _, health := range healths {
		send(objects, prometheus.GaugeValue, float64(*counter(&total, health)), string(health))
	}
	send(backlogAge, prometheus.GaugeValue, l.loop.LongestWait().Seconds())
	send(heldRemovals, prometheus.GaugeValue, float64(l.flagged.Len(latched)))
	send(driftRepairs, prometheus.CounterValue, float64(l.tally.repaired.Load()))
	send(removals, prometheus.CounterValue, float64(l.tally.pruned.Load()), "pruned")
	send(removals, prometheus.CounterValue, float64(l.tally.released.Load()), "released")
	if record := l.hub.inventories.get(l.name); record != nil {
		if git := meta.FindStatusCondition(record.Status.Conditions, v1alpha1.ConditionGitReady); git != nil {
			send(gitUp, prometheus.GaugeValue, oneIf(git.Status == "True"))
			send(gitUnapproved, prometheus.GaugeValue, float64(l.flagged.Len(unapproved)))
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
