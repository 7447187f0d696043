//go:build sharded

package sharded

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

const syncSet = `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: %s},
  spec: {source: {%s}, resources: [{apiVersion: v1, kind: ConfigMap}], placements: [{name: all, targetSelector: {}}]}}`

var _ = Describe("A provider on two shards", Ordered, func() {
	var (
		provider, near, far, tenant *place
		controller                  *lab.Controller
	)
	run := func(ctx context.Context, args ...string) *lab.Controller {
		GinkgoHelper()
		c := must(lab.NewController(servers.Dir, must(servers.As("syncset", provider.Endpoint)), append(args, "--export")...))
		Expect(c.Start(ctx)).To(Succeed())
		return c
	}

	BeforeAll(func(ctx SpecContext) {
		provider, near = newWorkspace(ctx, "provider", lab.FirstShard), newWorkspace(ctx, "near", lab.FirstShard)
		far, tenant = newWorkspace(ctx, "far", lab.SecondShard), newWorkspace(ctx, "tenant", lab.SecondShard)
		must(provider.syncset.Run(ctx, "install", "--export", "--controller-user=syncset"))
		certs := GinkgoT().TempDir()
		Expect(os.Symlink(kcp.ServingCert, filepath.Join(certs, "tls.crt"))).To(Succeed())
		Expect(os.Symlink(kcp.ServingKey, filepath.Join(certs, "tls.key"))).To(Succeed())
		controller = run(ctx, "--mount-bind-address="+mountAddress, "--mount-url="+strings.TrimSuffix(servers.KCP.URL, "/clusters/root"),
			"--mount-cert-dir="+certs, "--mount-front-proxy-ca="+kcp.ProxyCert, "--mount-front-proxy-name=kcp-front-proxy")
		DeferCleanup(controller.Stop)
	})

	It("syncs a hub on each", func(ctx SpecContext) {
		for _, hub := range []*place{near, far} {
			must(hub.syncset.Run(ctx, "bind", provider.path()))
			hub.register(ctx)
			hub.apply(ctx, syncSet, "app", "")
			hub.paint(ctx, "default", "blue")
		}
	})

	It("serves a tenant on the second from a hub on the first", func(ctx SpecContext) {
		near.apply(ctx, syncSet, "tenants", "apiExport: colors.example.com")
		tenant.apply(ctx, `{apiVersion: apis.kcp.io/v1alpha1, kind: APIBinding, metadata: {name: colors}, spec: {
  reference: {export: {path: %q, name: colors.example.com}}, permissionClaims: [{resource: configmaps, all: true, state: Accepted}]}}`, near.path())

		tenant.paint(ctx, tenant.id+"-default", "blue")
	})

	It("mounts a cluster of a hub on the first in a workspace on the second, through the front-proxy", func(ctx SpecContext) {
		must(near.kubectl.Run(ctx, "patch", "synctarget", "eu", "--type=merge", `--patch={"spec":{"mounts":[{"workspace":"`+tenant.path()+`"}]}}`))
		must(tenant.syncset.Run(ctx, "bind", provider.path(), "--mounts"))
		must(tenant.kubectl.Run(ctx, "create", "clusterrolebinding", "alice", "--clusterrole=cluster-admin", "--user=alice"))
		must(cluster.kubectl.Run(ctx, "create", "clusterrolebinding", "alice", "--clusterrole=cluster-admin", "--user=kcp:root:tenant#alice"))
		alice := must(servers.As("alice", tenant.Endpoint))

		Expect(newPlace(alice).syncset.Run(ctx, "mount", near.path()+":eu")).To(ContainSubstring("kcp:root:tenant#alice"))

		alice.URL += ":eu"
		Expect(newPlace(alice).kubectl.Run(ctx, "-n", "default", "get", "configmaps")).To(ContainSubstring("near"))
		_, err := must(servers.As("bob", alice)).Get(ctx, "/api/v1/namespaces")
		Expect(err).To(MatchError(ContainSubstring("lacks the verb use")))
	})

	It("goes on with the first while the second is down, also after a restart, and catches up", func(ctx SpecContext) {
		kcp.Kill(lab.SecondShard)
		near.paint(ctx, "default", "red")
		Expect(controller.Restart(ctx)).To(Succeed())
		near.paint(ctx, "default", "green")
		Expect(far.copyIn("default")(ctx)).To(ContainSubstring("blue"))
		Expect(tenant.copyIn(tenant.id + "-default")(ctx)).To(ContainSubstring("blue"))

		Expect(kcp.Revive(ctx, lab.SecondShard)).To(Succeed())
		far.paint(ctx, "default", "green")
		tenant.paint(ctx, tenant.id+"-default", "green")
	})

	It("splits the hubs by Partition, and each keeps its tenants on any shard", func(ctx SpecContext) {
		Expect(controller.Stop(ctx)).To(Succeed())
		replicas := map[string]*lab.Controller{}
		for _, shard := range []string{lab.FirstShard, lab.SecondShard} {
			provider.apply(ctx, `{apiVersion: topology.kcp.io/v1alpha1, kind: Partition, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {name: %[1]s}}}}`, shard)
			replicas[shard] = run(ctx, "--partition="+shard)
			DeferCleanup(replicas[shard].Stop)
		}

		near.paint(ctx, "default", "black")
		far.paint(ctx, "default", "black")
		tenant.paint(ctx, tenant.id+"-default", "black")
		Expect(replicas[lab.FirstShard].Log()).To(SatisfyAll(ContainSubstring(near.id), Not(ContainSubstring(far.id))))
		Expect(replicas[lab.SecondShard].Log()).To(SatisfyAll(ContainSubstring(far.id), Not(ContainSubstring(near.id))))
	})
})
