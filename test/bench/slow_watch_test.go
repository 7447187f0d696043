package bench

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/tunnel"
	"syncset.dev/syncset/test/lab"
)

// BenchmarkSlowWatch times reads beside a watch that nobody reads, directly and through an agent.
// The controller reads all of its watches, so this process takes its place at the hub's end of the tunnel.
func BenchmarkSlowWatch(b *testing.B) {
	f := newFigures(b)
	withSite(b, []string{"edge"}, func(s *site) {
		ctx, stop := context.WithCancel(logr.NewContext(b.Context(), logr.Discard()))
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		edge := s.servers.Clusters["edge"]
		for way, cfg := range map[string]*rest.Config{"direct": edge.Config(), "agent": s.tunnelTo(ctx, &running, edge)} {
			cfg.QPS = -1
			core := must(corev1client.NewForConfig(cfg))
			reads := func() time.Duration {
				return quantile(sample(samples, func(int) time.Duration {
					return timed(func() { must(core.Namespaces().Get(ctx, way, metav1.GetOptions{})) })
				}), 0.5)
			}
			s.namespace(connect(edge), way)
			f.time("alone, "+way, reads())

			unread := must(core.RESTClient().Get().Namespace(way).Resource("configmaps").Param("watch", "true").Stream(ctx))
			for range 40 { // far more than the buffers on its way hold
				large := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "large-"}, Data: map[string]string{"text": strings.Repeat("x", 500_000)}}
				must(core.ConfigMaps(way).Create(ctx, large, metav1.CreateOptions{}))
			}
			f.time("beside it, "+way, reads())
			s.Expect(unread.Close()).To(Succeed())
		}
	})
	f.add("beside it / alone, direct", "times", f.ratio("beside it, direct", "alone, direct"))
	f.atMost("beside it / alone, agent", f.ratio("beside it, agent", "alone, agent"), 1.5)
}

// tunnelTo runs a gateway and an agent, and returns a config that leads through them.
func (s *site) tunnelTo(ctx context.Context, running *sync.WaitGroup, cluster lab.Endpoint) *rest.Config {
	address, ref := must(lab.FreeAddress()), v1alpha1.AgentSecret("edge")
	gateway := must(tunnel.NewGateway(tunnel.Options{BindAddress: address, URL: "https://" + address}, s.hub))
	running.Go(func() { _ = gateway.Start(ctx) }) // or no agent connects
	s.Expect(gateway.Publish(ctx, s.hub, "hub")).To(Succeed())
	join, port := must(lab.Invite(ctx, s.hub, "edge", time.Hour)), gateway.Open(ctx, tunnel.Address{Hub: "hub", Target: "edge"}, s.hub, func() {})
	agent := &tunnel.Agent{Join: func() (tunnel.Join, error) { return join, nil }, Cluster: cluster.Config(), Namespace: "default"}
	running.Go(func() { _ = agent.Run(ctx) })
	s.Eventually(func() (bool, error) {
		secret := &corev1.Secret{}
		err := s.hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret)
		port.Follow(secret)
		return port.Presence().Connected, err
	}, patience).Should(BeTrue())
	cfg, _, err := port.Connect(ctx)
	s.Expect(err).NotTo(HaveOccurred())
	return cfg
}
