package vault_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"syncset.dev/syncset/internal/core/render"
	"syncset.dev/syncset/internal/gitops/vault"
	"syncset.dev/syncset/inventory"
	"syncset.dev/syncset/test/lab"
)

func TestFileHasNoValueAndOpensAgain(t *testing.T) {
	h := newHub(t)
	entry := h.secret("db", "password", "hunter2", "empty", "", "binary", "\xff\x00")
	entry = h.with(entry, "aHVu\ndGVyMg==", "data", "wrapped")
	entry = h.with(entry, map[string]any{"password": "hunter2", "base64": "aHVudGVyMg==", "none": nil}, "stringData")
	entry = h.with(entry, map[string]any{"kapp.k14s.io/original": "hunter2", "owner": "payments"}, "metadata", "annotations")

	file, err := h.seal(entry).File()
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(string(file)).To(And(ContainSubstring("password: hmac-sha256:"), ContainSubstring("owner: payments"), Not(MatchRegexp("hunter2|aHVu"))))
	h.Expect(h.stored("values")).To(BeEmpty())

	h.propose(entry)
	h.restart()
	h.approve(entry)
}

func TestDigestsShowOnlyWhichKeyChanged(t *testing.T) {
	h := newHub(t)
	before, after := h.seal(h.secret("db", "a", "same", "b", "same")), h.seal(h.secret("db", "a", "same", "b", "new"))
	h.Expect(valueOf(after, "a")).To(Equal(valueOf(before, "a")))

	otherSecret := h.seal(h.secret("cache", "a", "same"))
	otherHub := hubAt(t, servers.Clusters["bare"]).seal(h.secret("db", "a", "same"))
	h.Expect(sets.New(valueOf(before, "a"), valueOf(before, "b"), valueOf(after, "b"), valueOf(otherSecret, "a"), valueOf(otherHub, "a"))).To(HaveLen(5))
}

func TestEntriesWithoutValuesCostNoRequest(t *testing.T) {
	h := newHub(t)
	full := h.secret("db", "a", "1")
	h.release(h.secret("empty"), h.with(full, "ConfigMap", "kind"), h.with(full, "example.com/v1", "apiVersion"))
	h.Expect(h.gate.Requests()).To(BeEmpty())
}

func TestRacingVaultsAgreeOnOneKey(t *testing.T) {
	h := newHub(t)
	entry := h.secret("db", "a", "1")
	sealed, errs := make([]*inventory.Entry, 8), make([]error, 8)
	var racers sync.WaitGroup
	for i := range sealed {
		racers.Go(func() { sealed[i], errs[i] = vault.New(h.client, h.namespace).Seal(h.ctx, entry) })
	}
	racers.Wait()
	h.Expect(errs).To(HaveEach(Succeed()))
	h.Expect(sealed).To(HaveEach(Satisfy(h.seal(entry).Equal)))
}

func TestShortKeyIsRefused(t *testing.T) {
	h := newHub(t)
	h.Expect(h.client.Create(h.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: h.namespace}})).To(Succeed())
	h.Expect(h.client.Create(h.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: "syncset-digest-key"}})).To(Succeed())
	h.Expect(h.Seal(h.ctx, h.secret("db", "a", "1"))).Error().To(MatchError(ContainSubstring("needs 32 bytes")))
}

func TestNoNewKeyKeepsOutOneThatIsBeingRestored(t *testing.T) {
	h := newHub(t)
	entry := h.secret("db", "a", "1")
	h.release(entry)
	sealed, key := h.seal(entry), h.stored("key")[0]
	h.Expect(h.client.Delete(h.ctx, &key)).To(Succeed())
	h.restart()

	h.Notice(sealed)
	missing := MatchError(ContainSubstring("restore Secret " + h.namespace + "/syncset-digest-key"))
	h.Expect(h.Open(h.ctx, "eu", sealed)).Error().To(missing)
	h.Expect(h.Propose(h.ctx, "us", entry)).To(missing)

	key.ResourceVersion = ""
	h.Expect(h.client.Create(h.ctx, &key)).To(Succeed())
	h.Expect(h.Open(h.ctx, "eu", sealed)).To(Satisfy(entry.Equal))
}

func TestOpenRefusesWhatWasNotProposed(t *testing.T) {
	h := newHub(t)
	entry := h.secret("db", "password", "hunter2")
	h.propose(entry)
	sealed := h.seal(entry)
	refused := func(want string) OmegaMatcher {
		return And(MatchError(vault.ErrUnknown), MatchError(And(ContainSubstring(want), Not(MatchRegexp("hunter2|aHVu|12345")))))
	}
	for want, file := range map[string]*inventory.Entry{
		`key "password" of data is not a digest`:            entry,
		`key "password" of data: the hub has no such value`: h.seal(h.secret("db", "password", "other")),
		`key "pasted" of data: the hub has no such value`:   h.with(sealed, valueOf(sealed, "password"), "data", "pasted"),
		`shop/renamed: key "password"`:                      h.with(sealed, "renamed", "metadata", "name"),
		`key "pin" of stringData is not a string`:           h.with(sealed, int64(12345), "stringData", "pin"),
		"stringData is not a mapping":                       h.with(sealed, "hunter2", "stringData"),
	} {
		_, err := h.Open(h.ctx, "eu", file)
		h.Expect(err).To(refused(want))
	}
	h.Expect(h.Open(h.ctx, "us", sealed)).Error().To(refused("password"))
	h.Expect(h.Seal(h.ctx, h.with(entry, "hunter2", "data"))).Error().To(MatchError(ContainSubstring("data is not a mapping")))
}

func TestReplacedValueIsRefusedAndThenRepaired(t *testing.T) {
	h := newHub(t)
	entry := h.secret("db", "password", "hunter2")
	h.propose(entry)
	stored := h.stored("values")[0]
	h.Expect(h.client.Delete(h.ctx, &stored)).To(Succeed())
	stored.ResourceVersion = ""
	for digest := range stored.Data {
		stored.Data[digest] = []byte("never reviewed")
	}
	h.Expect(h.client.Create(h.ctx, &stored)).To(Succeed())

	h.expectGone(entry)
	h.release(entry)
}

func TestHubFailureIsNotTheFilesFault(t *testing.T) {
	h := newHub(t)
	entry := h.secret("db", "a", "1")
	h.propose(entry)
	sealed := h.seal(entry)
	for _, requests := range []lab.Filter{lab.Named("syncset-digest-key"), lab.Verb("list"), lab.Verb("patch")} {
		h.restart()
		allow := h.gate.Deny(lab.Resource("secrets"), requests)
		h.Expect(h.Open(h.ctx, "eu", sealed)).Error().To(And(HaveOccurred(), Not(MatchError(vault.ErrUnknown))))
		allow()
	}
	h.approve(entry)
}

func TestLargestSecretFits(t *testing.T) {
	h := newHub(t)
	full := strings.Repeat("x", corev1.MaxSecretSize)
	h.release(h.secret("db", "a", full), h.secret("db", "b", "1"))

	both := h.secret("db", "a", full, "b", "1")
	h.expectGone(both)
	h.Expect(h.Propose(h.ctx, "eu", both)).To(MatchError(ContainSubstring("exceed the 1 MiB")))
}

func TestVaultsSecretsAreNeverSources(t *testing.T) {
	h := newHub(t)
	h.release(h.secret("db", "a", "1"))
	for _, secret := range []corev1.Secret{h.stored("key")[0], h.stored("values")[0]} {
		secret.APIVersion, secret.Kind = "v1", "Secret"
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&secret)
		h.Expect(err).NotTo(HaveOccurred())
		h.Expect(render.Generated(&unstructured.Unstructured{Object: fields})).To(BeTrue(), secret.Name)
	}
}

func TestInAWorkspace(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	workspace, err := lab.NewWorkspace(t.Context(), servers.KCP, unique())
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(workspace.Delete(context.Background())).To(Succeed()) })

	h := hubAt(t, workspace.Endpoint)
	h.release(h.secret("db", "a", "1"), h.secret("db", "b", "2"))
	h.approve(h.secret("db", "a", "1", "b", "2"))
	h.Expect(h.Forget(h.ctx, "eu")).To(Succeed())
	h.Expect(h.stored("values")).To(BeEmpty())
}
