// Package vault_test keeps the values of Secrets on a real Kubernetes API server and in a kcp workspace.
package vault_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/internal/gitops/vault"
	"syncset.dev/syncset/inventory"
	"syncset.dev/syncset/test/lab"
)

var servers *lab.Lab

func TestMain(m *testing.M) {
	var err error
	if servers, err = lab.Open(context.Background(), lab.Options{KCP: true, BareClusters: []string{"bare"}, Progress: os.Stderr}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	servers.Stop()
	if code == 0 && !lab.Borrowed() {
		_ = os.RemoveAll(servers.Dir) // the logs matter only after a failure
	}
}

func unique() string { return "v" + strings.ToLower(rand.Text()[:10]) }

// hub is a vault in a namespace of one test's own, behind a gate that records its requests.
type hub struct {
	*WithT
	*vault.Vault
	ctx       context.Context
	client    client.Client
	gate      *lab.Gate
	namespace string
}

func newHub(t *testing.T) *hub {
	t.Parallel()
	return hubAt(t, servers.Clusters["bare"])
}

func hubAt(t *testing.T, endpoint lab.Endpoint) *hub {
	h := &hub{WithT: NewWithT(t), ctx: t.Context(), namespace: unique()}
	var err error
	h.gate, err = lab.NewGate(endpoint)
	h.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(h.gate.Close)
	h.client, err = client.New(h.gate.Config(), client.Options{})
	h.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		h.Expect(h.client.DeleteAllOf(context.Background(), &corev1.Secret{}, client.InNamespace(h.namespace))).To(Succeed())
	})
	h.restart()
	return h
}

func (h *hub) restart() { h.Vault = vault.New(h.client, h.namespace) }

// secret returns the entry of a Secret whose data is given as key, value, key, value.
func (h *hub) secret(name string, pairs ...string) *inventory.Entry {
	data := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i]] = base64.StdEncoding.EncodeToString([]byte(pairs[i+1]))
	}
	return h.entry(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": "shop", "name": name}, "data": data,
	}})
}

func (h *hub) entry(obj *unstructured.Unstructured) *inventory.Entry {
	content, err := inventory.NewContent(obj)
	h.Expect(err).NotTo(HaveOccurred())
	return &inventory.Entry{Content: content, Source: inventory.Source{ID: content.ID()}, SyncSets: []string{"shop"}, Policy: inventory.Policy{Prune: inventory.PruneAuto}}
}

// with returns an entry with one field changed.
func (h *hub) with(entry *inventory.Entry, value any, path ...string) *inventory.Entry {
	obj := entry.Object()
	h.Expect(unstructured.SetNestedField(obj.Object, value, path...)).To(Succeed())
	return h.entry(obj)
}

func valueOf(entry *inventory.Entry, key string) string {
	value, _, _ := unstructured.NestedString(entry.Object().Object, "data", key)
	return value
}

func (h *hub) seal(entry *inventory.Entry) *inventory.Entry {
	sealed, err := h.Seal(h.ctx, entry)
	h.Expect(err).NotTo(HaveOccurred())
	return sealed
}

func (h *hub) propose(entries ...*inventory.Entry) {
	for _, entry := range entries {
		h.Expect(h.Propose(h.ctx, "eu", entry)).To(Succeed())
	}
}

// approve opens the file of each entry, and expects to get the entry back.
func (h *hub) approve(entries ...*inventory.Entry) {
	for _, entry := range entries {
		file, err := h.seal(entry).File()
		h.Expect(err).NotTo(HaveOccurred())
		sealed, err := inventory.ParseFile(entry.ID().Path(), file)
		h.Expect(err).NotTo(HaveOccurred())
		h.Expect(h.Open(h.ctx, "eu", sealed)).To(Satisfy(entry.Equal))
	}
}

func (h *hub) release(entries ...*inventory.Entry) {
	for _, entry := range entries {
		h.propose(entry)
		h.approve(entry)
	}
}

func (h *hub) expectGone(entries ...*inventory.Entry) {
	for _, entry := range entries {
		h.Expect(h.Open(h.ctx, "eu", h.seal(entry))).Error().To(MatchError(vault.ErrUnknown))
	}
}

// stored returns the hub's Secrets that hold "values" or the "key".
func (h *hub) stored(holds string) []corev1.Secret {
	var list corev1.SecretList
	h.Expect(h.client.List(h.ctx, &list, client.InNamespace(h.namespace), client.MatchingLabels{"vault.syncset.dev/holds": holds})).To(Succeed())
	return list.Items
}
