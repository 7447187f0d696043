package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
)

// withTarget is withSite with one target, which has the role edge.
func withTarget(b *testing.B, do func(s *site, target workspace)) {
	withSite(b, []string{"edge"}, func(s *site) {
		target := connect(s.servers.Clusters["edge"])
		s.register(target.Endpoint, "edge")
		do(s, target)
	})
}

// restart gives the controller a new process, so that its peak memory is that of what follows.
func (s *site) restart(meanwhile func()) {
	s.controller.Kill()
	meanwhile()
	s.Expect(s.controller.Start(s.b.Context())).To(Succeed())
}

// ourCPU returns the seconds of CPU that the controller needs for something.
func (s *site) ourCPU(do func()) float64 {
	ours, _ := s.spent(do)
	return ours
}

// BenchmarkSharedDependency has 1,000 Deployments mount one ConfigMap.
func BenchmarkSharedDependency(b *testing.B) {
	const count = 1000
	f := newFigures(b)
	for range rounds {
		withTarget(b, func(s *site, target workspace) {
			s.namespace(s.hub, "shop")
			shared := configMap("shop", 0, "0")
			s.Expect(s.apply(s.hub, shared)).To(Succeed())
			s.sync("shop", "apps/v1", "Deployment", "edge")
			s.Expect(s.hub.create(b.Context(), reader(0, shared.GetName()))).To(Succeed()) // once its kind is imported
			s.Expect(each(count-1, 16, func(i int) error { return s.hub.Create(b.Context(), reader(i+1, shared.GetName())) })).To(Succeed())
			const copies = `syncset_objects\{\S*target="edge"`
			s.await(copies, count+1)
			s.settle()

			for _, size := range []struct {
				name  string
				bytes int
			}{{"tiny", 10}, {"900 KB", 900_000}} {
				edit := func(version string) {
					events := s.watch(target, shared)
					defer events.Stop()
					s.Expect(s.hub.Patch(b.Context(), shared.DeepCopy(), merge(`{"data": {"version": %q, "text": %q}}`, version, strings.Repeat("x", size.bytes)))).To(Succeed())
					s.until(events, shared.GetName(), version, "data", "version")
				}
				edit(size.name)
				s.restart(func() {})
				s.await(copies, count+1)
				s.settle()
				f.add("CPU of an edit, "+size.name, "s", s.ourCPU(func() { edit(size.name + ", edited"); s.settle() }))
				f.add("peak memory, "+size.name, "MiB", peakMemory(s.controller))
			}
		})
	}
	f.atMost("MiB more than with a tiny ConfigMap", f.median("peak memory, 900 KB")-f.median("peak memory, tiny"), 10)
	f.atMost("seconds of CPU for an edit", f.median("CPU of an edit, 900 KB"), 1)
}

// reader is a Deployment that reads a ConfigMap.
func reader(i int, configMap string) *unstructured.Unstructured {
	return manifest(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web-%d}, spec: {
		selector: {matchLabels: {app: web-%[1]d}}, template: {metadata: {labels: {app: web-%[1]d}}, spec: {
			containers: [{name: web, image: web, envFrom: [{configMapRef: {name: %s}}]}]}}}}`, i, configMap))
}

// BenchmarkUnselectedSecrets has 2,000 Secrets of 50 KB beside the one that is selected.
func BenchmarkUnselectedSecrets(b *testing.B) {
	secret := func(namespace string, i, size int) *unstructured.Unstructured {
		obj := manifest(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: login-%d}}`, namespace, i))
		obj.Object["stringData"] = map[string]any{"password": strings.Repeat("x", size)}
		return obj
	}
	f := newFigures(b)
	for range rounds {
		withTarget(b, func(s *site, _ workspace) {
			s.namespace(s.hub, "shop")
			s.namespace(s.hub, "other")
			s.Expect(s.hub.create(b.Context(), secret("shop", 0, 10))).To(Succeed())
			s.sync("shop", "v1", "Secret", "edge")
			s.await(healthyOn("edge"), 1)
			measure := func(name string, meanwhile func()) {
				s.restart(meanwhile)
				s.await(healthyOn("edge"), 1)
				s.settle()
				f.add(name, "MiB", peakMemory(s.controller))
			}
			measure("peak memory, alone", func() {})
			measure("peak memory, beside them", func() {
				s.Expect(each(2000, 8, func(i int) error { return s.hub.Create(b.Context(), secret("other", i, 50_000)) })).To(Succeed())
			})
		})
	}
	f.atMost("MiB more", f.median("peak memory, beside them")-f.median("peak memory, alone"), 10)
}

// BenchmarkManySyncSets creates and then deletes 100 SyncSets of 20 objects, against 10.
func BenchmarkManySyncSets(b *testing.B) { compareSyncSets(b, 10, 100) }

// BenchmarkThousandSyncSets does so for 1,000 against 100.
func BenchmarkThousandSyncSets(b *testing.B) { compareSyncSets(b, 100, 1000) }

func compareSyncSets(b *testing.B, few, many int) {
	const objects = 20
	f := newFigures(b)
	for range rounds {
		withTarget(b, func(s *site, _ workspace) {
			for _, count := range []int{few, many} {
				// No name is used twice: a bare API server never finishes deleting a namespace.
				namespace := func(i int) string { return fmt.Sprintf("team-%d-of-%d", i, count) }
				s.restart(func() {
					for i := range count {
						s.fill(s.hub, namespace(i), objects)
					}
				})
				s.await(`syncset_target_up\S*target="edge"`, 1)
				f.add(fmt.Sprint("CPU to create ", count), "s", s.ourCPU(func() {
					for i := range count {
						s.sync(namespace(i), "v1", "ConfigMap", "edge")
					}
					s.await(healthyOn("edge"), count*objects)
					s.settle()
				}))
				f.add(fmt.Sprint("CPU to delete ", count), "s", s.ourCPU(func() {
					sets := &metav1.PartialObjectMetadataList{}
					sets.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SyncSetList"))
					for i := range count {
						s.Expect(s.hub.Delete(b.Context(), manifest(`{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: `+namespace(i)+`}}`))).To(Succeed())
					}
					s.Eventually(func() (int, error) {
						err := s.hub.List(b.Context(), sets)
						return len(sets.Items), err
					}, 4*patience, time.Second).Should(BeZero())
					s.settle()
				}))
			}
		})
	}
	for _, work := range []string{"create", "delete"} {
		name := "CPU to " + work + " "
		f.atMost(fmt.Sprint(name, many, " against ", few), f.ratio(fmt.Sprint(name, many), fmt.Sprint(name, few)), 12)
	}
}
