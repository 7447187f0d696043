// Package kinds_test imports kinds from a real API server into real kcp workspaces and exports.
package kinds_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/kcp/kinds"
	"syncset.dev/syncset/test/lab"
)

var (
	servers *lab.Lab
	target  lab.Endpoint
)

func TestMain(m *testing.M) {
	// The tests mostly wait for kcp, which takes seconds to establish a CRD.
	err := flag.Set("test.parallel", "16")
	if err == nil {
		servers, err = lab.Open(context.Background(), lab.Options{KCP: true, BareClusters: []string{"bare"}, Progress: os.Stderr})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	target = servers.Clusters["bare"]
	code := m.Run()
	servers.Stop()
	if code == 0 && !lab.Borrowed() {
		_ = os.RemoveAll(servers.Dir) // the logs matter only after a failure
	}
}

func unique() string { return "k" + strings.ToLower(rand.Text()[:10]) }

// hub is a workspace of one test's own.
type hub struct {
	*WithT
	client.Client
	endpoint lab.Endpoint
	cli      lab.CLI
	version  string
	t        *testing.T
}

func newHub(t *testing.T) *hub {
	t.Helper()
	t.Parallel()
	return newWorkspace(t)
}

func newWorkspace(t *testing.T) *hub {
	t.Helper()
	h := &hub{WithT: NewWithT(t), t: t}
	h.SetDefaultEventuallyTimeout(2 * time.Minute)
	h.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)

	workspace, err := lab.NewWorkspace(t.Context(), servers.KCP, unique())
	h.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { h.Expect(workspace.Delete(context.Background())).To(Succeed()) })
	h.endpoint = workspace.Endpoint
	h.Client = h.connect(h.endpoint)
	h.cli, err = lab.NewKubectl(t.TempDir(), h.endpoint, servers.Binaries)
	h.Expect(err).NotTo(HaveOccurred())

	var info version.Info
	body, err := h.endpoint.Get(t.Context(), "/version")
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(json.Unmarshal([]byte(body), &info)).To(Succeed())
	h.version = info.GitVersion
	return h
}

func (h *hub) connect(e lab.Endpoint) client.Client {
	h.t.Helper()
	scheme := runtime.NewScheme()
	h.Expect(apiextensionsv1.AddToScheme(scheme)).To(Succeed())
	cfg := e.Config()
	cfg.UserAgent = "syncset"
	c, err := client.New(cfg, client.Options{Scheme: scheme})
	h.Expect(err).NotTo(HaveOccurred())
	return c
}

// publish imports a kind from the target, and returns the CRD as the hub then has it.
func (h *hub) publish(gvk schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	h.t.Helper()
	return h.served(h.publishAll(gvk)[0].Name, gvk)
}

// publishAll does not wait for the hub to serve the kinds, and returns the CRDs as they were read.
func (h *hub) publishAll(gvks ...schema.GroupVersionKind) []*apiextensionsv1.CustomResourceDefinition {
	h.t.Helper()
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, gvk := range gvks {
		crd, err := read(h.t.Context(), target.Config(), gvk)
		h.Expect(err).NotTo(HaveOccurred())
		h.Expect(kinds.Publish(h.t.Context(), h, crd, h.version)).To(Succeed())
		crds = append(crds, crd)
	}
	return crds
}

// served waits until the hub has established a CRD and lists its objects.
func (h *hub) served(name string, gvk schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	h.t.Helper()
	var live apiextensionsv1.CustomResourceDefinition
	h.Eventually(func(g Gomega) {
		g.Expect(h.Get(h.t.Context(), client.ObjectKey{Name: name}, &live)).To(Succeed())
		g.Expect(live.Status.Conditions).To(ContainElement(And(
			HaveField("Type", apiextensionsv1.Established), HaveField("Status", apiextensionsv1.ConditionTrue))))
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(gvk)
		g.Expect(h.List(h.t.Context(), list)).To(Succeed())
	}).Should(Succeed(), name)
	return &live
}

func (h *hub) try(stdin string, args ...string) (string, error) {
	return h.cli.WithStdin(stdin).Run(h.t.Context(), args...)
}

func (h *hub) kubectl(stdin string, args ...string) string {
	h.t.Helper()
	out, err := h.try(stdin, args...)
	h.Expect(err).NotTo(HaveOccurred())
	return out
}

func (h *hub) parse(manifest string) *unstructured.Unstructured {
	h.t.Helper()
	obj := &unstructured.Unstructured{}
	h.Expect(yaml.Unmarshal([]byte(manifest), &obj.Object)).To(Succeed())
	return obj
}

func read(ctx context.Context, cfg *rest.Config, gvk schema.GroupVersionKind) (*apiextensionsv1.CustomResourceDefinition, error) {
	endpoint, err := kube.NewEndpoint(cfg)
	if err != nil {
		return nil, err
	}
	return kinds.Read(ctx, endpoint, gvk)
}
