//go:build chaos

package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	seeds  = flag.String("seeds", "1", "the seeds to run, with commas between them")
	faults = flag.Int("faults", 40, "the number of faults for each seed")
)

func TestChaos(t *testing.T) {
	for text := range strings.SplitSeq(*seeds, ",") {
		seed := must(strconv.ParseUint(text, 10, 64))
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { soak(t, seed) })
	}
}

func soak(t *testing.T, seed uint64) {
	w := newWorld(t)
	editor := newEditor(w, rand.New(rand.NewPCG(seed, 1)))
	dice := rand.New(rand.NewPCG(seed, 2))
	phase := func(count int, kinds []fault) {
		ctx, stop := context.WithCancel(t.Context())
		var editing sync.WaitGroup
		editing.Go(func() { editor.run(ctx) })
		editing.Go(func() { w.review.run(ctx) })
		w.inflict(dice, count, kinds)
		stop()
		editing.Wait()
		w.settle()
		w.checkCopies()
	}
	w.startReplicas("4s")
	w.settle()
	w.rememberCopies()

	phase(*faults*2/3, append(w.faultsOutside(), w.faultsInside()...))

	// A leak shows only in a process that lives on, so these faults leave the leader and its Lease alone.
	w.stopReplicas()
	w.startReplicas("60s")
	phase(0, nil)
	leader := w.leader()
	goroutines, heap := leader.size(t.Context())
	phase(*faults-*faults*2/3, w.faultsOutside())
	w.Expect(w.leader()).To(BeIdenticalTo(leader))
	w.Eventually(func(g Gomega) { // HTTP/2's timers keep a closed connection's buffers for half a minute
		goroutinesNow, heapNow := leader.size(t.Context())
		g.Expect(goroutinesNow).To(BeNumerically("<=", goroutines+10), "goroutines")
		g.Expect(heapNow).To(BeNumerically("<=", heap+heap/4), "bytes of heap")
	}).Should(Succeed())
	goroutinesNow, heapNow := leader.size(t.Context())
	t.Logf("%d edits, %d merges; goroutines %d to %d; heap %d to %d KiB; faults %v",
		editor.edits, w.review.merges, goroutines, goroutinesNow, heap>>10, heapNow>>10, w.inflicted)

	w.stopReplicas()
	w.Expect(filepath.Glob(filepath.Join(os.TempDir(), "syncset-git-*"))).To(BeEmpty(), "clones")
	for _, r := range w.replicas {
		for _, forbidden := range []string{"DATA RACE", "panic", "fatal error", secretValue, w.hubEndpoint.Token, w.targets[0].Token} {
			if strings.Contains(r.Log(), forbidden) {
				t.Errorf("%s has %q", r.LogFile, forbidden)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
