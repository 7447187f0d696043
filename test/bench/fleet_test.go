package bench

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"syncset.dev/syncset/test/lab"
)

// fleet is a hub, its running controller and its targets. All are workspaces of one kcp.
type fleet struct {
	hub     workspace
	targets []workspace
	// gate sees the controller's requests to the hub.
	gate *lab.Gate
	root lab.Endpoint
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
			return all[i].Create(ctx, manifest(definition("apps", "Deployment")))
		})
	}
	g.Expect(creating.Wait()).To(Succeed())

	f := &fleet{hub: all[0], targets: all[1:], root: servers.KCP}
	cli, err := lab.NewSyncSet(servers.Dir, f.hub.Endpoint)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cli.Run(ctx, "install")).Error().NotTo(HaveOccurred())
	for _, target := range f.targets {
		g.Expect(f.hub.register(ctx, target.Endpoint, "active")).To(Succeed())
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
