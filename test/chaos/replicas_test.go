//go:build chaos

package chaos

import (
	"context"
	"io"
	"net/http"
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
	for _, r := range w.replicas {
		r.Args = []string{"--leader-elect", "--leader-elect-lease-duration=" + lease, "--pprof-bind-address=" + r.pprof, "-v=1"}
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
	for _, r := range w.replicas {
		if !r.Running() {
			w.Expect(r.Launch()).To(Succeed())
		}
	}
}

func (r *replica) leads(ctx context.Context) bool {
	metrics, _ := r.Metrics(ctx)
	return strings.Contains(metrics, `leader_election_master_status{name="syncset"} 1`)
}

// leader returns the second replica if the first does not lead.
func (w *world) leader() *replica {
	if w.replicas[0].leads(w.t.Context()) {
		return w.replicas[0]
	}
	return w.replicas[1]
}

// size collects garbage first, twice for what pools and finalizers hold.
func (r *replica) size(ctx context.Context) (goroutines, heap int) {
	read := func(profile, pattern string) int {
		resp := must(http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+r.pprof+"/debug/pprof/"+profile, http.NoBody)))) //nolint:bodyclose // the next line does
		defer resp.Body.Close()
		return must(strconv.Atoi(string(regexp.MustCompile(pattern).FindSubmatch(must(io.ReadAll(resp.Body)))[1])))
	}
	for range 2 {
		heap = read("heap?debug=1&gc=1", `# HeapAlloc = (\d+)`)
	}
	return read("goroutine?debug=1", `total (\d+)`), heap
}
