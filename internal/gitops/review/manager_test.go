package review

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/inventory"
	"syncset.dev/syncset/test/lab"
)

func newRemote(tb testing.TB) *lab.GitRemote {
	remote, err := lab.NewGitRemote(tb.Context(), tb.TempDir())
	NewWithT(tb).Expect(err).NotTo(HaveOccurred())
	tb.Cleanup(remote.Close)
	return remote
}

func configFor(access lab.GitAccess, spec v1alpha1.Git) Config {
	spec.URL = access.URL
	return Config{
		Target: targetWith(spec), Credentials: access.Secret,
		Recorded: func() v1alpha1.GitStatus { return v1alpha1.GitStatus{} }, Complete: func() bool { return true },
		Objects: func() []inventory.ID { return nil }, Attribute: func(inventory.ID) Attribution { return Attribution{} },
		Health: func() (v1alpha1.CheckResult, string) { return v1alpha1.CheckPassed, "all is healthy" },
	}
}

func proposeConfigMap(tb testing.TB, gitState *GitState, namespace, name, value string) {
	content, err := inventory.NewContent(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": namespace, "name": name}, "data": map[string]any{"value": value},
	}})
	if err != nil {
		tb.Fatal(err)
	}
	gitState.Proposed.Set(content.ID(), ProposedChange{Entry: &inventory.Entry{
		Content: content, Source: inventory.Source{ID: content.ID()}, SyncSets: []string{"shop"}, Policy: inventory.Policy{Prune: inventory.PruneAuto},
	}})
}

// run keeps one object in git until the test ends.
func run(t *testing.T, options Options, config Config) *GitState {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	m, gitState := NewManager(t.Context(), options), NewGitState()
	proposeConfigMap(t, gitState, "shop", "settings", options.HubID)
	m.Configure(gitState, config)
	running.Go(func() { m.Run(t.Context()) })
	return gitState
}

func TestASharedControllerRefusesFileURLs(t *testing.T) {
	g, remote := NewWithT(t), newRemote(t)
	gitState := run(t, Options{AllowFile: false}, configFor(remote.File, v1alpha1.Git{}))

	g.Eventually(gitState.Current, time.Minute).ShouldNot(BeNil())
	g.Expect(gitState.Current()).To(SatisfyAll(HaveField("Problem.Reason", "InvalidSettings"), HaveField("Problem.Message", ContainSubstring("file://"))))
	g.Expect(remote.Git(t.Context(), "branch")).To(BeEmpty())
}

func TestTwoHubsDoNotOverwriteEachOthersProposal(t *testing.T) {
	g, remote := NewWithT(t), newRemote(t)
	first := run(t, Options{HubID: "first"}, configFor(remote.Token, v1alpha1.Git{Path: "first"}))
	g.Eventually(first.Current, time.Minute).Should(SatisfyAll(Not(BeNil()), HaveField("Status.Proposals", HaveLen(1))))

	second := run(t, Options{HubID: "second"}, configFor(remote.Token, v1alpha1.Git{Path: "second"}))
	g.Eventually(second.Current, time.Minute).Should(SatisfyAll(Not(BeNil()), HaveField("Problem.Reason", "BranchClash")))
	g.Expect(remote.Git(t.Context(), "rev-parse", "syncset/eu")).To(Equal(first.Current().Status.Proposals[0].Commit))
}

// BenchmarkOneChange times all that follows a proposed change but the wait for its burst to end: the fetch, the
// commit and the push, to git's own server over HTTPS.
func BenchmarkOneChange(b *testing.B) {
	for _, namespaces := range []int{1, 100} {
		for _, entries := range []int{2_000, 20_000} {
			b.Run(fmt.Sprintf("namespaces=%d/entries=%d", namespaces, entries), func(b *testing.B) {
				g, remote := NewWithT(b), newRemote(b)
				ctx, stop := context.WithCancel(b.Context())
				defer stop()
				// Without Run, the repository's goroutine leaves the passes to us.
				m, gitState := NewManager(ctx, Options{}), NewGitState()
				m.Configure(gitState, configFor(remote.Token, v1alpha1.Git{Mode: v1alpha1.GitMirror}))
				r := m.directories[gitState].repository
				defer r.discard(ctx)
				pass := func() { g.Expect(r.pass(ctx, r.admit())).To(BeTrue(), "%+v", gitState.Current()) }
				for i := range entries {
					proposeConfigMap(b, gitState, fmt.Sprint("shop-", i%namespaces), fmt.Sprint("settings-", i), "first")
				}
				pass()
				pass() // weighs the files that the first has read back

				commits := 1
				for b.Loop() {
					commits++
					proposeConfigMap(b, gitState, "shop-0", "settings-0", strconv.Itoa(commits))
					pass()
				}
				g.Expect(remote.Git(ctx, "rev-list", "--count", "main")).To(Equal(strconv.Itoa(commits)))
				g.Expect(remote.Counts().Packs).To(BeZero())
			})
		}
	}
}
