package bench

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/test/lab"
)

const (
	tenantCount = 100
	floodSize   = 4000
)

// BenchmarkTenants counts the watches on kcp for one tenant and for all. Then one floods its workspace,
// and each of the others has an object made and deleted while that waits to be applied.
func BenchmarkTenants(b *testing.B) {
	g, ctx, f := NewWithT(b), b.Context(), newFleet(b, 1)
	f.gateExports(b)
	g.Expect(f.hub.Create(ctx, manifest(`{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: web}, spec: {
		source: {apiExport: web}, resources: [{apiVersion: apps/v1, kind: Deployment}], placements: [{name: all, targetSelector: {}}]}}`))).To(Succeed())
	tenants := make([]workspace, tenantCount)
	join := func(i int) (err error) {
		if tenants[i], err = f.newTenant(ctx, fmt.Sprintf("t%02d", i)); err != nil {
			return err
		}
		return tenants[i].serve(ctx, "first")
	}
	g.Expect(join(0)).To(Succeed())
	forOne := len(f.gate.Watching())
	g.Expect(each(tenantCount-1, 8, func(i int) error { return join(i + 1) })).To(Succeed())
	forAll := len(f.gate.Watching())
	g.Expect(forAll).To(Equal(forOne), "the number of watches")
	g.Expect(f.gate.Watching(lab.Resource("deployments"))).To(HaveLen(1))

	loud, quiet := tenants[0], tenants[1:]
	var meanwhile, round int
	for b.Loop() {
		b.StopTimer()
		round++
		f.suspend(b, true)
		g.Expect(each(floodSize, 16, func(i int) error {
			return loud.Create(ctx, deployment(fmt.Sprintf("flood-%d-%d", round, i)))
		})).To(Succeed())
		before := f.copies(b)
		f.suspend(b, false)
		b.StartTimer()

		g.Expect(each(len(quiet), len(quiet), func(i int) error {
			if err := quiet[i].serve(ctx, "second"); err != nil {
				return err
			}
			return quiet[i].remove(ctx, "second")
		})).To(Succeed())

		b.StopTimer()
		applied := f.copies(b) - before
		g.Expect(applied).To(BeNumerically("<", floodSize), "the others waited for the whole flood")
		meanwhile += applied
		g.Eventually(func() int { return f.copies(b) }, patience, 5*time.Second).Should(Equal(before + floodSize))
		b.StartTimer()
	}
	b.ReportMetric(float64(forOne), "watches-for-one")
	b.ReportMetric(float64(forAll), "watches-for-all")
	b.ReportMetric(float64(meanwhile)/float64(b.N), "flood-applied/op")
}

// gateExports has kcp publish the gate's address for its virtual workspaces.
func (f *fleet) gateExports(b *testing.B) {
	g := NewWithT(b)
	root, err := client.New(f.root.Config(), client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	gate, err := url.Parse(f.gate.URL)
	g.Expect(err).NotTo(HaveOccurred())
	patch := fmt.Appendf(nil, `{"spec": {"virtualWorkspaceURL": "https://%s"}}`, gate.Host)
	shard := manifest(`{apiVersion: core.kcp.io/v1alpha1, kind: Shard, metadata: {name: root}}`)
	g.Expect(root.Patch(b.Context(), shard, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

func (f *fleet) newTenant(ctx context.Context, name string) (workspace, error) {
	created, err := lab.NewWorkspace(ctx, f.root, name)
	if err != nil {
		return workspace{}, err
	}
	w := connect(created.Endpoint)
	return w, w.create(ctx, manifest(fmt.Sprintf(`{apiVersion: apis.kcp.io/v1alpha1, kind: APIBinding, metadata: {name: web},
		spec: {reference: {export: {path: %q, name: web}}}}`, path.Base(f.hub.Endpoint.URL))))
}

func (f *fleet) suspend(b *testing.B, suspend bool) {
	target := manifest(`{apiVersion: syncset.dev/v1alpha1, kind: SyncTarget, metadata: {name: ` + f.targets[0].Endpoint.Name + `}}`)
	patch := fmt.Appendf(nil, `{"spec": {"suspend": %t}}`, suspend)
	NewWithT(b).Expect(f.hub.Patch(b.Context(), target, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

func (f *fleet) copies(b *testing.B) int {
	var list appsv1.DeploymentList
	NewWithT(b).Expect(f.targets[0].List(b.Context(), &list)).To(Succeed())
	return len(list.Items)
}

func deployment(name string) client.Object {
	return manifest(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: ` + name + `}, spec: {replicas: 1}}`)
}

// serve creates a source, and waits until it has our finalizer and its copy's health.
func (w workspace) serve(ctx context.Context, name string) error {
	if err := w.create(ctx, deployment(name)); err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) (bool, error) {
		var live appsv1.Deployment
		err := w.Get(ctx, client.ObjectKeyFromObject(deployment(name)), &live)
		return len(live.Finalizers) > 0 && len(live.Status.Conditions) > 0, err
	})
}

// remove waits until the source is gone, which it is only after its copy.
func (w workspace) remove(ctx context.Context, name string) error {
	obj := deployment(name)
	if err := w.Delete(ctx, obj); err != nil {
		return err
	}
	return poll(ctx, func(ctx context.Context) (bool, error) {
		err := w.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
}
