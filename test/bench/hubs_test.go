package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"syncset.dev/syncset/test/lab"
)

// BenchmarkIdleHubs reports what each of 100 hubs with nothing to do adds to a controller.
func BenchmarkIdleHubs(b *testing.B) {
	const hubs, mebibyte = 100, 1 << 20
	g, ctx := NewWithT(b), b.Context()
	servers, err := lab.Start(ctx, lab.Options{KCP: true, Dir: b.TempDir(), Progress: os.Stderr})
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(servers.Stop)
	inNewWorkspace := func(name string, args ...string) (*lab.Workspace, error) {
		workspace, err := lab.NewWorkspace(ctx, servers.KCP, name)
		if err != nil {
			return nil, err
		}
		cli, err := lab.NewSyncSet(servers.Dir, workspace.Endpoint)
		if err == nil {
			_, err = cli.Run(ctx, args...)
		}
		return workspace, err
	}
	provider, err := inNewWorkspace("provider", "install", "--export")
	g.Expect(err).NotTo(HaveOccurred())
	controller, err := lab.NewController(servers.Dir, provider.Endpoint, "--export")
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(controller.Kill)
	g.Expect(controller.Start(ctx)).To(Succeed())
	gauge := func(name string) float64 { return metric(b, controller, name) }
	costs := []struct {
		gauge, unit   string
		scale, before float64
	}{
		{gauge: "process_resident_memory_bytes", unit: "MiB/hub", scale: mebibyte},
		{gauge: "go_gc_heap_live_bytes", unit: "heap-MiB/hub", scale: mebibyte},
		{gauge: "go_memstats_stack_inuse_bytes", unit: "stack-MiB/hub", scale: mebibyte},
		{gauge: "go_goroutines", unit: "goroutines/hub", scale: 1},
	}
	for i := range costs {
		costs[i].before = gauge(costs[i].gauge)
	}

	var binding errgroup.Group
	binding.SetLimit(8)
	for i := range hubs {
		binding.Go(func() error {
			_, err := inNewWorkspace(fmt.Sprintf("hub-%d", i), "bind", "root:provider")
			return err
		})
	}
	g.Expect(binding.Wait()).To(Succeed())
	g.Eventually(func() int { return strings.Count(controller.Log(), "msg=Syncing") }, patience, time.Second).Should(Equal(hubs))

	b.ReportMetric(0, "ns/op")
	for _, c := range costs {
		b.ReportMetric((gauge(c.gauge)-c.before)/c.scale/hubs, c.unit)
	}
	if resident := (gauge(costs[0].gauge) - costs[0].before) / mebibyte / hubs; resident >= 2 {
		b.Errorf("an idle hub costs %.2f MiB, and should cost under 2", resident)
	}
}
