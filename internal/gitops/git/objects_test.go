package git

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

// These tests need objects that neither Commit nor the git command would make.

func mustWrite(t rapid.TB, r *Repository, kind plumbing.ObjectType, data []byte) Hash {
	hash, err := r.write(kind, data)
	if err != nil {
		t.Fatal(err)
	}
	return hash
}

func writeCommit(t rapid.TB, r *Repository, root Hash, date int, parents ...Hash) Hash {
	text := fmt.Appendf(nil, "tree %s\n", root)
	for _, parent := range parents {
		text = fmt.Appendf(text, "parent %s\n", parent)
	}
	text = fmt.Appendf(text, "author A <a@example.com> %d +0000\ncommitter A <a@example.com> %[1]d +0000\n\n%d", date, len(r.written))
	return mustWrite(t, r, plumbing.CommitObject, text)
}

func TestDescendsWhateverTheClocks(t *testing.T) {
	var r Repository
	defer r.Close()
	rapid.Check(t, func(t *rapid.T) {
		var commits []Hash
		reach := map[Hash]map[Hash]bool{}
		for range rapid.IntRange(1, 12).Draw(t, "commits") {
			var parents []Hash
			if len(commits) > 0 {
				parents = rapid.SliceOfN(rapid.SampledFrom(commits), 0, 3).Draw(t, "parents")
			}
			c := writeCommit(t, &r, Hash{}, rapid.IntRange(1, 5).Draw(t, "date"), parents...)
			commits, reach[c] = append(commits, c), map[Hash]bool{c: true}
			for _, parent := range parents {
				maps.Copy(reach[c], reach[parent])
			}
		}
		for _, c := range commits {
			for _, ancestor := range commits {
				NewWithT(t).Expect(r.descends(c, ancestor)).To(Equal(reach[c][ancestor]))
			}
		}
	})
}

func TestDescendsStopsWhereHistoriesMeet(t *testing.T) {
	var r Repository
	defer r.Close()
	// A walk that went further than it needs would fail at the missing parent.
	base := BlobHash([]byte("missing"))
	for date := range 3 {
		base = writeCommit(t, &r, Hash{}, date, base)
	}
	old := writeCommit(t, &r, Hash{}, 11, writeCommit(t, &r, Hash{}, 10, base))
	g := NewWithT(t)
	g.Expect(r.descends(writeCommit(t, &r, Hash{}, 12, old), old)).To(BeTrue())
	g.Expect(r.descends(writeCommit(t, &r, Hash{}, 12, base), old)).To(BeFalse())
	g.Expect(r.descends(base, old)).To(BeFalse())

	theirs := func(hash Hash) *object.Commit {
		decoded, err := object.GetCommit(readOnly{load: r.load}, hash)
		g.Expect(err).NotTo(HaveOccurred())
		return decoded
	}
	g.Expect(theirs(old).IsAncestor(theirs(base))).Error().To(MatchError(plumbing.ErrObjectNotFound), "go-git may now replace descends")
}

func TestDiffOfATreeThatCannotBeRead(t *testing.T) {
	var r Repository
	defer r.Close()
	g := NewWithT(t)
	file := entry{Name: "z", Mode: filemode.Regular, Hash: Hash{1}}
	before, err := r.writeTree(tree{file})
	g.Expect(err).NotTo(HaveOccurred())
	after, err := r.writeTree(tree{{Name: "missing", Mode: filemode.Dir, Hash: Hash{2}}, file})
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(r.Diff(writeCommit(t, &r, before, 1), writeCommit(t, &r, after, 2), "")).Error().To(MatchError(plumbing.ErrObjectNotFound))

	theirs := func(hash Hash) *object.Tree {
		decoded, err := object.GetTree(readOnly{load: r.load}, hash)
		g.Expect(err).NotTo(HaveOccurred())
		return decoded
	}
	g.Expect(object.DiffTree(theirs(before), theirs(after))).
		To(ConsistOf(SatisfyAll(HaveField("From.Name", "z"), HaveField("To.Name", ""))), "go-git no longer reports a false removal, and may replace differ")
}

func TestMalformedTrees(t *testing.T) {
	var r Repository
	defer r.Close()
	file := func(name string) string { return "100644 " + name + "\x00" + strings.Repeat("h", 20) }
	for name, data := range map[string]string{
		"cut short": file("a")[:20], "no mode": file("a")[7:], "bad mode": "9" + file("a"), "no name": file(""),
		"a slash": file("a/b"), "unsorted": file("b") + file("a"), "a name twice": file("a") + file("a"),
	} {
		commit := writeCommit(t, &r, mustWrite(t, &r, plumbing.TreeObject, []byte(data)), 1)
		NewWithT(t).Expect(r.Diff(Hash{}, commit, "")).Error().To(MatchError(ContainSubstring("malformed")), name)
	}
}

func TestDiffOfTooManyPaths(t *testing.T) {
	var r Repository
	defer r.Close()
	root := mustWrite(t, &r, plumbing.TreeObject, nil)
	for range 10 {
		var entries tree
		for i := range 10 {
			entries = append(entries, entry{Name: fmt.Sprint(i), Mode: filemode.Dir, Hash: root})
		}
		var err error
		root, err = r.writeTree(entries)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
	}
	NewWithT(t).Expect(r.Diff(Hash{}, writeCommit(t, &r, root, 1), "")).Error().To(MatchError(ErrTooLarge))
}

func TestPushSendsOnlyTheChange(t *testing.T) {
	var r Repository
	defer r.Close()
	g := NewWithT(t)
	files := map[string]Hash{}
	for i := range 20_000 {
		files[fmt.Sprint("eu/", i)] = mustWrite(t, &r, plumbing.BlobObject, fmt.Append(nil, i))
	}
	base, err := r.Commit(Hash{}, files, Author{}, "")
	g.Expect(err).NotTo(HaveOccurred())
	delete(r.unsent, base)
	next, err := r.Commit(base, map[string]Hash{"eu/10000": files["eu/0"]}, Author{}, "")
	g.Expect(err).NotTo(HaveOccurred())

	objects, err := r.outgoing(t.Context(), next)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects.objects).To(HaveLen(4))
}
