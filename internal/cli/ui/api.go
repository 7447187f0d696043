package ui

import (
	"cmp"
	"encoding/json"
	"net/http"

	"syncset.dev/syncset/internal/cli/overview"
	"syncset.dev/syncset/internal/infra/kube"
)

// api answers the page alone, so its JSON is no promise.
type api struct {
	title   string
	hub     Hub
	sources Sources
}

func (a *api) overview(w http.ResponseWriter, r *http.Request) {
	sources, listed := a.sources.List()
	hub := a.hub.Hub()
	v := viewOf(hub, sources, filterOf(r.URL.Query()))
	v.Title, v.Listed = a.title, listed
	if err := cmp.Or(a.hub.Err(), a.sources.Err()); err != nil {
		v.Fault = err.Error()
	} else if !hub.Silence.IsZero() {
		v.Fault = hub.Silence.Message
	}
	reply(w, v)
}

// source asks the hub only when the view has changed since the version that the page has seen.
func (a *api) source(w http.ResponseWriter, r *http.Request) {
	source := a.sources.Get(r.URL.Query().Get("view"))
	if source == nil {
		http.Error(w, "The hub has no status for this source.", http.StatusNotFound)
		return
	}
	if source.Version == r.URL.Query().Get("seen") {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	view, err := a.sources.Read(r.Context(), source.View)
	if err != nil {
		http.Error(w, "Its status cannot be read: "+kube.Describe(err), http.StatusBadGateway)
		return
	}
	reply(w, overview.Compare(view))
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only if the page has gone
}
