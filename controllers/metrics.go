package controllers

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/controllers/state"
	"syncset.dev/syncset/controllers/syncer"
	"syncset.dev/syncset/internal/apply"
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
	rollouts      = prometheus.NewDesc("syncset_rollouts", "The rollouts of groups in placements, by phase.", []string{"hub", "phase"}, nil)

	measured = &clusterCollector{}
)

func init() { metrics.Registry.MustRegister(syncer.ApplyLag, measured) }

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"hub", "target"}, labels...), nil)
}

// clusterCollector reads the targets' tables when it is scraped, so that a target's series go with it.
type clusterCollector struct{ clusters, hubs sync.Map }

type seriesOf struct{ hub, target string }

// add measures a target until ctx ends. It replaces an earlier one of the same name.
func (m *clusterCollector) add(ctx context.Context, hub apply.Hub, c *state.Cluster) {
	key := seriesOf{string(hub), c.Name}
	m.clusters.Store(key, c)
	context.AfterFunc(ctx, func() { m.clusters.CompareAndDelete(key, c) })
}

// addRollouts measures those of a hub until ctx ends.
func (m *clusterCollector) addRollouts(ctx context.Context, hub apply.Hub, api *state.API) {
	m.hubs.Store(string(hub), api)
	context.AfterFunc(ctx, func() { m.hubs.CompareAndDelete(string(hub), api) })
}

func (*clusterCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{targetUp, objects, backlogAge, heldRemovals, driftRepairs, removals, gitUp, gitUnapproved, rollouts} {
		out <- desc
	}
}

func (m *clusterCollector) Collect(out chan<- prometheus.Metric) {
	for key, c := range m.clusters.Range {
		key.(seriesOf).collect(c.(*state.Cluster), out)
	}
	for hub, api := range m.hubs.Range {
		phases := map[v1alpha1.RolloutPhase]float64{v1alpha1.RolloutStopped: 0} // an alert needs the series to resolve
		for _, obj := range api.(*state.API).Rollouts.Objects.Values() {
			phases[obj.Status.Phase]++
		}
		for phase, n := range phases {
			out <- prometheus.MustNewConstMetric(rollouts, prometheus.GaugeValue, n, hub.(string), string(phase))
		}
	}
}

func (s seriesOf) collect(c *state.Cluster, out chan<- prometheus.Metric) {
	send := func(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, kind, value, append([]string{s.hub, s.target}, labels...)...)
	}
	if link := c.Link.Load(); link != nil {
		send(targetUp, prometheus.GaugeValue, oneIf(link.Endpoint != nil))
	}
	total, _, _ := c.Results.Sums()
	for _, health := range state.Healths {
		send(objects, prometheus.GaugeValue, float64(*state.Counter(&total, health)), string(health))
	}
	send(backlogAge, prometheus.GaugeValue, c.Queue.LongestWait().Seconds())
	send(heldRemovals, prometheus.GaugeValue, float64(c.Results.Flagged.Len(state.NeedsConfirmation)))
	send(driftRepairs, prometheus.CounterValue, float64(c.Tally.Repaired.Load()))
	send(removals, prometheus.CounterValue, float64(c.Tally.Pruned.Load()), "pruned")
	send(removals, prometheus.CounterValue, float64(c.Tally.Released.Load()), "released")
	if git := meta.FindStatusCondition(c.Inventory().Status.Conditions, v1alpha1.ConditionGitReady); git != nil {
		send(gitUp, prometheus.GaugeValue, oneIf(git.Status == metav1.ConditionTrue))
		send(gitUnapproved, prometheus.GaugeValue, float64(c.Results.Flagged.Len(state.Unapproved)))
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
