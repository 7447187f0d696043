//go:build chaos

package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/wait"

	"syncset.dev/syncset/test/lab"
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
	edits, dice := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	phase := func(count int, kinds []kind) {
		ctx, stop := context.WithCancel(t.Context())
		var routines sync.WaitGroup
		every := func(period time.Duration, do func(context.Context)) {
			routines.Go(func() { wait.NonSlidingUntil(func() { do(t.Context()) }, period, ctx.Done()) })
		}
		every(100*time.Millisecond, func(ctx context.Context) { w.editor.edit(ctx, edits) })
		every(200*time.Millisecond, func(context.Context) { w.revive() })
		every(time.Second, w.operator.confirm)
		every(2*time.Second, w.review.merge)
		w.inflict(dice, count, kinds)
		stop()
		if routines.Wait(); t.Failed() {
			t.FailNow()
		}
		w.settle()
	}
	w.startReplicas("4s")
	w.Expect(w.agent.Join(must(lab.Invite(t.Context(), w.hub, windowed, time.Hour)))).To(Succeed())
	w.createSources()
	w.settle()
	w.imitate()

	outside := slices.Concat(w.failuresOutside(), w.mistakesOutside())
	all := slices.Concat(outside, w.failuresInside(), w.mistakesInside())
	first := max(*faults*2/3, min(*faults, len(all)))
	phase(first, all)

	// A leak shows only in a process that lives on, so these faults leave the leader and its Lease alone.
	w.stopReplicas()
	w.startReplicas("60s")
	phase(0, nil)
	leader := w.leader()
	goroutines, heap := leader.size(t.Context(), "before")
	phase(*faults-first, outside)
	w.Expect(w.leader()).To(BeIdenticalTo(leader))
	w.Eventually(func(g Gomega) { // HTTP/2's timers keep a closed connection's buffers for half a minute
		goroutinesNow, heapNow := leader.size(t.Context(), "after")
		g.Expect(goroutinesNow).To(BeNumerically("<=", goroutines+10), "goroutines")
		g.Expect(heapNow).To(BeNumerically("<=", heap+heap/4), "bytes of heap")
	}).Should(Succeed())
	goroutinesNow, heapNow := leader.size(t.Context(), "after")
	t.Logf("faults %v", w.inflicted)
	t.Logf("%d edits, %d merges, %d confirmations; %d writes and %d deletions audited, %d of lasting sources; holds seen %v",
		w.editor.edits.Load(), w.review.merges, w.operator.confirmed, w.audit.writes.Load(), w.audit.deletions.Load(), w.audit.lost.Load(), w.operator.holds)
	t.Logf("goroutines %d to %d; heap %d to %d KiB", goroutines, goroutinesNow, heap>>10, heapNow>>10)
	w.Expect(w.audit.writes.Load()).To(BeNumerically(">", len(lasting)*len(targetNames)), "the audit has missed writes")

	w.stopReplicas()
	w.Expect(filepath.Glob(filepath.Join(os.TempDir(), "syncset-git-*"))).To(BeEmpty(), "clones")
	history := must(w.review.remote.Git(t.Context(), "log", "--all", "--patch"))
	w.Expect(history).NotTo(Or(ContainSubstring(secretValue), ContainSubstring("aHVudGVy")), "git has the Secret, plain or in base64")
	for _, r := range []*lab.Program{&w.replicas[0].Program, &w.replicas[1].Program, &w.agent.Program} {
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
