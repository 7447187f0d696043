package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/test/lab"
)

const patience = 5 * time.Minute

// deployments gives a workspace the kind, with no controller behind it.
const deployments = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: deployments.apps}
spec:
  group: apps
  scope: Namespaced
  names: {kind: Deployment, plural: deployments}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}`

// fleet is a hub, its running controller and its targets. All are workspaces of one kcp.
type fleet struct {
	hub     workspace
	targets []workspace
	// gate sees the controller's requests to the hub.
	gate *lab.Gate
	root lab.Endpoint
}

type workspace struct {
	client.WithWatch
	Endpoint lab.Endpoint
}

func newFleet(b *testing.B, targets int) *fleet {
	g, ctx := NewWithT(b), b.Context()
	servers, err := lab.Start(ctx, lab.Options{KCP: true, Dir: b.TempDir(), Progress: os.Stderr})
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(servers.Stop)

	all := make([]workspace, 1+targets)
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range all {
		creating.Go(func() error {
			created, err := lab.NewWorkspace(ctx, servers.KCP, fmt.Sprintf("w%02d", i))
			if err != nil {
				return err
			}
			all[i] = connect(created.Endpoint)
			return all[i].Create(ctx, manifest(deployments))
		})
	}
	g.Expect(creating.Wait()).To(Succeed())

	f := &fleet{hub: all[0], targets: all[1:], root: servers.KCP}
	cli, err := lab.NewSyncSet(servers.Dir, f.hub.Endpoint)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cli.Run(ctx, "install")).Error().NotTo(HaveOccurred())
	for _, target := range f.targets {
		kubeconfig, err := target.Endpoint.Kubeconfig()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(f.hub.Create(ctx, manifest(fmt.Sprintf(`{apiVersion: v1, kind: Secret,
			metadata: {namespace: syncset-system, name: %s}, stringData: {kubeconfig: %q}}`, target.Endpoint.Name, kubeconfig)))).To(Succeed())
		g.Expect(f.hub.Create(ctx, manifest(fmt.Sprintf(`{apiVersion: syncset.dev/v1alpha1, kind: SyncTarget,
			metadata: {name: %[1]s}, spec: {kubeconfig: {secretRef: {namespace: syncset-system, name: %[1]s}}}}`, target.Endpoint.Name)))).To(Succeed())
	}

	f.gate, err = lab.NewGate(f.hub.Endpoint)
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(f.gate.Close)
	controller, err := lab.NewController(servers.Dir, f.gate.Endpoint)
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(controller.Kill)
	g.Expect(controller.Start(ctx)).To(Succeed())
	return f
}

func manifest(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		panic(err)
	}
	return obj
}
