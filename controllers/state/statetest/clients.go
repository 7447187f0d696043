package statetest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"syncset.dev/syncset/api/v1alpha1"
	"syncset.dev/syncset/internal/infra/kube"
	"syncset.dev/syncset/internal/infra/table"
)

// Client is the hub's typed client. It reads and writes the tables of the API, as if their watches had no lag.
type Client struct {
	client.Client
	// Writes has an item such as "create SyncChoice" for each that worked.
	Writes []string
	// Err fails every request.
	Err error
	// CRDsDeleted is the deletionTimestamp of any CRD.
	CRDsDeleted *metav1.Time
	hub         *Hub
}

func (c *Client) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if target, ok := obj.(*v1alpha1.SyncTarget); ok {
		c.hub.API.SyncTargets.Get(key.Name).DeepCopyInto(target)
	} else {
		obj.SetDeletionTimestamp(c.CRDsDeleted)
	}
	return c.Err
}

// List knows only the metadata of the SyncSets.
func (c *Client) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if sets, ok := list.(*metav1.PartialObjectMetadataList); ok && sets.Kind == "SyncSetList" {
		for _, set := range c.hub.API.SyncSets.Objects.Values() {
			sets.Items = append(sets.Items, metav1.PartialObjectMetadata{ObjectMeta: set.ObjectMeta})
		}
	}
	return c.Err
}

func (c *Client) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	return c.write("create", obj)
}

func (c *Client) Update(_ context.Context, obj client.Object, _ ...client.UpdateOption) error {
	return c.write("update", obj)
}

func (c *Client) Patch(_ context.Context, obj client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return c.write("patch", obj)
}

func (c *Client) Delete(_ context.Context, obj client.Object, _ ...client.DeleteOption) error {
	return c.write("delete", obj)
}

func (c *Client) Status() client.SubResourceWriter { return statusWriter{client: c} }

type statusWriter struct {
	client.SubResourceWriter
	client *Client
}

func (s statusWriter) Update(_ context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
	return s.client.write("report", obj)
}

func (c *Client) write(verb string, obj client.Object) error {
	if c.Err != nil {
		return c.Err
	}
	c.Writes = append(c.Writes, verb+" "+reflect.TypeOf(obj).Elem().Name())
	obj.SetResourceVersion(c.hub.nextVersion())
	store(c.hub.API.SyncSets.Objects, verb, obj)
	store(c.hub.API.SyncTargets.Objects, verb, obj)
	store(c.hub.API.Bundles.Objects, verb, obj)
	store(c.hub.API.Inventories.Objects, verb, obj)
	store(c.hub.API.Views.Objects, verb, obj)
	store(c.hub.API.Rollouts.Objects, verb, obj)
	store(c.hub.API.Choices.Objects, verb, obj)
	return nil
}

// store does nothing for an object of another table's kind.
func store[P client.Object](rows table.Table[string, P], verb string, obj client.Object) {
	if row, ok := obj.DeepCopyObject().(P); ok && verb == "delete" {
		rows.Delete(obj.GetName())
	} else if ok {
		rows.Set(obj.GetName(), row)
	}
}

// Server answers an endpoint's untyped requests in memory.
type Server struct {
	// Objects has JSON by resource and name, as in "secrets/login".
	Objects map[string]string
	// Writes has an item such as "DELETE secrets/login" for each, and Sent the body of the last.
	Writes []string
	Sent   string
	Down   bool
}

func (h *Hub) serve(name string) *kube.Endpoint {
	h.Servers[name] = &Server{Objects: map[string]string{}}
	endpoint, err := kube.NewEndpoint(&rest.Config{Host: "http://127.0.0.1", Transport: h.Servers[name]})
	if err != nil {
		h.t.Fatal(err)
	}
	return endpoint
}

// RoundTrip answers a write with its own body.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.Down {
		return nil, ErrDown
	}
	resource, name := path.Base(path.Dir(r.URL.Path)), path.Base(r.URL.Path)
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	body, found := s.Objects[resource+"/"+name]
	if r.Method != http.MethodGet {
		sent, _ := io.ReadAll(r.Body)
		s.Writes, s.Sent = append(s.Writes, r.Method+" "+resource+"/"+name), string(sent)
		body = s.Sent
	} else if !found {
		status := apierrors.NewNotFound(schema.GroupResource{Resource: resource}, name).Status()
		status.APIVersion, status.Kind = "v1", "Status"
		encoded, _ := json.Marshal(status)
		body = string(encoded)
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.WriteString(body)
	return w.Result(), nil
}
