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

// fleet is a hub with many simulated targets.
type fleet struct {
	*site
	clusters []workspace
}

// withFleet registers the targets, and gives each the same ConfigMaps.
func withFleet(b *testing.B, f *figures, objects, targets int, do func(*fleet)) {
	withSite(b, nil, func(s *site) {
		simulator := must(lab.StartSimulator(b.Context(), b.TempDir()))
		defer simulator.Kill()
		fl := &fleet{site: s, clusters: make([]workspace, targets)}
		s.fill(s.hub, "app", objects)
		s.Expect(each(targets, 8, func(i int) error {
			endpoint := simulator.Cluster(fmt.Sprint("target-", i))
			fl.clusters[i] = connect(endpoint)
			return s.hub.register(b.Context(), endpoint, "active")
		})).To(Succeed())
		s.await(`syncset_target_up`, targets)
		f.time("first sync", timed(func() {
			s.sync("app", "v1", "ConfigMap", "active")
			s.await(`syncset_objects\{health="Healthy"`, objects*targets)
		}))
		s.settle()
		f.add("peak memory", "MiB", peakMemory(s.controller))
		do(fl)
	})
}

// BenchmarkSimulatedTargets is BenchmarkManyTargets on the simulator, to tell how far that can be trusted.
func BenchmarkSimulatedTargets(b *testing.B) {
	f := newFigures(b)
	withFleet(b, f, 1000, 100, func(*fleet) {})
	f.atMost("peak memory, MiB", f.median("peak memory"), 200)
}

// BenchmarkFleet has 1,000 simulated targets, with 1,000 objects each or as many as BENCH_OBJECTS says.
func BenchmarkFleet(b *testing.B) {
	const targets = 1000
	f, objects := newFigures(b), must(strconv.Atoi(cmp.Or(os.Getenv("BENCH_OBJECTS"), "1000")))
	withFleet(b, f, objects, targets, func(fl *fleet) {
		fl.idle(f)
		for i := range 5 {
			fl.change(f, fmt.Sprint(i+1))
		}
		cli := must(lab.NewSyncSet(fl.servers.Dir, fl.hub.Endpoint))
		for _, command := range [][]string{{"status"}, {"wait", "app"}} {
			f.time(command[0], timed(func() { must(cli.Run(b.Context(), command...)) }))
		}
		fl.controller.Kill()
		f.time("restart", timed(func() {
			fl.Expect(fl.controller.Start(b.Context())).To(Succeed())
			fl.await(`syncset_objects\{health="Healthy"`, objects*targets)
		}))
		fl.settle()
		f.add("writes in a restart", "", metric(b, fl.controller, writes))
		f.add("peak memory in a restart", "MiB", peakMemory(fl.controller))
	})
	f.atMost("peak memory, MiB", max(f.median("peak memory"), f.median("peak memory in a restart")), 1536)
	f.atMost("writes in a restart", f.median("writes in a restart"), 0)
	f.atMost("idle, % of a core", f.median("idle CPU"), 5)
	f.atMost("idle writes", f.median("idle writes"), 0)
	f.atMost("one change / bare applies", f.ratio("one change", "bare applies"), 2)
	f.atMost("status and wait, s", max(f.median("status"), f.median("wait"))/1000, 2)
}

// idle measures for long enough to include the collection that Go forces every two minutes.
func (fl *fleet) idle(f *figures) {
	const spell = 2 * time.Minute
	written, used := metric(fl.b, fl.controller, writes), cpu(fl.controller.PID())
	<-time.After(spell)
	f.add("idle CPU", "%", 100*(cpu(fl.controller.PID())-used)/spell.Seconds())
	f.add("idle writes", "", metric(fl.b, fl.controller, writes)-written)
}

// change times an edit until every target has it, and then as many bare applies of another object. Watches see the end of both.
func (fl *fleet) change(f *figures, version string) {
	arrival := func(name int, do func()) time.Duration {
		obj := configMap("app", name, version)
		var waits []func()
		for _, cluster := range fl.clusters {
			events := fl.watch(cluster, obj)
			defer events.Stop()
			waits = append(waits, func() { fl.until(events, obj.GetName(), version, "data", "version") })
		}
		return timed(func() {
			do()
			for _, wait := range waits {
				wait()
			}
		})
	}
	f.time("one change", arrival(0, func() { fl.Expect(fl.apply(fl.hub, configMap("app", 0, version))).To(Succeed()) }))
	fl.settle()
	f.time("bare applies", arrival(-1, func() {
		fl.Expect(each(len(fl.clusters), len(fl.clusters), func(i int) error {
			return fl.clusters[i].Apply(fl.b.Context(), client.ApplyConfigurationFromUnstructured(configMap("app", -1, version)), client.FieldOwner("bench"))
		})).To(Succeed())
	}))
}
