package git_test

import (
	"fmt"
	"testing"
	"time"

	"syncset.dev/syncset/internal/gitops/git"
)

// BenchmarkOneChange commits and pushes one changed file among many in one directory.
// The time includes the server's; commit-ms/op is the part before the push.
func BenchmarkOneChange(b *testing.B) {
	for _, transport := range []string{"https", "ssh", "file"} {
		for _, count := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(transport, "/", count), func(b *testing.B) {
				w := newWorld(b, transport)
				tip := w.advance(none, manyFiles(count))
				var committing time.Duration
				for i := 0; b.Loop(); i++ {
					start := time.Now()
					next := w.commit(tip, files{fileName(i * 37 % count): fmt.Sprint("version ", i)})
					committing += time.Since(start)
					w.must(w.push("main", tip, next))
					tip = next
				}
				b.ReportMetric(committing.Seconds()*1000/float64(b.N), "commit-ms/op")
			})
		}
	}
}

// BenchmarkFirstCommit stores, commits and pushes 20,000 files to an empty repository.
func BenchmarkFirstCommit(b *testing.B) {
	content := manyFiles(20_000)
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		w := newWorld(b, "https")
		b.StartTimer()
		w.advance(git.Hash{}, content)
	}
}
