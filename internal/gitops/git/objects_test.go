package git

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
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
				NewWithT(t).Expect(r.Descends(c, ancestor)).To(Equal(reach[c][ancestor]))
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
	g.Expect(r.Descends(writeCommit(t, &r, Hash{}, 12, old), old)).To(BeTrue())
	g.Expect(r.Descends(writeCommit(t, &r, Hash{}, 12, base), old)).To(BeFalse())
	g.Expect(r.Descends(base, old)).To(BeFalse())
}

func TestTreeDeltaRebuildsTheTree(t *testing.T) {
	trees := rapid.Custom(func(t *rapid.T) tree {
		versions := rapid.MapOfN(rapid.IntRange(0, 999), rapid.ByteRange(0, 2), 0, 8).Draw(t, "edits")
		var entries tree
		for i := range rapid.SampledFrom([]int{20, 1000}).Draw(t, "size") {
			if version, edited := versions[i]; !edited || version > 0 {
				entries = append(entries, newEntry(fmt.Sprintf("%03d%s", i, strings.Repeat("x", i%300)), filemode.Regular, Hash{version}))
			}
		}
		parsed, _ := parseTree(string(entries.encode()))
		return parsed
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := trees.Draw(t, "before"), trees.Draw(t, "after")
		got, err := packfile.PatchDelta(before.encode(), treeDelta(before, after))
		if err != nil || !slices.Equal(got, after.encode()) {
			t.Fatalf("the delta gives another tree: %v", err)
		}
	})
}

func TestMalformedTrees(t *testing.T) {
	var r Repository
	defer r.Close()
	file := func(name string) string { return newEntry(name, filemode.Regular, Hash{1}).raw }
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
			entries = append(entries, newEntry(fmt.Sprint(i), filemode.Dir, root))
		}
		root = mustWrite(t, &r, plumbing.TreeObject, entries.encode())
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
	base, err := r.Commit(Hash{}, files, "")
	g.Expect(err).NotTo(HaveOccurred())
	delete(r.unsent, base)
	next, err := r.Commit(base, map[string]Hash{"eu/10000": files["eu/0"]}, "")
	g.Expect(err).NotTo(HaveOccurred())

	objects, err := r.outgoing(t.Context(), next)
	g.Expect(err).NotTo(HaveOccurred())
	var pack strings.Builder
	g.Expect(objects.writePack(t.Context(), &pack, true)).To(Succeed())
	g.Expect(objects.objects).To(HaveLen(4))
	g.Expect(pack.Len()).To(BeNumerically("<", 600))
}
