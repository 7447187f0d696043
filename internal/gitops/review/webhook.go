package review

import (
	"net/http"
	"sync"

	"syncset.dev/syncset/internal/gitops/forge"
	"syncset.dev/syncset/internal/gitops/git"
)

// Webhooks receives forges' events for all the hubs that a process leads. An event only ever asks for a fetch.
type Webhooks struct {
	managers sync.Map
}

func (h *Webhooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "this address takes a forge's webhooks", http.StatusMethodNotAllowed)
		return
	}
	event, err := forge.ReadEvent(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	leads, heard := false, false
	for m := range h.managers.Range {
		leads, heard = true, m.(*Manager).hear(event) || heard
	}
	switch {
	case heard:
		w.WriteHeader(http.StatusAccepted)
	case leads: // a stranger is not told which repositories there are
		http.Error(w, "no SyncTarget of this repository has a webhookSecret that verifies the event", http.StatusUnauthorized)
	default:
		http.Error(w, "this replica stands by", http.StatusServiceUnavailable)
	}
}

// hear wakes the repositories that an event is about, and reports whether there was one.
func (m *Manager) hear(event *forge.Event) (heard bool) {
	asked := map[*repository]bool{}
	for _, d := range m.all() {
		if asked[d.repository] {
			continue
		}
		asked[d.repository] = true
		if remote := (git.Remote{URL: d.url, Credentials: d.config.Load().Credentials}); event.Concerns(remote) && event.Verified(remote) {
			if heard = true; event.Closed {
				d.poked.Store(true)
			}
			d.wake()
		}
	}
	return heard
}
