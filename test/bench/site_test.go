package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/test/lab"
)

// site is one round's own servers, so that no round finds what another has left: a kcp workspace as
// the hub, its controller, and API servers. Nothing stands between them.
type site struct {
	*WithT
	b          *testing.B
	servers    *lab.Lab
	hub        workspace
	controller *lab.Controller
}

// withSite runs do, and stops the servers.
func withSite(b *testing.B, clusters []string, do func(*site), flags ...string) {
	ctx := b.Context()
	s := &site{WithT: NewWithT(b), b: b, servers: must(lab.Start(ctx, lab.Options{KCP: true, BareClusters: clusters, Dir: b.TempDir(), Progress: os.Stderr}))}
	defer s.servers.Stop()
	s.hub = connect(must(lab.NewWorkspace(ctx, s.servers.KCP, "hub")).Endpoint)
	must(must(lab.NewSyncSet(s.servers.Dir, s.hub.Endpoint)).Run(ctx, "install"))
	// The metrics cannot tell the renewals of a Lease from the writes that are counted.
	s.controller = must(lab.NewController(s.servers.Dir, s.hub.Endpoint, append(flags, strings.Fields("--leader-elect=false "+os.Getenv("BENCH_FLAGS"))...)...))
	defer s.controller.Kill()
	s.Expect(s.controller.Start(ctx)).To(Succeed())
	do(s)
}

func (s *site) create(on workspace, format string, args ...any) {
	s.Expect(on.create(s.b.Context(), manifest(fmt.Sprintf(format, args...)))).To(Succeed())
}

// register makes a target with the label role, and waits until it answers.
func (s *site) register(e lab.Endpoint, role string) {
	s.Expect(s.hub.register(s.b.Context(), e, role)).To(Succeed())
	s.await(`syncset_target_up\S*target="`+e.Name+`"`, 1)
}

// sync places a namespace's objects of a kind on the targets that have one of the roles.
func (s *site) sync(namespace, apiVersion, kind, roles string) {
	s.create(s.hub, `{apiVersion: syncset.dev/v1alpha1, kind: SyncSet, metadata: {name: %[1]s}, spec: {
		resources: [{apiVersion: %s, kind: %s, namespaces: [%[1]s]}],
		placements: [{name: all, targetSelector: {matchExpressions: [{key: role, operator: In, values: [%[4]s]}]}}]}}`, namespace, apiVersion, kind, roles)
}

// await polls the controller's metrics. A poll takes time from what is measured, so it pauses for half
// of what seems to be left, and polls often only near the end.
func (s *site) await(series string, atLeast int) {
	last, progressed := metric(s.b, s.controller, series), time.Now()
	for pause := 10 * time.Millisecond; last < float64(atLeast); {
		<-time.After(pause)
		value := metric(s.b, s.controller, series)
		switch since := time.Since(progressed); {
		case value > last:
			pause = time.Duration(float64(since) * min((float64(atLeast)-value)/(value-last)/2, 4))
			last, progressed = value, time.Now()
		case since > time.Minute:
			s.b.Fatalf("%s stays at %v of %d", series, value, atLeast)
		default:
			pause = min(since/2, 250*time.Millisecond)
		}
		pause = min(max(pause, 10*time.Millisecond), time.Second)
	}
}

const writes = `rest_client_requests_total\S*method="(?:POST|PUT|PATCH|DELETE)"`

// settle returns once the controller has written nothing for longer than it ever puts a status off.
func (s *site) settle() {
	for before := -1.0; before != metric(s.b, s.controller, writes); <-time.After(3 * time.Second) {
		before = metric(s.b, s.controller, writes)
	}
}

// spent returns the CPU seconds that the controller and all of the servers use while do runs.
func (s *site) spent(do func()) (ours, servers float64) {
	read := func() (ours, servers float64) {
		for _, pid := range s.servers.PIDs() {
			servers += cpu(pid)
		}
		return cpu(s.controller.PID()), servers
	}
	oursBefore, serversBefore := read()
	do()
	ours, servers = read()
	return ours - oursBefore, servers - serversBefore
}

func healthyOn(target string) string {
	return `syncset_objects\{health="Healthy"\S*target="` + target + `"`
}

func configMap(namespace string, i int, version string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": namespace, "name": fmt.Sprint("settings-", i)},
		"data": map[string]any{"version": version, "text": strings.Repeat(fmt.Sprintf("%08d", i), 128)},
	}}
}

func widget(namespace string, i int) *unstructured.Unstructured {
	return manifest(fmt.Sprintf(`{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: %s, name: widget-%d}, spec: {size: 1}}`, namespace, i))
}

func (s *site) apply(on workspace, obj *unstructured.Unstructured) error {
	return on.Apply(s.b.Context(), client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("bench"), client.ForceOwnership)
}

func (s *site) namespace(on workspace, name string) {
	s.create(on, `{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, name)
}

// fill is the floor: bare server-side applies of ConfigMaps of 1 KiB, 16 at a time.
func (s *site) fill(on workspace, namespace string, count int) time.Duration {
	s.namespace(on, namespace)
	return timed(func() {
		s.Expect(each(count, 16, func(i int) error { return s.apply(on, configMap(namespace, i, "0")) })).To(Succeed())
	})
}

func merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// watch follows the objects of the kind and the namespace of like, from now on.
func (s *site) watch(on workspace, like *unstructured.Unstructured) watch.Interface {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(like.GroupVersionKind())
	s.Expect(on.List(s.b.Context(), list, client.InNamespace(like.GetNamespace()), client.HasLabels{"none"})).To(Succeed()) // only its version is needed
	from := &client.ListOptions{Namespace: like.GetNamespace(), Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
	return must(on.Watch(s.b.Context(), list, from))
}

// until reads a watch up to an object that has a value at a path.
func (s *site) until(events watch.Interface, name, value string, path ...string) {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for {
		select {
		case event := <-events.ResultChan():
			obj, ok := event.Object.(*unstructured.Unstructured)
			if !ok {
				s.b.Fatalf("the watch has ended: %v", event.Object)
			}
			if got, _, _ := unstructured.NestedString(obj.Object, path...); got == value && obj.GetName() == name {
				return
			}
		case <-timeout.C:
			s.b.Fatalf("%s never had %s at %v", name, value, path)
		}
	}
}
