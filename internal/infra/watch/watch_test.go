package watch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
	"syncset.dev/syncset/internal/infra/watch"
)

var all = watch.Query{GroupVersionKind: widgets}

// colors are the rows of a pool.
type colors = map[string]string

// world has a server with the blue widget "a", and a pool of colors by name. Its clock is synctest's.
type world struct {
	Gomega
	t        *testing.T
	server   *server
	endpoint *kube.Endpoint
	options  watch.Options[string, string]
	pool     *watch.Pool[string, string]
	// seenDeleted has the color that each row still had when its deletion was seen.
	seenDeleted table.Table[string, string]
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{Gomega: NewWithT(t), t: t, seenDeleted: table.New[string, string](nil)}
		w.server, w.endpoint = w.newServer()
		w.server.set("a", "blue")
		w.options = watch.Options[string, string]{
			Key:   watch.ByName,
			Value: func(obj *unstructured.Unstructured, _ watch.From) string { return fmt.Sprint(obj.Object["color"]) },
			Deleted: func(name string, _ *unstructured.Unstructured) {
				color, _ := w.pool.Objects.Get(name)
				w.seenDeleted.Set(name, color)
			},
		}
		test(w)
	})
}

func (w *world) newServer() (*server, *kube.Endpoint) {
	s := &server{version: "v1", objects: map[string]*unstructured.Unstructured{}, streams: map[*io.PipeWriter]bool{}}
	endpoint, err := kube.NewEndpoint(&rest.Config{Host: "http://127.0.0.1", Transport: s})
	w.Expect(err).NotTo(HaveOccurred())
	return s, endpoint
}

func (w *world) start(query watch.Query) {
	w.pool = watch.NewPool(w.options)
	w.pool.Want("owner", query)
	w.connect(w.endpoint)
}

func (w *world) connect(endpoint *kube.Endpoint) {
	w.pool.Connect(w.t.Context(), endpoint)
	synctest.Wait()
}

// outwaitBackoff moves the clock past the longest backoff.
func (w *world) outwaitBackoff() {
	<-time.After(15 * time.Second)
	synctest.Wait()
}

func (w *world) state() watch.State { return w.pool.State(widgets) }

func rows(of table.Table[string, string]) colors {
	found := colors{}
	for _, name := range of.Keys() {
		found[name], _ = of.Get(name)
	}
	return found
}

func (w *world) expectRows(want colors) {
	w.t.Helper()
	w.Expect(rows(w.pool.Objects)).To(Equal(want))
}

func TestAWatchListsEveryPageAndThenFollows(t *testing.T) {
	inWorld(t, func(w *world) {
		for i := range 299 {
			w.server.set(fmt.Sprint("w", i), "grey")
		}
		w.start(all)
		w.Expect(w.state()).To(And(HaveField("Live", true), HaveField("Resource.Plural", "widgets")))

		w.server.send(apiwatch.Added, w.server.set("b", "green"))
		w.server.send(apiwatch.Modified, w.server.set("a", "red"))

		w.Expect(rows(w.pool.Objects)).To(And(HaveLen(301), HaveKeyWithValue("a", "red"), HaveKeyWithValue("b", "green")))
		w.Expect(w.server.asked()).To(HaveExactElements("list", "list", "watch from 300"))
	})
}

func TestPagesShrinkUntilTheyArriveInTime(t *testing.T) {
	inWorld(t, func(w *world) {
		w.server.slowAbove = 70
		w.start(all)

		<-time.After(3 * time.Minute)

		w.expectRows(colors{"a": "blue"})
		w.Expect(w.server.asked()).To(HaveExactElements("list", "list", "list", "watch from 1"))
	})
}

func TestSelectorsNarrowTheListAndTheWatch(t *testing.T) {
	inWorld(t, func(w *world) {
		w.options.LabelSelector = "ours"
		w.start(watch.Query{GroupVersionKind: widgets, Name: "a"})

		w.Expect(w.server.asked()).To(HaveExactElements("list ours metadata.name=a", "watch from 1 ours metadata.name=a"))
	})
}

func TestASeenDeletionIsToldBeforeItsRowGoes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)

		w.server.send(apiwatch.Deleted, w.server.remove("a"))

		w.expectRows(colors{})
		w.Expect(rows(w.seenDeleted)).To(Equal(colors{"a": "blue"}))
	})
}

func TestARelistInfersADeletionAndDoesNotTellIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.server.remove("a")
		w.server.set("b", "green")

		w.server.expire()
		w.Expect(w.state().Starting()).To(BeTrue(), "a compaction is no failure")
		w.expectRows(colors{"a": "blue"})

		w.outwaitBackoff()
		w.Expect(w.state().Live).To(BeTrue())
		w.expectRows(colors{"b": "green"})
		w.Expect(rows(w.seenDeleted)).To(BeEmpty())
	})
}

func TestARelistFollowsARestoredServerBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.server.send(apiwatch.Modified, w.server.set("a", "red"))
		w.server.change(func() { w.server.revision = 0 })
		w.server.set("a", "blue")

		w.server.expire()
		w.outwaitBackoff()

		w.expectRows(colors{"a": "blue"})
	})
}

func TestAWatchThatTimesOutResumesFromItsBookmark(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.server.send(apiwatch.Bookmark, w.server.remove("unrelated"))
		w.outwaitBackoff()

		w.server.hangUp()

		w.Expect(w.state().Live).To(BeTrue())
		w.expectRows(colors{"a": "blue"})
		w.Expect(w.server.asked()).To(HaveExactElements("list", "watch from 1", "watch from 2"))
	})
}

func TestAWatchThatEndsAtOnceHasFailed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)

		w.server.hangUp()

		w.Expect(w.state().Err).To(MatchError(ContainSubstring("keeps closing the watch")))
	})
}

func TestANewStatusSubresourceIsNoticed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.outwaitBackoff()
		w.server.change(func() { w.server.hasStatus = true })

		w.server.hangUp()
		w.outwaitBackoff()

		w.Expect(w.state()).To(And(HaveField("Live", true), HaveField("Resource.HasStatus", true)))
	})
}

func TestABrokenWatchKeepsItsRowsAndRetriesWhenAsked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.server.change(func() { w.server.forbidden = true })
		w.server.expire()
		w.outwaitBackoff()
		w.Expect(w.state()).To(And(HaveField("Live", false), HaveField("Err", MatchError(apierrors.IsForbidden, "IsForbidden"))))
		w.Expect(w.pool.Started()).To(BeTrue())
		w.expectRows(colors{"a": "blue"})

		w.server.change(func() { w.server.forbidden = false })
		w.pool.Retry()
		synctest.Wait()

		w.Expect(w.state().Live).To(BeTrue())
	})
}

func TestAKindThatIsNoLongerServedHasNoRowsAndNoSeenDeletions(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.server.change(func() { w.server.version = "" })

		w.server.expire()
		w.outwaitBackoff()

		w.Expect(w.state().Err).To(MatchError(kube.ErrNotServed))
		w.expectRows(colors{})
		w.Expect(rows(w.seenDeleted)).To(BeEmpty())
	})
}

func TestOnlyAnyVersionReadsAnotherVersion(t *testing.T) {
	inWorld(t, func(w *world) {
		w.server.version = "v2"
		w.start(all)
		w.Expect(w.state().Err).To(MatchError(kube.ErrNotServed))

		w.options.AnyVersion = true
		w.start(all)

		w.Expect(w.state()).To(And(HaveField("Live", true), HaveField("Resource.Version", "v2")))
		w.expectRows(colors{"a": "blue"})
	})
}

func TestAWatchFailsAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		gadgets := widgets.GroupVersion().WithKind("Gadget")
		w.start(all)

		w.pool.Want("other", watch.Query{GroupVersionKind: gadgets})
		synctest.Wait()

		w.Expect(w.pool.State(gadgets).Err).To(MatchError(kube.ErrNotServed))
		w.Expect(w.state().Live).To(BeTrue())
		w.expectRows(colors{"a": "blue"})
	})
}

func TestNothingIsReadFromAServerThatFailsVerification(t *testing.T) {
	inWorld(t, func(w *world) {
		var replaced atomic.Bool
		errReplaced := errors.New("another cluster answers")
		w.endpoint.Verify = func(context.Context) error {
			if replaced.Load() {
				return errReplaced
			}
			return nil
		}
		w.start(all)
		w.outwaitBackoff()
		replaced.Store(true)

		w.server.hangUp()
		w.outwaitBackoff()

		w.Expect(w.state().Err).To(MatchError(errReplaced))
		w.Expect(w.server.asked()).To(HaveExactElements("list", "watch from 1"))
	})
}

func TestOwnersShareAWatchUntilTheLastLeaves(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.pool.Want("other", all)
		w.pool.Want("owner")
		synctest.Wait()
		w.Expect(w.server.asked()).To(HaveExactElements("list", "watch from 1"))
		w.expectRows(colors{"a": "blue"})

		w.pool.Want("other")
		synctest.Wait()

		w.Expect(w.server.open()).To(BeEmpty())
		w.Expect(w.pool.States.Len()).To(BeZero())
		w.expectRows(colors{})
		w.Expect(rows(w.seenDeleted)).To(BeEmpty())
	})
}

func TestConnectPausesAndMovesTheWatches(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.connect(w.endpoint)
		w.Expect(w.server.asked()).To(HaveExactElements("list", "watch from 1"), "the same endpoint changes nothing")

		w.connect(nil)
		w.Expect(w.server.open()).To(BeEmpty())
		w.Expect(w.pool.Started()).To(BeFalse())
		w.expectRows(colors{"a": "blue"})

		other, endpoint := w.newServer()
		other.set("b", "green")
		w.connect(endpoint)
		w.expectRows(colors{"b": "green"})
		w.Expect(rows(w.seenDeleted)).To(BeEmpty())
	})
}

func TestAQueryOfAShardReadsAndObservesThatShard(t *testing.T) {
	inWorld(t, func(w *world) {
		shard, at := w.newServer()
		shard.set("b", "green")
		w.start(watch.Query{GroupVersionKind: widgets, At: at})

		w.pool.Observe(w.server.set("a", "red"))
		w.pool.ObserveAt(at, shard.set("c", "pink"))

		w.expectRows(colors{"b": "green", "c": "pink"})
	})
}

func TestOlderEventsDoNotUndoAnObservedWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		edited, deleted := w.server.set("a", "red"), w.server.remove("a")

		w.pool.Observe(w.server.set("a", "green"))
		w.server.send(apiwatch.Modified, edited)
		w.server.send(apiwatch.Deleted, deleted)

		w.expectRows(colors{"a": "green"})
		w.Expect(rows(w.seenDeleted)).To(BeEmpty())
	})
}

func TestALateAnswerUndoesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		beforeDeletion := w.server.set("a", "red")
		w.server.send(apiwatch.Deleted, w.server.remove("a"))
		older := w.server.set("b", "green")
		w.pool.Observe(w.server.set("b", "pink"))

		w.pool.Observe(beforeDeletion)
		w.pool.Observe(older)

		w.expectRows(colors{"b": "pink"})
	})
}

func TestOnlyALiveWatchObserves(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start(all)
		w.server.expire()

		w.pool.Observe(w.server.set("b", "green"))

		w.expectRows(colors{"a": "blue"})
	})
}

func TestAConfinedWatchNoticesThatItsKindHasGotNamespaces(t *testing.T) {
	inWorld(t, func(w *world) {
		w.endpoint.Namespaces = []string{"shop"}
		w.start(all)
		w.Expect(w.state().Live).To(BeTrue())
		w.expectRows(colors{})

		w.server.change(func() { w.server.namespaced = true })
		<-time.After(2 * time.Minute)
		synctest.Wait()

		w.Expect(w.state()).To(And(HaveField("Live", true), HaveField("Resource.Namespaced", true)))
		w.expectRows(colors{"a": "blue"})
	})
}
