package git_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"syncset.dev/syncset/internal/gitops/git"
)

// oddTree has the reviewer push one entry of each mode.
func (w *world) oddTree() git.Hash {
	dir := w.reviewer().Dir
	w.must(os.WriteFile(dir+"/script", []byte("run"), 0o700))
	w.must(os.Symlink("dir", dir+"/link"))
	w.must(os.Mkdir(dir+"/module", 0o700))
	w.theyRun("update-index", "--add", "--cacheinfo", "160000,"+blob("module").String()+",module")
	w.theyPush(files{"dir/file": "text"})
	return w.fetch()["main"]
}

func TestCommitKeepsModes(t *testing.T) {
	over(t, func(w *world) {
		w.advance(w.oddTree(), files{"script": "run faster", "dir/file": "", "new": "text"})
		w.Expect(w.git("ls-tree", "-rt", "--format=%(objectmode) %(path)", "main")).
			To(Equal("120000 link\n160000 module\n100644 new\n100755 script"))
	})
}

func TestDiffOfOddEntries(t *testing.T) {
	w := newWorld(t, "file")
	base := w.oddTree()
	w.Expect(w.repo.Diff(none, base, "")).To(Equal([]git.Change{
		{Path: "dir/file", New: blob("text")},
		{Path: "link", New: blob("dir"), Irregular: true},
		{Path: "module", New: blob("module"), Irregular: true},
		{Path: "script", New: blob("run")},
	}))
	w.Expect(w.repo.Diff(base, none, "dir/")).To(Equal([]git.Change{{Path: "file", Old: blob("text")}}))
	for _, dir := range []string{"link", "module", "script", "missing/deeper", "dir/file", ".."} {
		w.Expect(w.repo.Diff(none, base, dir)).To(BeEmpty(), dir)
	}
	regular := w.commit(base, files{"link": "dir"})
	w.Expect(w.repo.Diff(regular, base, "")).To(Equal([]git.Change{{Path: "link", Old: blob("dir"), New: blob("dir"), Irregular: true}}))
	w.Expect(w.repo.Diff(none, blob("no commit"), "")).Error().To(HaveOccurred())
}

func TestCommitRefuses(t *testing.T) {
	w := newWorld(t, "file")
	base := w.oddTree()
	for _, path := range []string{"dir", "script/a", "link/a", "module/a", "dir/file/a/b"} {
		w.Expect(commit(w.repo, base, files{path: "text"})).Error().To(haveReason(git.ReasonPathConflict), path)
	}
	for _, path := range []string{"", "/a", "a/", "a//b", "../a", "a/./b", ".git/config", "a/.GIT/b", "a\x00b", strings.Repeat("a/", 3000) + "a"} {
		w.Expect(commit(w.repo, base, files{path: "text"})).Error().To(haveReason(git.ReasonInvalidSettings), path)
	}
	w.Expect(w.repo.Commit(base, map[string]git.Hash{"a": blob("not stored")}, git.Author{}, "")).Error().To(MatchError(ContainSubstring("not found")))
}

func TestReadHasALimit(t *testing.T) {
	w := newWorld(t, "https")
	text := strings.Repeat("a line\n", 10_000)
	// The shorter arrives as a delta, whose own size is small.
	w.theyPush(files{"a": text, "b": text + "more"})
	w.fetch()
	w.Expect(w.repo.Store([]byte("stored"))).To(Equal(blob("stored")))
	for _, content := range []string{text, text + "more", "stored"} {
		w.Expect(w.repo.Read(blob(content), int64(len(content)-1))).Error().To(SatisfyAll(MatchError(git.ErrTooLarge), haveReason(git.ReasonTooLarge)))
		w.Expect(w.repo.Read(blob(content), int64(len(content)))).To(BeEquivalentTo(content))
	}
	w.Expect(w.repo.Read(blob("unknown"), 100)).Error().To(MatchError(ContainSubstring("not found")))
}

// The names sort on both sides of a slash, where git's order of files and directories differs.
var paths = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "a0", "é"}), 1, 3),
	func(names []string) string { return strings.Join(names, "/") })

func TestCommitsFollowAModel(t *testing.T) {
	w := newWorld(t, "https")
	w.git("config", "receive.fsckObjects", "true")
	// All histories are chained and pushed at the end, so that git judges every tree and delta.
	var tip git.Hash
	model := files{}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		since, removed := tip, map[string]bool{}
		for _, edits := range rapid.SliceOfN(rapid.MapOfN(paths, rapid.SampledFrom([]string{"", "", "1", "2"}), 0, 4), 1, 6).Draw(t, "commits") {
			after := maps.Clone(model)
			var want []git.Change
			for _, path := range slices.Sorted(maps.Keys(edits)) {
				if after[path] = edits[path]; after[path] != model[path] {
					want = append(want, git.Change{Path: path, Old: blobOrNone(model[path]), New: blobOrNone(after[path])})
				}
			}
			maps.DeleteFunc(after, func(_, text string) bool { return text == "" })

			next, err := commit(w.repo, tip, edits)
			if conflicts(after) {
				g.Expect(err).To(haveReason(git.ReasonPathConflict))
				continue
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(w.repo.Diff(tip, next, "")).To(Equal(want))
			for _, change := range want {
				removed[change.Path] = change.New.IsZero()
			}
			tip, model = next, after
		}
		maps.DeleteFunc(removed, func(_ string, gone bool) bool { return !gone })
		g.Expect(w.removed(since, tip, "")).To(Equal(slices.Sorted(maps.Keys(removed))))
	})
	w.must(w.push("main", none, tip))
	w.git("fsck", "--strict")
	w.Expect(strings.FieldsFunc(w.git("ls-tree", "-rz", "--name-only", "main"), func(c rune) bool { return c == 0 })).
		To(ConsistOf(slices.Collect(maps.Keys(model))))
}

func blobOrNone(text string) git.Hash {
	if text == "" {
		return none
	}
	return blob(text)
}

func conflicts(content files) bool {
	for a := range content {
		for b := range content {
			if strings.HasPrefix(a, b+"/") {
				return true
			}
		}
	}
	return false
}

func TestValidBranch(t *testing.T) {
	g := NewWithT(t)
	for _, name := range []string{"main", "syncset/eu-1", "v1.2", "é"} {
		g.Expect(git.ValidBranch(name)).To(Succeed(), name)
	}
	for _, name := range []string{"", "HEAD", "-f", "a b", "a..b", "../a", "a/", "/a", "a//b", "a.lock", "a/.b", "a.", "a:b", "a\nb", "a\x00", "a@{1}", "a*", `a\b`} {
		g.Expect(git.ValidBranch(name)).To(haveReason(git.ReasonInvalidSettings), name)
	}
}
