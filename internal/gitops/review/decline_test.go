package review

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/gitops/git"
	"syncset.dev/syncset/inventory"
	"syncset.dev/syncset/test/lab"
)

const proposalOfEU = "syncset/eu"

// reviewed is a target whose ConfigMaps a and b were merged with the value 1. The test makes the passes.
type reviewed struct {
	*WithT
	t      *testing.T
	remote *lab.GitRemote
	rita   lab.Reviewer
	config Config
	d      *directory
	pass   func() *State
}

func newReviewed(t *testing.T, spec v1alpha1.Git) *reviewed {
	w := &reviewed{WithT: NewWithT(t), t: t, remote: newRemote(t)}
	w.config = configFor(w.remote.Token, spec)
	w.d, w.pass = start(t, w.config)
	w.want("a", "1")
	w.want("b", "1")
	w.pass()
	var err error
	w.rita, err = w.remote.NewReviewer(t.Context())
	w.Expect(err).NotTo(HaveOccurred())
	w.merge()
	w.pass()
	return w
}

func (w *reviewed) want(name, value string) { proposeConfigMap(w.t, w.d.gitState, "shop", name, value) }

func (w *reviewed) merge() { w.Expect(w.rita.Merge(w.t.Context(), proposalOfEU, "main")).To(Succeed()) }

func (w *reviewed) git(commands ...string) {
	for _, command := range commands {
		w.Expect(w.rita.Git(w.t.Context(), strings.Fields(command)...)).Error().NotTo(HaveOccurred())
	}
}

func (w *reviewed) revert() { w.git("revert --mainline=1 HEAD", "push origin main") }

// restart begins again with what has been recorded, and the same wishes.
func (w *reviewed) restart() {
	before := w.d.gitState
	w.config.Recorded = func() v1alpha1.GitStatus { return *before.Current().Status.DeepCopy() }
	w.d, w.pass = start(w.t, w.config)
	for _, id := range before.Proposed.Keys() {
		proposed, _ := before.Proposed.Get(id)
		w.d.gitState.Proposed.Set(id, proposed)
	}
}

// proposed makes a pass, and names the ConfigMaps on the proposal branch.
func (w *reviewed) proposed() (names []string) {
	state := w.pass()
	w.Expect(state.Ready).To(BeTrue(), "%+v", state.Problem)
	files, _ := w.remote.Git(w.t.Context(), "diff", "--name-only", "main..."+proposalOfEU) // there may be no such branch
	for file := range strings.FieldsSeq(files) {
		names = append(names, strings.TrimSuffix(filepath.Base(file), ".yaml"))
	}
	return names
}

func (w *reviewed) declined() (reasons []v1alpha1.DeclineReason) {
	for _, d := range w.d.gitState.Current().Status.Declined {
		reasons = append(reasons, d.Reason)
	}
	return reasons
}

func TestADeclinedChangeStaysOutUntilItsSourceChanges(t *testing.T) {
	for name, tc := range map[string]struct {
		decline func(*reviewed)
		want    v1alpha1.DeclineReason
	}{
		"a revert":                       {func(w *reviewed) { w.merge(); w.pass(); w.revert() }, v1alpha1.DeclineReverted},
		"a merge and its revert at once": {func(w *reviewed) { w.merge(); w.revert() }, v1alpha1.DeclineReverted},
		"both before a restart":          {func(w *reviewed) { w.merge(); w.revert(); w.restart() }, v1alpha1.DeclineReverted},
		"a deleted branch":               {func(w *reviewed) { w.git("push origin :" + proposalOfEU) }, v1alpha1.DeclineDeleted},
		"one deleted before a restart":   {func(w *reviewed) { w.git("push origin :" + proposalOfEU); w.restart() }, v1alpha1.DeclineDeleted},
	} {
		t.Run(name, func(t *testing.T) {
			w := newReviewed(t, v1alpha1.Git{})
			w.want("a", "2")
			w.Expect(w.proposed()).To(ConsistOf("a"))

			tc.decline(w)
			w.Expect(w.proposed()).To(BeEmpty())
			w.Expect(w.declined()).To(ConsistOf(tc.want))

			w.restart()
			w.want("b", "2")
			w.Expect(w.proposed()).To(ConsistOf("b"))

			w.want("a", "3")
			w.Expect(w.proposed()).To(ConsistOf("a", "b"))
			w.want("a", "2")
			w.Expect(w.proposed()).To(ConsistOf("a", "b"))
			w.Expect(w.declined()).To(BeEmpty())
		})
	}
}

func TestADeclineOutlastsAHoldButNotItsSource(t *testing.T) {
	w, id := newReviewed(t, v1alpha1.Git{}), inventory.ID{Kind: "ConfigMap", Namespace: "shop", Name: "new"}
	objects := []inventory.ID{id}
	w.config.Objects = func() []inventory.ID { return objects }
	w.want("new", "1")
	w.pass()
	w.git("push origin :" + proposalOfEU)
	w.restart()
	w.pass()

	w.d.gitState.Proposed.Delete(id)
	_, declined := w.pass().Declined(id)
	w.Expect(declined).To(BeTrue())

	objects = nil
	w.Expect(w.pass().Status.Declined).To(BeEmpty())
}

func TestWhatIsNoVerdictDeclinesNothing(t *testing.T) {
	for name, act := range map[string]func(*reviewed){
		"an edit by hand": func(w *reviewed) {
			w.merge()
			file := filepath.Join(w.rita.Dir, "eu/shop/configmap/a.yaml")
			content, _ := os.ReadFile(file)
			w.Expect(os.WriteFile(file, []byte(strings.Replace(string(content), `"2"`, `"7"`, 1)), 0o600)).To(Succeed())
			w.Expect(w.rita.Push(w.t.Context(), "Edit")).To(Succeed())
		},
		"the merge of the hub's own way back": func(w *reviewed) {
			w.merge()
			w.want("a", "1")
			w.pass()
			w.merge()
			w.want("a", "2")
		},
		"the deletion of a branch that has somebody else's commits": func(w *reviewed) {
			w.Expect(w.rita.Checkout(w.t.Context(), proposalOfEU)).To(Succeed())
			w.Expect(w.rita.Push(w.t.Context(), "Mine")).To(Succeed())
			w.Expect(w.pass().Problem.Reason).To(Equal("ForeignCommits"))
			w.git("push origin :" + proposalOfEU)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newReviewed(t, v1alpha1.Git{})
			w.want("a", "2")
			w.pass()

			act(w)

			w.Expect(w.proposed()).To(ConsistOf("a"))
			w.Expect(w.declined()).To(BeEmpty())
		})
	}
}

func TestAProposalIsPushedAgainOnlyIfOneOfItsFilesHasChanged(t *testing.T) {
	w := newReviewed(t, v1alpha1.Git{Author: &v1alpha1.GitAuthor{Name: "Fleet", Email: "fleet@example.com"}})
	w.want("a", "2")
	first := w.pass().Status.Proposals[0].Commit
	edit := func(file, content string) {
		w.Expect(w.rita.Write(file, content)).To(Succeed())
		w.Expect(w.rita.Push(t.Context(), "Edit")).To(Succeed())
	}

	edit("us/shop/configmap/a.yaml", "another target's")
	w.Expect(w.pass().Status.Proposals[0].Commit).To(Equal(first))
	edit("README.md", "ours")
	w.restart()
	w.Expect(w.pass().Status.Proposals[0].Commit).To(Equal(first))

	edit("eu/shop/configmap/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a}}")
	w.Expect(w.pass().Status.Proposals[0].Commit).NotTo(Equal(first))
	w.merge()
	w.Expect(w.proposed()).To(BeEmpty())
}

func TestAProposalThatWasMerelyBroughtUpToDateStaysOurs(t *testing.T) {
	for _, update := range []string{"merge --no-ff main", "rebase main"} {
		w := newReviewed(t, v1alpha1.Git{})
		w.want("a", "2")
		w.pass()
		w.Expect(w.rita.Write("README.md", "ours")).To(Succeed())
		w.Expect(w.rita.Push(t.Context(), "Edit")).To(Succeed())
		w.Expect(w.rita.Checkout(t.Context(), proposalOfEU)).To(Succeed())
		w.git(update, "push --force origin HEAD")

		w.Expect(w.proposed()).To(ConsistOf("a"))
		w.Expect(w.rita.Git(t.Context(), "rev-parse", "HEAD")).To(Equal(w.pass().Status.Proposals[0].Commit))

		w.want("b", "2")
		w.Expect(w.proposed()).To(ConsistOf("a", "b"))
	}
}

func TestFingerprintsKeepTheirStoredForm(t *testing.T) {
	f, room := fingerprints{hashPath("shop/configmap/a.yaml"): hashContent(git.BlobHash(nil))}, 1
	stored := f.encode(&room)

	g := NewWithT(t)
	g.Expect(hex.EncodeToString(stored)).To(Equal("8a2ce97bc77de69de2"))
	g.Expect(decodeFingerprints(stored)).To(Equal(f))
	g.Expect(f.encode(&room)).To(BeEmpty())
}
