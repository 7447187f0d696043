//go:build sharded

package sharded

import (
	"context"
	"fmt"
	"os"
	"path"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"syncset.dev/syncset/test/lab"
)

func TestSharded(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Sharded")
}

var (
	servers *lab.Lab
	kcp     *lab.Sharded
	cluster *place
	// mountAddress is where the front-proxy looks for the mount proxy.
	mountAddress string
)

var _ = BeforeSuite(func(ctx SpecContext) {
	servers = must(lab.Start(ctx, lab.Options{BareClusters: []string{"eu"}, Progress: os.Stderr}))
	DeferCleanup(servers.Stop)
	mountAddress = must(lab.FreeAddress())
	var routes []lab.Route
	Expect(yaml.UnmarshalStrict(must(os.ReadFile("../../config/front-proxy/mapping.yaml")), &routes)).To(Succeed())
	routes[0].Backend = "https://" + mountAddress
	kcp = must(servers.StartSharded(ctx, os.Stderr, routes...))
	cluster = newPlace(servers.Clusters["eu"])
})

var _ = ReportAfterSuite("server logs", func(report Report) {
	if servers != nil && report.SuiteSucceeded {
		Expect(os.RemoveAll(servers.Dir)).To(Succeed())
	}
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// place is a workspace or a cluster, as its administrator uses it.
type place struct {
	lab.Endpoint
	id               string
	kubectl, syncset lab.CLI
}

func newPlace(e lab.Endpoint) *place {
	GinkgoHelper()
	return &place{Endpoint: e, kubectl: must(lab.NewKubectl(servers.Dir, e, servers.Binaries)), syncset: must(lab.NewSyncSet(servers.Dir, e))}
}

func newWorkspace(ctx context.Context, name, shard string) *place {
	GinkgoHelper()
	workspace := must(lab.NewWorkspaceOn(ctx, servers.KCP, name, shard))
	p := newPlace(workspace.Endpoint)
	p.id = workspace.ID
	return p
}

func (p *place) path() string { return path.Base(p.URL) }

// apply waits for kcp, which refuses an object until it has heard of what that refers to.
func (p *place) apply(ctx context.Context, manifest string, args ...any) {
	GinkgoHelper()
	kubectl := p.kubectl.WithStdin("---\n" + fmt.Sprintf(manifest, args...))
	Eventually(ctx, kubectl.Run).WithArguments("apply", "--server-side", "--validate=false", "-f", "-").ShouldNot(BeEmpty())
}

// register makes the cluster the hub's target eu.
func (p *place) register(ctx context.Context) {
	GinkgoHelper()
	p.apply(ctx, `{apiVersion: v1, kind: Secret, metadata: {namespace: syncset-system, name: eu}, stringData: {kubeconfig: %q}}`, must(cluster.Kubeconfig()))
	p.apply(ctx, `{apiVersion: syncset.dev/v1alpha1, kind: SyncTarget, metadata: {name: eu},
  spec: {kubeconfig: {secretRef: {namespace: syncset-system, name: eu}}}}`)
}

// paint writes a ConfigMap, and waits until its copy in that namespace of the cluster follows.
func (p *place) paint(ctx context.Context, namespace, color string) {
	GinkgoHelper()
	p.apply(ctx, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s}, data: {color: %s}}`, p.Name, color)
	Eventually(ctx, p.copyIn(namespace)).Should(ContainSubstring(`"color":"%s"`, color))
}

func (p *place) copyIn(namespace string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		return cluster.Get(ctx, "/api/v1/namespaces/"+namespace+"/configmaps/"+p.Name)
	}
}
