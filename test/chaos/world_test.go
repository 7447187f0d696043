//go:build chaos

package chaos

import (
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/kube"
	"syncset.dev/syncset/test/lab"
)

const (
	namespace = "app"
	// reviewed is the target under Review.
	reviewed = "c"
	// lasting is the number of ConfigMaps that are edited but never deleted.
	lasting     = 30
	secretValue = "hunter2"
)

// world is one seed's own servers. The test reaches them directly, and the replicas through links.
type world struct {
	*WithT
	t           *testing.T
	servers     *lab.Lab
	hubEndpoint lab.Endpoint
	hub         client.Client
	hubLink     *lab.Link
	targets     []*target
	review      *review
	replicas    []*replica
	inflicted   map[string]int
}

type target struct {
	lab.Endpoint
	client client.Client
	link   *lab.Link
	// before has the objects whose UID, or for foreign ones whose version, must never change.
	before map[string]corev1.ConfigMap
}

func connect(e lab.Endpoint) client.Client {
	cfg := e.Config()
	cfg.Timeout = 10 * time.Second
	return must(client.New(cfg, client.Options{Scheme: kube.Scheme}))
}

func newWorld(t *testing.T) *world {
	ctx := t.Context()
	w := &world{WithT: NewWithT(t), t: t, inflicted: map[string]int{}}
	w.SetDefaultEventuallyTimeout(3 * time.Minute)
	w.SetDefaultEventuallyPollingInterval(300 * time.Millisecond)
	// Without the watch cache, a compaction expires watches.
	w.servers = must(lab.Start(ctx, lab.Options{KCP: true, BareClusters: []string{"a", "b", reviewed}, APIServerFlags: []string{"--watch-cache=false"}, Progress: os.Stderr}))
	t.Cleanup(func() {
		if w.servers.Stop(); t.Failed() {
			t.Log("The logs are in", w.servers.Dir)
		} else {
			w.Expect(os.RemoveAll(w.servers.Dir)).To(Succeed())
		}
	})
	t.Setenv("TMPDIR", must(os.MkdirTemp(w.servers.Dir, "tmp-")))
	w.hubEndpoint = must(w.servers.As("sam", must(lab.NewWorkspace(ctx, w.servers.KCP, "hub")).Endpoint))
	must(must(lab.NewSyncSet(w.servers.Dir, w.hubEndpoint)).Run(ctx, "install"))
	w.hub, w.hubLink = connect(w.hubEndpoint), must(lab.NewLink(w.hubEndpoint))
	t.Cleanup(w.hubLink.Close)
	w.review = newReview(w)

	w.create(w.hub, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, secret("v0x"), source("taken", "v0x"))
	for i := range lasting {
		w.create(w.hub, source(fmt.Sprint("lasting-", i), "v0x"))
	}
	for _, name := range []string{"a", "b", reviewed} {
		w.register(name)
	}
	w.create(w.hub, &v1alpha1.SyncSet{ObjectMeta: metav1.ObjectMeta{Name: "app"}, Spec: v1alpha1.SyncSetSpec{
		Source:     v1alpha1.Source{Selection: v1alpha1.Selection{Namespaces: []string{namespace}}},
		Resources:  []v1alpha1.Resource{{Kind: v1alpha1.Kind{APIVersion: "v1", Kind: "ConfigMap"}}, {Kind: v1alpha1.Kind{APIVersion: "v1", Kind: "Secret"}}},
		Placements: []v1alpha1.Placement{{Name: "all"}},
	}})
	return w
}

// register adds a target on which somebody else has the name of the source "taken".
func (w *world) register(name string) {
	e := w.servers.Clusters[name]
	target := &target{Endpoint: e, client: connect(e), link: must(lab.NewLink(e)), before: map[string]corev1.ConfigMap{}}
	w.t.Cleanup(target.link.Close)
	w.targets = append(w.targets, target)
	w.create(target.client, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	target.keepForeign(w, source("taken", foreign))

	ref := v1alpha1.SecretRef{Namespace: v1alpha1.SystemNamespace, Name: name}
	obj := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: name}}
	obj.Spec.Kubeconfig.SecretRef.SecretRef = ref
	if name == reviewed {
		obj.Spec.Git = w.review.settings()
	}
	w.create(w.hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: name},
		Data: map[string][]byte{"kubeconfig": must(target.link.Kubeconfig())}}, obj)
}

func (w *world) create(on client.Client, objects ...client.Object) {
	for _, obj := range objects {
		w.Expect(on.Create(w.t.Context(), obj)).To(Succeed())
	}
}

func source(name, version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string]string{"version": version}}
}

func secret(version string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "password"}, Data: map[string][]byte{"password": []byte(secretValue + version)}}
}
