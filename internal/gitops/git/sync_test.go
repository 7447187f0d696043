package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/internal/gitops/git"
)

func manyFiles(count int) files {
	content := files{}
	for i := range count {
		content[fileName(i)] = fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings-%05d\n  namespace: shop\ndata:\n  color: blue\n", i)
	}
	return content
}

func fileName(i int) string { return fmt.Sprintf("eu/shop/configmap/settings-%05d.yaml", i) }

func TestProposeMergeAndDelete(t *testing.T) {
	over(t, func(w *world) {
		w.git("config", "receive.fsckObjects", "true")
		w.Expect(w.fetch()).To(BeEmpty())
		base := w.advance(none, files{"eu/a.yaml": "a", "eu/b.yaml": "b"})

		w.must(w.push("syncset/eu", none, w.commit(base, files{"eu/a.yaml": "first try"})))
		proposal := w.commit(w.commit(base, files{"eu/a.yaml": "second try"}), files{"eu/b.yaml": ""})
		w.must(w.push("syncset/eu", w.tip("syncset/eu"), proposal))
		w.theyPush(files{"README": "theirs"})
		w.must(w.reviewer().Merge(t.Context(), "syncset/eu", "main"))
		w.git("tag", "--annotate", "--message=release", "v1", "main")

		merged := w.tip("main")
		w.Expect(w.fetch()).To(Equal(map[string]git.Hash{"main": merged, "syncset/eu": proposal}))
		w.Expect(w.content(merged)).To(Equal(files{"README": "theirs", "eu/a.yaml": "second try"}))

		w.must(w.push("syncset/eu", proposal, none))
		w.must(w.push("syncset", none, merged))
		w.Expect(w.fetch()).To(Equal(map[string]git.Hash{"main": merged, "syncset": merged}))
		w.git("fsck", "--strict")
	})
}

func TestChangesToALargeDirectory(t *testing.T) {
	over(t, func(w *world) {
		want := manyFiles(2000)
		tip := w.advance(none, want)
		// The second commit's deltas rest on the first's, and the third brings the old trees back.
		original := want[fileName(7)]
		next := w.commit(tip, files{fileName(7): "changed"})
		next = w.commit(next, files{fileName(7): original})
		long := "eu/shop/configmap/" + strings.Repeat("n", 200)
		next = w.commit(next, files{fileName(0): "", fileName(1999): "last", long: "long"})
		w.must(w.push("main", tip, next))
		w.git("fsck", "--strict")
		w.git("repack", "-adf")

		delete(want, fileName(0))
		want[fileName(1999)], want[long] = "last", "long"
		w.must(w.repo.Close())
		w.Expect(w.content(w.fetch()["main"])).To(Equal(want))
	})
}

func TestFetchTransfersOnlyWhatIsNewAndWanted(t *testing.T) {
	over(t, func(w *world) {
		first := w.theyPush(files{"a": "1"})
		w.theyRun("checkout", "-b", "other")
		other := w.theyPush(files{"b": "2"})
		for range 3 {
			w.Expect(w.repo.Fetch(t.Context(), w.remote, func(branch string) bool { return branch == "main" })).
				To(Equal(map[string]git.Hash{"main": first, "other": other}))
			w.Expect(w.repo.Describe(other)).Error().To(HaveOccurred())
		}
		w.Expect(w.server.Counts().Packs).To(Equal(1))

		w.fetch()
		w.advance(first, files{"c": "3"})
		w.fetch()
		w.Expect(w.server.Counts().Packs).To(Equal(2), "its own push came back")
	}, "https", "ssh")
}

func TestFetchDoesNotRepeatHistory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	over(t, func(w *world) {
		w.advance(none, manyFiles(500))
		w.must(w.repo.Close())
		w.fetch()
		w.theyPush(files{"README": "new"})
		w.fetch()
		packs, err := filepath.Glob(dir + "/syncset-git-*/objects/pack/*.pack")
		w.must(err)
		w.Expect(packs).To(WithTransform(func(names []string) (sizes []int64) {
			for _, name := range names {
				info, err := os.Stat(name)
				w.must(err)
				sizes = append(sizes, info.Size())
			}
			return sizes
		}, ConsistOf(BeNumerically(">", 10_000), BeNumerically("<", 1000))))
	})
}

func TestForcePushedBranch(t *testing.T) {
	over(t, func(w *world) {
		old := w.theyPush(files{"a": "1"})
		w.fetch()
		w.theyRun("commit", "--amend", "--message=Rewritten")
		w.theyRun("push", "--force", "origin", "main")
		w.git("gc", "--prune=now")

		tip := w.fetch()["main"]
		w.Expect(tip).To(Equal(w.tip("main")))
		w.Expect(w.repo.Descends(t.Context(), w.remote, tip, old)).To(BeFalse())
		w.Expect(w.content(tip)).To(Equal(files{"a": "1"}))

		w.Expect(w.push("proposal", none, w.commit(old, files{"b": "2"}))).To(haveReason(git.ReasonPushRefused))
		w.Expect(w.fetch()).NotTo(HaveKey("proposal"))
	})
}

func TestPushComparesAndSwaps(t *testing.T) {
	over(t, func(w *world) {
		base := w.advance(none, files{"a": "1"})
		theirs := w.theyPush(files{"b": "2"})
		ours := w.commit(base, files{"c": "3"})
		for _, err := range []error{
			w.push("main", base, ours), w.push("main", none, ours), w.push("main", base, none),
			w.push("main", base, base), w.push("missing", base, ours),
		} {
			w.Expect(err).To(SatisfyAll(MatchError(git.ErrMoved), haveReason(git.ReasonBranchMoved)))
		}
		w.must(w.push("missing", none, none))
		w.Expect(w.fetch()).To(Equal(map[string]git.Hash{"main": theirs}))
		w.Expect(w.push("main/below", none, ours)).To(haveReason(git.ReasonPushRefused))
		w.Expect(w.push("main", theirs, blob("unknown"))).To(MatchError(ContainSubstring("not found")))
	})
}

func TestBranchMovesDuringAPush(t *testing.T) {
	over(t, func(w *world) {
		base := w.advance(none, files{"a": "1"})
		theirs := w.commit(base, files{"b": "2"})
		w.must(w.push("theirs", none, theirs))
		w.hook("update", "git update-ref refs/heads/main "+theirs.String())

		w.Expect(w.push("main", base, w.commit(base, files{"c": "3"}))).To(MatchError(git.ErrMoved))
		w.Expect(w.tip("main")).To(Equal(theirs))
	}, "https", "ssh")
}

func (w *world) hook(name, script string) {
	w.must(os.MkdirAll(w.server.Dir+"/hooks", 0o700))
	w.must(os.WriteFile(w.server.Dir+"/hooks/"+name, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
}

func TestOneOfManyWritersWins(t *testing.T) {
	over(t, func(w *world) {
		base := w.advance(none, files{"a": "1"})
		commits, errs := make([]git.Hash, 6), make([]error, 6)
		var writers sync.WaitGroup
		start := make(chan struct{})
		for i := range commits {
			repo := newRepository(w.t)
			w.Expect(repo.Fetch(t.Context(), w.remote, all)).To(HaveLen(1))
			var err error
			commits[i], err = commit(repo, base, files{"a": fmt.Sprint("writer ", i)})
			w.must(err)
			writers.Go(func() {
				<-start
				errs[i] = repo.Push(t.Context(), w.remote, "main", base, commits[i])
			})
		}
		close(start)
		writers.Wait()
		var winners []git.Hash
		for i, err := range errs {
			if err == nil {
				winners = append(winners, commits[i])
			}
		}
		w.Expect(winners).To(Equal([]git.Hash{w.tip("main")}))
	})
}

func TestCloneIsBloatedInTime(t *testing.T) {
	w := newWorld(t, "file")
	writer := &world{WithT: w.WithT, t: t, remote: w.remote, repo: newRepository(t)}
	var tip git.Hash
	want := files{}
	for i := 0; !w.repo.Bloated(); i++ {
		w.Expect(i).To(BeNumerically("<", 300))
		name := fmt.Sprint(i % 20)
		want[name] = fmt.Sprint(i)
		tip = writer.advance(tip, files{name: want[name]})
		w.fetch()
	}
	w.Expect(w.content(tip)).To(Equal(want))

	w.must(w.repo.Close())
	w.Expect(w.content(w.fetch()["main"])).To(Equal(want))
	w.Expect(w.repo.Bloated()).To(BeFalse())
}

func TestKeepsNoOldVersionsInMemory(t *testing.T) {
	const versions, count, size = 40, 20, 10 << 10
	w := newWorld(t, "file")
	writer := &world{WithT: w.WithT, t: t, remote: w.remote, repo: newRepository(t)}
	var tip git.Hash
	follow := func(version int) {
		content := files{}
		for i := range count {
			content[fmt.Sprint(i)] = fmt.Sprintf("%*d/%d", size, version, i)
		}
		tip = writer.advance(tip, content)
		w.Expect(w.content(w.fetch()["main"])).To(Equal(content))
	}
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // a pool takes two to empty
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	follow(0)
	before := heap()

	for version := range versions {
		follow(version + 1)
	}

	w.Expect(heap() - before).To(BeNumerically("<", versions*count*size/4))
}

func TestLeavesNoFilesAndRunsNoProgram(t *testing.T) {
	over(t, func(w *world) {
		w.theyPush(files{"a": "1"})
		dir := w.t.TempDir()
		w.t.Setenv("TMPDIR", dir)
		if strings.HasPrefix(w.remote.URL, "file:") {
			w.t.Setenv("PATH", "")
		}
		w.advance(w.fetch()["main"], files{"b": "2"})
		w.Expect(filepath.Glob(dir + "/*/*")).To(ConsistOf(ContainSubstring("/journal"), HaveSuffix("/objects"), HaveSuffix("/occupied")))
		w.must(w.repo.Close())
		w.Expect(os.ReadDir(dir)).To(BeEmpty())
	})
}
