package bench

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/test/lab"
)

// simulation is a hub with many simulated targets.
type simulation struct {
	*site
	clusters []workspace
}

// withSimulation registers the targets, and gives each the same ConfigMaps.
func withSimulation(b *testing.B, f *figures, objects, targets int, do func(*simulation)) {
	withSite(b, nil, func(s *site) {
		simulator := must(lab.StartSimulator(b.Context(), b.TempDir()))
		defer simulator.Kill()
		sim := &simulation{site: s, clusters: make([]workspace, targets)}
		s.fill(s.hub, "app", objects)
		s.Expect(each(targets, 8, func(i int) error {
			endpoint := simulator.Cluster(fmt.Sprint("target-", i))
			sim.clusters[i] = connect(endpoint)
			return s.hub.register(b.Context(), endpoint, "active")
		})).To(Succeed())
		s.await(`syncset_target_up`, targets)
		f.time("first sync", timed(func() {
			s.sync("app", "v1", "ConfigMap", "active")
			s.await(`syncset_objects\{health="Healthy"`, objects*targets)
		}))
		s.settle()
		f.add("peak memory", "MiB", peakMemory(s.controller))
		do(sim)
	})
}

// BenchmarkSimulatedTargets is BenchmarkManyTargets on the simulator, to tell how far that can be trusted.
func BenchmarkSimulatedTargets(b *testing.B) {
	f := newFigures(b)
	withSimulation(b, f, 1000, 100, func(*simulation) {})
	f.atMost("peak memory, MiB", f.median("peak memory"), 200)
}

// BenchmarkFleet has 1,000 simulated targets, with 1,000 objects each or as many as BENCH_OBJECTS says.
func BenchmarkFleet(b *testing.B) {
	const targets = 1000
	f, objects := newFigures(b), must(strconv.Atoi(cmp.Or(os.Getenv("BENCH_OBJECTS"), "1000")))
	withSimulation(b, f, objects, targets, func(sim *simulation) {
		sim.idle(f)
		for i := range 5 {
			sim.change(f, fmt.Sprint(i+1))
		}
		cli := must(lab.NewSyncSet(sim.servers.Dir, sim.hub.Endpoint))
		for _, command := range [][]string{{"status"}, {"wait", "app"}} {
			f.time(command[0], timed(func() { must(cli.Run(b.Context(), command...)) }))
		}
		sim.controller.Kill()
		f.time("restart", timed(func() {
			sim.Expect(sim.controller.Start(b.Context())).To(Succeed())
			sim.await(`syncset_objects\{health="Healthy"`, objects*targets)
		}))
		sim.settle()
		f.add("writes in a restart", "", metric(b, sim.controller, writes))
		f.add("peak memory in a restart", "MiB", peakMemory(sim.controller))
	})
	f.atMost("peak memory, MiB", max(f.median("peak memory"), f.median("peak memory in a restart")), 1536)
	f.atMost("writes in a restart", f.median("writes in a restart"), 0)
	f.atMost("idle, % of a core", f.median("idle CPU"), 5)
	f.atMost("idle writes", f.median("idle writes"), 0)
	f.atMost("one change / bare applies", f.ratio("one change", "bare applies"), 2)
	f.atMost("status and wait, s", max(f.median("status"), f.median("wait"))/1000, 2)
}

// idle measures for long enough to include the collection that Go forces every two minutes.
func (sim *simulation) idle(f *figures) {
	const spell = 2 * time.Minute
	written, used := metric(sim.b, sim.controller, writes), cpu(sim.controller.PID())
	<-time.After(spell)
	f.add("idle CPU", "%", 100*(cpu(sim.controller.PID())-used)/spell.Seconds())
	f.add("idle writes", "", metric(sim.b, sim.controller, writes)-written)
}

// change times an edit until every target has it, and then as many bare applies of another object. Watches see the end of both.
func (sim *simulation) change(f *figures, version string) {
	arrival := func(name int, do func()) time.Duration {
		obj := configMap("app", name, version)
		var waits []func()
		for _, cluster := range sim.clusters {
			events := sim.watch(cluster, obj)
			defer events.Stop()
			waits = append(waits, func() { sim.until(events, obj.GetName(), version, "data", "version") })
		}
		return timed(func() {
			do()
			for _, wait := range waits {
				wait()
			}
		})
	}
	f.time("one change", arrival(0, func() { sim.Expect(sim.apply(sim.hub, configMap("app", 0, version))).To(Succeed()) }))
	sim.settle()
	f.time("bare applies", arrival(-1, func() {
		sim.Expect(each(len(sim.clusters), len(sim.clusters), func(i int) error {
			return sim.clusters[i].Apply(sim.b.Context(), client.ApplyConfigurationFromUnstructured(configMap("app", -1, version)), client.FieldOwner("bench"))
		})).To(Succeed())
	}))
}
