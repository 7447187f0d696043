package watch_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/watch"
)

// stalling is a server that answers no list.
type stalling struct {
	*server
	lists atomic.Int64
}

func (s *stalling) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(r.URL.Path, "/widgets") {
		return s.server.RoundTrip(r)
	}
	s.lists.Add(1)
	<-r.Context().Done()
	return nil, r.Context().Err()
}

// stall starts a pool of its own with some lists that get no answer.
func (w *world) stall(names ...string) *stalling {
	s := &stalling{server: w.server}
	endpoint, err := kube.NewEndpoint(&rest.Config{Host: "http://127.0.0.1", Transport: s})
	w.Expect(err).NotTo(HaveOccurred())
	pool := watch.NewPool(w.options)
	for _, name := range names {
		pool.Want(name, watch.Query{GroupVersionKind: widgets, Name: name})
	}
	pool.Connect(w.t.Context(), endpoint)
	synctest.Wait()
	return s
}

func TestOnePoolLeavesTurnsToTheOthers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.options.Turns = make(watch.Turns, 5)
		w.Expect(w.stall("a", "b", "c", "d", "e", "f").lists.Load()).To(BeEquivalentTo(4))

		w.start(all)

		w.Expect(w.pool.State(widgets).Live).To(BeTrue())
		w.Expect(w.options.Turns).To(HaveLen(4))
	})
}

func TestAListWaitsForItsTurnButNotForOneThatStalls(t *testing.T) {
	inWorld(t, func(w *world) {
		w.options.Turns = make(watch.Turns, 1)
		w.stall("a")

		w.start(all)
		w.Expect(w.pool.State(widgets).Starting()).To(BeTrue())

		time.Sleep(11 * time.Second)
		w.Expect(w.pool.State(widgets).Live).To(BeTrue())
	})
}
