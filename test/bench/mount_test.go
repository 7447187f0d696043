package bench

import (
	"io"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/test/lab"
)

// BenchmarkMount compares a GET through the mount proxy with one that goes straight to the cluster.
func BenchmarkMount(b *testing.B) {
	const rounds, path = 2000, "/api/v1/namespaces/default/configmaps/settings"
	g, ctx := NewWithT(b), b.Context()
	servers, err := lab.Start(ctx, lab.Options{KCP: true, BareClusters: []string{"eu"}, Dir: b.TempDir(), Progress: os.Stderr})
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(servers.Stop)
	cluster := servers.Clusters["eu"]
	layout, err := servers.StartMounts(ctx, cluster)
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(layout.Controller.Kill)
	kubectl, err := lab.NewKubectl(servers.Dir, cluster, servers.Binaries)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(kubectl.Run(ctx, "create", "configmap", "settings", "--from-literal=color=blue")).To(ContainSubstring("created"))

	proxy := layout.Mounted.Config()
	proxy.Host, proxy.CAData, proxy.Insecure = layout.ProxyURL, nil, true
	ways := []*rest.Config{cluster.Config(), proxy, layout.Mounted.Config()}
	times := make([][]time.Duration, len(ways))
	clients := make([]*http.Client, len(ways))
	for i, way := range ways {
		clients[i], err = rest.HTTPClientFor(way)
		g.Expect(err).NotTo(HaveOccurred())
	}
	for range rounds {
		for i, way := range ways {
			began := time.Now()
			resp, err := clients[i].Get(way.Host + path)
			g.Expect(err).NotTo(HaveOccurred())
			body, err := io.ReadAll(resp.Body)
			times[i] = append(times[i], time.Since(began))
			g.Expect(resp.Body.Close()).To(Succeed())
			g.Expect(string(body), err).To(ContainSubstring("blue"))
		}
	}

	b.ReportMetric(0, "ns/op")
	median := func(way int) float64 {
		return float64(slices.Sorted(slices.Values(times[way]))[rounds/2].Microseconds())
	}
	for i, unit := range []string{"direct-µs", "proxy-µs", "kcp+proxy-µs"} {
		b.ReportMetric(median(i), unit)
	}
	if ratio := median(1) / median(0); ratio > 2 {
		b.Errorf("a GET through the proxy takes %.2f times a direct one, and should take at most twice", ratio)
	}
}
