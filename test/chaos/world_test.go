//go:build chaos

package chaos

import (
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/test/lab"
)

// canary has the changes of one SyncSet first, windowed has a window that is open unless a fault closes it, and reviewed is under Review.
const canary, windowed, reviewed = "a", "b", "c"

var targetNames = []string{canary, windowed, reviewed}

// world is one seed's own servers. The test reaches them directly, and the replicas through links.
type world struct {
	*WithT
	t           *testing.T
	servers     *lab.Lab
	hubEndpoint lab.Endpoint
	hub         client.Client
	hubLink     *lab.Link
	targets     []*target
	// agent is that of the target windowed, and calls the replicas through entrance.
	agent    *lab.Agent
	entrance *lab.Entrance

	replicas []*replica
	// processes is held to start, stop or pause a replica, and so keeps the kubelet away.
	processes sync.Mutex

	editor   *editor
	review   *review
	operator *operator
	account  *account
	audit    *audit

	inflicted map[string]int
	// unguarded has the SyncSets whose pruneGuard is Disabled.
	unguarded sync.Map
	// journal has each fault and each deletion, to be read beside the replicas' logs.
	journal *log.Logger
}

type target struct {
	lab.Endpoint
	client client.Client
	link   *lab.Link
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
	w.servers = must(lab.Start(ctx, lab.Options{KCP: true, BareClusters: targetNames, APIServerFlags: []string{"--watch-cache=false"}, Progress: os.Stderr}))
	journal := must(os.Create(filepath.Join(w.servers.Dir, "journal.log")))
	w.journal = log.New(journal, "", log.Ltime|log.Lmicroseconds)
	t.Cleanup(func() {
		w.servers.Stop()
		if w.Expect(journal.Close()).To(Succeed()); t.Failed() {
			t.Log("The logs are in", w.servers.Dir)
		} else {
			w.Expect(os.RemoveAll(w.servers.Dir)).To(Succeed())
		}
	})
	t.Setenv("TMPDIR", must(os.MkdirTemp(w.servers.Dir, "tmp-")))
	workspace := must(lab.NewWorkspace(ctx, w.servers.KCP, "hub"))
	w.hubEndpoint = must(w.servers.As("sam", workspace.Endpoint))
	must(must(lab.NewSyncSet(w.servers.Dir, w.hubEndpoint)).Run(ctx, "install"))
	// While kcp v0.26 starts, a workspace's path leads to an empty one, which would mislead the people.
	byID := w.hubEndpoint
	byID.URL = strings.Replace(byID.URL, "root:hub", workspace.ID, 1)
	w.hub, w.hubLink = connect(byID), must(lab.NewLink(w.hubEndpoint))
	t.Cleanup(w.hubLink.Close)
	w.account = newAccount(w.revision)
	w.audit, w.review = startAudit(w), newReview(w)
	w.editor, w.operator = &editor{world: w}, &operator{world: w, holds: map[v1alpha1.HoldReason]int{}}

	w.createNamespaces(w.hub)
	for _, name := range targetNames {
		w.register(name)
	}
	for _, set := range syncSets {
		w.create(w.hub, set.object())
	}
	return w
}

// createSources needs a leader, which imports the kind of some.
func (w *world) createSources() {
	for _, source := range append([]id{taken}, lasting...) {
		w.Eventually(func() error {
			w.revive()
			return w.hub.Create(w.t.Context(), source.at(versionAt(0)))
		}).Should(Succeed())
	}
}

// createNamespaces also serves the targets, where no controller would finish the deletion of a namespace of ours.
func (w *world) createNamespaces(on client.Client) {
	for _, name := range namespaces {
		w.create(on, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{synced: "true"}}})
	}
}

func (w *world) register(name string) {
	e := w.servers.Clusters[name]
	target := &target{Endpoint: e, client: connect(e), link: must(lab.NewLink(e))}
	w.t.Cleanup(target.link.Close)
	w.targets = append(w.targets, target)
	w.createNamespaces(target.client)
	w.create(target.client, manifest(storeCRD)) // the hub imports it
	w.create(target.client, taken.at(foreign))

	obj := &v1alpha1.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	for _, set := range syncSets {
		obj.Labels[set.name] = "true"
	}
	if name == windowed {
		obj.Spec.Agent = &v1alpha1.Agent{}
		w.keepCredentials(v1alpha1.AgentSecret(name).Name, nil)
		w.agent, w.entrance = must(lab.NewAgent(w.servers.Dir, target.link.Endpoint)), must(lab.NewEntrance(2))
		w.t.Cleanup(w.entrance.Close)
		w.t.Cleanup(w.agent.Kill)
	} else {
		obj.Spec.Kubeconfig.SecretRef.SecretRef = w.keepCredentials(name, map[string][]byte{"kubeconfig": must(target.link.Kubeconfig())})
	}
	switch name {
	case canary:
		obj.Labels["canary"] = "true"
	case windowed:
		obj.Spec.Windows = []v1alpha1.Window{{Schedule: "* * * * *", Duration: metav1.Duration{Duration: time.Hour}}}
	case reviewed:
		obj.Spec.Git = w.review.settings
	}
	w.create(w.hub, obj)
}

// credentials is the label of the Secrets that SyncTargets name.
const credentials = "credentials"

func (w *world) keepCredentials(name string, data map[string][]byte) v1alpha1.SecretRef {
	meta := metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: name, Labels: map[string]string{credentials: "true"}}
	w.create(w.hub, &corev1.Secret{ObjectMeta: meta, Data: data})
	return v1alpha1.SecretRef{Namespace: meta.Namespace, Name: name}
}

// imitate gives each target a foreign object that has a copy's marks.
func (w *world) imitate() {
	for _, t := range w.targets {
		original, obj := lasting[0].at(""), imitation.at(foreign)
		w.Expect(t.client.Get(w.t.Context(), client.ObjectKeyFromObject(original), original)).To(Succeed())
		obj.SetLabels(original.GetLabels())
		obj.SetAnnotations(original.GetAnnotations())
		w.create(t.client, obj)
	}
}

func (w *world) create(on client.Client, obj client.Object) {
	w.Expect(on.Create(w.t.Context(), obj)).To(Succeed())
}
