//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/gomega"

	"syncset.dev/syncset/test/lab"
)

type replica struct {
	*lab.Controller
	pprof string
}

func (w *world) startReplicas(lease string) {
	for len(w.replicas) < 2 {
		r := &replica{must(lab.NewController(w.servers.Dir, w.hubLink.Endpoint)), must(lab.FreeAddress())}
		w.t.Cleanup(r.Kill)
		w.replicas = append(w.replicas, r)
	}
	for i, r := range w.replicas {
		r.Args = append([]string{"--leader-elect", "--leader-elect-lease-duration=" + lease, "--pprof-bind-address=" + r.pprof, "-v=1"}, w.entrance.Flags[i]...)
	}
	w.revive()
}

func (w *world) stopReplicas() {
	for _, r := range w.replicas {
		if r.Running() { // or it has lost its Lease
			_ = r.Stop(w.t.Context()) // which it may do this very moment; a crash shows in its log
		}
	}
}

// revive plays the kubelet: a leader that loses its Lease exits.
func (w *world) revive() {
	if !w.processes.TryLock() {
		return
	}
	defer w.processes.Unlock()
	for _, r := range w.replicas {
		if !r.Running() {
			w.Expect(r.Launch()).To(Succeed())
		}
	}
}

func (w *world) killLeader() {
	w.processes.Lock()
	defer w.processes.Unlock()
	w.leader().Kill()
}

func (w *world) pauseLeader() (resume func()) {
	w.processes.Lock()
	leader := w.leader()
	leader.Pause()
	return func() {
		leader.Resume()
		w.processes.Unlock()
	}
}

// unwatched runs do while there is no replica.
func (w *world) unwatched(do func()) {
	w.processes.Lock()
	defer w.processes.Unlock()
	for _, r := range w.replicas {
		r.Kill()
	}
	do()
}

func (r *replica) leads(ctx context.Context) bool {
	metrics, _ := r.Metrics(ctx)
	return strings.Contains(metrics, `leader_election_master_status{name="syncset"} 1`)
}

func (w *world) awaitLeader() {
	w.Eventually(func() bool { return w.leader().leads(w.t.Context()) }).Should(BeTrue(), "no replica leads")
}

// leader returns the second replica if the first does not lead.
func (w *world) leader() *replica {
	if w.replicas[0].leads(w.t.Context()) {
		return w.replicas[0]
	}
	return w.replicas[1]
}

// size collects garbage first, twice for what pools and finalizers hold. It keeps the profiles under a label.
func (r *replica) size(ctx context.Context, label string) (goroutines, heap int) {
	read := func(profile, query, pattern string) int {
		resp := must(http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.pprof+"/debug/pprof/"+profile+query, http.NoBody)))) //nolint:bodyclose // the next line does
		defer resp.Body.Close()
		text := must(io.ReadAll(resp.Body))
		// `go tool pprof -diff_base` shows what has grown between two of these.
		_ = os.WriteFile(fmt.Sprintf("%s.%s-%s", r.LogFile, profile, label), text, 0o600)
		return must(strconv.Atoi(string(regexp.MustCompile(pattern).FindSubmatch(text)[1])))
	}
	for range 2 {
		heap = read("heap", "?debug=1&gc=1", `# HeapAlloc = (\d+)`)
	}
	return read("goroutine", "?debug=1", `total (\d+)`), heap
}
