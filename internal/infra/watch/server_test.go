package watch_test

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

var widgets = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

// server is an API that serves widgets. It is a transport, since synctest cannot wait for a socket.
type server struct {
	mu sync.Mutex
	// version is the one at which widgets are served, if any.
	version   string
	hasStatus bool
	forbidden bool
	// slowAbove, if set, is the largest page that it sends in time.
	slowAbove int
	// namespaced widgets are all in shop.
	namespaced bool
	objects    map[string]*unstructured.Unstructured
	revision   int
	streams    map[*io.PipeWriter]bool
	// requests has the lists and watches, as "list" or "watch from 7", each followed by its selectors.
	requests []string
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	gv, query := widgets.Group+"/"+s.version, r.URL.Query()
	selectors := ""
	for _, name := range []string{"labelSelector", "fieldSelector"} {
		if query.Has(name) {
			selectors += " " + query.Get(name)
		}
	}
	switch path := r.URL.Path; {
	case path == "/apis":
		group := metav1.APIGroup{Name: widgets.Group, Versions: []metav1.GroupVersionForDiscovery{{Version: s.version}}}
		return reply(http.StatusOK, metav1.APIGroupList{Groups: []metav1.APIGroup{group}})
	case path == "/apis/"+gv && s.version != "":
		resources := []metav1.APIResource{{Name: "widgets", Kind: widgets.Kind, Namespaced: s.namespaced, Verbs: []string{"watch"}}}
		if s.hasStatus {
			resources = append(resources, metav1.APIResource{Name: "widgets/status"})
		}
		return reply(http.StatusOK, metav1.APIResourceList{APIResources: resources})
	case path != "/apis/"+gv+"/widgets" && path != "/apis/"+gv+"/namespaces/shop/widgets":
		return reply(http.StatusNotFound, failure(http.StatusNotFound, metav1.StatusReasonNotFound))
	case s.forbidden:
		return reply(http.StatusForbidden, failure(http.StatusForbidden, metav1.StatusReasonForbidden))
	case query.Has("watch"):
		s.requests = append(s.requests, "watch from "+query.Get("resourceVersion")+selectors)
		return s.stream(r.Context())
	}
	s.requests = append(s.requests, "list"+selectors)
	limit, _ := strconv.Atoi(query.Get("limit"))
	if s.slowAbove > 0 && limit > s.slowAbove {
		s.mu.Unlock()
		defer s.mu.Lock()
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return reply(http.StatusOK, s.page(query.Get("continue"), limit))
}

func reply(code int, body any) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	err := json.NewEncoder(w).Encode(body)
	return w.Result(), err
}

func failure(code int32, reason metav1.StatusReason) metav1.Status {
	return metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: code, Reason: reason}
}

func (s *server) page(from string, limit int) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(schema.GroupVersionKind{Group: widgets.Group, Version: s.version, Kind: "WidgetList"})
	list.SetResourceVersion(strconv.Itoa(s.revision))
	for _, name := range slices.Sorted(maps.Keys(s.objects)) {
		if len(list.Items) == limit {
			list.SetContinue(name)
			break
		}
		if name >= from {
			list.Items = append(list.Items, *s.objects[name])
		}
	}
	return list
}

func (s *server) stream(ctx context.Context) (*http.Response, error) {
	events, stream := io.Pipe()
	s.streams[stream] = true
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.streams, stream)
		stream.Close()
	})
	response, err := reply(http.StatusOK, nil)
	response.Body = events
	return response, err
}

// set stores a widget and returns it. Like remove, it sends no event, so a test decides what a watch gets to see.
func (s *server) set(name, color string) *unstructured.Unstructured {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revision++
	obj := &unstructured.Unstructured{Object: map[string]any{"color": color}}
	obj.SetGroupVersionKind(widgets)
	obj.SetName(name)
	obj.SetResourceVersion(strconv.Itoa(s.revision))
	s.objects[name] = obj
	return obj.DeepCopy()
}

func (s *server) remove(name string) *unstructured.Unstructured {
	last := s.set(name, "gone")
	s.change(func() { delete(s.objects, name) })
	return last
}

func (s *server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

func (s *server) open() (streams []*io.PipeWriter) {
	s.change(func() { streams = slices.Collect(maps.Keys(s.streams)) })
	return streams
}

func (s *server) asked() (requests []string) {
	s.change(func() { requests = slices.Clone(s.requests) })
	return requests
}

// send gives each open watch an event, and waits until it has been taken in.
func (s *server) send(event apiwatch.EventType, obj any) {
	for _, stream := range s.open() {
		_ = json.NewEncoder(stream).Encode(map[string]any{"type": event, "object": obj}) // a closed watch misses it
	}
	synctest.Wait()
}

// expire ends each watch as a compaction does.
func (s *server) expire() {
	s.send(apiwatch.Error, failure(http.StatusGone, metav1.StatusReasonExpired))
}

// hangUp ends each watch as its timeout does.
func (s *server) hangUp() {
	for _, stream := range s.open() {
		stream.Close()
	}
	synctest.Wait()
}
