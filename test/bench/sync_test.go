package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/test/lab"
)

const (
	small, large = 2000, 20000
	// samples is the number of lone events behind each median and p99, and calm the pause before each.
	samples = 100
	calm    = 20 * time.Millisecond
	// distance is the round trip that is added to a far target's link.
	distance = 50 * time.Millisecond
)

// BenchmarkFirstSync is the part of BenchmarkSync that measures what the first sync costs.
func BenchmarkFirstSync(b *testing.B) {
	f := newFigures(b)
	for range rounds {
		withSite(b, []string{"near"}, func(s *site) {
			s.firstSync(f, "", small)
			s.settle()
			f.add("peak memory", "MiB", peakMemory(s.controller))
		})
	}
	judgeCost(f)
}

func judgeCost(f *figures) {
	f.atMost("first sync's CPU, % of the servers'", 100*f.ratio("first sync's CPU", "servers' CPU"), 25)
	f.atMost("peak memory, MiB", f.median("peak memory"), 80)
}

// BenchmarkSync compares the controller with bare applies and with Flux's loop, on 2,000 ConfigMaps.
func BenchmarkSync(b *testing.B) {
	f := newFigures(b)
	for range rounds {
		withSite(b, []string{"near", "other", "far"}, func(s *site) {
			r := s.measure(f, "", small)
			r.flux()
			r.beside()
			r.restart()
		})
	}
	f.atMost("first sync / floor", f.ratio("first sync", "floor"), 1.5)
	f.add("Flux's loop / first sync", "times", f.ratio("Flux's loop", "first sync"))
	f.atMost("far first sync / far floor", f.ratio("far first sync", "far floor"), 1.5)
	f.atMost("change / bare apply", f.ratio("change", "bare apply"), 4)
	f.atMost("change p99 / bare apply", f.ratio("change p99", "bare apply"), 20)
	f.atLeast("Flux's pass / change", f.ratio("Flux's pass", "change"), 200)
	f.atMost("drift / bare apply", f.ratio("drift", "bare apply"), 6)
	f.atMost("status / bare apply", f.ratio("status", "bare apply"), 6)
	for _, beside := range []string{"a dead target", "a slow target", "a first sync", "a far first sync"} {
		f.atMost("change beside "+beside+" / change", f.ratio("change beside "+beside, "change"), 2)
	}
	f.atMost("writes in a restart", f.median("writes in a restart"), 0)
	judgeCost(f)
}

// BenchmarkLargeSync compares 20,000 ConfigMaps with 2,000.
func BenchmarkLargeSync(b *testing.B) {
	f := newFigures(b)
	for range rounds {
		withSite(b, []string{"near"}, func(s *site) { s.measure(f, "", small) })
		withSite(b, []string{"near"}, func(s *site) { s.measure(f, "large ", large) })
	}
	f.atMost("first sync per object, large / small", f.ratio("large first sync", "first sync")*small/large, 1.5)
	for _, name := range []string{"change", "drift", "status"} {
		f.atMost(name+", large / small", f.ratio("large "+name, name), 1.5)
	}
	f.atMost("first sync's CPU, large / small", f.ratio("large first sync's CPU", "first sync's CPU"), 12)
	f.atMost("large peak memory, MiB", f.median("large peak memory"), 200)
}

// round is a site whose ConfigMaps are on the target near.
type round struct {
	*site
	figures *figures
	near    workspace
	ns      string
	count   int
	edits   int
}

func (s *site) firstSync(f *figures, prefix string, count int) *round {
	r := &round{site: s, figures: f, near: connect(s.servers.Clusters["near"]), ns: "app", count: count}
	s.fill(s.hub, "app", count)
	s.fill(r.near, "warm-up", 500)
	s.register(r.near.Endpoint, "near")
	const allocated = `go_memstats_alloc_bytes_total`
	before := metric(s.b, s.controller, allocated)
	ours, servers := s.spent(func() {
		f.time(prefix+"first sync", timed(func() {
			s.sync("app", "v1", "ConfigMap", "near, active")
			s.await(healthyOn("near"), count)
		}))
	})
	f.add(prefix+"first sync's CPU", "ms", ours*1000)
	f.add(prefix+"servers' CPU", "ms", servers*1000)
	f.add(prefix+"allocated per object", "KiB", (metric(s.b, s.controller, allocated)-before)/1024/float64(count))
	return r
}

func (s *site) measure(f *figures, prefix string, count int) *round {
	r := s.firstSync(f, prefix, count)
	before := cpu(os.Getpid())
	_, servers := s.spent(func() { f.time(prefix+"floor", s.fill(r.near, "floor", count)) })
	f.add(prefix+"floor's CPU, of the servers'", "%", 100*(cpu(os.Getpid())-before)/servers)

	f.time(prefix+"bare apply", quantile(sample(samples, func(i int) time.Duration {
		return timed(func() { s.Expect(s.apply(r.near, configMap("floor", i, "1"))).To(Succeed()) })
	}), 0.5))
	changes := r.changes(samples)
	f.time(prefix+"change", quantile(changes, 0.5))
	f.time(prefix+"change p99", quantile(changes, 0.99))
	f.time(prefix+"drift", quantile(r.repairs(), 0.5))
	f.time(prefix+"status", quantile(r.statuses(), 0.5))
	f.add(prefix+"peak memory", "MiB", peakMemory(s.controller))
	return r
}

func sample(n int, one func(int) time.Duration) []time.Duration {
	times := make([]time.Duration, n)
	for i := range times {
		<-time.After(calm)
		times[i] = one(i)
	}
	return times
}

// changes are timed from the hub's reply to the target's watch.
func (r *round) changes(n int) []time.Duration {
	events := r.watch(r.near, configMap(r.ns, 0, ""))
	defer events.Stop()
	return sample(n, func(int) time.Duration {
		r.edits++
		obj := configMap(r.ns, r.edits%(r.count-samples), "1")
		r.Expect(r.apply(r.hub, obj)).To(Succeed())
		return timed(func() { r.until(events, obj.GetName(), "1", "data", "version") })
	})
}

// repairs are timed from the target's reply to an edit to its watch.
func (r *round) repairs() []time.Duration {
	events := r.watch(r.near, configMap("app", 0, ""))
	defer events.Stop()
	return sample(samples, func(i int) time.Duration {
		obj := configMap("app", r.count-1-i, "")
		r.Expect(r.near.Patch(r.b.Context(), obj, merge(`{"data": {"version": "drifted"}}`))).To(Succeed())
		return timed(func() { r.until(events, obj.GetName(), "0", "data", "version") })
	})
}

// statuses are timed from the target's reply to the hub's watch.
func (r *round) statuses() []time.Duration {
	r.create(r.near, "%s", widgets)
	r.create(r.hub, "%s", widgets)
	r.namespace(r.hub, "widgets")
	r.sync("widgets", "example.com/v1", "Widget", "near")
	r.Expect(each(samples, 8, func(i int) error { return r.hub.create(r.b.Context(), widget("widgets", i)) })).To(Succeed())
	r.await(`syncset_objects\{health="Progressing"`, samples)
	<-time.After(3 * time.Second) // for the writes that report that
	events := r.watch(r.hub, widget("widgets", 0))
	defer events.Stop()
	return sample(samples, func(i int) time.Duration {
		obj := widget("widgets", i)
		r.Expect(r.near.Status().Patch(r.b.Context(), obj, merge(`{"status": {"phase": "Running"}}`))).To(Succeed())
		return timed(func() { r.until(events, obj.GetName(), "Running", "status", "phase") })
	})
}

// flux runs ssa.ApplyAll as kustomize-controller does: once for all, and again for one change.
func (r *round) flux() {
	r.namespace(r.near, "flux")
	manager := ssa.NewResourceManager(r.near, nil, ssa.Owner{Field: "flux", Group: "example.com"})
	manager.SetConcurrency(4)
	objects := make([]*unstructured.Unstructured, r.count)
	for i := range objects {
		objects[i] = configMap("flux", i, "0")
	}
	pass := func() { must(manager.ApplyAll(r.b.Context(), objects, ssa.DefaultApplyOptions())) }
	r.figures.time("Flux's loop", timed(pass))
	objects[0] = configMap("flux", 0, "1")
	r.figures.time("Flux's pass", timed(pass))
}

// beside times changes to the target near while another is in trouble or busy.
func (r *round) beside() {
	activate := func(name string) {
		target := manifest(fmt.Sprintf(`{apiVersion: syncset.dev/v1alpha1, kind: SyncTarget, metadata: {name: %s}}`, name))
		r.Expect(r.hub.Patch(r.b.Context(), target, merge(`{"metadata": {"labels": {"role": "active"}}}`))).To(Succeed())
		r.await(healthyOn(name), 1)
	}
	during := func(what, name string) {
		activate(name)
		r.figures.time("change beside "+what, quantile(r.changes(samples/4), 0.5))
		r.Expect(metric(r.b, r.controller, healthyOn(name))).To(BeNumerically("<", r.count), "the first sync ended before the changes did")
	}
	other, far := must(lab.NewLink(r.servers.Clusters["other"])), must(lab.NewLink(r.servers.Clusters["far"]))
	defer other.Close()
	defer far.Close()
	far.Delay(distance / 2)
	r.register(other.Endpoint, "spare")
	r.register(far.Endpoint, "spare")

	during("a first sync", "other")
	r.await(healthyOn("other"), r.count)
	other.Delay(time.Second)
	r.figures.time("change beside a slow target", quantile(r.changes(samples), 0.5))
	other.Cut()
	r.figures.time("change beside a dead target", quantile(r.changes(samples), 0.5))

	r.figures.time("far first sync", timed(func() {
		during("a far first sync", "far")
		r.await(healthyOn("far"), r.count)
	}))
	r.figures.time("far floor", r.fill(connect(far.Endpoint), "floor", r.count))
	for _, name := range []string{"other", "far"} {
		r.Expect(r.hub.Delete(r.b.Context(), manifest(`{apiVersion: v1, kind: Secret, metadata: {namespace: syncset-system, name: `+name+`}}`))).To(Succeed())
	}
}

// restart counts all requests but GETs, and so dry runs too.
func (r *round) restart() {
	r.settle()
	r.Expect(r.controller.Restart(r.b.Context())).To(Succeed())
	r.await(healthyOn("near"), r.count+samples)
	<-time.After(3 * time.Second)
	r.Expect(metric(r.b, r.controller, `rest_client_requests_total\S*method="GET"`)).To(BeNumerically(">", 0))
	r.figures.add("writes in a restart", "requests", metric(r.b, r.controller, writes))
}
