package bench

import (
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"

	"syncset.dev/syncset/test/lab"
)

// BenchmarkManyTargets puts 1,000 ConfigMaps on each of 100 workspaces.
func BenchmarkManyTargets(b *testing.B) {
	const objects, targets = 1000, 100
	f := newFigures(b)
	for range rounds {
		withSite(b, nil, func(s *site) {
			s.fill(s.hub, "app", objects)
			endpoints := make([]lab.Endpoint, targets)
			s.Expect(each(targets, 8, func(i int) error {
				endpoints[i] = must(lab.NewWorkspace(b.Context(), s.servers.KCP, fmt.Sprint("target-", i))).Endpoint
				return nil
			})).To(Succeed())
			for _, e := range endpoints {
				s.register(e, "active")
			}
			f.time("first sync", timed(func() {
				s.sync("app", "v1", "ConfigMap", "active")
				s.await(`syncset_objects\{health="Healthy"`, objects*targets)
			}))
			f.add("peak memory", "MiB", peakMemory(s.controller))
		})
	}
	f.atMost("peak memory, MiB", f.median("peak memory"), 200)
}

// BenchmarkBusyTenant has a tenant create 500 objects one by one, and plays the operator that gives each a status.
// Each round has new workspaces on the same servers.
func BenchmarkBusyTenant(b *testing.B) {
	f := newFigures(b)
	withSite(b, []string{"near"}, func(s *site) {
		near := connect(s.servers.Clusters["near"])
		s.create(near, "%s", widgets)
		s.register(near.Endpoint, "active")
		s.create(s.hub, `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: widgets}, spec: {
			source: {apiExport: widgets}, resources: [{apiVersion: example.com/v1, kind: Widget}], placements: [{name: all, targetSelector: {}}]}}`)
		for round := range rounds {
			s.busyTenant(f, near, round)
		}
	})
	f.add("synced and reported / creation", "times", f.ratio("synced and reported", "creation"))
	f.atMost("requests on kcp per object", math.Round(f.median("requests on kcp per object")), 7) // a few meet a conflict
}

// widgetRequests returns how many requests kcp has served for Widgets and SyncViews, by what they were.
// Those that its virtual workspace passes on count too.
func (s *site) widgetRequests() map[string]float64 {
	config := must(s.servers.As("sam", s.servers.KCP)).Config() // the metrics belong to no workspace
	config.Host, _, _ = strings.Cut(config.Host, "/clusters/")
	metrics := must(must(discovery.NewDiscoveryClientForConfig(config)).RESTClient().Get().AbsPath("/metrics").DoRaw(s.b.Context()))
	series := regexp.MustCompile(`\napiserver_request_total\S*[{,]resource="(widgets|syncviews)"\S*,subresource="(\w*)"\S*,verb="(\w+)"\S* (\S+)`)
	counts := map[string]float64{}
	for _, match := range series.FindAllStringSubmatch(string(metrics), -1) {
		if match[3] != "WATCH" {
			counts[match[3]+" "+path.Join(match[1], match[2])] += must(strconv.ParseFloat(match[4], 64))
		}
	}
	return counts
}

func (s *site) busyTenant(f *figures, near workspace, round int) {
	const objects = 500
	ctx := s.b.Context()
	newWorkspace := func(name string) workspace {
		return connect(must(lab.NewWorkspace(ctx, s.servers.KCP, fmt.Sprint(name, round))).Endpoint)
	}
	// The hub's controller does not serve the second workspace, which is there to time creation alone.
	tenant, alone := newWorkspace("tenant-"), newWorkspace("alone-")
	s.create(alone, "%s", widgets)
	s.create(tenant, `{apiVersion: apis.kcp.io/v1alpha1, kind: APIBinding, metadata: {name: widgets}, spec: {reference: {export: {path: "root:hub", name: widgets}}}}`)
	for _, w := range []workspace{tenant, alone} {
		s.Expect(w.create(ctx, widget("default", objects))).To(Succeed())
	}
	s.await(`syncset_objects\{health="Progressing"`, round+1)
	createAll := func(in workspace) {
		s.Expect(each(objects, 1, func(i int) error { return in.Create(ctx, widget("default", i)) })).To(Succeed())
	}
	f.time("creation", timed(func() { createAll(alone) }))

	copies, sources := s.watch(near, widget("", 0)), s.watch(tenant, widget("default", 0))
	defer copies.Stop()
	defer sources.Stop()
	go func() {
		for event := range copies.ResultChan() {
			if obj, ok := event.Object.(*unstructured.Unstructured); ok && event.Type == watch.Added {
				go func() { _ = near.Status().Patch(ctx, obj, merge(`{"status": {"phase": "Running"}}`)) }() // or the wait below fails
			}
		}
	}()
	reported := make(chan struct{})
	go func() {
		running := map[string]bool{}
		for event := range sources.ResultChan() {
			if obj, ok := event.Object.(*unstructured.Unstructured); ok {
				if phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase"); phase == "Running" {
					running[obj.GetName()] = true
				}
			}
			if len(running) == objects {
				close(reported)
				return
			}
		}
	}()
	s.settle()
	before := s.widgetRequests()
	f.time("synced and reported", timed(func() {
		f.time("creation beside the syncing", timed(func() { createAll(tenant) }))
		s.Eventually(reported, patience).Should(BeClosed())
	}))
	s.settle()
	after, total := s.widgetRequests(), 0.0
	for _, request := range slices.Sorted(maps.Keys(after)) {
		if n := (after[request] - before[request]) / objects; n > 0 {
			f.add(request+" per object", "requests", n)
			total += n
		}
	}
	s.Expect(total).To(BeNumerically(">", 1), "kcp's metrics lack the requests")
	f.add("requests on kcp per object", "requests", total)
}
