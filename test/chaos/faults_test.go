//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"syncset.dev/syncset/test/lab"
)

// fault breaks its subject for a while, and returns once that is mended.
type fault struct {
	name, subject string
	weight        int
	do            func(lasting time.Duration) error
}

func between(begin, end func()) func(time.Duration) error {
	return func(lasting time.Duration) error {
		begin()
		<-time.After(lasting)
		end()
		return nil
	}
}

func linkFaults(name string, link *lab.Link, weight int) []fault {
	return []fault{
		{"cut a link", name + " link", weight, between(link.Cut, link.Restore)},
		{"stall a link", name + " link", weight, between(link.Stall, link.Restore)},
	}
}

func (w *world) restart(name string) func(time.Duration) error {
	return func(time.Duration) error { return w.servers.Restart(w.t.Context(), name) }
}

// faultsOutside are those that a leader lives through.
func (w *world) faultsOutside() []fault {
	all := []fault{
		{"take git away", "git", 15, between(w.review.remote.Down, w.review.remote.Up)},
		{"compact etcd", "etcd", 15, func(time.Duration) error { return w.compact() }},
	}
	for _, t := range w.targets {
		all = append(append(all, linkFaults(t.Name, t.link, 8)...), fault{"restart a target", t.Name, 1, w.restart(t.Name)})
	}
	return all
}

const leaderSubject = "leader"

func (w *world) faultsInside() []fault {
	return append(linkFaults("hub", w.hubLink, 4),
		fault{"restart the hub", "kcp", 1, w.restart("kcp")},
		fault{"kill the leader", leaderSubject, 4, func(lasting time.Duration) error {
			w.leader().Kill()
			return between(w.revive, w.revive)(lasting)
		}},
		fault{"pause the leader", leaderSubject, 4, func(lasting time.Duration) error {
			leader := w.leader()
			return between(leader.Pause, leader.Resume)(5 * lasting) // often past its Lease
		}},
	)
}

// inflict draws faults, which overlap unless they have the same subject. The first of each kind are
// not left to chance, so that a short run has them all.
func (w *world) inflict(dice *rand.Rand, count int, kinds []fault) {
	var urn []fault
	subjects := map[string]*sync.Mutex{leaderSubject: {}}
	for _, f := range kinds {
		subjects[f.subject] = &sync.Mutex{}
		for range f.weight {
			urn = append(urn, f)
		}
	}
	var running sync.WaitGroup
	order := dice.Perm(len(kinds))
	for i := range count {
		f, lasting := urn[dice.IntN(len(urn))], time.Duration(100+dice.IntN(1500))*time.Millisecond
		if i < len(order) {
			f = kinds[order[i]]
		}
		<-time.After(time.Duration(dice.IntN(800)) * time.Millisecond)
		if subjects[leaderSubject].TryLock() {
			w.revive()
			subjects[leaderSubject].Unlock()
		}
		subjects[f.subject].Lock()
		w.inflicted[f.name]++
		running.Go(func() {
			defer subjects[f.subject].Unlock()
			if err := f.do(lasting); err != nil {
				w.t.Errorf("%s: %v", f.name, err)
			}
		})
	}
	running.Wait()
	<-time.After(time.Second) // for some edits in peace
}

// etcd calls the JSON gateway of the targets' etcd.
func (w *world) etcd(ctx context.Context, path, body string) (*http.Response, error) {
	return http.DefaultClient.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, w.servers.Etcd+"/v3/"+path, strings.NewReader(body))))
}

func (w *world) compact() error {
	resp, err := w.etcd(w.t.Context(), "kv/range", `{"key": "AA=="}`)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var answer struct{ Header struct{ Revision string } }
	if err := json.NewDecoder(resp.Body).Decode(&answer); err != nil {
		return err
	}
	// It is refused only if nothing has been written since the last one.
	compacted, err := w.etcd(w.t.Context(), "kv/compaction", fmt.Sprintf(`{"revision": %q}`, answer.Header.Revision))
	if err != nil {
		return err
	}
	return compacted.Body.Close()
}
