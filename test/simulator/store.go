package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// store is one resource of one cluster.
type store struct {
	cluster, resource string

	mu      sync.Mutex
	objects map[string]*object
	// history has each change. Its resource version is its index and firstVersion.
	history []event
	// grown is closed, and replaced, when that grows.
	grown chan struct{}
}

// firstVersion is later than the version with which the controller asks for a create.
const firstVersion = 10

type object struct {
	uid, created string
	labels       labels.Set
	json         []byte
}

type event struct {
	kind string
	*object
}

type fields = map[string]any

func newStore(cluster, resource string) *store {
	s := &store{cluster: cluster, resource: resource, objects: map[string]*object{}, grown: make(chan struct{})}
	if resource == "namespaces" {
		s.put("", "kube-system", "", fields{"metadata": fields{"name": "kube-system"}})
	}
	return s
}

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	namespace, name := r.PathValue("namespace"), r.PathValue("name")
	if r.Method == http.MethodGet && name == "" {
		s.read(w, r)
		return
	}
	var sent fields
	if data, _ := io.ReadAll(r.Body); r.Method != http.MethodGet && json.Unmarshal(data, &sent) != nil {
		refuse(w, r, http.StatusUnsupportedMediaType, "UnsupportedMediaType")
		return
	}
	metadata, _ := sent["metadata"].(fields)
	if name == "" {
		name, _ = metadata["name"].(string)
	}
	s.mu.Lock()
	o, exists := s.objects[namespace+"/"+name]
	refusal := 0
	switch {
	case !exists && (r.Method == http.MethodGet || r.Method == http.MethodDelete):
		refusal = http.StatusNotFound
	case exists && (r.Method == http.MethodPost || metadata["resourceVersion"] == "1"):
		refusal = http.StatusConflict
	case r.Method == http.MethodDelete:
		_ = json.Unmarshal(o.json, &sent) // put wrote it
		o = s.record("DELETED", o, sent)
		delete(s.objects, namespace+"/"+name)
	case r.Method != http.MethodGet:
		o = s.put(namespace, name, r.URL.Query().Get("fieldManager"), sent)
	}
	s.mu.Unlock()
	if refusal != 0 {
		refuse(w, r, refusal, map[int]string{http.StatusNotFound: "NotFound", http.StatusConflict: "Conflict"}[refusal])
		return
	}
	reply(w, http.StatusOK, o.json)
}

// put replaces an object, and gives all of it to the manager.
func (s *store) put(namespace, name, manager string, sent fields) *object {
	now, metadata := time.Now().UTC().Format(time.RFC3339), sent["metadata"].(fields)
	owned := ownership(sent)
	delete(owned, "f:apiVersion")
	delete(owned, "f:kind")
	maps.DeleteFunc(owned["f:metadata"].(fields), func(key string, _ any) bool { return key != "f:labels" && key != "f:annotations" })
	metadata["managedFields"] = []fields{{"manager": manager, "operation": "Apply", "apiVersion": "v1", "time": now, "fieldsType": "FieldsV1", "fieldsV1": owned}}
	if sent["apiVersion"], sent["kind"] = "v1", kinds[s.resource]; s.resource == "namespaces" {
		sent["status"] = fields{"phase": "Active"}
	}
	kind, before := "MODIFIED", s.objects[namespace+"/"+name]
	if before == nil {
		kind, before = "ADDED", &object{uid: fmt.Sprintf("%s-%s-%012d", s.cluster, s.resource, len(s.history)), created: now}
	}
	s.objects[namespace+"/"+name] = s.record(kind, before, sent)
	return s.objects[namespace+"/"+name]
}

func ownership(sent fields) fields {
	owned := make(fields, len(sent))
	for key, value := range sent {
		nested, _ := value.(fields)
		owned["f:"+key] = ownership(nested)
	}
	return owned
}

func (s *store) record(kind string, before *object, content fields) *object {
	o, metadata := &object{uid: before.uid, created: before.created, labels: labels.Set{}}, content["metadata"].(fields)
	metadata["uid"], metadata["creationTimestamp"], metadata["resourceVersion"] = o.uid, o.created, strconv.Itoa(firstVersion+len(s.history))
	labelled, _ := metadata["labels"].(fields)
	for key, value := range labelled {
		o.labels[key], _ = value.(string)
	}
	o.json, _ = json.Marshal(content) // it was decoded from JSON
	s.history = append(s.history, event{kind, o})
	close(s.grown)
	s.grown = make(chan struct{})
	return o
}

// read lists or watches in all namespaces. A later page shows the objects as they are then, and the watch brings those changes again.
func (s *store) read(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	selector, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		refuse(w, r, http.StatusBadRequest, "BadRequest")
		return
	}
	if query.Has("watch") {
		seen, _ := strconv.Atoi(query.Get("resourceVersion"))
		s.watch(w, r, selector, max(seen+1-firstVersion, 0))
		return
	}
	limit, _ := strconv.Atoi(query.Get("limit"))
	version, after, _ := strings.Cut(query.Get("continue"), " ")
	var items [][]byte
	next := ""
	s.mu.Lock()
	version = cmp.Or(version, strconv.Itoa(firstVersion+len(s.history)-1))
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if o := s.objects[key]; key > after && selector.Matches(o.labels) {
			if items = append(items, o.json); len(items) == limit {
				next = version + " " + key
				break
			}
		}
	}
	s.mu.Unlock()
	reply(w, http.StatusOK, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "%sList", "metadata": {"resourceVersion": %q, "continue": %q}, "items": [%s]}`,
		cmp.Or(kinds[s.resource], "Unknown"), version, next, bytes.Join(items, []byte(","))))
}

func (s *store) watch(w http.ResponseWriter, r *http.Request, selector labels.Selector, next int) {
	for reply(w, http.StatusOK, nil); http.NewResponseController(w).Flush() == nil; {
		s.mu.Lock()
		news, grown := s.history[min(next, len(s.history)):], s.grown
		s.mu.Unlock()
		for _, e := range news {
			if next++; selector.Matches(e.labels) {
				fmt.Fprintf(w, `{"type": %q, "object": %s}`+"\n", e.kind, e.json)
			}
		}
		if len(news) == 0 {
			select {
			case <-grown:
			case <-r.Context().Done():
				return
			}
		}
	}
}
